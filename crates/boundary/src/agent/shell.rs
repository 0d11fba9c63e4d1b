//! A shell call from start to finish: its declared writes, its generators and its git commands.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use gateguard_config::ShellWrites;
use gateguard_event::{Answer, Call, Outcome};
use gateguard_git::{Oid, Repo, RepoPath};
use gateguard_host::text;
use gateguard_ledger::{self as ledger, Proof, Step};
use gateguard_shell::{Analysis, Effect, Operand};
use serde::{Deserialize, Serialize};

use super::calls::{Calls, Pending};
use super::declared::Declarations;
use super::git_calls::{self, Submodules};
use super::{Witness, note, notice};
use crate::disk::matches_any;
use crate::judge::{Form, GitWords, Judge};
use crate::producers::{Generation, recognised};
use crate::{Boundary, Error, Result};

const BACKGROUND: &str = "GateGuard: a command that runs in the background earns nothing, so the files it writes can't \
                          be committed. Run it in the foreground if they should be.";

const RESTORE: &str = "GateGuard: the agent is running `gateguard restore`, which replaces ungoverned content. If any \
                       of that was yours, it is in a snapshot: `gateguard undo` brings it back.";

#[derive(Serialize, Deserialize)]
struct PendingShell {
    call: ledger::Call,
    parts: Vec<Part>,
}

/// What the call may do in one working tree.
#[derive(Serialize, Deserialize)]
struct Part {
    root: PathBuf,
    declared: Declarations,
    generations: Vec<Generation>,
    git: Vec<GitWords>,
    submodules: Option<Submodules>,
    /// Where `HEAD` was, if the call both writes and may move it.
    head: Option<Oid>,
}

impl Pending for PendingShell {
    const EXTENSION: &str = "shell";
}

pub fn before(
    witness: &Witness,
    call: &Call,
    shell: &Analysis,
    is_background: bool,
    record: ledger::Call,
) -> Result<Answer> {
    let mut answer = Answer::default();
    let mut parts = Vec::new();
    if shell.all_commands().any(git_calls::is_restore) {
        answer.warnings.push(RESTORE.to_owned());
    }
    for boundary in touched(witness, shell)? {
        let part = Part::plan(&boundary, shell, &mut answer.notes)?;
        if part.may_earn() && is_background {
            return Ok(note(BACKGROUND.to_owned()));
        }
        // A call in another worktree is looked after there too.
        if part.may_earn() || !part.git.is_empty() || Some(&boundary.repo) != witness.repo {
            parts.push(part);
        }
    }
    if !parts.is_empty() {
        witness.calls().open(call, &PendingShell { call: record, parts })?;
    }
    Ok(answer)
}

pub fn after(witness: &Witness, call: &Call, outcome: Outcome) -> Result<Answer> {
    let mut answer = Answer::default();
    let pending = witness.calls().close::<PendingShell>(call);
    let (record, parts) = pending.map_or_else(Default::default, |pending| (pending.call, pending.parts));
    for part in &parts {
        let Some(boundary) =
            Repo::at(&part.root).map(|repo| witness.boundary_of(&repo)).transpose()?.flatten()
        else {
            continue;
        };
        if outcome != Outcome::Background {
            let steps = part.steps(&boundary, &record)?;
            if !steps.is_empty() {
                boundary.store.ledger.append(boundary.facts(steps))?;
            }
        } else if part.may_earn() {
            answer.notes.push(BACKGROUND.to_owned());
        }
        answer.merge(notice::after_call(&boundary, &part.git)?);
        if outcome == Outcome::Succeeded && !witness.event.client.runs_git_hooks {
            let sent = git_calls::send_seals_after_push(&boundary, &part.git);
            answer
                .warnings
                .extend(sent.err().map(|error| format!("GateGuard could not send its seals: {error}")));
        }
    }
    if let Some(boundary) =
        witness.here()?.filter(|here| !parts.iter().any(|part| part.root == here.repo.root))
    {
        answer.merge(notice::after_call(&boundary, &[])?);
    }
    Ok(answer)
}

/// Records what calls that are still running have written so far, for `sed -i … && git commit`.
pub fn credit_running_calls(boundary: &Boundary, judge: &mut Judge) -> Result<()> {
    for pending in Calls::running::<PendingShell>(&boundary.around.state) {
        for part in pending.parts.into_iter().filter(|part| part.root == boundary.repo.root) {
            if !part.git.is_empty() || (boundary.around.under_agent)() {
                judge.record(part.steps(boundary, &pending.call)?)?;
                judge.agents_git.extend(part.git);
            }
        }
    }
    Ok(())
}

/// The boundaries of the directories that the call works in and of the files that it names.
fn touched(witness: &Witness, shell: &Analysis) -> Result<Vec<Rc<Boundary>>> {
    let dirs = shell
        .all_commands()
        .flat_map(|command| [command.cwd.clone(), command.git().and_then(|git| git.dir)])
        .flatten();
    let written = shell.writes.iter().filter_map(|write| match &write.target {
        Operand::Path(file) => Some(file.parent()?.to_owned()),
        Operand::Glob(glob) => Some(glob[..glob[..glob.find(['*', '?', '[', '{'])?].rfind('/')?].into()),
    });
    let elsewhere: HashSet<_> = dirs.chain(written).filter(|dir| *dir != witness.event.cwd).collect();
    let mut boundaries: Vec<_> = witness.here()?.into_iter().collect();
    for repo in elsewhere.iter().filter_map(|dir| Repo::containing(dir)) {
        if !boundaries.iter().any(|known| known.repo == repo) {
            boundaries.extend(witness.boundary_of(&repo)?);
        }
    }
    Ok(boundaries)
}

