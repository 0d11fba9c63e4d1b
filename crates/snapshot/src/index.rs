//! Tells, without a process, whether git's index holds a file's exact content.

use std::fs::File;
use std::time::SystemTime;

use bstr::ByteSlice;
use gateguard_git::{Repo, RepoPath};
use gateguard_host::{files, os};
use sha2::Digest;

const WINDOW: u64 = 64 << 10;
/// Windows overlap by more than an entry's length, so every entry is whole in one of them.
const OVERLAP: u64 = 5 << 10;
const MAX_CONFIG: u64 = 1 << 20;
const EXTENDED_FLAGS: u8 = 0x40;

/// A wrong "no" costs only a needless snapshot, so anything unusual, such as a split index, gives that.
pub fn holds(
    repo: &Repo,
    path: &RepoPath,
    content: impl FnOnce() -> Option<Vec<u8>>,
    modified: Option<SystemTime>,
) -> bool {
    let Ok((index, metadata)) = files::open_regular(&repo.git_dir.join("index")) else { return false };
    // Written since git last looked: almost surely changed, and not worth a long search.
    if metadata.len() > WINDOW && modified > metadata.modified().ok() {
        return false;
    }
    let Some(content) = content() else { return false };
    let config = files::read(&repo.common_dir.join("config"), MAX_CONFIG).unwrap_or_default();
    let id = match config.contains_str("objectformat = sha256") {
        true => blob_id::<sha2::Sha256>(&content),
        false => blob_id::<sha1::Sha1>(&content),
    };
    has_entry(&index, metadata.len(), &id, path.as_ref())
}

fn blob_id<Hash: Digest>(content: &[u8]) -> Vec<u8> {
    Hash::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize().to_vec()
}

/// An id can't occur by chance, so it is searched for: much cheaper than parsing every entry before it.
fn has_entry(index: &File, length: u64, id: &[u8], path: &[u8]) -> bool {
    let mut buffer = vec![0; WINDOW.min(length) as usize];
    let mut compressed = false;
    (0..length).step_by((WINDOW - OVERLAP) as usize).any(|offset| {
        let window = &mut buffer[..WINDOW.min(length - offset) as usize];
        let read = os::read_exact_at(index, window, offset).is_ok();
        compressed |= offset == 0 && window.starts_with(b"DIRC\0\0\0\x04");
        read && memchr::memmem::find_iter(window, id)
            .any(|at| names(&window[at + id.len()..], path, compressed))
    })
}

/// After the id come two or four bytes of flags and the name; in version 4, a number and the name's end.
fn names(after_id: &[u8], path: &[u8], compressed: bool) -> bool {
    let flags = if after_id.first().is_some_and(|byte| byte & EXTENDED_FLAGS != 0) { 4 } else { 2 };
    let rest = after_id.get(flags..).unwrap_or_default();
    let number = if compressed { rest.iter().take_while(|byte| **byte >= 0x80).count() + 1 } else { 0 };
    let name = rest.get(number..).and_then(|rest| rest.split_once_str(b"\0"));
    name.is_some_and(|(name, _)| if compressed { path.ends_with(name) } else { path == name })
}
