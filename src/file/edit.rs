//! The calls that change a stored filter under its lock.

/// For a filter that has `load`, `save_new` and `write_to`.
macro_rules! edit_calls {
    () => {
        /// Loads a stored filter, lets `change` work on it, and saves it, all under the file's
        /// [lock](crate::FileLock). Processes and threads that edit one file take turns with each
        /// other and with the `bloomline` command, so no key is lost.
        ///
        /// # Errors
        /// As [`load`](Self::load) and [`save`](Self::save), or what `change` returns. The file is
        /// then as it was.
        pub fn edit<T>(
            path: impl AsRef<std::path::Path>,
            change: impl FnOnce(&mut Self) -> $crate::Result<T>,
        ) -> $crate::Result<T> {
            let mut lock = $crate::FileLock::acquire(&path)?;
            let mut filter = Self::load(&path)?;
            let outcome = change(&mut filter)?;
            lock.replace(|file| filter.write_to(file))?;
            Ok(outcome)
        }

        /// [`edit`](Self::edit) that first saves what `create` makes, if there is no file. When
        /// several callers find none, one's filter is kept, and all of them edit it.
        pub fn edit_or_create<T>(
            path: impl AsRef<std::path::Path>,
            create: impl FnOnce() -> $crate::Result<Self>,
            change: impl FnOnce(&mut Self) -> $crate::Result<T>,
        ) -> $crate::Result<T> {
            if !path.as_ref().exists() {
                match create()?.save_new(&path) {
                    Err(error) if error.io_kind() == Some(std::io::ErrorKind::AlreadyExists) => {}
                    saved => saved?,
                }
            }
            Self::edit(path, change)
        }
    };
}

pub(crate) use edit_calls;
