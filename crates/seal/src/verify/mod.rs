//! Checks commits against their base's policy, from the repository alone.

mod proofs;
mod receive;
mod report;
mod trust;

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use gateguard_config::FILE_NAME;
use gateguard_git::{Git, Objects, Oid};
use gateguard_host::text;
use rayon::prelude::*;

pub use self::report::{Cause, Checked, Refusal, Report, Standing};
use self::trust::Trust;
use crate::key::fingerprint;
use crate::notes::{self, Notes};
use crate::statement::{Opened, Seal};
use crate::{Error, Result, Statement};

/// Tried in turn when no range is given.
const USUAL_BASES: [&str; 4] = ["origin/HEAD", "origin/main", "origin/master", "@{upstream}"];

/// Works in the repository that git finds from a directory and the environment: also a bare one, and one
/// that holds a push in quarantine.
pub struct Verifier {
    dir: PathBuf,
    git_dir: PathBuf,
    objects: Objects,
    shallow: bool,
}

struct Listed {
    id: Oid,
    tree: Oid,
    parents: Vec<Oid>,
    author: String,
    subject: String,
}

impl Verifier {
    pub fn open(dir: &Path) -> Result<Self> {
        let answers = Git::new(dir, ["rev-parse", "--is-shallow-repository", "--absolute-git-dir"]).text()?;
        let (shallow, git_dir) = answers.split_once('\n').unwrap_or_default();
        let objects = Objects::start(Git::new::<&str>(dir, []))?;
        Ok(Self { dir: dir.to_owned(), git_dir: git_dir.into(), objects, shallow: shallow == "true" })
    }

    /// `range` is `BASE..HEAD`; by default, from the remote's default branch to `HEAD`.
    pub fn verify(&mut self, range: Option<&str>) -> Result<Report> {
        let (base, head) = self.ends(range)?;
        let tips = notes::tips(self.git::<&str>([]))?;
        let absence = if tips.is_empty() { Cause::NotFetched } else { Cause::Unsealed };
        self.check(&base, &head, std::slice::from_ref(&base), &tips, &absence)
    }

    fn ends(&mut self, range: Option<&str>) -> Result<(Oid, Oid)> {
        let Some(range) = range else {
            let found = USUAL_BASES.iter().find_map(|name| self.resolve(name).ok());
            let advice = "there is no remote branch to compare with; name a range, as in main..HEAD";
            return Ok((found.ok_or_else(|| Error::Input(advice.into()))?, self.resolve("HEAD")?));
        };
        let (base, head) = range.split_once("...").or(range.split_once("..")).ok_or_else(|| {
            let range = text::clean(range, 100);
            Error::Input(format!(
                "`{range}` is no range; name the trusted base too, as in origin/main..{range}"
            ))
        })?;
        Ok((self.resolve(base)?, self.resolve(head)?))
    }

    fn resolve(&self, revision: &str) -> Result<Oid> {
        let commit = format!("{}^{{commit}}", if revision.is_empty() { "HEAD" } else { revision });
        let found = self.git(["rev-parse", "-q", "--verify", "--end-of-options", &commit]).try_text()?;
        let unknown =
            || Error::Input(format!("`{}` is no commit of this repository", text::clean(revision, 100)));
        found.and_then(Oid::parse).ok_or_else(unknown)
    }

    /// Judges, under `base`'s policy, what `head` has and `known` lack. `absence` is the cause where there is no note.
    fn check(
        &mut self,
        base: &Oid,
        head: &Oid,
        known: &[Oid],
        tips: &[Oid],
        absence: &Cause,
    ) -> Result<Report> {
        let mut trust = self.trust(base)?;
        let listed = self.list(head, known)?;
        let ids: Vec<_> = listed.iter().map(|commit| commit.id.clone()).collect();
        let seals = Notes::open(&|| self.git::<&str>([]))?.seals(tips, &ids)?;
        let open = |(commit, seals): (Oid, BTreeSet<Seal>)| {
            let opened = seals.iter().map(|seal| seal.open(&commit)).collect();
            (commit, opened)
        };
        let mut opened: HashMap<Oid, Vec<Opened>> = seals.into_par_iter().map(open).collect();
        let mut commits = Vec::new();
        for commit in listed {
            let standing = self.judge(&mut trust, &commit, opened.remove(&commit.id), absence)?;
            commits.push(Checked {
                commit: commit.id,
                author: commit.author,
                subject: commit.subject,
                standing,
            });
        }
        let refusal = if commits.is_empty() { None } else { self.breaks_policy(&trust, head)? };
        Ok(Report { reference: None, base: base.clone(), head: head.clone(), commits, refusal })
    }

