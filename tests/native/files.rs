//! Saving, loading, mapping and looking up in files.

use crate::storage::samples;
use crate::{SHAPES, assert_fails, holding, random_keys};
use bloomline::{AnyFilter, BloomFilter, FilterFile, TextRule};
use std::fs;

#[test]
fn a_file_answers_as_the_filter_does() {
    let (folder, keys) = (tempfile::tempdir().unwrap(), random_keys(1, 100_000));
    let path = folder.path().join("keys.bloom");
    for filter in samples(&keys[..99_800]) {
        filter.save(&path).unwrap();
        assert_eq!(AnyFilter::load(&path).unwrap(), filter);
        let file = FilterFile::open(&path).unwrap();
        assert!(file.metadata() == filter.metadata() && file.plans().eq(filter.plans()));
        assert!(
            keys[99_700..].iter().all(|key| file.contains(key).unwrap() == filter.contains(key))
        );
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_look_up_applies_the_rule_and_never_answers_from_damaged_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.bloom");
    let rule = TextRule { ignore_case: true, trim: false };
    let mut filter = AnyFilter::builder().capacity(150_000).text_rule(rule).build().unwrap();
    filter.extend((0..300).map(|index| format!("key{index}")));
    let mut bytes = filter.to_bytes();
    bytes[64 + (1 << 16)..][..1 << 16].fill(0);
    fs::write(&path, &bytes).unwrap();

    let file = FilterFile::open(&path).unwrap();
    let (answers, errors): (Vec<_>, Vec<_>) =
        (0..300).map(|index| file.contains(&format!("KEY{index}"))).partition(Result::is_ok);
    assert!((60..150).contains(&errors.len()) && answers.into_iter().all(Result::unwrap));
    errors
        .into_iter()
        .for_each(|error| assert_fails(error, "keys.bloom: the filter is damaged: chunk 1"));
    assert_fails(AnyFilter::load(&path), "keys.bloom: the filter is damaged: chunk 1");

    fs::write(&path, &bytes[..1000]).unwrap();
    assert_fails(FilterFile::open(&path), "cut short");
    assert_fails(AnyFilter::load(&path), "cut short");
}

#[test]
fn a_bad_path_is_named_and_nothing_is_replaced() {
    let (folder, filter) = (tempfile::tempdir().unwrap(), BloomFilter::new(10, 0.01).unwrap());
    let path = folder.path().join("taken");
    assert_eq!(BloomFilter::load(&path).unwrap_err().io_kind(), Some(std::io::ErrorKind::NotFound));
    fs::write(&path, "precious").unwrap();
    assert_eq!(
        filter.save_new(&path).unwrap_err().io_kind(),
        Some(std::io::ErrorKind::AlreadyExists)
    );
    assert_fails(BloomFilter::load(&path), "taken: this is not a bloomline filter");
    assert_fails(filter.save(&folder), "regular file");
    assert_fails(filter.save(folder.path().join("missing/keys.bloom")), "missing/keys.bloom");
    assert_eq!(
        (fs::read_to_string(&path).unwrap().as_str(), fs::read_dir(&folder).unwrap().count()),
        ("precious", 1)
    );
}

#[test]
#[cfg(unix)]
fn a_save_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [path, link, plain] = ["keys.bloom", "link", "plain"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    holding(SHAPES[1], 10, &[]).save(&path).unwrap();
    fs::write(&plain, "").unwrap();
    assert_eq!(mode(&path), mode(&plain));

    fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    holding(SHAPES[1], 10, &[7]).save(&link).unwrap();
    assert!(
        link.is_symlink() && mode(&path) == 0o640 && AnyFilter::load(&path).unwrap().contains(&7)
    );
}

#[test]
#[cfg(feature = "mmap")]
#[allow(unsafe_code)]
fn a_mapped_filter_outlives_a_save_and_never_writes_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.bloom");
    holding(SHAPES[1], 1000, &[1]).save(&path).unwrap();
    // SAFETY: the file is only ever replaced while it is mapped.
    let (mapped, mut written) =
        unsafe { (BloomFilter::map(&path).unwrap(), BloomFilter::map_unverified(&path).unwrap()) };
    written.insert(&2);
    assert_eq!(BloomFilter::load(&path).unwrap(), mapped);
    written.save(&path).unwrap();
    assert_eq!(mapped.contains_batch(&[1, 2]), [true, false]);

    let mut bytes = written.to_bytes();
    bytes[100] ^= 1;
    fs::write(&path, bytes).unwrap();
    // SAFETY: nothing changes the file from here on.
    assert_fails(unsafe { BloomFilter::map(&path) }, "damaged");
}

/// These run this test binary again, as the writer.
#[cfg(unix)]
mod interrupted {
    use super::*;
    use std::process::{Command, Stdio};

    const TARGET: &str = "BLOOMLINE_TEST_TARGET";

    fn versions() -> [AnyFilter; 2] {
        [1, 2].map(|key| holding(SHAPES[1], 3_000_000, &[key]))
    }

    #[test]
    #[ignore = "the tests beside it run it as a child process"]
    fn writer() {
        let Ok(path) = std::env::var(TARGET) else { return };
        versions().iter().rev().cycle().take(10_000).for_each(|filter| filter.save(&path).unwrap());
    }

    fn start_writer(path: &std::path::Path, shell_setup: &str) -> std::process::Child {
        let script =
            format!("{shell_setup} exec \"$0\" --ignored --exact files::interrupted::writer");
        let mut command = Command::new("sh");
        command.args(["-c", &script]).arg(std::env::current_exe().unwrap());
        command.env(TARGET, path).stdout(Stdio::piped()).spawn().unwrap()
    }

    #[test]
    fn a_killed_save_leaves_a_whole_file() {
        let versions = versions();
        for delay in 0..12 {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("keys.bloom");
            versions[0].save(&path).unwrap();
            let mut writer = start_writer(&path, "");
            while fs::read_dir(&folder).unwrap().count() == 1 {
                assert!(writer.try_wait().unwrap().is_none(), "the writer ended before it saved");
            }
            std::thread::sleep(std::time::Duration::from_millis(delay * delay / 4));
            writer.kill().unwrap();
            writer.wait().unwrap();
            assert!(versions.contains(&AnyFilter::load(&path).unwrap()));
        }
    }

    /// A limit on file size makes a write fail partway, as a full disk does.
    #[test]
    fn a_save_that_runs_out_of_room_leaves_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, [old, _]) = (folder.path().join("keys.bloom"), versions());
        old.save(&path).unwrap();
        let output =
            start_writer(&path, "trap '' XFSZ; ulimit -f 1000;").wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("keys.bloom: File too large"));
        assert_eq!(
            (AnyFilter::load(&path).unwrap(), fs::read_dir(&folder).unwrap().count()),
            (old, 1)
        );
    }
}
