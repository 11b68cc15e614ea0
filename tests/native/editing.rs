//! Changing a stored filter from several processes.

use crate::{assert_fails, hits};
use bloomline::{AnyFilter, BloomFilter, FileLock, GrowingFilter};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs, thread};
use tempfile::TempDir;

fn stored() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.bloom");
    BloomFilter::new(1000, 1e-6).unwrap().save(&path).unwrap();
    (folder, path)
}

/// The test starts copies of itself, which find their work in the environment.
#[test]
fn racing_processes_create_one_file_and_lose_no_key() {
    const NAME: &str = "editing::racing_processes_create_one_file_and_lose_no_key";
    const WORKERS: u64 = 4;
    const TURNS: u64 = 15;
    const KEYS: u64 = 100;
    if let (Ok(worker), Some(path)) = (env::var("EDIT_WORKER"), env::var_os("EDIT_PATH")) {
        // Standard input closes once all have started.
        std::io::read_to_string(std::io::stdin()).unwrap();
        for turn in 0..TURNS {
            let first = (worker.parse::<u64>().unwrap() * TURNS + turn) * KEYS;
            let keys = Vec::from_iter(first..first + KEYS);
            let create = || GrowingFilter::new(100, 1e-9);
            GrowingFilter::edit_or_create(&path, create, |filter| filter.try_insert_batch(&keys))
                .unwrap();
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.bloom");
    let mut workers = Vec::from_iter((0..WORKERS).map(|worker| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", NAME]).stdin(Stdio::piped()).stdout(Stdio::null());
        command.env("EDIT_WORKER", worker.to_string()).env("EDIT_PATH", &path).spawn().unwrap()
    }));
    workers.iter_mut().for_each(|worker| worker.stdin = None);
    assert!(workers.iter_mut().all(|worker| worker.wait().unwrap().success()));
    let keys = Vec::from_iter(0..WORKERS * TURNS * KEYS);
    assert_eq!(hits(&AnyFilter::load(&path).unwrap(), &keys), keys.len());
}

#[test]
fn a_turn_lasts_through_its_saves() {
    let (_folder, path) = stored();
    let mut lock = FileLock::acquire(&path).unwrap();
    let mut filter = BloomFilter::load(&path).unwrap();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| BloomFilter::edit(&path, |filter| Ok(filter.insert(&19))));
        for key in 0..20 {
            filter.insert(&key);
            lock.replace(|file| filter.write_to(file)).unwrap();
            assert!(FileLock::try_acquire(&path).unwrap().is_none());
            assert!(BloomFilter::load(&path).unwrap().contains(&key));
        }
        drop(lock);
        assert!(!waiter.join().unwrap().unwrap());
    });
    assert!(FileLock::try_acquire(&path).unwrap().is_some());
}

#[test]
fn a_failed_edit_changes_nothing_and_frees_the_lock() {
    let (folder, path) = stored();
    let before = fs::read(&path).unwrap();
    let edit = BloomFilter::edit(&path, |filter| {
        filter.insert("alice");
        filter.fold_to_rate(2.0)
    });
    assert_fails(edit, "rate is 2");
    assert_fails(GrowingFilter::edit(&path, |_| Ok(())), "keys.bloom");
    assert!(fs::read(&path).unwrap() == before && FileLock::try_acquire(&path).unwrap().is_some());

    let absent = FileLock::acquire(folder.path().join("absent")).unwrap_err();
    assert_eq!(absent.io_kind(), Some(ErrorKind::NotFound));
    assert_fails(FileLock::acquire(folder.path()), "regular file");
}

#[cfg(unix)]
#[test]
fn a_save_that_ignored_the_lock_is_not_overwritten() {
    let (_folder, path) = stored();
    let theirs = BloomFilter::from_iter(["bob"]);
    assert_fails(BloomFilter::edit(&path, |_| theirs.save(&path)), "without taking its lock");
    assert_eq!(BloomFilter::load(&path).unwrap(), theirs);
}

#[cfg(unix)]
#[test]
fn a_link_shares_its_file_s_lock() {
    let (folder, path) = stored();
    let link = folder.path().join("link");
    std::os::unix::fs::symlink(&path, &link).unwrap();
    let edit = |filter: &mut BloomFilter| {
        Ok(filter.insert("alice") && FileLock::try_acquire(&path)?.is_none())
    };
    assert!(BloomFilter::edit(&link, edit).unwrap());
    assert!(link.is_symlink() && BloomFilter::load(&path).unwrap().contains("alice"));
}
