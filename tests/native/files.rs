//! Saving, loading, mapping and looking up in files.

use crate::storage::samples;
use crate::{SHAPES, assert_fails, holding, random_keys};
use bloomline::{AnyFilter, BloomFilter, FilterFile, PendingFile, TextRule};
use std::{fs, io};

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
    assert_eq!(BloomFilter::load(&path).unwrap_err().io_kind(), Some(io::ErrorKind::NotFound));
    fs::write(&path, "precious").unwrap();
    assert_eq!(filter.save_new(&path).unwrap_err().io_kind(), Some(io::ErrorKind::AlreadyExists));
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
#[cfg(all(unix, feature = "mmap"))]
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

#[test]
fn a_pending_file_appears_only_at_its_commit_and_a_new_one_never_replaces() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.bloom");
    drop(PendingFile::create(&path).unwrap());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

    let [replacing, new] = [PendingFile::create(&path), PendingFile::create_new(&path)];
    fs::write(&path, "first").unwrap();
    assert_eq!(new.unwrap().commit().unwrap_err().io_kind(), Some(io::ErrorKind::AlreadyExists));
    assert_eq!(fs::read(&path).unwrap(), b"first");
    replacing.unwrap().commit().unwrap();
    assert_eq!((fs::read(&path).unwrap().len(), fs::read_dir(&folder).unwrap().count()), (0, 1));
}

#[test]
fn a_read_only_file_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut permissions = file.as_file().metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&file, permissions).unwrap();
    let error = holding(SHAPES[1], 10, &[]).save(&file).unwrap_err();
    assert_eq!(error.io_kind(), Some(io::ErrorKind::PermissionDenied));
    assert!(error.to_string().contains("is read-only: make it writable"), "{error}");
    assert_eq!(fs::read(&file).unwrap(), b"");
}

#[test]
#[cfg(unix)]
fn a_save_follows_dangling_links_and_refuses_a_cycle() {
    use std::os::unix::fs::symlink;
    let (folder, filter) = (tempfile::tempdir().unwrap(), holding(SHAPES[1], 10, &[7]));
    let at = |name| folder.path().join(name);
    fs::create_dir(at("inner")).unwrap();
    symlink("inner/second", at("first")).unwrap();
    symlink("../keys.bloom", at("inner/second")).unwrap();
    for save in [AnyFilter::save, AnyFilter::save_new] {
        save(&filter, at("first")).unwrap();
        assert!(at("first").is_symlink() && at("inner/second").is_symlink());
        assert_eq!(AnyFilter::load(at("keys.bloom")).unwrap(), filter);
        fs::remove_file(at("keys.bloom")).unwrap();
    }
    symlink("cycle", at("cycle")).unwrap();
    assert_fails(filter.save(at("cycle")), "symbolic links");
    assert!(at("cycle").is_symlink());
}

#[cfg(target_os = "linux")]
mod access {
    use super::*;
    use rustix::fs::{Gid, Uid, XattrFlags, getxattr, setxattr};
    use rustix::io::Errno;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::path::Path;

    const USER: u32 = 61_001;
    const OTHER_USER: u32 = 61_002;
    const SHARED_GROUP: u32 = 61_003;

    fn is_root() -> bool {
        rustix::process::geteuid().is_root()
    }

    /// Saves as an ordinary user. If this process is root's, one thread becomes `USER`.
    fn save_as_a_user(path: &Path) -> bloomline::Result<()> {
        let save = || {
            if is_root() {
                rustix::thread::set_thread_groups(&[Gid::from_raw(SHARED_GROUP)]).unwrap();
                rustix::thread::set_thread_gid(Gid::from_raw(USER)).unwrap();
                rustix::thread::set_thread_uid(Uid::from_raw(USER)).unwrap();
            }
            holding(SHAPES[1], 10, &[7]).save(path)
        };
        std::thread::scope(|scope| scope.spawn(save).join().unwrap())
    }

    fn set_mode(path: impl AsRef<Path>, mode: u32) {
        fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    }

    fn access_of(path: &Path) -> (u32, u32, u32) {
        let metadata = path.metadata().unwrap();
        (metadata.uid(), metadata.gid(), metadata.mode() & 0o777)
    }

    #[test]
    fn the_owner_and_the_group_are_kept() {
        let file = tempfile::NamedTempFile::new().unwrap();
        if is_root() {
            chown(&file, Some(USER), Some(SHARED_GROUP)).unwrap();
        } else {
            let group = rustix::process::getgroups().unwrap().pop();
            chown(&file, None, group.map(Gid::as_raw)).unwrap();
        }
        let before = access_of(file.path());
        holding(SHAPES[1], 10, &[7]).save(&file).unwrap();
        assert_eq!(access_of(file.path()), before);
    }

    #[test]
    fn a_user_replaces_only_what_they_may_write_and_no_group_gains() {
        if !is_root() {
            return eprintln!("left out: only root can make another user's file");
        }
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("keys.bloom");
        set_mode(&folder, 0o777);
        for (before, after) in [
            ((OTHER_USER, SHARED_GROUP, 0o644), None),
            ((OTHER_USER, SHARED_GROUP, 0o660), Some((USER, SHARED_GROUP, 0o660))),
            ((USER, OTHER_USER, 0o664), Some((USER, USER, 0o644))),
        ] {
            fs::write(path, "").unwrap();
            chown(path, Some(before.0), Some(before.1)).unwrap();
            set_mode(path, before.2);
            assert_eq!(save_as_a_user(path).is_ok(), after.is_some());
            assert_eq!(access_of(path), after.unwrap_or(before));
        }
    }

