//! An agent's git commands. Git's hooks can be switched off, so a commit or push that would run without them is
//! checked from here.

use std::collections::BTreeMap;

use gateguard_config::{Mode, Scope};
use gateguard_event::Answer;
use gateguard_git::{Mode as FileMode, Repo, RepoPath, nul_separated};
use gateguard_host::paths;
use gateguard_ledger::{Proof, State, Step};
use gateguard_shell::{Analysis, Command, GitCall, Role};
use serde::{Deserialize, Serialize};

use super::declared::Declarations;
use super::{Witness, note};
use crate::judge::{GitWords, staged_changes};
use crate::report::Trouble;
use crate::{Boundary, Result, credit};

const MAKES_COMMITS: [&str; 7] = ["commit", "merge", "rebase", "cherry-pick", "revert", "pull", "am"];
const MOVES_HEAD: [&str; 3] = ["checkout", "switch", "reset"];
const GITMODULES: &str = ".gitmodules";

pub fn screen(witness: &Witness, shell: &Analysis) -> Result<Answer> {
    if let Some(command) = shell.all_commands().find_map(only_for_a_person) {
        return Ok(Answer::deny(format!(
            "GateGuard: `gateguard {command}` is for the person, at their own terminal. Tell them what you need and why."
        )));
    }
    // Whatever runs earlier in the call may mend what we would find; its commit is then judged once it has landed.
    let mut is_predictable = true;
    for command in shell.all_commands() {
        let git = command
            .git()
            .filter(|git| git.subcommand == "push" || MAKES_COMMITS.contains(&git.subcommand.as_str()));
        if let Some(git) = git
            && let Some(repo) = Repo::containing(git.dir.as_ref().unwrap_or(&witness.event.cwd))
            && let Some(boundary) = witness.boundary_of(&repo)?
        {
            let hooks_run = boundary.put_back_shims(false)?
                && witness.event.client.runs_git_hooks
                && !skips_hooks(command, &git);
            if !hooks_run
                && let Some(answer) = check_in_place_of_hooks(&boundary, shell, &git, is_predictable)?
            {
                return Ok(answer);
            }
        }
        is_predictable &= !may_mend(command);
    }
    Ok(Answer::default())
}

fn only_for_a_person(command: &Command) -> Option<&'static str> {
    let arguments = command
        .gateguard()
        .filter(|arguments| !arguments.iter().any(|word| word == "--help" || word == "-h"))?;
    match arguments.first()?.as_str() {
        "adopt" => Some("adopt"),
        "uninstall" => Some("uninstall"),
        "init" if arguments.iter().any(|word| word == "--rebaseline") => Some("init --rebaseline"),
        _ => None,
    }
}

pub fn is_restore(command: &Command) -> bool {
    command.gateguard().is_some_and(|arguments| arguments.first().is_some_and(|name| name == "restore"))
}

fn may_mend(command: &Command) -> bool {
    is_restore(command)
        || command.git().is_some_and(|git| {
            ["reset", "restore", "checkout", "switch", "stash", "clean", "rebase"]
                .contains(&git.subcommand.as_str())
        })
}

fn skips_hooks(command: &Command, git: &GitCall) -> bool {
    git.config.iter().any(|setting| setting.to_lowercase().starts_with("core.hookspath"))
        || command.environment.iter().any(|(name, _)| name.starts_with("GIT_CONFIG"))
        || (git.subcommand == "push" && git.arguments.iter().any(|word| word == "--no-verify"))
}

fn check_in_place_of_hooks(
    boundary: &Boundary,
    shell: &Analysis,
    git: &GitCall,
    is_predictable: bool,
) -> Result<Option<Answer>> {
    let is_push = git.subcommand == "push";
    if !is_predictable || !(is_push || git.subcommand == "commit") {
        return Ok(None);
    }
    let mut judge = boundary.judge_now()?;
    let mut frame = judge.worktree_frame()?;
    let mut tips: Vec<_> = frame.parents.iter().map(|parent| parent.id.clone()).collect();
    let mut changes = Vec::new();
    if is_push {
        let sources = git.arguments.iter().filter(|word| !word.starts_with('-')).skip(1);
        let named = sources.map(|refspec| {
            judge.commit(refspec.trim_start_matches('+').split(':').next().unwrap_or_default())
        });
        let named: Vec<_> =
            named.collect::<Result<Vec<_>>>()?.into_iter().flatten().map(|commit| commit.id).collect();
        tips = if named.is_empty() { tips } else { named };
    } else {
        let declared = Declarations::of(boundary, shell)?;
        changes = judge.all_changes(&mut frame)?;
        changes.retain(|change| !declared.replaced().any(|path| *path == change.path));
        if boundary.policy().scope == Scope::Commit {
            let staged = staged_changes(boundary.repo.git([""; 0]), &judge.tree_or_empty(&frame))?;
            let takes_all = git.arguments.iter().any(|word| {
                word == "--all" || (word.starts_with('-') && !word.starts_with("--") && word.contains('a'))
            });
            changes.retain(|change| {
                (takes_all && change.before.is_some()) || staged.iter().any(|(path, _)| *path == change.path)
            });
        }
        if git.arguments.iter().any(|word| word == "--amend") {
            tips = frame.parents.first().map(|head| head.parents.clone()).unwrap_or_default();
        }
    }
    let unaccepted = judge.unaccepted(&tips)?;
    let trouble =
        Trouble { changes: &changes, unaccepted: &unaccepted, drift: &[], operation: boundary.operation() };
    if trouble.is_empty() {
        return Ok(None);
    }
    Ok(Some(match boundary.policy().mode {
        Mode::Enforce => Answer::deny(format!("GateGuard rejected this {}.\n{trouble}", git.subcommand)),
        _ => {
            note(format!("GateGuard would reject this {} under `mode: enforce`.\n{trouble}", git.subcommand))
        }
    }))
}

