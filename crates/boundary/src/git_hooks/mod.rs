//! What runs inside git's hooks.

mod chained;
mod landing;
pub(crate) mod pre_commit;
pub mod shims;

use std::ffi::OsString;
use std::path::Path;

use gateguard_config::Mode;
use gateguard_git::{Oid, Repo};

use crate::judge::Judge;
use crate::repair::Person;
use crate::report::Trouble;
use crate::{Boundary, Error, Result, Store, Surroundings};
pub use shims::Hook;

/// One run of a shim.
pub struct Invocation<'a> {
    pub hook: Hook,
    /// The shim that git started.
    pub script: &'a Path,
    pub arguments: &'a [OsString],
    pub input: &'a [u8],
    /// Judge as usual, but record nothing.
    pub is_dry_run: bool,
}

#[derive(Debug, Default)]
pub struct Reply {
    pub exit_code: u8,
    /// For standard error.
    pub messages: Vec<String>,
}

impl Reply {
    /// Reports trouble, which stops git only where the policy is enforced.
    fn refuse(&mut self, boundary: &Boundary, action: &str, details: impl std::fmt::Display) {
        if boundary.policy().mode == Mode::Enforce {
            self.exit_code = 1;
            self.messages.push(format!("GateGuard rejected this {action}.\n{details}"));
        } else {
            self.messages
                .push(format!("GateGuard would reject this {action} under `mode: enforce`.\n{details}"));
        }
    }

    /// Sealing and sending seals never stop git.
    fn warn_of(&mut self, what: &str, result: Result<()>) {
        self.messages.extend(result.err().map(|error| format!("GateGuard could not {what}: {error}")));
    }
}

/// Runs the hook that was there before us, and our own part. An error must stop git.
pub fn run(
    invocation: &Invocation,
    around: &Surroundings,
    person: &mut dyn FnMut() -> Option<Box<dyn Person>>,
) -> Result<Reply> {
    let Some(repo) = Repo::current() else { return chained::run(invocation).map(exited) };
    let open = || open(&repo, around, invocation);
    if invocation.hook == Hook::PreCommit {
        // If the boundary is broken, the commit check says so.
        return pre_commit::observe(open().ok().flatten().as_ref(), invocation).map(exited);
    }
    match chained::run(invocation)? {
        0 => {}
        failure => return Ok(exited(failure)),
    }
    let lines = String::from_utf8_lossy(invocation.input);
    let first_argument =
        invocation.arguments.first().and_then(|argument| argument.to_str()).unwrap_or_default();
    match (invocation.hook, first_argument) {
        (Hook::PrePush, _) => {
            let url = invocation.arguments.get(1).and_then(|url| url.to_str()).unwrap_or(first_argument);
            open()?.map_or(Ok(Reply::default()), |boundary| before_push(&boundary, url, &lines))
        }
        (_, "prepared") => landing::check(&repo, open(), &lines, person),
        (_, "committed") => {
            Ok(open().ok().flatten().map(|boundary| landing::follow(&boundary, &lines)).unwrap_or_default())
        }
        _ => Ok(Reply::default()),
    }
}

fn exited(exit_code: u8) -> Reply {
    Reply { exit_code, ..Reply::default() }
}

/// A hooks directory may be shared with repositories that never ran `init`. A shim in this repository's own
/// directory shows that it did, whatever has become of the id in its config.
fn open(repo: &Repo, around: &Surroundings, invocation: &Invocation) -> Result<Option<Boundary>> {
    let is_ours = || {
        gateguard_host::paths::real(&repo.root.join(invocation.script))
            .is_ok_and(|script| script.starts_with(&repo.common_dir))
    };
    match Store::find(repo, &around.state) {
        Some((_, false)) => {
            let mut boundary = Boundary::open(repo, around)?.filter(Boundary::is_on);
            boundary
                .iter_mut()
                .filter(|_| invocation.is_dry_run)
                .for_each(|boundary| boundary.store.ledger.freeze());
            Ok(boundary)
        }
        _ if is_ours() => Err(Error::Unapproved),
        _ => Ok(None),
    }
}

fn before_push(boundary: &Boundary, remote: &str, lines: &str) -> Result<Reply> {
    let mut judge = Judge::new(boundary)?;
    let mut tips = Vec::new();
    for line in lines.lines() {
        if let [_, destination, id, ..] = line.rsplit(' ').collect::<Vec<_>>()[..]
            && !destination.starts_with("refs/notes/")
            && let Some(id) = Oid::parse(id)
        {
            tips.extend(judge.commit(id.as_str())?.map(|commit| commit.id));
        }
    }
    let mut reply = Reply::default();
    let unaccepted = judge.unaccepted(&tips)?;
    if !unaccepted.is_empty() {
        reply.refuse(boundary, "push", Trouble { unaccepted: &unaccepted, ..Trouble::default() });
        return Ok(reply);
    }
    if judge.view.has_unsaved() {
        reply.messages.push("GateGuard can't seal from inside the sandbox. The seals go with the next push: push again in a new call.".into());
    }
    reply.warn_of("seal these commits", boundary.seal_accepted(&mut judge.view));
    reply.warn_of("send its seals", boundary.push_seals(remote));
    Ok(reply)
}
