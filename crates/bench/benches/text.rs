//! bloomline against its peers on text: `cargo bench --bench text -- [keys=String|str|uuid] ...`
//!
//! common/compare.rs lists the other arguments.

mod common;

use common::{arguments::one, compare::compare};

fn main() {
    match one::<String>("keys", "String").as_str() {
        name @ "String" => compare::<String>(name, "8-40"),
        name @ "str" => compare::<&str>(name, "8-40"),
        name @ "uuid" => compare::<[u8; 16]>(name, "16"),
        other => panic!("keys={other} is not String, str or uuid"),
    }
}
