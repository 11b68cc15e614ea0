//! All that a filter is, and so all that the format stores.

use crate::array::{Array, Counts};
use crate::error::{Error, Result};
use crate::key::{KeyRules, Kinds, TextRule};
use crate::sizing::{Layout, Plan, Window};
use alloc::vec::Vec;
use core::iter::once;

pub(crate) const MAX_STAGES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Growth {
    /// The rate of the whole filter.
    pub rate: f64,
    /// New keys that the last stage still takes.
    pub room: u64,
}

/// Numbered as the header stores it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Fixed,
    Growing,
    ByCount,
    ByTime,
    Counting,
}

impl Kind {
    #[inline(always)]
    pub(super) fn of(growth: Option<Growth>, window: Option<Window>, counts: bool) -> Self {
        match window {
            Some(Window { room: Some(_), .. }) => Self::ByCount,
            Some(_) => Self::ByTime,
            None if counts => Self::Counting,
            None if growth.is_some() => Self::Growing,
            None => Self::Fixed,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Growing => "growing",
            Self::ByCount => "window-by-count",
            Self::ByTime => "window-by-time",
            Self::Counting => "counting",
        }
    }
}

/// How a filter loses keys on purpose. One that does has a single stage, and does not grow.
#[derive(Clone)]
pub(crate) enum Forgetting<M> {
    Never,
    /// The stage's blocks are the generations', and mean nothing to the plain kernels.
    Window(Window),
    Counts(Counts<M>),
}

/// The core of every native filter but the atomic one. Its blocks are in `M`.
#[derive(Clone)]
pub(crate) struct Stored<M> {
    /// Apart from the others, so that opening a fixed filter allocates nothing.
    pub(crate) first: Array<M>,
    pub(crate) later: Vec<Array<M>>,
    pub(crate) growth: Option<Growth>,
    pub(crate) forgetting: Forgetting<M>,
    pub(crate) text_rule: TextRule,
    pub(crate) held: Kinds,
    pub(crate) metadata: Vec<u8>,
    /// The rules' plain kinds, as [`admit`](Self::admit) last worked them out.
    pub(crate) plain: Kinds,
    /// Keys that may overfill the last stage before growing is tried again. It is not stored.
    pub(crate) overdraft: u32,
}

impl<M: core::ops::Deref<Target = [u8]>> Stored<M> {
    /// A fixed filter with no text rule.
    #[inline(always)]
    pub(crate) fn fixed(first: Array<M>, held: Kinds, metadata: Vec<u8>) -> Self {
        let (later, growth, forgetting) = (Vec::new(), None, Forgetting::Never);
        let (text_rule, plain) = (TextRule::NONE, held);
        Self { first, later, growth, forgetting, text_rule, held, metadata, plain, overdraft: 0 }
            .admitting()
    }

    #[inline]
    pub(crate) fn kind(&self) -> Kind {
        Kind::of(self.growth, self.window(), self.counts().is_some())
    }

    #[inline(always)]
    pub(crate) fn window(&self) -> Option<Window> {
        if let Forgetting::Window(window) = self.forgetting { Some(window) } else { None }
    }

    #[inline(always)]
    pub(crate) fn counts(&self) -> Option<&Counts<M>> {
        if let Forgetting::Counts(counts) = &self.forgetting { Some(counts) } else { None }
    }

    #[inline(always)]
    pub(crate) fn forgets(&self) -> bool {
        !matches!(self.forgetting, Forgetting::Never)
    }

    /// Says whether an insert only sets bits of the first stage, so that order and repeats are of no
    /// account.
    #[inline(always)]
    pub(crate) fn is_fixed(&self) -> bool {
        self.growth.is_none() && !self.forgets()
    }

    /// Lets the probes that need no other work go straight to the kernel, and stops inserts from
    /// doing so until the next write. Call it after any change to the rules, the kinds or the growth.
    #[inline(always)]
    pub(crate) fn admit(&mut self) {
        self.plain = self.rules().plain();
        let is_one_array = self.later.is_empty() && self.window().is_none();
        self.first.admit_probes(if is_one_array { self.plain.0 } else { 0 });
    }

    #[inline(always)]
    pub(crate) fn admitting(mut self) -> Self {
        self.admit();
        self
    }

    #[inline(always)]
    pub(crate) fn rules(&self) -> KeyRules {
        self.first.plan.key_rules(self.text_rule, self.held)
    }

