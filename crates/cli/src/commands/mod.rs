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
use bloomline::generic::Native;
use bloomline::{AnyFilter, Builder, Filter};

fn scheme_of<C: Native>(filter: &Filter<C>) -> Scheme {
    Scheme::stored(filter.metadata(), filter.text_rule())
}

/// Inserts every key of the input, and says how many there were.
fn insert(filter: &mut AnyFilter, input: &Input, scheme: Scheme) -> Result<u64> {
    let mut count = 0;
    input.scan(
        "inserting",
        |batch| Ok(scheme.hash(&batch.keys)),
        |_, hashes| {
            filter.insert_batch(&hashes.rows);
            filter.insert_batch(&hashes.numbers);
            count += hashes.rows.len() as u64;
            Ok(Flow::Continue(()))
        },
    )?;
    Ok(count)
}

/// The library exports no name for the core of an `AnyFilter`.
trait HasCore {
    type Core;
}

impl<C> HasCore for Filter<C> {
    type Core = C;
}

type AnyBuilder = Builder<<AnyFilter as HasCore>::Core>;

fn sized(size: &Size) -> AnyBuilder {
    let builder = AnyFilter::builder();
    let builder = size.capacity.map_or(builder, |keys| builder.capacity(keys));
    let builder = size.rate.map_or(builder, |rate| builder.rate(rate));
    let builder = size.bits_per_key.map_or(builder, |bits| builder.bits_per_key(bits));
    size.max_bytes.map_or(builder, |bytes| builder.max_bytes(bytes))
}
