//! What the boundary does inside an agent's hooks: it records governed writes, and says early what a commit would
//! be rejected for. Recording starts no process.

mod calls;
mod declared;
mod edits;
mod git_calls;
mod notice;
mod shell;
mod turns;
mod watch;

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gateguard_config::FILE_NAME;
use gateguard_event::{Action, Answer, Call, Event, Kind, Outcome};
use gateguard_git::{Repo, RepoPath};
use gateguard_host::paths;
use gateguard_ledger as ledger;
use gateguard_shell::Analysis;

use crate::approval::Approved;
use crate::{Boundary, Result, Surroundings};
use calls::Calls;
pub use edits::{Replay, Replayed};
pub(crate) use shell::credit_running_calls;
pub(crate) use turns::{credit_person, note_strays_at_rest};

/// Follows one event into each guarded repository that it touches.
pub struct Witness<'a> {
    around: &'a Surroundings,
    event: &'a Event,
    /// The repository that the agent is working in.
    repo: Option<&'a Repo>,
    opened: RefCell<Vec<(Repo, Option<Rc<Boundary>>)>>,
    reserved: OnceCell<Vec<PathBuf>>,
}

/// What the gate made of a call that it let through.
pub struct Passed {
    pub decision: Option<&'static str>,
    pub searches: Vec<String>,
}

impl<'a> Witness<'a> {
    pub fn new(around: &'a Surroundings, event: &'a Event, repo: Option<&'a Repo>) -> Self {
        Self { around, event, repo, opened: RefCell::default(), reserved: OnceCell::new() }
    }

    /// Whether only a person may write the path: the policy, our state, or git's hooks.
    pub fn is_reserved(&self, path: &Path) -> bool {
        let guarding = || self.here().ok().flatten().or_else(|| Some(self.locate(path).ok()??.0));
        if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME)) {
            return guarding().is_some();
        }
        let places = self.reserved.get_or_init(|| {
            let Some(boundary) = guarding() else { return Vec::new() };
            let (state, repo) = (self.around.state.path(), &boundary.repo);
            let places = [
                Some(state.to_owned()),
                paths::real(state).ok(),
                Some(repo.common_dir.join("hooks")),
                boundary.hooks_dir(false).ok(),
            ];
            places.into_iter().flatten().filter(|place| !repo.root.starts_with(place)).collect()
        });
        places.iter().any(|place| path.starts_with(place))
    }

    pub fn is_protected(&self, path: &Path) -> bool {
        self.locate(path).ok().flatten().is_some_and(|(boundary, path)| boundary.is_protected(&path))
    }

    /// What must be said before the gate is asked: some shell calls are refused whatever it thinks.
    pub fn screen(&self, shell: &Analysis) -> Result<Answer> {
        git_calls::screen(self, shell)
    }

    pub fn before_call(&self, call: &Call, shell: Option<&Analysis>, passed: Passed) -> Result<Answer> {
        turns::open(self)?;
        let decision = passed.decision.map(str::to_owned);
        let record = ledger::Call {
            session: self.event.session_id.clone(),
            id: call.id.clone(),
            decision,
            searches: passed.searches,
        };
        match (&call.action, shell) {
            (Action::Files(changes), _) => {
                edits::before(self, call, changes, record).map(|()| Answer::default())
            }
            (Action::Shell(given), Some(shell)) if !shell.read_only => {
                shell::before(self, call, shell, given.background, record)
            }
            _ => Ok(Answer::default()),
        }
    }

    pub fn after_call(
        &self,
        call: &Call,
        outcome: Outcome,
        shell: Option<&Analysis>,
        replay: Replay,
    ) -> Result<Answer> {
        match &call.action {
            Action::Files(changes) => edits::after(self, call, changes, outcome, replay),
            Action::Shell(_) if shell.is_some_and(|shell| shell.read_only) => Ok(Answer::default()),
            Action::Shell(_) | Action::Opaque => shell::after(self, call, outcome),
            _ => Ok(Answer::default()),
        }
    }

    /// Every event that isn't about one call.
    pub fn between_calls(&self) -> Result<Answer> {
        let mut answer = Answer::default();
        match self.event.kind {
            Kind::SessionStart => {
                self.calls().forget_old();
                if let Some(boundary) = self.here()? {
                    boundary.put_back_shims(true)?;
                    boundary.store.kept.release_old();
                }
            }
            Kind::BatchEnd => self.calls().close_all(),
            Kind::Prompt => {
                self.calls().close_all();
                self.calls().forget_stop();
                self.here()?.map(|boundary| boundary.put_back_shims(false)).transpose()?;
                turns::open(self)?;
            }
            Kind::TurnEnd { again } => {
                self.calls().close_all();
                answer = notice::at_turn_end(self, again)?;
                if !answer.is_denial() {
                    turns::close(self)?;
                }
            }
            Kind::SessionEnd => turns::close(self)?,
            _ => {}
        }
        Ok(answer)
    }

    fn calls(&self) -> Calls {
        Calls::of(&self.around.state, self.event)
    }

    fn here(&self) -> Result<Option<Rc<Boundary>>> {
        self.repo.map_or(Ok(None), |repo| self.boundary_of(repo))
    }

    /// `None` where the boundary is off or not installed.
    fn boundary_of(&self, repo: &Repo) -> Result<Option<Rc<Boundary>>> {
        if let Some((_, known)) = self.opened.borrow().iter().find(|(known, _)| known == repo) {
            return Ok(known.clone());
        }
        let boundary = Boundary::open_with(repo, self.around, Approved::load_quickly)?
            .filter(Boundary::is_on)
            .map(Rc::new);
        self.opened.borrow_mut().push((repo.clone(), boundary.clone()));
        Ok(boundary)
    }

    /// The boundary that guards a file, given by a path whose directories are real, and git's name for the file.
    fn locate(&self, file: &Path) -> Result<Option<(Rc<Boundary>, RepoPath)>> {
        let known = |dir: &Path| self.repo.filter(|repo| repo.root == dir).cloned();
        let Some(repo) = file.ancestors().skip(1).find_map(|dir| known(dir).or_else(|| Repo::at(dir))) else {
            return Ok(None);
        };
        let path = repo.relative(file).filter(RepoPath::is_safe);
        Ok(self.boundary_of(&repo)?.zip(path))
    }
}

fn note(text: String) -> Answer {
    Answer { notes: vec![text], ..Answer::default() }
}
