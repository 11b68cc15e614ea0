//! Keys of several parts, which equal the core's tuples.

use super::runs::Keys;
use super::source::{RUN, Source};
use bloomline::KeyHash;

/// `parts` are none, or two or more.
pub(super) fn source<'a>(parts: Vec<Keys<'a>>) -> Source<'a> {
    Source::computed(move |rows, hashes| {
        let Some((first, rest)) = parts.split_first() else {
            hashes.fill(KeyHash::of(&()));
            return Ok(());
        };
        first.hash(rows, hashes)?;
        let next = &mut [KeyHash::default(); RUN][..hashes.len()];
        for part in rest {
            part.hash(rows, next)?;
            hashes.iter_mut().zip(&*next).for_each(|(hash, &next)| *hash = hash.then(next));
        }
        Ok(())
    })
}
