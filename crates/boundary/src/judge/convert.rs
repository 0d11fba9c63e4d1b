//! What `git add` makes of raw bytes (line endings, filters, modes), under governed attributes and approved settings.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use bstr::ByteSlice;
use gateguard_git::{Entry, Mode, Oid, RepoPath};
use gateguard_host::files;
use gateguard_ledger::State;

use super::chain::{Chain, Why};
use super::{Form, Frame, Judge};
use crate::approval::{is_true, last_value};
use crate::error::At;
use crate::{Result, digest};

const ATTRIBUTES: &str = ".gitattributes";
/// Rules that have none of these words convert nothing.
const CONVERTING_WORDS: [&str; 6] = ["text", "eol", "crlf", "filter", "ident", "working-tree-encoding"];
/// How many of a path's governed states are converted in search of a match.
const MAX_CANDIDATES: usize = 16;
/// Past this size the table starts afresh.
const MAX_TABLE: u64 = 32 << 20;

/// Past conversions, each under a hash of all that went into it.
pub struct Conversions {
    file: PathBuf,
    known: HashMap<String, Oid>,
}

impl Conversions {
    fn load(file: PathBuf) -> Self {
        let text = files::read_text(&file, MAX_TABLE)
            .inspect_err(|_| drop(fs::remove_file(&file)))
            .unwrap_or_default();
        let row =
            |line: &str| line.split_once(' ').and_then(|(key, id)| Some((key.to_owned(), Oid::parse(id)?)));
        Self { known: text.lines().filter_map(row).collect(), file }
    }

    fn add(&mut self, rows: Vec<(String, Oid)>) {
        let text: String = rows.iter().map(|(key, id)| format!("\n{key} {id}")).collect();
        let file = files::open_to_append(&self.file);
        // A table that can't be saved costs only time.
        file.and_then(|mut file| file.write_all(text.as_bytes())).ok();
        self.known.extend(rows);
    }
}

/// One file for git to convert.
pub struct Job {
    pub path: RepoPath,
    pub raw: Oid,
    /// What the index had: git leaves line endings alone where CRLF is already committed.
    pub staged: State,
}

