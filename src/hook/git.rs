//! `gateguard git-hook`, which the shims in git's hooks directory call.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use gateguard_boundary::git_hooks::{self, Hook, Invocation};
use gateguard_boundary::repair::Person;

use crate::person::Terminal;
use crate::{Outcome, project};

/// `None` for a hook that we don't have.
pub fn run(name: &str, script: &Path, arguments: &[OsString]) -> Option<anyhow::Result<Outcome>> {
    let hook = Hook::ALL.into_iter().find(|hook| hook.name() == name)?;
    Some(answer(hook, script, arguments).context("git was stopped"))
}

fn answer(hook: Hook, script: &Path, arguments: &[OsString]) -> anyhow::Result<Outcome> {
    let input = if hook == Hook::PreCommit { Vec::new() } else { super::read_input()? };
    let is_dry_run = std::env::var_os("GATEGUARD_DRY_RUN").is_some();
    let invocation = Invocation { hook, script, arguments, input: &input, is_dry_run };
    let mut person = || Some(Box::new(Terminal::open().ok().filter(|_| !is_dry_run)?) as Box<dyn Person>);
    let reply = git_hooks::run(&invocation, &project::surroundings(), &mut person)?;
    for message in &reply.messages {
        writeln!(std::io::stderr(), "{message}").ok();
    }
    Ok(Outcome::Exited(reply.exit_code))
}