/// Does what `pre-push` would have done, but only for a remote that the repository has configured.
pub fn send_seals_after_push(boundary: &Boundary, git: &[GitWords]) -> Result<()> {
    for push in git.iter().filter(|git| git.subcommand == "push") {
        let wanted =
            push.arguments.iter().find(|word| !word.starts_with('-')).map_or("origin", String::as_str);
        if boundary.repo.git(["remote"]).text()?.lines().any(|remote| remote == wanted) {
            boundary.push_seals(wanted)?;
        }
    }
    Ok(())
}

/// The call's git commands in this working tree that can change anything.
pub fn within(boundary: &Boundary, shell: &Analysis) -> Vec<GitWords> {
    let is_here = |git: &GitCall| {
        git.dir.as_ref().is_none_or(|dir| Repo::containing(dir).as_ref() == Some(&boundary.repo))
    };
    let calls = shell.all_commands().filter_map(Command::git).filter(is_here);
    let words = calls.map(|git| GitWords { subcommand: git.subcommand, arguments: git.arguments });
    words
        .filter(|git| may_move_head(git) || matches!(git.subcommand.as_str(), "stash" | "push" | "worktree"))
        .collect()
}

pub fn may_move_head(git: &GitWords) -> bool {
    MAKES_COMMITS.iter().chain(&MOVES_HEAD).any(|name| *name == git.subcommand)
}

/// The submodules before a call that is made of git commands and that adds or moves one.
#[derive(Serialize, Deserialize)]
pub struct Submodules(BTreeMap<RepoPath, State>);

impl Submodules {
    pub fn before(boundary: &Boundary, shell: &Analysis) -> Result<Option<Self>> {
        let root = &boundary.repo.root;
        let is_nested = |git: &GitCall| {
            let dir = git.dir.as_ref().and_then(|dir| paths::real(dir).ok());
            dir.is_some_and(|dir| {
                dir.starts_with(root)
                    && Repo::containing(&dir).is_some_and(|repo| repo.common_dir != boundary.repo.common_dir)
            })
        };
        let concerns_one = shell
            .all_commands()
            .filter_map(Command::git)
            .any(|git| git.subcommand == "submodule" || is_nested(&git));
        if !concerns_one
            || shell.all_commands().any(|command| command.role == Role::Opaque && command.git().is_none())
        {
            return Ok(None);
        }
        let paths = Self::paths(boundary)?.into_iter();
        Ok(Some(Self(
            paths.map(|path| Ok((path.clone(), boundary.keep_state(&path)?))).collect::<Result<_>>()?,
        )))
    }

    pub fn steps(&self, boundary: &Boundary) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for path in Self::paths(boundary)? {
            let (before, after) = (self.0.get(&path).cloned().flatten(), boundary.keep_state(&path)?);
            let is_pointer = after.as_ref().is_some_and(|entry| entry.mode == FileMode::Submodule);
            if before != after && (is_pointer || path.as_bstr() == GITMODULES) {
                // A pointer says all there is to say about itself.
                steps.push(Step {
                    whole: is_pointer,
                    ..Step::new(path, before, after, credit::built_in(Proof::Merged))
                });
            }
        }
        Ok(steps)
    }

    fn paths(boundary: &Boundary) -> Result<Vec<RepoPath>> {
        let listing = boundary
            .repo
            .git(["config", "-z", "--file", GITMODULES, "--get-regexp", r"^submodule\..*\.path$"])
            .output()?
            .stdout;
        let declared = nul_separated(&listing)
            .filter_map(|setting| setting.splitn(2, |&byte| byte == b'\n').nth(1))
            .map(RepoPath::new);
        Ok(declared.filter(RepoPath::is_safe).chain([RepoPath::new(GITMODULES)]).collect())
    }
}
