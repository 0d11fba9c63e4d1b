use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::windows::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command};

use super::Stamp;

pub const HAS_MODES: bool = false;

pub fn mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() { 0o444 } else { 0o644 }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

/// Stable Rust can't read the link count on Windows.
pub fn link_count(_: &Metadata) -> u64 {
    1
}

pub fn stamp(metadata: &Metadata) -> Stamp {
    super::mix(&[metadata.last_write_time(), metadata.creation_time(), metadata.file_size()])
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(target, link)
}

/// A user's profile directory already keeps other users out.
pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)
}

pub fn private(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

pub fn without_blocking(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

pub fn read_exact_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}

pub fn write_all_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

pub fn terminal() -> io::Result<(File, File)> {
    Ok((File::open("CONIN$")?, OpenOptions::new().write(true).open("CONOUT$")?))
}

pub fn in_own_group(command: &mut Command) -> &mut Command {
    command
}

pub fn kill_tree(child: &mut Child) {
    child.kill().ok();
}
