//! A person takes content, commits or settings as their own. What is recorded is exactly what was shown.

use gateguard_config::{FILE_NAME, Mode};
use gateguard_git::{Oid, RepoPath};
use gateguard_host::text;
use gateguard_ledger::{Fact, Proof, State, Step};

use super::{Selection, covers};
use crate::approval::{Approved, GitSettings, policy_on_disk};
use crate::judge::{Change, Judge, Place, Unaccepted};
use crate::report::describe_state;
use crate::{Boundary, Drift, Error, Result, credit, setup};

/// Someone at a terminal. Whoever hands one in has made sure of that.
pub trait Person {
    fn tell(&mut self, text: &str);
    fn show(&mut self, difference: &Difference);
    /// Asks a yes-or-no question.
    fn confirm(&mut self, question: &str) -> bool;
}

pub struct Difference {
    pub title: String,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Adopted {
    pub paths: Vec<RepoPath>,
    pub commits: Vec<Oid>,
    pub settings: Vec<&'static str>,
    /// Commits that are still not accepted.
    pub unaccepted: Vec<Unaccepted>,
    /// The person said no.
    pub declined: bool,
}

impl Boundary {
    /// Adopts the selected ungoverned content, and approves the settings among it that have changed.
    pub fn adopt(&self, selection: Selection, person: &mut dyn Person) -> Result<Adopted> {
        let mut judge = self.judge_now()?;
        let mut frame = judge.worktree_frame()?;
        let mut changes = if self.is_on() {
            judge.all_changes(&mut frame)?
        } else {
            judge.changes_at(&mut frame, [RepoPath::new(FILE_NAME)])?
        };
        let selected = self.resolve(selection, &changes)?;
        changes.retain(|change| change.doubt().is_some() && covers(&selected, &change.path));
        let (settings, drift) = self.settings_among(&selected)?;
        let mut adopted =
            Adopted { settings: drift.iter().map(|drift| drift.what).collect(), ..Adopted::default() };
        adopted.paths = changes.iter().map(|change| change.path.clone()).collect();
        adopted.paths.dedup();
        if changes.is_empty() && drift.is_empty() {
            return Ok(adopted);
        }
        for change in &changes {
            show_change(&mut judge, change, person)?;
        }
        let is_shown = |drift: &Drift| drift.is_policy() && adopted.paths.contains(&RepoPath::new(FILE_NAME));
        drift.iter().filter(|drift| !is_shown(drift)).for_each(|drift| person.show(&drift.into()));
        let mut parts = Vec::new();
        parts.extend(
            (!changes.is_empty())
                .then(|| format!("take {} as your own", text::count(changes.len(), "change"))),
        );
        parts.extend((!drift.is_empty()).then(|| format!("put in force {}", adopted.settings.join(" and "))));
        if !person.confirm(&format!("Do you {}?", parts.join(", and "))) {
            return Ok(Adopted { declined: true, ..Adopted::default() });
        }
        self.record_adoption(&mut judge, &changes, settings)?;
        Ok(adopted)
    }

    /// Adopts each commit that a revision or a range names. One that came from elsewhere gets our seal this way.
    pub fn adopt_commits(&self, revisions: &[String], person: &mut dyn Person) -> Result<Adopted> {
        let mut judge = Judge::new(self)?;
        let mut commits = Vec::new();
        for revision in revisions {
            let walk = if revision.contains("..") { "--topo-order" } else { "--no-walk" };
            let named =
                self.repo.git(["rev-list", "--reverse", walk, "--end-of-options", revision, "--"]).ids();
            commits.extend(named.map_err(|_| Error::Refused(format!("{revision:?} names no commit")))?);
        }
        let mut due = Vec::new();
        for id in commits {
            if (judge.is_accepted(&id)? && judge.are_sealed(vec![id.clone()])?) || due.contains(&id) {
                continue;
            }
            let Some(commit) = judge.commit(id.as_str())? else { continue };
            person.tell(&format!("commit {} {}", id.short(), text::clean(commit.subject(), 100)));
            let mut frame = judge.late_frame(&commit)?;
            for change in judge.changes_in_commit(&mut frame)? {
                person.show(&difference(&mut judge, &change.path, "", &change.before, &change.found)?);
            }
            due.push(id);
        }
        if !due.is_empty()
            && !person.confirm(&format!("Do you take {} as your own?", text::count(due.len(), "commit")))
        {
            return Ok(Adopted { declined: true, ..Adopted::default() });
        }
        for commit in &due {
            if judge.is_accepted(commit)? {
                judge.judge_late(commit, true)?;
            } else {
                judge.view.record(vec![Fact::Adopted { commit: commit.clone() }])?;
            }
        }
        judge.unaccepted(&due)?;
        let unaccepted = judge.survey()?;
        ensure_saved(&judge)?;
        self.seal_accepted(&mut judge.view)?;
        Ok(Adopted { commits: due, unaccepted, ..Adopted::default() })
    }

