//! Every way in gives back what went out.

use crate::{SHAPES, assert_fails, hits, holding, random_keys};
use bloomline::{
    AnyFilter, AnyView, BloomFilter, BloomView, ClassicFilter, GrowingFilter, TextRule,
    stored_digest,
};
use std::io::Read;

/// Some fill one chunk, and some several and a part.
pub fn samples(keys: &[u64]) -> Vec<AnyFilter> {
    let mut growing = AnyFilter::builder().growing(true).capacity(3).build().unwrap();
    growing.insert_batch(keys);
    growing.set_metadata(b"made by the tests").unwrap();
    let forgetting = crate::forgetting::builders().map(|builder| {
        let mut filter = builder.capacity(keys.len() + 5).build().unwrap();
        // Repeats, so that a counting filter has large counts.
        filter.extend(keys.iter().chain([&keys[0]; 5]));
        filter
    });
    let fixed = SHAPES.map(|shape| holding(shape, keys.len(), keys));
    fixed.into_iter().chain([growing]).chain(forgetting).collect()
}

#[test]
fn every_way_in_gives_an_equal_filter() {
    let keys = random_keys(1, 100_000);
    for filter in samples(&keys) {
        let (bytes, mut streamed) = (filter.to_bytes(), Vec::new());
        filter.write_to(&mut streamed).unwrap();
        assert!(streamed == bytes && bytes.len() == filter.stored_len());
        assert_eq!(stored_digest(&bytes).unwrap(), filter.digest());
        assert_eq!(AnyFilter::from_bytes(&bytes).unwrap(), filter);
        assert_eq!(AnyFilter::from_bytes_unverified(&bytes).unwrap(), filter);
        assert_eq!(AnyFilter::from_buffer(bytes.clone()).unwrap(), filter);

        let mut stream = bytes[..10].chain(&bytes[10..]).chain(&b"next"[..]);
        assert_eq!(AnyFilter::read_from(&mut stream).unwrap(), filter);
        assert_eq!(std::io::read_to_string(stream).unwrap(), "next");

        streamed.insert(0, 0);
        let unaligned = AnyView::from_bytes(&streamed[1..]).unwrap();
        assert!(unaligned == filter && hits(&unaligned, &keys) == keys.len());
    }
}

#[test]
fn a_view_and_a_buffer_copy_nothing_until_written() {
    let bytes: std::sync::Arc<[u8]> = holding(SHAPES[1], 1000, &[1]).to_bytes().into();
    assert_eq!(BloomView::from_bytes(&bytes).unwrap().blocks().as_ptr(), bytes[64..].as_ptr());
    let shared = BloomFilter::from_buffer(bytes.clone()).unwrap();
    let mut written = shared.clone();
    assert_eq!(written.blocks().as_ptr(), bytes[64..].as_ptr());
    written.insert(&2);
    drop(bytes);
    assert_eq!((hits(&written, &[1, 2]), hits(&shared, &[1, 2])), (2, 1));
}

#[test]
fn ten_keys_take_at_most_192_bytes() {
    assert!(BloomFilter::new(10, 0.01).unwrap().to_bytes().len() <= 192);
    assert!(ClassicFilter::new(10, 0.01).unwrap().to_bytes().len() <= 192);
}

#[test]
fn a_type_refuses_what_it_would_answer_wrongly() {
    let builder = AnyFilter::builder().capacity(10);
    let mut trimmed =
        builder.text_rule(TextRule { ignore_case: false, trim: true }).build().unwrap();
    trimmed.insert("a ");
    let (trimmed, growing) =
        (trimmed.to_bytes(), builder.growing(true).build().unwrap().to_bytes());
    assert!(AnyView::from_bytes(&trimmed).unwrap().contains(" a"));
    assert_fails(
        BloomFilter::from_bytes(&trimmed),
        "with the text rule \"trim\"; AnyFilter and AnyView can",
    );
    assert_fails(BloomView::from_bytes_unverified(&trimmed), "text rule");
    assert_fails(BloomFilter::read_from(&growing[..]), "that grows");
    let blocked = BloomFilter::new(10, 0.01).unwrap();
    assert_fails(GrowingFilter::from_bytes(&blocked.to_bytes()), "of a fixed size");
    assert_fails(ClassicFilter::from_bytes(&blocked.to_bytes()), "with the blocked layout");
    assert_fails(
        BloomView::from_blocks_unverified(blocked.plan(), &[0; 63]),
        "the plan needs exactly 64",
    );
}

#[test]
fn metadata_has_a_limit_and_is_part_of_the_digest() {
    let mut filter = BloomFilter::new(10, 0.01).unwrap();
    let bare = filter.digest();
    assert_fails(filter.set_metadata(&[7; 65_536]), "may take 0 to 65535");
    filter.set_metadata(&[7; 65_535]).unwrap();
    assert_eq!(BloomFilter::read_from(&filter.to_bytes()[..]).unwrap().metadata(), [7; 65_535]);
    assert_ne!(filter.digest(), bare);
}

#[test]
#[cfg(feature = "serde")]
fn serde_round_trips_and_verifies() {
    let filter = holding(SHAPES[1], 100, &[1, 2, 3]);
    let mut stored: Vec<u8> =
        serde_json::from_str(&serde_json::to_string(&filter).unwrap()).unwrap();
    let read = |stored: &[u8]| serde_json::from_str::<BloomFilter>(&format!("{stored:?}"));
    assert_eq!(read(&stored).unwrap(), filter);
    stored[70] ^= 1;
    assert!(read(&stored).unwrap_err().to_string().contains("damaged"));
}