impl Judge<'_> {
    /// The state as a commit would hold it.
    pub fn stored(&mut self, frame: &mut Frame, path: &RepoPath, state: &State, form: Form) -> Result<State> {
        if form == Form::Stored {
            return Ok(state.clone());
        }
        Ok(self.all_stored(frame, &[(path.clone(), state.clone())])?.pop().flatten())
    }

    /// The same for many raw states of different paths, with one git process.
    pub(super) fn all_stored(&mut self, frame: &mut Frame, raw: &[(RepoPath, State)]) -> Result<Vec<State>> {
        let (mut keys, mut jobs) = (Vec::new(), Vec::new());
        for (path, state) in raw {
            let job = self.job(frame, path, state)?;
            keys.push(job.as_ref().map(|(key, _)| key.clone()));
            jobs.extend(job.filter(|(key, _)| !self.conversions().known.contains_key(key)));
        }
        self.convert(frame, jobs)?;
        let mut stored = Vec::new();
        for ((path, state), key) in raw.iter().zip(keys) {
            let converted = key.and_then(|key| self.conversions().known.get(&key).cloned());
            stored.push(match state {
                Some(raw) => Some(Entry {
                    mode: self.stored_mode(frame, path, raw.mode)?,
                    id: converted.unwrap_or(raw.id.clone()),
                }),
                None => None,
            });
        }
        Ok(stored)
    }

    /// The content that a commit would hold for a state of either form.
    pub(super) fn stored_bytes(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        state: &State,
    ) -> Result<Option<Vec<u8>>> {
        let Some(stored) = self.stored(frame, path, state, Form::Raw)? else { return Ok(None) };
        if let found @ Some(_) = self.bytes(path, &stored)? {
            return Ok(found);
        }
        // The table knew the id, but the content went with an earlier process.
        let job = self.job(frame, path, state)?;
        self.convert(frame, job.into_iter().collect())?;
        self.bytes(path, &stored)
    }

    /// What a checkout would write for a stored file.
    pub fn checked_out(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        entry: &Entry,
    ) -> Result<Option<Vec<u8>>> {
        let stored = self.bytes(path, entry)?;
        if stored.is_none() || !self.may_convert(frame, path)? {
            return Ok(stored);
        }
        let rules = self.attributes_above(frame, path)?.into_iter().collect();
        let workbench = self.workbench()?;
        workbench.clear_worktree(&rules)?;
        Ok(workbench.check_out(path, &entry.id).ok().or(stored))
    }

    /// Grants `gap` if git would store it just as it would a governed state.
    pub(super) fn bridge_by_conversion(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
        chain: &mut Chain,
        gap: &State,
        form: Form,
    ) -> Result<bool> {
        let settings = &self.boundary.approved.git;
        if !settings.is_off("core.filemode")
            && !settings.is_off("core.symlinks")
            && !self.may_convert(frame, path)?
        {
            return Ok(false);
        }
        let wanted = self.stored(frame, path, gap, form)?;
        let parent = self.parent_state(frame, path)?;
        for governed in [wanted.clone()]
            .into_iter()
            .filter(|state| chain.has(state))
            .chain(chain.newest(MAX_CANDIDATES))
            .collect::<Vec<_>>()
        {
            let form = if governed == parent || governed == wanted { Form::Stored } else { Form::Raw };
            if self.stored(frame, path, &governed, form)? == wanted {
                chain.grant(gap.clone(), Some(&governed), Why::default());
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn may_convert(&mut self, frame: &mut Frame, path: &RepoPath) -> Result<bool> {
        let rules = self.attributes_above(frame, path)?;
        let mut rules =
            rules.iter().map(|(_, text)| &text[..]).chain([self.boundary.approved.git.attributes.as_bytes()]);
        let by_rule = rules.any(|text| CONVERTING_WORDS.iter().any(|word| text.contains_str(word)));
        Ok(by_rule || last_value(self.config()?, "core.autocrlf").is_some_and(is_true))
    }

    /// Each `.gitattributes` that speaks for the path, in its governed version.
    pub(super) fn attributes_above(
        &mut self,
        frame: &mut Frame,
        path: &RepoPath,
    ) -> Result<Vec<(RepoPath, Vec<u8>)>> {
        let mut found = Vec::new();
        for dir in std::iter::successors(path.parent(), RepoPath::parent) {
            let file = dir.join(ATTRIBUTES);
            if !frame.attributes.contains_key(&dir) {
                // Judging the file may need the attributes again; the parent's version serves meanwhile.
                let parents = self.parent_state(frame, &file)?;
                let text = self.text_of(&file, &parents)?;
                frame.attributes.insert(dir.clone(), text);
                let text = self.governed_text(frame, &file)?;
                frame.attributes.insert(dir.clone(), text);
            }
            found.extend(Some((file, frame.attributes[&dir].clone())).filter(|(_, text)| !text.is_empty()));
        }
        Ok(found)
    }

    fn job(&mut self, frame: &mut Frame, path: &RepoPath, state: &State) -> Result<Option<(String, Job)>> {
        let Some(raw) = state.as_ref().filter(|entry| entry.mode.is_regular()) else { return Ok(None) };
        if !self.may_convert(frame, path)? {
            return Ok(None);
        }
        let (staged, rules) = (self.parent_state(frame, path)?, self.attributes_above(frame, path)?);
        let outer_rules = &self.boundary.approved.git.attributes;
        let inputs =
            serde_json::to_vec(&(path, &raw.id, &staged, outer_rules, self.config()?)).unwrap_or_default();
        let rules = rules.iter().flat_map(|(file, text)| [file.as_ref(), b"\0", text, b"\0"]);
        let key = digest(rules.chain([&inputs[..]]).collect::<Vec<_>>().concat());
        Ok(Some((key, Job { path: path.clone(), raw: raw.id.clone(), staged })))
    }

    /// Jobs whose raw bytes are nowhere to be had are left out.
    fn convert(&mut self, frame: &mut Frame, jobs: Vec<(String, Job)>) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let mut rules = HashMap::new();
        for (_, job) in &jobs {
            rules.extend(self.attributes_above(frame, &job.path)?);
        }
        let boundary = self.boundary;
        let workbench = self.workbench()?;
        workbench.clear_worktree(&rules)?;
        let mut ready = Vec::new();
        for (key, job) in jobs {
            let copy = workbench.place(&job.path)?;
            let is_copied = match boundary.store.kept.get(&job.raw) {
                Some(bytes) => fs::write(&copy, bytes).at(&copy).map(|()| true)?,
                None => files::open_regular(&boundary.repo.absolute(&job.path))
                    .and_then(|(mut file, _)| std::io::copy(&mut file, &mut fs::File::create(&copy)?))
                    .and_then(|_| boundary.hash_file(&copy, &mut [0; 1 << 14]))
                    .is_ok_and(|entry| entry.id == job.raw),
            };
            if is_copied {
                ready.push((key, job));
            }
        }
        let mut stored = workbench.add(ready.iter().map(|(_, job)| job))?;
        let rows = ready.into_iter().filter_map(|(key, job)| Some((key, stored.remove(&job.path)?)));
        self.conversions().add(rows.collect());
        Ok(())
    }

    /// Where the file system has no executable bit or no symlinks, git keeps the mode that it had.
    fn stored_mode(&mut self, frame: &Frame, path: &RepoPath, found: Mode) -> Result<Mode> {
        let settings = &self.boundary.approved.git;
        let (no_modes, no_links) = (settings.is_off("core.filemode"), settings.is_off("core.symlinks"));
        if !found.is_regular() || !(no_modes || no_links) {
            return Ok(found);
        }
        Ok(match self.parent_state(frame, path)?.map(|entry| entry.mode) {
            Some(Mode::Symlink) if no_links => Mode::Symlink,
            had if no_modes => Mode::regular(had == Some(Mode::Executable)),
            _ => found,
        })
    }

    fn conversions(&mut self) -> &mut Conversions {
        self.conversions.get_or_insert_with(|| Conversions::load(self.boundary.store.dir.join("conversions")))
    }
}
