//! Paths as keys: the text of their components, with `/` between them on every system.

use super::simple::{read_as, same_key_as};
use super::text::Text;
use crate::key::hash::{Key, KeyHash};
use crate::key::kinds::Kinds;
use alloc::vec::Vec;
use std::path::{Component, Path, PathBuf};

/// Rust calls `a//b/` and `a/b` equal, so they are one key.
fn tidied(path: &Path) -> Vec<u8> {
    let (mut text, mut needs_slash) = (Vec::with_capacity(path.as_os_str().len()), false);
    for component in path.components() {
        if needs_slash || component == Component::RootDir {
            text.push(b'/');
        }
        if component != Component::RootDir {
            text.extend(component.as_os_str().as_encoded_bytes());
        }
        needs_slash = !matches!(component, Component::RootDir | Component::Prefix(_));
    }
    text
}

impl Key for Path {
    read_as!(
        |path, reading| hash: match path.bytes_hint() {
            Some(text) => Text(text).key_hash_with(reading),
            None => Text(&tidied(path)).key_hash_with(reading),
        },
        kinds: Kinds::TEXT
    );

    /// Only a path that is tidy already lends its text.
    fn bytes_hint(&self) -> Option<&[u8]> {
        let text = self.as_os_str().as_encoded_bytes();
        let mut later = text.split(|&byte| byte == b'/').skip(1);
        (cfg!(unix) && later.all(|part| !matches!(part, b"" | b"."))).then_some(text)
    }
}

impl Key for PathBuf {
    same_key_as!(|path| path.as_path());
}
