//! Every call that differs between Unix and Windows.

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

/// Changes whenever a file is written or replaced. For hints and caches only: it proves nothing.
pub type Stamp = u64;

fn mix(parts: &[u64]) -> Stamp {
    parts
        .iter()
        .fold(0, |stamp: u64, part| (stamp.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

pub fn is_executable(metadata: &std::fs::Metadata) -> bool {
    mode(metadata) & 0o100 != 0
}
