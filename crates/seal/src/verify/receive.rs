//! A server's `pre-receive` hook: which policy governs each pushed ref, and which of its commits are new.

use gateguard_git::Oid;
use gateguard_host::text;

use super::Verifier;
use crate::notes::{self, Notes};
use crate::{Cause, Error, REFS, Refusal, Report, Result};

const BRANCHES: &str = "refs/heads/";

struct Update<'a> {
    old: Option<Oid>,
    new: Option<Oid>,
    name: &'a str,
}

impl<'a> Update<'a> {
    fn parse(line: &'a str) -> Result<Self> {
        let is_id = |id: &str| {
            Oid::parse(id).is_some() || matches!(id.len(), 40 | 64) && id.trim_matches('0').is_empty()
        };
        match line.trim_ascii().splitn(3, ' ').collect::<Vec<_>>()[..] {
            [old, new, name] if is_id(old) && is_id(new) => {
                Ok(Self { old: Oid::parse(old), new: Oid::parse(new), name })
            }
            _ => Err(Error::Input(format!(
                "expected `OLD NEW REF`, as git gives a hook, not `{}`",
                text::clean(line, 100)
            ))),
        }
    }
}

/// The commit whose policy governs an update, and the commits whose history needs no checking.
struct Footing {
    base: Oid,
    known: Vec<Oid>,
}

impl Verifier {
    /// `input` is the hook's. Refs that no policy governs, and deletions of branches, get no report.
    pub fn pre_receive(&mut self, input: &str) -> Result<Vec<Report>> {
        let lines = input.lines().filter(|line| !line.trim().is_empty());
        let updates = lines.map(Update::parse).collect::<Result<Vec<_>>>()?;
        let mut tips = notes::tips(self.git::<&str>([]))?;
        tips.extend(
            updates
                .iter()
                .filter(|update| update.name.starts_with(REFS))
                .filter_map(|update| update.new.clone()),
        );
        let mut reports = Vec::new();
        for update in &updates {
            let report = match &update.new {
                _ if update.name.starts_with(REFS) => self.receive_seals(update)?,
                Some(new) if update.name.starts_with(BRANCHES) => self.receive_branch(update, new, &tips)?,
                _ => None,
            };
            reports.extend(
                report.map(|report| Report { reference: Some(text::clean(update.name, 300)), ..report }),
            );
        }
        Ok(reports)
    }

    /// Nothing ties a seal ref to its owner, so anyone may add to one, and nobody may take from it.
    fn receive_seals(&self, update: &Update) -> Result<Option<Report>> {
        let Some(old) = &update.old else { return Ok(None) };
        if let Some(new) = &update.new {
            let git = || self.git::<&str>([]);
            let mut notes = Notes::open(&git)?;
            let commits = notes.displaced(old, new)?;
            let before = notes.seals(std::slice::from_ref(old), &commits)?;
            let after = notes.seals(std::slice::from_ref(new), &commits)?;
            let kept = before.iter().all(|(commit, seals)| {
                seals.iter().all(|seal| {
                    after.get(commit).is_some_and(|now| now.contains(seal)) || seal.open(commit).is_err()
                })
            });
            if kept {
                return Ok(None);
            }
        }
        let (base, head) = (old.clone(), update.new.as_ref().unwrap_or(old).clone());
        Ok(Some(Report {
            reference: None,
            base,
            head,
            commits: Vec::new(),
            refusal: Some(Refusal::SealsRemoved),
        }))
    }

    fn receive_branch(&mut self, update: &Update, new: &Oid, tips: &[Oid]) -> Result<Option<Report>> {
        let is_default = self.git(["symbolic-ref", "-q", "HEAD"]).try_text()?.as_deref() == Some(update.name);
        let default = match self.resolve("HEAD") {
            Ok(tip) if !is_default && self.has_signers(&tip)? => Some(tip),
            _ => None,
        };
        let footing = match &update.old {
            Some(old) => self.footing_of_update(old, default)?,
            None => self.footing_of_new_branch(new, default)?,
        };
        let Some(Footing { base, known }) = footing else { return Ok(None) };
        let mut report = self.check(&base, new, &known, tips, &Cause::Unsealed)?;
        if let Some(old) = &update.old
            && self.rewinds_policy(old, new, is_default)?
        {
            report.refusal = Some(Refusal::PolicyRewound);
        }
        Ok(Some(report))
    }

    /// A branch that hasn't changed the policy since it left the default branch follows that branch's current one.
    fn footing_of_update(&mut self, old: &Oid, default: Option<Oid>) -> Result<Option<Footing>> {
        if !self.has_signers(old)? {
            return Ok(None);
        }
        let mut base = old.clone();
        if let Some(default) = &default
            && let Some(fork) = self.merge_base(old, default)?
            && self.digest_at(&fork)? == self.digest_at(old)?
        {
            base = default.clone();
        }
        Ok(Some(Footing { base, known: default.into_iter().chain([old.clone()]).collect() }))
    }

    /// A tag, or a branch with no signers, was never checked, so that it reaches a commit vouches for nothing.
    fn footing_of_new_branch(&mut self, new: &Oid, default: Option<Oid>) -> Result<Option<Footing>> {
        let branches = self.git(["for-each-ref", "--format=%(objectname)", BRANCHES]).text()?;
        let known = self.with_signers(branches.lines().filter_map(Oid::parse))?;
        let edge = self.git(["rev-list", "--boundary", new.as_str(), "--not", "--branches"]).text()?;
        let fork = self
            .with_signers(edge.lines().filter_map(|line| Oid::parse(line.strip_prefix('-')?)))?
            .into_iter()
            .next();
        let governed = fork.is_some() || self.has_signers(new)?;
        Ok(default.or(fork).filter(|_| governed).map(|base| Footing { base, known }))
    }

    /// A forced push that drops commits drops their changes of policy too, and needs no seal for it.
    /// The default branch may lose none that way; another branch may not lose all its signers.
    fn rewinds_policy(&mut self, old: &Oid, new: &Oid, is_default: bool) -> Result<bool> {
        Ok(match self.merge_base(old, new)? {
            Some(kept) if kept == *old => false,
            _ if is_default => self.digest_at(old)? != self.digest_at(new)?,
            _ => !self.has_signers(new)?,
        })
    }

    fn with_signers(&mut self, commits: impl Iterator<Item = Oid>) -> Result<Vec<Oid>> {
        commits
            .filter_map(|commit| self.has_signers(&commit).map(|has| has.then_some(commit)).transpose())
            .collect()
    }

    fn merge_base(&self, one: &Oid, other: &Oid) -> Result<Option<Oid>> {
        Ok(self.git(["merge-base", one.as_str(), other.as_str()]).try_text()?.and_then(Oid::parse))
    }
}
