//! Reading that never blocks or balloons, and writing that is private and all-or-nothing.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;

use crate::{os, text};

/// Opens a regular file, following symlinks. A FIFO or device is an error, never a wait.
pub fn open_regular(path: &Path) -> io::Result<(File, fs::Metadata)> {
    let file = os::without_blocking(OpenOptions::new().read(true)).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other("not a regular file")) }
}

/// A regular file's bytes, or `FileTooLarge` past `limit`.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, metadata) = open_regular(path)?;
    if metadata.len() > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("larger than {}", text::size(limit))));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    Ok(text::decode(&read(path, limit)?).into_owned())
}

/// Turns "no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// Runs `create`, and once more after making `path`'s directory (mode 0700) if that was missing.
pub fn in_private_dir<T>(path: &Path, mut create: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    match (create(), path.parent()) {
        (Err(error), Some(dir)) if error.kind() == ErrorKind::NotFound => {
            os::create_private_dir(dir)?;
            create()
        }
        (result, _) => result,
    }
}

/// Opens a private file for reading and writing, creating it if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    os::private(options.read(true).write(true).create(true).truncate(false));
    in_private_dir(path, || options.open(path))
}

/// Opens a private file for appending, creating it if need be.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    in_private_dir(path, || os::private(OpenOptions::new().append(true).create(true)).open(path))
}

/// Like [`open_private`], and waits for the file's exclusive lock.
pub fn open_locked(path: &Path) -> io::Result<File> {
    let file = open_private(path)?;
    file.lock()?;
    Ok(file)
}

/// Replaces a private file (mode 0600) in one step: a reader sees the old bytes or the new.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut staged = in_private_dir(path, || staged_beside(path))?;
    staged.write_all(bytes)?;
    staged.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Replaces one of the user's files in one step, with the given permission bits.
pub fn write_with_mode(path: &Path, content: &mut dyn Read, mode: u32) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut staged = staged_beside(path)?;
    io::copy(content, &mut staged)?;
    os::set_mode(staged.path(), mode)?;
    staged.persist(path).map(drop).map_err(|failure| failure.error)
}

/// A private temporary file in `path`'s directory, to be persisted as `path`.
pub fn staged_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(".gateguard-").tempfile_in(path.parent().unwrap_or(Path::new(".")))
}

/// How much a directory may hold.
#[derive(Clone, Copy)]
pub struct Retention {
    pub age: Duration,
    pub bytes: u64,
    pub files: usize,
}

impl Retention {
    pub const fn of_age(age: Duration) -> Self {
        Self { age, bytes: u64::MAX, files: usize::MAX }
    }

    /// Deletes the oldest files directly in `dir`, as far as it can. The newest goes only for its age.
    pub fn enforce(self, dir: &Path) {
        let described = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?.elapsed().unwrap_or_default(), metadata.len(), entry.path()))
        };
        let mut found: Vec<_> =
            fs::read_dir(dir).into_iter().flatten().flatten().filter_map(described).collect();
        found.sort();
        let mut total = 0;
        for (newer, (age, size, path)) in found.into_iter().enumerate() {
            total += size;
            if age > self.age || (newer > 0 && (total > self.bytes || newer >= self.files)) {
                fs::remove_file(path).ok();
            }
        }
    }
}

/// Whether a write failed because this process may not write there, as in a sandbox.
pub fn is_read_only(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn each_limit_takes_the_oldest_files() {
        let hours = |count: u64| Duration::from_secs(count * 3600);
        let unlimited = Retention::of_age(Duration::MAX);
        let cases = [
            (unlimited, "135"),
            (Retention::of_age(hours(4)), "13"),
            (Retention::of_age(hours(0)), ""),
            (Retention { files: 2, ..unlimited }, "13"),
            (Retention { bytes: 29, ..unlimited }, "13"),
            (Retention { bytes: 0, ..unlimited }, "1"),
        ];
        for (retention, kept) in cases {
            let dir = tempfile::tempdir().unwrap();
            let path = |age: u64| dir.path().join(age.to_string());
            for age in [1, 3, 5] {
                let file = File::create(path(age)).unwrap();
                file.set_len(10).and_then(|()| file.set_modified(SystemTime::now() - hours(age))).unwrap();
            }
            retention.enforce(dir.path());
            let left = [1, 3, 5].into_iter().filter(|age| path(*age).exists());
            assert_eq!(left.map(|age| age.to_string()).collect::<String>(), kept);
        }
    }
}
