//! Which filters each public type may hold.

use crate::error::{Error, Result};
use crate::key::TextRule;
use crate::sizing::Layout;

pub trait Kind {
    const NAME: &str;
    /// The first is the builder's default.
    const LAYOUTS: &[Layout] = &[Layout::Blocked, Layout::Compact, Layout::Classic];
    /// `None` allows both.
    const GROWS: Option<bool> = Some(false);
    /// Elsewhere, a `KeyHash` is valid for every filter.
    const TEXT_RULES: bool = false;

    fn check(layout: Layout, grows: bool, rule: TextRule) -> Result<()> {
        let refuse = |what: core::fmt::Arguments| {
            let name = Self::NAME;
            Err(Error::mismatch(format_args!(
                "{name} cannot hold a filter {what}; AnyFilter and AnyView can"
            )))
        };
        if Self::GROWS == Some(!grows) {
            refuse(format_args!("{}", if grows { "that grows" } else { "of a fixed size" }))
        } else if !Self::LAYOUTS.contains(&layout) {
            refuse(format_args!("with the {layout} layout"))
        } else if rule != TextRule::NONE && !Self::TEXT_RULES {
            refuse(format_args!("with the text rule \"{rule}\""))
        } else {
            Ok(())
        }
    }
}

#[derive(Clone)]
pub enum Blocked {}
impl Kind for Blocked {
    const NAME: &str = "BloomFilter";
    const LAYOUTS: &[Layout] = &[Layout::Blocked, Layout::Compact];
}

#[derive(Clone)]
pub enum Classic {}
impl Kind for Classic {
    const NAME: &str = "ClassicFilter";
    const LAYOUTS: &[Layout] = &[Layout::Classic];
}

#[derive(Clone)]
pub enum FixedSize {}
impl Kind for FixedSize {
    const NAME: &str = "BloomView";
}

#[derive(Clone)]
pub enum Growing {}
impl Kind for Growing {
    const NAME: &str = "GrowingFilter";
    const GROWS: Option<bool> = Some(true);
}

#[derive(Clone)]
pub enum Any {}
impl Kind for Any {
    const NAME: &str = "AnyFilter";
    const GROWS: Option<bool> = None;
    const TEXT_RULES: bool = true;
}