    #[test]
    fn an_access_control_list_is_kept() {
        const NAME: &str = "system.posix_acl_access";
        // The owner and `USER` may read and write, and the group and the others nothing.
        let list = "02000000 01000600ffffffff 0200060049ee0000 04000000ffffffff 10000600ffffffff \
                    20000000ffffffff";
        let list = hex::decode(list.replace(' ', "")).unwrap();
        let (file, mut kept) = (tempfile::NamedTempFile::new().unwrap(), [0; 100]);
        if setxattr(file.path(), NAME, &list, XattrFlags::empty()) == Err(Errno::OPNOTSUPP) {
            return eprintln!("left out: this file system has no access control lists");
        }
        holding(SHAPES[1], 10, &[7]).save(&file).unwrap();
        let len = getxattr(file.path(), NAME, &mut kept).unwrap();
        assert_eq!(kept[..len], list);
    }

    #[test]
    fn a_save_succeeds_in_a_folder_that_cannot_be_listed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("keys.bloom");
        set_mode(&folder, 0o333);
        let (first, again) = (save_as_a_user(&path), save_as_a_user(&path));
        set_mode(&folder, 0o700);
        first.and(again).unwrap();
        assert!(AnyFilter::load(&path).unwrap().contains(&7));
    }

    #[test]
    fn a_failed_save_has_the_systems_error_number() {
        let (folder, filter) = (tempfile::tempdir().unwrap(), holding(SHAPES[1], 10, &[]));
        let at = |name| folder.path().join(name);
        filter.save(at("taken")).unwrap();
        set_mode(at("taken"), 0o444);
        set_mode(&folder, 0o555);
        let failures = [
            (filter.save(at("missing/keys.bloom")), Errno::NOENT),
            (filter.save(at("taken/keys.bloom")), Errno::NOTDIR),
            (filter.save_new(at("taken")), Errno::EXIST),
            (filter.save(at("taken")), Errno::ACCESS),
            (save_as_a_user(&at("keys.bloom")), Errno::ACCESS),
        ];
        set_mode(&folder, 0o700);
        for (result, number) in failures {
            assert_eq!(result.unwrap_err().raw_os_error(), Some(number.raw_os_error()));
        }
    }
}

/// These run this test binary again, as the writer.
#[cfg(unix)]
mod interrupted {
    use super::*;
    use std::io::{BufRead, BufReader, Write};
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

    #[test]
    #[ignore = "the tests beside it run it as a child process"]
    fn half_writer() {
        let Ok(path) = std::env::var(TARGET) else { return };
        let mut file = bloomline::PendingFile::create(path).unwrap();
        file.write_all(b"half").unwrap();
        writeln!(std::io::stdout(), "\nwriting, named: {}", file.temporary_path().is_some())
            .unwrap();
        std::io::stdin().read_line(&mut String::new()).unwrap();
    }

    fn start(test: &str, path: &std::path::Path, shell_setup: &str) -> std::process::Child {
        let script =
            format!("{shell_setup} exec \"$0\" --ignored --exact files::interrupted::{test}");
        let mut command = Command::new("sh");
        command.args(["-c", &script]).arg(std::env::current_exe().unwrap());
        command.env(TARGET, path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    }

    #[test]
    fn a_killed_save_leaves_a_whole_file() {
        let versions = versions();
        for delay in 0..12 {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("keys.bloom");
            versions[0].save(&path).unwrap();
            let mut writer = start("writer", &path, "");
            while AnyFilter::load(&path).unwrap() == versions[0] {
                assert!(writer.try_wait().unwrap().is_none(), "the writer ended before it saved");
            }
            std::thread::sleep(std::time::Duration::from_millis(delay * delay / 4));
            writer.kill().unwrap();
            writer.wait().unwrap();
            assert!(versions.contains(&AnyFilter::load(&path).unwrap()));
        }
    }

    #[test]
    fn a_process_killed_as_it_writes_leaves_only_a_file_that_it_could_name() {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = start("half_writer", &folder.path().join("keys.bloom"), "");
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
        let is_named = lines.find(|line| line.starts_with("writing")).unwrap().ends_with("true");
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), usize::from(is_named));
        // Some file systems have no unnamed files.
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{Mode, OFlags, open};
            let unnamed = open(folder.path(), OFlags::TMPFILE | OFlags::WRONLY, Mode::empty());
            assert_eq!(is_named, unnamed.is_err());
        }
    }

    /// A limit on file size makes a write fail partway, as a full disk does.
    #[test]
    fn a_save_that_runs_out_of_room_leaves_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, [old, _]) = (folder.path().join("keys.bloom"), versions());
        old.save(&path).unwrap();
        let output =
            start("writer", &path, "trap '' XFSZ; ulimit -f 1000;").wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("keys.bloom: File too large"));
        assert_eq!(
            (AnyFilter::load(&path).unwrap(), fs::read_dir(&folder).unwrap().count()),
            (old, 1)
        );
    }
}
