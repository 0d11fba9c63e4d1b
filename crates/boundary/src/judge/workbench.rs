//! A scratch repository that shares the real one's objects. Git converts, merges and compares here, so that it
//! sees only approved settings and governed attributes, and so that a check writes nothing into the repository.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gateguard_git::{Git, ObjectFormat, Objects, Oid, RepoPath, Trees, nul_separated};
use gateguard_host::{files, text};
use tempfile::TempDir;

use super::convert::Job;
use super::get_or_make;
use crate::error::At;
use crate::{Boundary, Error, Result};

/// Variables through which settings or another repository could reach git.
const OUTSIDE_INFLUENCE: [&str; 7] = [
    "GIT_CONFIG_PARAMETERS",
    "GIT_CONFIG_COUNT",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_DIFF_OPTS",
];

pub struct Workbench {
    trees: Option<Trees>,
    dir: TempDir,
    format: ObjectFormat,
    settings: Vec<String>,
}

pub struct Merge {
    pub tree: Oid,
    pub conflicts: HashSet<RepoPath>,
}

impl Workbench {
    pub fn new(boundary: &Boundary, config: &[(String, String)]) -> Result<Self> {
        let (repo, format) = (&boundary.repo, boundary.store.format);
        let dir = tempfile::Builder::new().prefix("gateguard-").tempdir().at(&std::env::temp_dir())?;
        let layout =
            format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {}\n", format.name());
        let shallow = fs::read(repo.common_dir.join("shallow")).unwrap_or_default();
        let contents = [
            ("git/HEAD", &b"ref: refs/heads/none\n"[..]),
            ("git/config", layout.as_bytes()),
            ("git/shallow", &shallow),
            ("git/refs/.keep", b""),
            (
                "git/objects/info/alternates",
                &repo.common_dir.join("objects").into_os_string().into_encoded_bytes(),
            ),
            ("outer-attributes", boundary.approved.git.attributes.as_bytes()),
            ("tree/.keep", b""),
        ];
        for (name, content) in contents {
            write(&dir.path().join(name), content)?;
        }
        // Filters and merge drivers expect the real repository: its keys, its scripts, its LFS store.
        let [root, git_dir] =
            [&repo.root, &repo.git_dir].map(|dir| text::shell_word(&dir.to_string_lossy()).into_owned());
        let go_home =
            format!("cd {root} && export GIT_DIR={git_dir} GIT_WORK_TREE={root} && ").replace('%', "%%");
        let setting = |(key, value): &(String, String)| match key.rsplit_once('.') {
            Some((_, "clean" | "smudge")) if !value.is_empty() => format!("{key}={go_home}{value}"),
            Some((_, "process")) if !value.is_empty() => {
                format!("{key}={}{value}", go_home.replace("%%", "%"))
            }
            _ => format!("{key}={value}"),
        };
        let outer = format!("core.attributesFile={}", dir.path().join("outer-attributes").display());
        let settings = config
            .iter()
            .filter(|(key, _)| key != "core.sparsecheckout")
            .map(setting)
            .chain([outer])
            .collect();
        Ok(Self { trees: None, dir, format, settings })
    }

    pub fn trees(&mut self) -> Result<&mut Trees> {
        let git = self.git([""; 0]);
        get_or_make(&mut self.trees, || Ok(Trees::new(Objects::start(git)?)))
    }

    /// Empties the working tree and the index, and lays out these attribute files.
    pub fn clear_worktree(&self, attributes: &HashMap<RepoPath, Vec<u8>>) -> Result<()> {
        let top = self.dir.path().join("tree");
        fs::remove_dir_all(&top).and_then(|()| fs::create_dir(&top)).at(&top)?;
        files::optional(fs::remove_file(self.dir.path().join("git/index"))).at(self.dir.path())?;
        attributes.iter().try_for_each(|(file, text)| write(&self.place(file)?, text))
    }

    /// Where a file of the working tree goes, with its directory made.
    pub fn place(&self, path: &RepoPath) -> Result<PathBuf> {
        if !path.is_safe() {
            return Err(Error::Refused(format!("{path} is not a path that git can check out")));
        }
        let file = self.dir.path().join("tree").join(path.to_path());
        file.parent().map_or(Ok(()), fs::create_dir_all).at(&file)?;
        Ok(file)
    }