    /// Offers the person who is committing to adopt what stands in the way. Returns whether they did.
    pub(crate) fn offer_adoption(
        &self,
        judge: &mut Judge,
        strays: &[Change],
        person: &mut dyn Person,
    ) -> Result<bool> {
        for change in strays.iter().filter(|change| change.doubt().is_some_and(|doubt| doubt.is_protected)) {
            show_change(judge, change, person)?;
        }
        let policy_file: Vec<_> = strays
            .iter()
            .map(|change| change.path.clone())
            .filter(|path| path.as_bstr() == FILE_NAME)
            .collect();
        let (settings, _) = self.settings_among(&policy_file)?;
        if !person.confirm("Are these changes yours?") {
            return Ok(false);
        }
        self.record_adoption(judge, strays, settings).map(|()| true)
    }

    /// The settings as they would be once the selected ones are approved, if that is any different.
    fn settings_among(&self, selected: &[RepoPath]) -> Result<(Option<Approved>, Vec<Drift>)> {
        let approved = &self.approved;
        let text = if covers(selected, &RepoPath::new(FILE_NAME)) {
            policy_on_disk(&self.repo)?
        } else {
            approved.policy_text.clone()
        };
        let mut git = GitSettings::read(&self.repo)?;
        let is_hook_file = |path: &RepoPath| git.pre_commit.iter().any(|(name, _)| path.as_bstr() == name);
        if !selected
            .iter()
            .any(|path| path.is_top() || path.is_within(&RepoPath::new(".git")) || is_hook_file(path))
        {
            git = approved.git.clone();
        } else if git.pre_commit.is_empty() {
            git.pre_commit = approved.git.pre_commit.clone();
        }
        let drift = self.drift_from(&text, &git);
        Ok(((!drift.is_empty()).then(|| Approved::new(text, git)).transpose()?, drift))
    }

    fn record_adoption(
        &self,
        judge: &mut Judge,
        changes: &[Change],
        settings: Option<Approved>,
    ) -> Result<()> {
        let mut steps = Vec::new();
        for change in changes {
            let Some(doubt) = change.doubt() else { continue };
            if change.place == Place::Disk {
                self.keep_state(&change.path)?;
            }
            for state in doubt.gaps.iter().chain([&change.found]) {
                let step = Step::new(
                    change.path.clone(),
                    doubt.expected.clone(),
                    state.clone(),
                    credit::built_in(Proof::Adopted),
                );
                steps.push(Step { whole: true, ..step });
            }
        }
        judge.record(steps)?;
        ensure_saved(judge)?;
        let Some(settings) = settings else { return Ok(()) };
        // Nothing was judged while the boundary was off, so it starts again from the commits there are.
        let resumes = !self.is_on() && settings.policy.mode != Mode::Off;
        let trusted = resumes.then(|| setup::trust_all_refs(&self.repo)).transpose()?;
        settings.enact(&self.store, |approval| {
            Ok(self.store.ledger.append(trusted.into_iter().chain([approval]))?)
        })?;
        // What is ungoverned by now must not pass for a person's work under the new policy.
        self.in_each_worktree(crate::agent::note_strays_at_rest)
    }
}

fn ensure_saved(judge: &Judge) -> Result<()> {
    if judge.view.has_unsaved() {
        let ledger = judge.boundary.store.ledger.path().display();
        return Err(Error::Refused(format!("nothing was adopted: this process may not write {ledger}")));
    }
    Ok(())
}

/// Shows the unrecorded changes beneath any recorded ones, and then the whole.
fn show_change(judge: &mut Judge, change: &Change, person: &mut dyn Person) -> Result<()> {
    let Some(doubt) = change.doubt() else { return Ok(()) };
    for gap in &doubt.gaps {
        person.show(&difference(judge, &change.path, " before it was edited", &doubt.expected, gap)?);
    }
    let place = if change.place == Place::Index { " in the index" } else { "" };
    person.show(&difference(judge, &change.path, place, &doubt.expected, &change.found)?);
    Ok(())
}

fn difference(
    judge: &mut Judge,
    path: &RepoPath,
    when: &str,
    old: &State,
    new: &State,
) -> Result<Difference> {
    let mut content = |state: &State| -> Result<Vec<u8>> {
        let Some(entry) = state else { return Ok(Vec::new()) };
        Ok(judge
            .bytes(path, entry)?
            .unwrap_or_else(|| format!("({}, not shown)\n", describe_state(state)).into()))
    };
    let title = format!("{path}{when}: {} → {}", describe_state(old), describe_state(new));
    Ok(Difference { title, old: content(old)?, new: content(new)? })
}

impl From<&Drift> for Difference {
    fn from(drift: &Drift) -> Self {
        Self {
            title: format!("{}: as approved → now", drift.what),
            old: drift.approved.clone().into(),
            new: drift.now.clone().into(),
        }
    }
}
