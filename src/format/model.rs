//! All that a filter is, and so all that the format stores.

use crate::array::Array;
use crate::error::{Error, Result};
use crate::key::{KeyRules, Kinds, TextRule};
use crate::sizing::{Layout, Plan};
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

/// The core of every native filter but the atomic one. Its blocks are in `M`.
#[derive(Clone)]
pub(crate) struct Stored<M> {
    /// Apart from the others, so that opening a fixed filter allocates nothing.
    pub(crate) first: Array<M>,
    pub(crate) later: Vec<Array<M>>,
    pub(crate) growth: Option<Growth>,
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
        let (later, text_rule) = (Vec::new(), TextRule::NONE);
        Self { first, later, growth: None, text_rule, held, metadata, plain: held, overdraft: 0 }
            .admitting()
    }

    /// Lets the probes that need no other work go straight to the kernel, and stops inserts from
    /// doing so until the next write. Call it after any change to the rules, the kinds or the growth.
    #[inline(always)]
    pub(crate) fn admit(&mut self) {
        self.plain = self.rules().plain();
        self.first.admit_probes(if self.later.is_empty() { self.plain.0 } else { 0 });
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
        Ok(Stored { first, later, growth, text_rule, held, metadata, plain, overdraft }.admitting())
    }
}

/// Which filters a public type may hold.
pub(crate) struct Holds {
    pub(crate) name: &'static str,
    /// The first is the builder's default.
    pub(crate) layouts: &'static [Layout],
    /// `None` allows both, and a text rule too.
    pub(crate) grows: Option<bool>,
}

impl Holds {
    pub(crate) const ANY: Self = Self {
        name: "AnyFilter",
        layouts: &[Layout::Blocked, Layout::Compact, Layout::Classic],
        grows: None,
    };

    #[inline(always)]
    pub(crate) fn check(&self, layout: Layout, grows: bool, rule: TextRule) -> Result<()> {
        let refuse = |what: core::fmt::Arguments| {
            let name = self.name;
            let growing = if grows && rule == TextRule::NONE { "GrowingFilter, " } else { "" };
            Err(Error::mismatch(format_args!(
                "{name} cannot hold a filter {what}; {growing}AnyFilter and AnyView can"
            )))
        };
        if self.grows == Some(!grows) {
            refuse(format_args!("{}", if grows { "that grows" } else { "of a fixed size" }))
        } else if !self.layouts.contains(&layout) {
            refuse(format_args!("with the {layout} layout"))
        } else if rule != TextRule::NONE && self.grows.is_some() {
            refuse(format_args!("with the text rule \"{rule}\""))
        } else {
            Ok(())
        }
    }
}
