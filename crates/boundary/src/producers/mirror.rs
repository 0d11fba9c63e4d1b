//! Replays a formatter in a mirror of the working tree, where every file is a symlink to the real one except the
//! file being formatted. A formatter finds its settings as usual, and one that works in place changes only a copy.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::Stdio;

use gateguard_config::Formatter;
use gateguard_git::{Repo, RepoPath};
use gateguard_host::{files, os};
use gateguard_ledger::Kept;
use tempfile::TempDir;

use crate::Result;
use crate::error::At;

pub struct Mirror {
    repo: Repo,
    dir: TempDir,
    /// The directories that are real here, with a symlink for each entry.
    opened: HashSet<RepoPath>,
    /// Commands that can't be started or that ran out of time. They aren't waited for twice.
    broken: HashSet<Vec<String>>,
}

impl Mirror {
    pub fn new(repo: &Repo) -> Result<Self> {
        let dir = tempfile::Builder::new().prefix("gateguard-").tempdir().at(&std::env::temp_dir())?;
        Ok(Self { repo: repo.clone(), dir, opened: HashSet::new(), broken: HashSet::new() })
    }

    /// What the formatter makes of `content` at `path`; `None` if it fails.
    pub fn format(
        &mut self,
        formatter: &Formatter,
        path: &RepoPath,
        content: &[u8],
    ) -> Result<Option<Vec<u8>>> {
        if self.broken.contains(&formatter.command) || !path.is_safe() {
            return Ok(None);
        }
        let copy = self.place(path);
        path.parent().map_or(Ok(()), |dir| self.open(&dir)).at(&copy)?;
        files::write_private(&copy, content).at(&copy)?;
        let result = self.run(formatter, path, content).at(&copy);
        // The file may be another one's settings.
        fs::remove_file(&copy).ok();
        os::symlink(&self.repo.absolute(path), &copy).ok();
        result
    }

    fn run(&mut self, formatter: &Formatter, path: &RepoPath, content: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let name = path.to_path().to_string_lossy().into_owned();
        let name = if name.starts_with('-') { format!("./{name}") } else { name };
        let words: Vec<_> = formatter.command.iter().map(|word| word.replace("{path}", &name)).collect();
        let (copy, mut output) = (self.place(path), tempfile::tempfile()?);
        let Some(mut command) = super::command(&self.repo, &words) else { return Ok(None) };
        command
            .current_dir(self.place(&RepoPath::default()))
            .stdin(File::open(&copy)?)
            .stdout(output.try_clone()?)
            .stderr(Stdio::null());
        for variable in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
            command.env_remove(variable);
        }
        let started = os::in_own_group(&mut command).spawn().ok();
        let Some(status) =
            started.map(|mut child| super::wait(&mut child, formatter.timeout)).transpose()?.flatten()
        else {
            self.broken.insert(formatter.command.clone());
            return Ok(None);
        };
        // Fixers that work in place often exit with 1 to say that they changed something.
        let rewritten = files::read(&copy, Kept::LARGEST).ok().filter(|bytes| bytes != content);
        if rewritten.is_some() || !status.success() {
            return Ok(rewritten);
        }
        let mut printed = Vec::new();
        output.rewind()?;
        output.take(Kept::LARGEST).read_to_end(&mut printed)?;
        Ok(Some(printed).filter(|printed| !printed.is_empty() || content.trim_ascii().is_empty()))
    }

    fn open(&mut self, dir: &RepoPath) -> io::Result<()> {
        if self.opened.contains(dir) {
            return Ok(());
        }
        dir.parent().map_or(Ok(()), |parent| self.open(&parent))?;
        let place = self.place(dir);
        files::optional(fs::remove_file(&place))?;
        fs::create_dir(&place)?;
        for entry in fs::read_dir(self.repo.absolute(dir)).into_iter().flatten().flatten() {
            if entry.file_name() != ".git" {
                os::symlink(&entry.path(), &place.join(entry.file_name()))?;
            }
        }
        self.opened.insert(dir.clone());
        Ok(())
    }

    fn place(&self, path: &RepoPath) -> PathBuf {
        self.dir.path().join("tree").join(path.to_path())
    }
}
