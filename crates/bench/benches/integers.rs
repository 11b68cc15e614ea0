//! bloomline against its peers on integers: `cargo bench --bench integers -- [keys=u64|u32] ...`
//!
//! common/compare.rs lists the other arguments.

mod common;

use common::{arguments::one, compare::compare};

fn main() {
    match one::<String>("keys", "u64").as_str() {
        name @ "u64" => compare::<u64>(name, "8"),
        name @ "u32" => compare::<u32>(name, "4"),
        other => panic!("keys={other} is not u64 or u32"),
    }
}
