//! Damaged bytes are always an error.

use crate::storage::samples;
use crate::{SHAPES, assert_fails, holding, random_keys, reseal_header};
use bloomline::{AnyFilter, AnyView, ErrorKind};

#[track_caller]
fn assert_refused(bytes: &[u8]) {
    let errors = [
        AnyFilter::from_bytes(bytes).unwrap_err(),
        AnyView::from_bytes(bytes).unwrap_err(),
        AnyFilter::from_buffer(bytes.to_vec()).unwrap_err(),
        AnyFilter::read_from(bytes).unwrap_err(),
    ];
    assert!(
        errors
            .iter()
            .all(|error| matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Mismatch)),
        "{errors:?}"
    );
}

#[test]
fn each_changed_byte_and_each_cut_is_an_error() {
    for filter in samples(&random_keys(1, 60)) {
        let mut bytes = filter.to_bytes();
        for at in 0..bytes.len() {
            assert_refused(&bytes[..at]);
            assert!(AnyView::from_bytes_unverified(&bytes[..at]).is_err());
            for change in [0x01, 0x10, 0x80, 0xff] {
                bytes[at] ^= change;
                assert_refused(&bytes);
                bytes[at] ^= change;
            }
        }
        bytes.push(0);
        assert_fails(AnyFilter::from_bytes(&bytes), "1 more follow");
    }
}

#[test]
fn swapped_chunks_are_noticed_even_with_their_checksums() {
    let mut bytes = holding(SHAPES[1], 150_000, &random_keys(2, 1000)).to_bytes();
    let checksums = bytes.len() - 16 - 3 * 8;
    bytes[64..][..2 << 16].rotate_left(1 << 16);
    bytes[checksums..][..16].rotate_left(8);
    assert_fails(AnyFilter::from_bytes(&bytes), "chunk 0 does not match");
}

#[test]
fn a_well_sealed_header_is_still_checked() {
    let edits: [(usize, &[u8], &str); 13] = [
        (0, b"PK", "not a bloomline filter"),
        (8, &[3], "format version 3"),
        (23, &[0x80], "kind"),
        (27, &[3], "flags 3"),
        (27, &[0x81], "flags 129"),
        (10, &[4], "text rule"),
        (12, &[0], "0 stages"),
        (16, &[0], "another hash function"),
        (24, &[3], "layout 3"),
        (25, &[7], "k 7"),
        (28, &[0], "0 blocks"),
        (28, &[0, 0, 0, 16], "cut short"),
        (48, &f64::NAN.to_le_bytes(), "rate NaN"),
    ];
    for (at, value, cause) in edits {
        let mut bytes = holding(SHAPES[1], 10, &[]).to_bytes();
        bytes[at..at + value.len()].copy_from_slice(value);
        reseal_header(&mut bytes);
        assert_fails(AnyFilter::from_bytes_unverified(&bytes), cause);
        assert_fails(AnyFilter::read_from(&bytes[..]), cause);
    }
}