    pub(crate) fn set_rules(&mut self, KeyRules { key_type, version, held, .. }: KeyRules) {
        for stage in self.stages_mut() {
            (stage.plan.key_type, stage.plan.version) = (key_type, version);
        }
        self.held = held;
        self.admit();
    }

    #[inline]
    pub(crate) fn stages(&self) -> impl DoubleEndedIterator<Item = &Array<M>> + Clone {
        once(&self.first).chain(&self.later)
    }

    pub(crate) fn stages_mut(&mut self) -> impl Iterator<Item = &mut Array<M>> {
        once(&mut self.first).chain(&mut self.later)
    }

    pub(crate) fn plans(&self) -> impl ExactSizeIterator<Item = Plan> + Clone {
        (0..self.later.len() + 1).map(|index| self.stage(index).plan)
    }

    #[inline(always)]
    pub(crate) fn stage(&self, index: usize) -> &Array<M> {
        self.later.get(index.wrapping_sub(1)).unwrap_or(&self.first)
    }

    /// The same filter, with each stage's blocks in other memory.
    pub(crate) fn with_memory<'a, N: core::ops::Deref<Target = [u8]>, E>(
        &'a self,
        memory: impl Fn(&'a M) -> Result<N, E>,
    ) -> Result<Stored<N>, E> {
        let stage = |stage: &'a Array<M>| {
            let mut copy = Array::new(stage.plan, memory(&stage.memory)?);
            copy.set_cpu(stage.cpu());
            Ok(copy)
        };
        let Self { growth, text_rule, held, plain, overdraft, .. } = *self;
        let (first, later) =
            (stage(&self.first)?, self.later.iter().map(stage).collect::<Result<_, E>>()?);
        let metadata = self.metadata.clone();
        let forgetting = match &self.forgetting {
            Forgetting::Never => Forgetting::Never,
            Forgetting::Window(window) => Forgetting::Window(*window),
            Forgetting::Counts(Counts { planes, spill }) => {
                Forgetting::Counts(Counts { planes: memory(planes)?, spill: spill.clone() })
            }
        };
        Ok(Stored { first, later, growth, forgetting, text_rule, held, metadata, plain, overdraft }
            .admitting())
    }
}

/// Which filters a public type may hold.
pub(crate) struct Holds {
    pub(crate) name: &'static str,
    /// The first is the builder's default.
    pub(crate) layouts: &'static [Layout],
    /// The first is the builder's default.
    pub(crate) kinds: &'static [Kind],
    pub(crate) takes_text_rule: bool,
}

impl Holds {
    pub(crate) const ANY: Self = Self {
        name: "AnyFilter",
        layouts: &[Layout::Blocked, Layout::Compact, Layout::Classic],
        kinds: &[Kind::Fixed, Kind::Growing, Kind::ByCount, Kind::ByTime, Kind::Counting],
        takes_text_rule: true,
    };

    /// These kinds in any layout, with no text rule.
    pub(crate) const fn only(kinds: &'static [Kind]) -> Self {
        Self { kinds, takes_text_rule: false, ..Self::ANY }
    }

    #[inline(always)]
    pub(crate) fn check(&self, layout: Layout, kind: Kind, rule: TextRule) -> Result<()> {
        let (what, own_type) = match kind {
            Kind::Fixed => ("of a fixed size", ""),
            Kind::Growing => ("that grows", "GrowingFilter, "),
            Kind::ByCount | Kind::ByTime => ("that keeps a window of its keys", "WindowFilter, "),
            Kind::Counting => ("that counts its keys", "CountingFilter, "),
        };
        let refuse = |what: core::fmt::Arguments| {
            let (name, own_type) = (self.name, if rule == TextRule::NONE { own_type } else { "" });
            Err(Error::mismatch(format_args!(
                "{name} cannot hold a filter {what}; {own_type}AnyFilter and AnyView can"
            )))
        };
        if !self.kinds.contains(&kind) {
            refuse(format_args!("{what}"))
        } else if !self.layouts.contains(&layout) {
            refuse(format_args!("with the {layout} layout"))
        } else if rule != TextRule::NONE && !self.takes_text_rule {
            refuse(format_args!("with the text rule \"{rule}\""))
        } else {
            Ok(())
        }
    }
}
