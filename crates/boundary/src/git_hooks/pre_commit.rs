//! The repository's own pre-commit hook as a producer: credited with what it changes in the staged paths, as long
//! as it is the hook that a person approved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gateguard_git::{Git, Repo, RepoPath};
use gateguard_host::files;
use gateguard_ledger::{Proof, State, Step};

use super::{Hook, Invocation, chained, shims};
use crate::judge::{Judge, staged_changes};
use crate::{Boundary, Result, credit, digest};

const MAX_SCRIPT: u64 = 16 << 20;

/// Where hook managers keep what a pre-commit hook does.
const DEFINITIONS: [&str; 20] = [
    ".husky/pre-commit",
    ".pre-commit-config.yaml",
    "prek.toml",
    "lefthook.yml",
    "lefthook.yaml",
    "lefthook.toml",
    "lefthook.json",
    ".lefthook.yml",
    ".lefthook.yaml",
    "lefthook-local.yml",
    ".lintstagedrc",
    ".lintstagedrc.json",
    ".lintstagedrc.yaml",
    ".lintstagedrc.yml",
    ".lintstagedrc.js",
    ".lintstagedrc.mjs",
    ".lintstagedrc.cjs",
    "lint-staged.config.js",
    "lint-staged.config.mjs",
    "lint-staged.config.cjs",
];

/// Settings of the fixers that hooks commonly run, some of which are programs.
const FIXER_SETTINGS: [&str; 1] = [
    "{package.json,pyproject.toml,Makefile,*.config.js,*.config.mjs,*.config.cjs,*.config.ts,.eslintrc*,.prettierrc*,*ruff.toml,biome.json*}",
];

/// The name and hash of each text that defines the hook; nothing if there is no hook.
pub fn fingerprint(repo: &Repo, hooks_dir: &Path) -> Vec<(String, String)> {
    definitions(repo, hooks_dir)
        .into_iter()
        .map(|(name, text)| (name, digest(text.replace("\r\n", "\n"))))
        .collect()
}

fn definitions(repo: &Repo, hooks_dir: &Path) -> Vec<(String, String)> {
    let read = |file: &Path| {
        files::read(file, MAX_SCRIPT).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    let Some(script) = read(&shims::theirs(hooks_dir, Hook::PreCommit)) else { return Vec::new() };
    let in_package = read(&repo.root.join("package.json")).and_then(|json| {
        Some(serde_json::from_str::<serde_json::Value>(&json).ok()?.get("lint-staged")?.to_string())
    });
    let fixed = [
        ("the hook's script", Some(script)),
        ("husky's runner", read(&hooks_dir.join("h"))),
        ("package.json", in_package),
    ];
    let in_tree = DEFINITIONS
        .into_iter()
        .map(|name| (name, read(&repo.root.join(name)).filter(|text| !shims::is_shim(text))));
    fixed.into_iter().chain(in_tree).filter_map(|(name, text)| Some((name.to_owned(), text?))).collect()
}

/// Runs the hook, and returns its exit code.
pub fn observe(boundary: Option<&Boundary>, invocation: &Invocation) -> Result<u8> {
    let hooks_dir = invocation.script.parent().unwrap_or(Path::new("."));
    let watching = boundary.and_then(|boundary| Watch::begin(boundary, hooks_dir).ok().flatten());
    let exit_code = chained::run(invocation)?;
    watching.map_or(Ok(()), Watch::finish)?;
    Ok(exit_code)
}

struct Watch<'a> {
    judge: Judge<'a>,
    tree: gateguard_git::Oid,
    /// For each staged path, its state in the index and on disk.
    before: BTreeMap<RepoPath, [State; 2]>,
}

impl<'a> Watch<'a> {
    /// `None` if the hook earns nothing: it isn't the approved one, or something that it runs is ungoverned.
    fn begin(boundary: &'a Boundary, hooks_dir: &Path) -> Result<Option<Self>> {
        if fingerprint(&boundary.repo, hooks_dir) != boundary.approved.git.pre_commit {
            return Ok(None);
        }
        let mut judge = boundary.judge_now()?;
        let mut frame = judge.worktree_frame()?;
        if judge.stray_input(&mut frame, "pre-commit", &inputs(&boundary.repo, hooks_dir))?.is_some() {
            return Ok(None);
        }
        let tree = judge.tree_or_empty(&frame);
        let with_disk =
            |(path, staged): (RepoPath, State)| Ok((path.clone(), [staged, boundary.keep_state(&path)?]));
        let before = staged(boundary, &tree)?.into_iter().map(with_disk).collect::<Result<_>>()?;
        Ok(Some(Self { judge, tree, before }))
    }

    fn finish(mut self) -> Result<()> {
        let boundary = self.judge.boundary;
        let mut staged: BTreeMap<_, _> = staged(boundary, &self.tree)?.into_iter().collect();
        let mut steps = Vec::new();
        for (path, before) in self.before {
            let in_index =
                staged.remove(&path).map_or_else(|| self.judge.entry(Some(&self.tree), &path), Ok)?;
            for (before, after) in before.into_iter().zip([in_index, boundary.keep_state(&path)?]) {
                let step = Step::new(path.clone(), before, after, credit::built_in(Proof::Observed));
                if step.before != step.after && steps.last() != Some(&step) {
                    steps.push(step);
                }
            }
        }
        self.judge.record(steps)
    }
}

/// `git commit -a` names a temporary index in the environment, so git is left to find it.
fn staged(boundary: &Boundary, tree: &gateguard_git::Oid) -> Result<Vec<(RepoPath, State)>> {
    staged_changes(Git::new(&boundary.repo.root, [""; 0]), tree)
}

/// The project's files that the hook names, and its fixers' settings.
fn inputs(repo: &Repo, hooks_dir: &Path) -> Vec<String> {
    let texts = definitions(repo, hooks_dir);
    let words =
        texts.iter().flat_map(|(_, text)| text.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c)));
    let is_code = |word: &&str| {
        let file = repo.root.join(word);
        let is_runnable =
            [".sh", ".py", ".js", ".mjs", ".cjs", ".rb", ".pl"].iter().any(|ending| word.ends_with(ending));
        !word.starts_with('/')
            && file.metadata().is_ok_and(|found| {
                found.is_file() && (is_runnable || gateguard_host::os::is_executable(&found))
            })
    };
    words
        .filter(is_code)
        .chain(FIXER_SETTINGS)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(str::to_owned)
        .collect()
}
