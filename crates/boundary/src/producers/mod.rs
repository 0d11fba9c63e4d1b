//! Runs registered producers: never through a shell, and never without a time limit.

mod generator;
mod mirror;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use gateguard_git::Repo;
use gateguard_host::os;
use wait_timeout::ChildExt;

pub use generator::Generated;
pub(crate) use generator::{Generation, recognised};
pub(crate) use mirror::Mirror;

/// A program with a `/` in its name is the project's. A linked worktree may borrow it from the main one, since
/// installed tools are ignored files.
fn command(repo: &Repo, words: &[String]) -> Option<Command> {
    let (program, arguments) = words.split_first()?;
    let roots = [Some(repo.root.as_path()), repo.common_dir.parent()];
    let local = roots
        .into_iter()
        .flatten()
        .map(|root| root.join(program))
        .find(|file| program.contains('/') && file.exists());
    let mut command = Command::new(local.unwrap_or_else(|| PathBuf::from(program)));
    command.args(arguments);
    Some(command)
}

/// `None` if it ran out of time and was killed.
fn wait(child: &mut Child, seconds: u64) -> std::io::Result<Option<ExitStatus>> {
    let status = child.wait_timeout(Duration::from_secs(seconds))?;
    if status.is_none() {
        os::kill_tree(child);
        child.wait()?;
    }
    Ok(status)
}

fn is_plain_name(word: &str) -> bool {
    Path::new(word).components().count() == 1
}
