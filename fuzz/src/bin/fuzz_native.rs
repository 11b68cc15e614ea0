#![no_main]

use bloomline::{AnyFilter, AnyView, Text};

const VERSION: std::ops::Range<usize> = 8..10;

/// Mends the header's checksum, which the fuzzer could never guess, to reach the code behind it.
fn reseal(bytes: &mut [u8]) -> Option<()> {
    let [kind, low, high] = *bytes.get(11..)?.first_chunk()?;
    let fields =
        32 + 32 * usize::from(u16::from_le_bytes([low, high])) + 16 * usize::from(kind != 0);
    let (header, checksum) =
        bytes.get_mut(..fields.next_multiple_of(64))?.split_last_chunk_mut()?;
    *checksum = twox_hash::XxHash3_64::oneshot(header).to_le_bytes();
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    reseal(&mut bytes);
    let streamed = AnyFilter::read_from(&bytes[..]);
    if let Ok(view) = AnyView::from_bytes(&bytes) {
        assert_eq!(streamed.unwrap(), view);
        // An older version is written back as the current one.
        let written = view.to_bytes();
        assert!(written == bytes || written[VERSION] != bytes[VERSION]);
    }
    let Ok(mut filter) = AnyFilter::from_bytes_unverified(&bytes) else { return };
    let (keys, before) = (Vec::from_iter(0..20), filter.clone());
    // The stored key type decides how text is read, so the file's own bytes stand in for some.
    let texts = Vec::from_iter(bytes.rsplit(|&byte| byte == b'\n').take(9).map(Text));
    // A smaller window by count would drop some of these keys, as it should.
    let keeps_all = !filter.is_window()
        || filter.periods().is_some()
        || filter.capacity() >= keys.len() + texts.len();
    if keeps_all {
        bloomline_fuzz::exercise!(filter, keys);
        bloomline_fuzz::exercise!(filter, texts);
    } else {
        filter.insert_batch(&keys);
        assert!(keys.iter().rev().take(filter.capacity() + 1).all(|key| filter.contains(key)));
    }
    _ = filter.union_with(&before);
    _ = filter.fold_to_rate(0.5);
    _ = (filter.advance(), filter.current_rate(), filter.is_overfull());
    assert!(!keeps_all || filter.contains_iter(&keys).all(|hit| hit));
    let mut singles = filter.clone();
    if filter.try_remove_batch_into(&keys, &mut [0]).is_ok() {
        keys.iter().for_each(|key| _ = singles.try_remove(key));
        assert_eq!(filter, singles);
    }
    assert_eq!(AnyFilter::from_bytes(&filter.to_bytes()).unwrap(), filter);
});