impl Part {
    fn plan(boundary: &Boundary, shell: &Analysis, notes: &mut Vec<String>) -> Result<Self> {
        let declared = Declarations::of(boundary, shell)?;
        let is_from_index =
            shell.writes.iter().any(|write| write.effect == Effect::Checkout { revision: None });
        let unknown: Vec<_> = declared.of_unknown_origin().map(RepoPath::to_string).collect();
        if !unknown.is_empty() && !is_from_index {
            let files = text::list(unknown, 5);
            notes.push(format!("GateGuard: a copy from outside the project is ungoverned ({files}). To commit it, make the copy with `gateguard write PATH -- cp …`."));
        }
        let only_moves = shell
            .writes
            .iter()
            .all(|write| matches!(write.effect, Effect::Remove { .. } | Effect::Move { .. }));
        if boundary.policy().shell_writes == ShellWrites::Never && !declared.is_empty() && !only_moves {
            notes.push("GateGuard: under this project's policy, what the shell writes can't be committed. Use a file tool.".to_owned());
        }
        let git = git_calls::within(boundary, shell);
        let mut part = Self {
            root: boundary.repo.root.clone(),
            generations: generations(boundary, shell, &declared, notes)?,
            submodules: Submodules::before(boundary, shell)?,
            head: None,
            declared,
            git,
        };
        if part.may_earn() && part.git.iter().any(git_calls::may_move_head) {
            part.head = boundary
                .repo
                .git(["rev-parse", "--quiet", "--verify", "HEAD"])
                .try_text()?
                .and_then(Oid::parse);
        }
        Ok(part)
    }

    fn may_earn(&self) -> bool {
        !self.declared.is_empty() || !self.generations.is_empty() || self.submodules.is_some()
    }

    fn steps(&self, boundary: &Boundary, call: &ledger::Call) -> Result<Vec<Step>> {
        let mut steps = self.declared.steps(boundary)?;
        // A file that the call declares is held to its declaration.
        let mut claimed: HashSet<_> = self.declared.files.iter().map(|file| file.path.clone()).collect();
        for generation in &self.generations {
            steps.extend(
                generation.steps(boundary)?.into_iter().filter(|step| claimed.insert(step.path.clone())),
            );
        }
        steps.extend(
            self.submodules
                .as_ref()
                .map(|submodules| submodules.steps(boundary))
                .transpose()?
                .into_iter()
                .flatten(),
        );
        if let Some(head) = self.head.as_ref().filter(|_| !steps.is_empty()) {
            steps.extend(steps_around_commits(boundary, head, &steps)?);
        }
        Ok(steps.into_iter().map(|step| Step { call: Some(call.clone()), ..step }).collect())
    }
}

fn generations(
    boundary: &Boundary,
    shell: &Analysis,
    declared: &Declarations,
    notes: &mut Vec<String>,
) -> Result<Vec<Generation>> {
    let (generators, is_plain) = recognised(boundary, shell);
    let mut generations = Vec::new();
    for (name, generator) in generators.into_iter().filter(|_| is_plain) {
        if !declared.replaced().any(|path| matches_any(&generator.inputs, path)) {
            match boundary.begin_generation(name, generator) {
                Err(Error::Refused(reason)) => notes.push(format!("GateGuard: {reason}.")),
                begun => generations.push(begun?),
            }
        }
    }
    Ok(generations)
}

/// Where `HEAD` moved during the call, a written file passed through each new commit's state. It keeps the standing
/// that it had when the call began.
fn steps_around_commits(boundary: &Boundary, old_head: &Oid, steps: &[Step]) -> Result<Vec<Step>> {
    let new = boundary
        .repo
        .git(["rev-list", "--first-parent", "--reverse", "-n20", "HEAD", "--not", old_head.as_str(), "--"])
        .ids();
    let mut judge = Judge::new(boundary)?;
    let (Some(mut frame), Some(head)) = (judge.frame_on(old_head)?, judge.commit("HEAD")?) else {
        return Ok(Vec::new());
    };
    let new = Some(new?).filter(|commits| !commits.is_empty()).unwrap_or(vec![head.id]);
    let mut more = Vec::new();
    for step in steps
        .iter()
        .filter(|step| !step.whole && step.sources.is_empty() && step.credit.proof != Proof::Moved)
    {
        let (mut state, mut links) = (step.before.clone(), Vec::new());
        let mut committed = judge.parent_state(&frame, &step.path)?;
        for id in &new {
            let tree = judge.commit(id.as_str())?.map(|commit| commit.tree);
            let next = judge.entry(tree.as_ref(), &step.path)?;
            if std::mem::replace(&mut committed, next.clone()) != next {
                links.push(Step {
                    before: std::mem::replace(&mut state, next.clone()),
                    after: next,
                    ..step.clone()
                });
            }
        }
        if !links.is_empty()
            && state != step.after
            && judge.why(&mut frame, &step.path, &step.before, Form::Raw)?.is_some()
        {
            more.extend(links);
            more.push(Step { before: state, ..step.clone() });
        }
    }
    Ok(more)
}
