//! `#[derive(Key)]`.

use bloomline::{AnyFilter, Key, KeyHash, KeyType, Kinds, TextRule};

#[derive(Key)]
struct Visit<'a, T> {
    user: T,
    page: &'a str,
}

#[derive(Key)]
struct Digest(String);

#[derive(Key)]
struct Unit;

#[derive(Key)]
enum Event {
    Start,
    Seen(Visit<'static, u8>),
    Moved { from: u8, to: u8 },
}

#[derive(Key)]
#[allow(dead_code)]
enum Never {}

#[track_caller]
fn assert_same(derived: impl Key, plain: impl Key) {
    assert_eq!(
        (KeyHash::of(&derived), derived.key_kinds()),
        (KeyHash::of(&plain), plain.key_kinds())
    );
}

#[test]
fn a_derived_key_is_its_tuple() {
    assert_same(Visit { user: 7, page: "/" }, (7, "/"));
    assert_same(Digest("ab".into()), "ab");
    assert_same(Unit, ());
    assert_same(Event::Start, "Start");
    assert_same(Event::Moved { from: 1, to: 2 }, ("Moved", 1, 2));
    assert_same(Event::Seen(Visit { user: 7, page: "/" }), ("Seen", (7, "/")));
}

#[test]
fn it_follows_the_filters_rules() {
    let builder = AnyFilter::builder().capacity(10).rate(1e-9);
    let mut digests = builder.key_type(KeyType::Hex).build().unwrap();
    digests.try_insert(&Digest("BEEF".into())).unwrap();
    assert!(digests.contains(b"\xbe\xef") && digests.kinds() == Kinds::BYTES);

    let mut visits =
        builder.text_rule(TextRule { ignore_case: true, trim: false }).build().unwrap();
    visits.insert(&Visit { user: 7, page: "/Home" });
    assert!(visits.contains(&(7, "/home")) && !visits.contains(&(7, "/away")));
}

#[test]
fn a_marker_is_no_part_of_a_key() {
    struct User;
    #[derive(Key)]
    struct Id<T>(u64, std::marker::PhantomData<T>);

    assert_eq!(KeyHash::of(&Id::<User>(7, std::marker::PhantomData)), KeyHash::of(&7));
}
