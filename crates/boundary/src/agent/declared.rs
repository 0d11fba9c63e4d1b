//! What a shell call's declared writes may earn, worked out before it runs and compared with the disk afterwards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gateguard_config::ShellWrites;
use gateguard_git::{Entry, Mode, RepoPath};
use gateguard_host::paths;
use gateguard_ledger::{Proof, State, Step};
use gateguard_shell::{Analysis, Effect, FileWrite, Operand};
use serde::{Deserialize, Serialize};

use crate::judge::{Form, Judge, get_or_make};
use crate::{Boundary, Result, credit};

/// An ignored file is no target, but it may be tracked. Past this size it is taken for a log or a build product.
const MAX_IGNORED: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declaration {
    pub path: RepoPath,
    pub before: State,
    result: Allowed,
    /// The files whose standing the result has.
    sources: Vec<(RepoPath, State)>,
    /// Nothing happened to it but being moved or deleted.
    only_moved: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Allowed {
    /// Whatever is there afterwards, on top of what was there before.
    Anything,
    /// Only this, which owes nothing to the old content if `whole`.
    Exactly { state: State, whole: bool },
    /// What this revision has.
    From(String),
    /// Content of unknown origin.
    Nothing,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Declarations {
    pub files: Vec<Declaration>,
    /// Globs given to `gateguard write`, which also cover files that don't exist yet.
    globs: Vec<String>,
}

impl Declarations {
    pub fn of(boundary: &Boundary, shell: &Analysis) -> Result<Self> {
        if shell.writes.is_empty() {
            return Ok(Self::default());
        }
        let ignores = boundary.ignores_on_disk();
        let is_ignored =
            |file: &Path, is_dir| name_of(boundary, file).is_some_and(|path| ignores.ignores(&path, is_dir));
        let mut plan = Plan { boundary, files: BTreeMap::new(), outside: Vec::new() };
        for write in
            shell.file_writes(&|file, is_dir| is_dir && (is_ignored(file, true) || file.ends_with(".git")))
        {
            let is_small = || write.path.symlink_metadata().is_ok_and(|found| found.len() <= MAX_IGNORED);
            let ignored = is_ignored(&write.path, false);
            if ignored && !is_small() {
                plan.note_outside(&write);
            } else if !(write.by_glob && write.effect == Effect::Wrapped && is_guarded(boundary, &write.path))
            {
                plan.add(&write, ignored)?;
            }
        }
        let wrapped =
            shell.writes.iter().filter(|write| write.effect == Effect::Wrapped).filter_map(|write| {
                match &write.target {
                    Operand::Glob(glob) => Some(glob.clone()),
                    Operand::Path(dir) => dir.is_dir().then(|| format!("{}/**", dir.display())),
                }
            });
        Ok(Self { files: plan.files.into_values().collect(), globs: wrapped.collect() })
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.globs.is_empty()
    }

    /// The paths that will get content from somewhere else than an edit of their own.
    pub fn replaced(&self) -> impl Iterator<Item = &RepoPath> {
        self.files
            .iter()
            .filter(|file| file.result != Allowed::Anything || !file.sources.is_empty())
            .map(|file| &file.path)
    }

    pub fn of_unknown_origin(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().filter(|file| file.result == Allowed::Nothing).map(|file| &file.path)
    }

    /// The steps that the disk bears out.
    pub fn steps(&self, boundary: &Boundary) -> Result<Vec<Step>> {
        let (mut steps, mut judge) = (Vec::new(), None);
        for file in self.files.iter().chain(&self.new_under_globs(boundary)?) {
            let on_disk = boundary.capture(&file.path)?;
            if on_disk.state == file.before {
                continue;
            }
            let whole = match &file.result {
                Allowed::Anything => Some(on_disk.state.is_none()),
                Allowed::Exactly { state, whole } => file.is_result(state, &on_disk.state).then_some(*whole),
                Allowed::From(revision) => {
                    let judge = get_or_make(&mut judge, || Judge::new(boundary))?;
                    has_content_of(judge, revision, &file.path, &on_disk.state)?.then_some(true)
                }
                Allowed::Nothing => None,
            };
            let proof = if file.only_moved { Proof::Moved } else { Proof::Declared };
            if let Some(whole) =
                whole.filter(|_| file.only_moved || boundary.policy().shell_writes == ShellWrites::Declared)
            {
                boundary
                    .keep(&on_disk)
                    .map(drop)
                    .or_else(|error| if error.is_read_only() { Ok(()) } else { Err(error) })?;
                let step =
                    Step::new(file.path.clone(), file.before.clone(), on_disk.state, credit::built_in(proof));
                steps.push(Step { whole, sources: file.sources.clone(), ..step });
            }
        }
        Ok(steps)
    }

    fn new_under_globs(&self, boundary: &Boundary) -> Result<Vec<Declaration>> {
        let ignores = (!self.globs.is_empty()).then(|| boundary.ignores_on_disk());
        let matches = self.globs.iter().flat_map(|glob| Operand::Glob(glob.clone()).expand());
        let paths = matches
            .filter(|file| !file.is_dir() && !is_guarded(boundary, file))
            .filter_map(|file| name_of(boundary, &file));
        let known: std::collections::HashSet<_> = self.files.iter().map(|file| &file.path).collect();
        let new = paths.filter(|path| {
            !known.contains(path) && ignores.as_ref().is_some_and(|ignores| !ignores.ignores(path, false))
        });
        Ok(new
            .map(|path| Declaration {
                path,
                before: None,
                result: Allowed::Anything,
                sources: Vec::new(),
                only_moved: false,
            })
            .collect())
    }
}

impl Declaration {
    /// A copy onto an existing file keeps that file's mode, unless told otherwise.
    fn is_result(&self, expected: &State, found: &State) -> bool {
        let with_old_mode = expected
            .as_ref()
            .zip(self.before.as_ref())
            .map(|(new, old)| Entry { mode: old.mode, id: new.id.clone() });
        found == expected || (!self.sources.is_empty() && found.is_some() && *found == with_old_mode)
    }
}

/// Follows a call's writes in order.
struct Plan<'a> {
    boundary: &'a Boundary,
    files: BTreeMap<RepoPath, Declaration>,
    /// Files beyond the boundary that the call itself fills, as in `sort a > /tmp/x && mv /tmp/x a`.
    outside: Vec<PathBuf>,
}

impl Plan<'_> {
    fn note_outside(&mut self, write: &FileWrite) {
        if write.effect == Effect::Replace {
            self.outside.push(write.path.clone());
        }
    }

    fn add(&mut self, write: &FileWrite, is_ignored: bool) -> Result<()> {
        // `>` and `chmod` go through a symlink, where `sed -i` replaces it.
        let follows = matches!(
            write.effect,
            Effect::Replace | Effect::Modify | Effect::Wrapped | Effect::Chmod { .. } | Effect::Copy { .. }
        );
        let target = paths::real(&write.path).ok().filter(|_| follows && write.path.is_symlink());
        let names: Vec<_> = [Some(write.path.clone()), target]
            .into_iter()
            .flatten()
            .filter_map(|file| name_of(self.boundary, &file))
            .collect();
        if names.is_empty() || is_ignored {
            self.note_outside(write);
        }
        for path in names {
            let current = self.current(&path, is_ignored)?;
            let changed = self.apply(current, &write.effect)?;
            // An ignored file earns standing only on top of tracked content.
            let is_whole = matches!(changed.result, Allowed::Exactly { state: Some(_), whole: true });
            self.files.insert(
                path,
                if is_ignored && is_whole {
                    Declaration { result: Allowed::Anything, ..changed }
                } else {
                    changed
                },
            );
        }
        Ok(())
    }

    fn current(&self, path: &RepoPath, is_ignored: bool) -> Result<Declaration> {
        if let Some(planned) = self.files.get(path) {
            return Ok(planned.clone());
        }
        let before =
            if is_ignored { self.boundary.state_on_disk(path)? } else { self.boundary.keep_state(path)? };
        let result = Allowed::Exactly { state: before.clone(), whole: false };
        Ok(Declaration { path: path.clone(), before, result, sources: Vec::new(), only_moved: true })
    }

    fn apply(&self, file: Declaration, effect: &Effect) -> Result<Declaration> {
        let anew = |state| Allowed::Exactly { state, whole: true };
        let result = match (effect, file.result.clone()) {
            (Effect::Remove { .. }, _) => {
                return Ok(Declaration { result: anew(None), sources: Vec::new(), only_moved: true, ..file });
            }
            (Effect::Copy { from } | Effect::Move { from }, _) => {
                return self.transfer(file, from, matches!(effect, Effect::Move { .. }));
            }
            (Effect::Checkout { revision }, _) => revision.clone().map_or(Allowed::Nothing, Allowed::From),
            (Effect::Symlink { to }, _) => {
                anew(self.boundary.state_of(Mode::Symlink, to.as_os_str().as_encoded_bytes()))
            }
            (_, Allowed::Nothing) => Allowed::Nothing,
            (Effect::Touch, Allowed::Exactly { state: None, whole }) => {
                Allowed::Exactly { state: self.boundary.state_of(Mode::File, b""), whole }
            }
            (
                Effect::Chmod { executable: Some(executable), .. },
                Allowed::Exactly { state: Some(entry), whole },
            ) if entry.mode.is_regular() => {
                Allowed::Exactly { state: Some(Entry { mode: Mode::regular(*executable), ..entry }), whole }
            }
            (Effect::Touch | Effect::Chmod { .. }, unchanged) => unchanged,
            (Effect::Replace | Effect::Modify | Effect::Wrapped, _) => Allowed::Anything,
        };
        Ok(Declaration { result, only_moved: false, ..file })
    }

    /// A copy has the standing of its source, so one from beyond the boundary has none.
    fn transfer(&self, mut file: Declaration, from: &Operand, moves: bool) -> Result<Declaration> {
        let Operand::Path(from) = from else { return Ok(Declaration { result: Allowed::Nothing, ..file }) };
        let followed = if moves { None } else { paths::real(from).ok() };
        let source = name_of(self.boundary, followed.as_ref().unwrap_or(from))
            .filter(|_| !self.outside.contains(from));
        let Some(source) = source.map(|source| self.current(&source, false)).transpose()? else {
            let result = if self.outside.contains(from) { Allowed::Anything } else { Allowed::Nothing };
            return Ok(Declaration { result, only_moved: false, ..file });
        };
        // The call may stop anywhere, so every file that could have gone into the result must be governed.
        file.sources.extend(source.sources);
        file.sources.extend(source.before.is_some().then_some((source.path, source.before)));
        file.sources
            .retain(|(path, _)| *path != file.path || matches!(source.result, Allowed::Exactly { .. }));
        let result = match source.result {
            Allowed::Exactly { state, .. } => Allowed::Exactly { state, whole: true },
            Allowed::From(_) => Allowed::Nothing,
            other => other,
        };
        Ok(Declaration { result, only_moved: moves && source.only_moved, ..file })
    }
}

/// Git's name for a file of this very working tree.
fn name_of(boundary: &Boundary, file: &Path) -> Option<RepoPath> {
    let path = boundary.repo.relative(&paths::real_parent(file).ok()?).filter(RepoPath::is_safe)?;
    let mut dirs = std::iter::successors(path.parent(), RepoPath::parent);
    (!dirs.any(|dir| !dir.is_top() && boundary.holds_repository(&dir))).then_some(path)
}

/// Whether a glob may not speak for the file.
fn is_guarded(boundary: &Boundary, file: &Path) -> bool {
    (boundary.around.is_sensitive)(&boundary.repo.root, file)
        || name_of(boundary, file).is_some_and(|path| boundary.is_protected(&path))
}

fn has_content_of(judge: &mut Judge, revision: &str, path: &RepoPath, found: &State) -> Result<bool> {
    let Some(commit) = judge.commit(revision)? else { return Ok(false) };
    let Some(mut frame) = judge.frame_on(&commit.id)? else { return Ok(false) };
    let expected = judge.parent_state(&frame, path)?;
    Ok(*found == expected || judge.stored(&mut frame, path, found, Form::Raw)? == expected)
}
