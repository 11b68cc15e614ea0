//! The subcommands.

mod build;
mod change;
mod inspect;
mod query;

pub use build::build;
pub use change::{add, merge, shrink};
pub use inspect::{info, plan, verify};
pub use query::query;

use crate::args::Size;
use crate::input::{Flow, Input};
use crate::keys::Scheme;
use anyhow::Result;
use bloomline::generic::{Native, Owned};
use bloomline::{Builder, Filter};

fn scheme_of<C: Native>(filter: &Filter<C>) -> Scheme {
    Scheme::stored(filter.metadata(), filter.text_rule())
}

/// Inserts every key of the input, and says how many there were.
fn insert<C: Owned + Send>(filter: &mut Filter<C>, input: &Input, scheme: Scheme) -> Result<u64> {
    let mut count = 0;
    input.scan(
        "inserting",
        |batch, hashes| {
            scheme.hash(batch.keys, hashes);
            Ok(())
        },
        |_, hashes| {
            filter.insert_batch(&hashes.rows);
            filter.insert_batch(&hashes.numbers);
            count += hashes.rows.len() as u64;
            Ok(Flow::Continue(()))
        },
    )?;
    Ok(count)
}

fn sized<C: Owned>(builder: Builder<C>, size: &Size) -> Builder<C> {
    let builder = size.capacity.map_or(builder, |keys| builder.capacity(keys));
    let builder = size.rate.map_or(builder, |rate| builder.rate(rate));
    let builder = size.bits_per_key.map_or(builder, |bits| builder.bits_per_key(bits));
    size.max_bytes.map_or(builder, |bytes| builder.max_bytes(bytes))
}