    /// Adds the files that were put in place, and returns the id under which git stored each.
    pub fn add<'j>(&self, jobs: impl Iterator<Item = &'j Job> + Clone) -> Result<HashMap<RepoPath, Oid>> {
        let staged = jobs.clone().filter_map(|job| {
            Some(job.staged.as_ref().filter(|entry| entry.mode.is_regular())?.index_line(&job.path))
        });
        let staged = staged.collect::<Vec<_>>().concat();
        if !staged.is_empty() {
            self.git(["update-index", "-z", "--index-info"]).input(staged).bytes()?;
        }
        let names: Vec<_> = jobs.flat_map(|job| [job.path.as_ref(), b"\0"]).collect();
        self.git(["update-index", "--add", "--replace", "-z", "--stdin"]).input(names.concat()).bytes()?;
        let listing = self.git(["ls-files", "--stage", "-z"]).bytes()?;
        let row = |line: &[u8]| {
            let (details, path) = line.split_once_str("\t")?;
            Some((RepoPath::new(path), Oid::parse(details.fields().nth(1)?)?))
        };
        Ok(nul_separated(&listing).filter_map(row).collect())
    }

    pub fn check_out(&self, path: &RepoPath, blob: &Oid) -> Result<Vec<u8>> {
        let command = self.git(["cat-file", "--filters", "--path"]).args([path.to_path().as_ref()]);
        Ok(command.args([blob.as_str()]).bytes()?)
    }

    /// Git's merge of two commits; `None` where git can't make one.
    pub fn merge(&self, ours: &Oid, theirs: &Oid) -> Result<Option<Merge>> {
        let options = [
            "merge-tree",
            "--write-tree",
            "--allow-unrelated-histories",
            "--no-messages",
            "--name-only",
            "-z",
        ];
        let output = self.git(options).args([ours.as_str(), theirs.as_str()]).output()?.stdout;
        let mut fields = nul_separated(&output);
        Ok(fields
            .next()
            .and_then(Oid::parse)
            .map(|tree| Merge { tree, conflicts: fields.map(RepoPath::new).collect() }))
    }

    /// The same for trees with a given base, as in a cherry-pick. `None` is the empty tree.
    pub fn merge_trees(
        &self,
        base: Option<&Oid>,
        ours: Option<&Oid>,
        theirs: Option<&Oid>,
    ) -> Result<Option<Merge>> {
        // Stand-in commits give `merge-tree` its base in every version of git that has it.
        let base = self.commit_text(base, &[]);
        let base_id = self.format.id("commit", base.as_bytes());
        let commits = [base, self.commit_text(ours, &[&base_id]), self.commit_text(theirs, &[&base_id])];
        match &self.store_commits(&commits)?[..] {
            [_, ours, theirs] => self.merge(ours, theirs),
            _ => Ok(None),
        }
    }

    /// A stand-in commit of `tree` that descends from `parents`.
    pub fn commit(&self, tree: &Oid, parents: &[&Oid]) -> Result<Option<Oid>> {
        Ok(self.store_commits(&[self.commit_text(Some(tree), parents)])?.pop())
    }

    /// Git's merge of three texts, with markers where they conflict; `None` for binary files.
    pub fn merge_texts(&self, base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Option<Vec<u8>>> {
        let files = self.scratch_files(&[ours, base, theirs])?;
        let output = self
            .git(["merge-file", "-p", "-L", "ours", "-L", "base", "-L", "theirs"])
            .args(files)
            .output()?;
        Ok(output.status.code().is_some_and(|conflicts| conflicts < 128).then_some(output.stdout))
    }

    /// Git's patch from one text to another.
    pub fn diff(&self, old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
        let options = ["diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "-U3"];
        let unconverted = self.git(["-c", "core.autocrlf=false", "-c", "core.attributesFile=/dev/null"]);
        Ok(unconverted.args(options).args(self.scratch_files(&[old, new])?).output()?.stdout)
    }

    fn commit_text(&self, tree: Option<&Oid>, parents: &[&Oid]) -> String {
        let tree = tree.cloned().unwrap_or_else(|| self.format.id("tree", b""));
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        format!("tree {tree}\n{parents}author - <-> 0 +0000\ncommitter - <-> 0 +0000\n\n")
    }

    fn store_commits(&self, commits: &[String]) -> Result<Vec<Oid>> {
        let files = self.scratch_files(&commits.iter().map(String::as_bytes).collect::<Vec<_>>())?;
        Ok(self.git(["hash-object", "-t", "commit", "-w", "--no-filters"]).args(files).ids()?)
    }

    fn scratch_files(&self, contents: &[&[u8]]) -> Result<Vec<PathBuf>> {
        let save = |(number, content): (usize, &&[u8])| {
            let file = self.dir.path().join(number.to_string());
            write(&file, content).map(|()| file)
        };
        contents.iter().enumerate().map(save).collect()
    }

    fn git<S: AsRef<std::ffi::OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Git {
        let top = self.dir.path().join("tree");
        let git = Git::new(&top, self.settings.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        OUTSIDE_INFLUENCE
            .into_iter()
            .fold(git, Git::env_remove)
            .env("GIT_DIR", self.dir.path().join("git"))
            .env("GIT_WORK_TREE", top)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
    }
}

fn write(file: &Path, content: &[u8]) -> Result<()> {
    files::in_private_dir(file, || fs::write(file, content)).at(file)
}