    fn list(&self, head: &Oid, known: &[Oid]) -> Result<Vec<Listed>> {
        let revisions: String =
            known.iter().map(|id| format!("^{id}\n")).chain([format!("{head}\n")]).collect();
        let options =
            ["--reverse", "--topo-order", "--no-commit-header", "--format=%H%x00%T%x00%P%x00%ae%x00%s"];
        let output = self.git(["rev-list", "--stdin"]).args(options).input(revisions).text()?;
        let parse = |line: &str| {
            let [id, tree, parents, author, subject] = line.splitn(5, '\0').collect::<Vec<_>>()[..] else {
                return None;
            };
            let parents = parents.split(' ').filter_map(Oid::parse).collect();
            let (author, subject) = (text::clean(author, 320), text::clean(subject, 200));
            Some(Listed { id: Oid::parse(id)?, tree: Oid::parse(tree)?, parents, author, subject })
        };
        let listed: Option<Vec<_>> = output.lines().map(parse).collect();
        let listed =
            listed.ok_or_else(|| gateguard_git::Error::Unexpected("a garbled list of commits".into()))?;
        let cut_off = self.shallow && listed.iter().any(|commit| commit.parents.is_empty());
        if cut_off { Err(Error::Shallow) } else { Ok(listed) }
    }

    /// One good seal is enough, so that a bad one filed beside it harms nobody.
    fn judge(
        &mut self,
        trust: &mut Trust,
        commit: &Listed,
        seals: Option<Vec<Opened>>,
        absence: &Cause,
    ) -> Result<Standing> {
        let mut nearest = match seals {
            Some(_) => Cause::Malformed,
            None if commit.parents.len() > 1 && *absence == Cause::Unsealed => Cause::UncleanMerge,
            None => absence.clone(),
        };
        for seal in seals.into_iter().flatten() {
            let fault = match seal {
                Err(cause) => cause,
                Ok((_, signer)) if !trust.signers.contains(&signer) => {
                    Cause::UnknownSigner(fingerprint(&signer))
                }
                Ok((statement, signer)) => match self.objection(trust, commit, &statement)? {
                    Some(cause) => cause,
                    None => return Ok(Standing::Sealed(fingerprint(&signer))),
                },
            };
            nearest = nearest.max(fault);
        }
        let cause = if trust.policy.signers.is_empty() { Cause::NoSigners } else { nearest };
        let excused =
            trust.policy.unsealed_authors.iter().any(|author| author.eq_ignore_ascii_case(&commit.author));
        Ok(match self.is_clean_merge(&trust.base, commit)? {
            true => Standing::CleanMerge,
            false if excused => Standing::Excused(cause),
            false => Standing::Failed(cause),
        })
    }

    fn objection(
        &mut self,
        trust: &mut Trust,
        commit: &Listed,
        statement: &Statement,
    ) -> Result<Option<Cause>> {
        if statement.replay_of_unsealed {
            return Ok(Some(Cause::ReplayOfUnsealed));
        }
        if !self.has_had(trust, &statement.policy)? && !self.only_adopts_policy(commit, statement)? {
            return if self.shallow {
                Err(Error::Shallow)
            } else {
                Ok(Some(Cause::UnknownPolicy(statement.policy.clone())))
            };
        }
        Ok(proofs::check(&trust.policy, &statement.changes).err())
    }

    /// A new policy is in force from the moment it is adopted, so the commit that proposes it is sealed under it.
    /// So is that commit's replay in a rebase.
    fn only_adopts_policy(&self, commit: &Listed, statement: &Statement) -> Result<bool> {
        let [parent] = &commit.parents[..] else { return Ok(false) };
        let adopted =
            statement.changes.iter().any(|change| ["adopted", "merged"].contains(&change.proof.as_str()));
        let diff = [
            "diff-tree",
            "-r",
            "--name-only",
            "--ignore-submodules=none",
            parent.as_str(),
            commit.id.as_str(),
        ];
        Ok(adopted && self.git(diff).text()? == FILE_NAME)
    }

    /// Merge attributes come from the base: the branch under review can't choose how it is merged. Git before 2.41
    /// would read them from the working directory, so it runs where there are none.
    fn is_clean_merge(&self, base: &Oid, commit: &Listed) -> Result<bool> {
        let [first, middle @ .., last] = &commit.parents[..] else { return Ok(false) };
        let merge = |ours: &str, theirs: &Oid| {
            let options =
                ["--write-tree", "--no-messages", "--allow-unrelated-histories", ours, theirs.as_str()];
            let git = Git::new(&self.git_dir, ["merge-tree"])
                .env("GIT_DIR", &self.git_dir)
                .env_remove("GIT_WORK_TREE");
            git.args(options).env("GIT_ATTR_SOURCE", base.as_str()).try_text()
        };
        let mut so_far = first.to_string();
        for parent in middle {
            let Some(tree) = merge(&so_far, parent)? else { return Ok(false) };
            let nobody =
                ["-c", "user.name=GateGuard", "-c", "user.email=seals@gateguard.invalid", "commit-tree"];
            so_far =
                self.git(nobody).args([&tree, "-p", &so_far, "-p", parent.as_str(), "-m", "Merge"]).text()?;
        }
        Ok(merge(&so_far, last)?.is_some_and(|tree| tree == commit.tree.as_str()))
    }

    fn git<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Git {
        Git::new(&self.dir, arguments)
    }
}
