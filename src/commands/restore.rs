//! `gateguard restore`.

use std::io::Write;
use std::path::PathBuf;

use gateguard_boundary::repair::Selection;
use gateguard_boundary::report::Place;
use gateguard_git::Repo;
use gateguard_host::{StateDir, files, text};
use gateguard_snapshot::{Error, Store};
use serde_json::json;

use crate::output::{self, GOOD};
use crate::{Outcome, project};

#[derive(clap::Args)]
pub struct Args {
    /// Files or directories
    #[arg(value_name = "PATH", required_unless_present = "all")]
    paths: Vec<PathBuf>,
    /// Restore every ungoverned change
    #[arg(long, conflicts_with = "paths")]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let boundary = project::boundary()?;
    let mut undo = None;
    let mut snapshot = |paths: &[PathBuf]| {
        let refusal = |error| {
            gateguard_boundary::Error::Refused(format!(
                "nothing was restored, because the snapshot failed: {error}"
            ))
        };
        undo = save(boundary.repo(), paths).map_err(refusal)?;
        Ok(())
    };
    let restored =
        boundary.restore(Selection { cwd: &std::env::current_dir()?, paths: &args.paths }, &mut snapshot)?;
    if args.json {
        return output::json(&json!({ "restored": restored, "undo": undo })).map(|()| Outcome::Fine);
    }
    let mut out = output::stdout();
    for file in &restored {
        let verb = if file.place == Place::Index {
            "unstaged"
        } else if file.removed {
            "removed "
        } else {
            "restored"
        };
        writeln!(out, "{GOOD}{verb}{GOOD:#} {}", file.path)?;
    }
    if restored.is_empty() {
        writeln!(out, "Nothing there is ungoverned.")?;
    }
    if let Some(command) = undo {
        writeln!(out, "What was there is saved: `{command}` brings it back.")?;
    }
    Ok(Outcome::Fine)
}

/// Returns the command that undoes the restore. In a sandbox that shuts us out of the state directory, the snapshot
/// goes into git's directory.
fn save(repo: &Repo, paths: &[PathBuf]) -> Result<Option<String>, Error> {
    let save_in = |state: &StateDir, prefix: &str| {
        let snapshot = Store::new(state, &repo.root).save_paths(paths, "gateguard restore")?;
        Ok(snapshot.map(|snapshot| format!("{prefix}gateguard undo {}", snapshot.id)))
    };
    match save_in(&StateDir::locate(), "") {
        Err(Error::Io { cause, .. }) if files::is_read_only(&cause) => {
            let dir = repo.git_dir.join("gateguard");
            save_in(
                &StateDir::at(&dir),
                &format!("GATEGUARD_STATE_DIR={} ", text::shell_word(&dir.to_string_lossy())),
            )
        }
        saved => saved,
    }
}
