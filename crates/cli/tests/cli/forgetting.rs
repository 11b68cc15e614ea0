//! Window and counting filters, in the commands other than `dedup`.

use crate::folder::{Folder, lines};
use bloomline::{AnyFilter, Builder, CountingFilter, KeyType};
use serde_json::json;

fn sized(capacity: usize) -> Builder<AnyFilter> {
    AnyFilter::builder().capacity(capacity).rate(1e-9).key_type(KeyType::Int64)
}

#[test]
fn info_verify_and_query_open_them() {
    // The larger are looked up in their files.
    for capacity in [100, 200_000] {
        let (folder, builder) = (Folder::new(), sized(capacity));
        let mut window = builder.window(true).build().unwrap();
        window.extend([1, 2].into_iter().chain(10..10 + 2 * capacity).chain([2]));
        let mut timed = builder.periods(2).build().unwrap();
        for key in [1, 2, 3] {
            timed.insert(&key);
            timed.advance().unwrap();
        }
        let mut counting = builder.counting(true).build().unwrap();
        counting.extend([1, 2]);
        counting.try_remove(&1).unwrap();
        for (filter, kind) in [
            (window, json!([true, null, false])),
            (timed, json!([true, 2, false])),
            (counting, json!([false, null, true])),
        ] {
            filter.save(folder.path("f")).unwrap();
            assert_eq!(folder.run("query f -k 1 -k 2").ok(), "2\n");
            assert_eq!(folder.pipe("1\n2\n".repeat(500), "query f -c").ok(), "500\n");
            let info = folder.run("info f --json").json();
            assert_eq!(json!([info["window"], info["periods"], info["counting"]]), kind);
            assert_eq!((&info["capacity"], &info["stages"]), (&json!(capacity), &json!(1)));
            assert_eq!(folder.run("verify f").ok(), "f: ok\n");
            let mut bytes = folder.read("f");
            let late = bytes.len() * 3 / 4;
            bytes[late] ^= 1;
            folder.write("f", bytes);
            folder.run("verify f").exits(1);
        }
    }
}

#[test]
fn add_and_build_like_count_every_line_in_order() {
    let keys = Vec::from_iter((0..60_000).map(|key| key % 700 + key / 1000));
    for builder in [sized(1000).window(true), sized(1000).periods(1), sized(1000).counting(true)] {
        let (folder, mut expected) = (Folder::new(), builder.build().unwrap());
        expected.save(folder.path("f")).unwrap();
        folder.write("in", lines(&keys));
        folder.run("build in -o like --like f").ok();
        folder.run("add f in -j 3").ok();
        expected.insert_batch(&keys);
        assert!(folder.load("f") == expected && folder.load("like") == expected);
    }
}

#[test]
fn a_line_that_would_be_several_keys_is_refused() {
    let folder = Folder::new();
    let mut mixed = AnyFilter::builder().capacity(10).window(true).build().unwrap();
    mixed.insert(&1);
    mixed.insert("a");
    mixed.save(folder.path("mixed")).unwrap();
    folder.run("add mixed -k 2").fails("could stand for several");
    folder.run("build -o like --like mixed -k 2").fails("could stand for several");
    sized(10).key_type(KeyType::Ip).window(true).build().unwrap().save(folder.path("ip")).unwrap();
    folder.run("add ip -k 10.0.0.0/30").fails("is a range");
}

#[test]
fn merge_joins_filters_of_one_kind_and_shrink_refuses_them() {
    let folder = Folder::new();
    for (name, builder) in
        [("window", sized(100).window(true)), ("counts", sized(100).counting(true))]
    {
        builder.build().unwrap().save(folder.path(name)).unwrap();
        folder.run(&format!("add {name} -k 1")).ok();
        folder.run(&format!("build -o {name}2 --like {name} -k 1 -k 2")).ok();
        folder.run(&format!("merge {name} {name}2 -o {name}3")).ok();
        assert_eq!(folder.run(&format!("query {name}3 -k 1 -k 2 -k 3")).ok(), "1\n2\n");
        folder.run(&format!("shrink {name}")).fails("filter cannot be folded");
    }
    let mut counts = CountingFilter::load(folder.path("counts3")).unwrap();
    assert_eq!(counts.remove_batch(&[1, 1, 1]), 2);
    folder.run("merge window counts -o both").fails("differ in kind");
}
