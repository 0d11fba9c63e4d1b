//! Finds the commits that a change may have come from. A name is only a lead: the commit must be accepted,
//! and its replay must give the very content.

use std::rc::Rc;

use gateguard_git::{Commit, Oid};
use serde::{Deserialize, Serialize};

use super::{Operation, Source};
use crate::Result;
use crate::judge::{Frame, Judge};

/// How many commits are tried on the strength of one kind of lead.
const MAX_LEADS: usize = 8;

/// Text that git puts before a commit's id in the messages it drafts.
const MESSAGE_LEADS: [(&str, Operation); 3] = [
    ("This reverts commit ", Operation::Revert),
    ("(cherry picked from commit ", Operation::Pick),
    ("Squashed commit of the following:\n\ncommit ", Operation::Squash),
];

/// A git command of the agent's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GitWords {
    pub subcommand: String,
    pub arguments: Vec<String>,
}

type Lead = (Operation, Vec<String>);

impl Judge<'_> {
    pub(super) fn named_sources(&mut self, frame: &mut Frame) -> Result<Rc<[Source]>> {
        if frame.sources.named.is_none() {
            let leads = self.named_leads(frame);
            let mut sources = self.accepted_sources(leads)?;
            if frame.parents.len() > 1 {
                sources
                    .insert(0, Source { operation: Operation::Merge, commits: frame.parents[1..].to_vec() });
            }
            frame.sources.named = Some(sources.into());
        }
        Ok(frame.sources.named.clone().unwrap_or_default())
    }

    pub(super) fn inferred_sources(&mut self, frame: &mut Frame) -> Result<Rc<[Source]>> {
        if frame.sources.inferred.is_none() && frame.depth == 0 {
            let leads = [
                self.leads_from_agent(frame)?,
                self.leads_from_reflog(frame)?,
                self.leads_from_likeness(frame)?,
            ];
            frame.sources.inferred = Some(self.accepted_sources(leads.concat())?.into());
        }
        Ok(frame.sources.inferred.clone().unwrap_or_default())
    }

    /// The commits that git is picking or reverting right now, whether or not they are accepted.
    pub fn replayed_commits(&mut self, frame: &Frame) -> Result<Vec<Oid>> {
        let mut commits = Vec::new();
        for revision in self
            .named_leads(frame)
            .into_iter()
            .filter(|lead| lead.0 != Operation::Replace)
            .flat_map(|lead| lead.1)
        {
            commits.extend(self.commit(&revision)?.map(|commit| commit.id));
        }
        Ok(commits)
    }

    fn named_leads(&self, frame: &Frame) -> Vec<Lead> {
        let mut leads = Vec::new();
        let mut messages: Vec<_> = frame.commit.iter().map(|commit| commit.message.clone()).collect();
        if frame.is_current {
            let picked =
                self.state_file("rebase-merge/done").lines().last().and_then(picked_by).map(str::to_owned);
            let applied = Some(self.state_file("rebase-apply/original-commit").trim().to_owned())
                .filter(|id| !id.is_empty());
            let picks = picked.into_iter().chain(applied).chain(["CHERRY_PICK_HEAD".to_owned()]);
            leads.extend(picks.map(|revision| (Operation::Pick, vec![revision])));
            leads.push((Operation::Revert, vec!["REVERT_HEAD".to_owned()]));
            messages.extend(["SQUASH_MSG", "MERGE_MSG"].map(|name| self.state_file(name)));
        }
        leads.extend(frame.replaced.iter().map(|commit| (Operation::Replace, vec![commit.id.to_string()])));
        for (opening, operation) in MESSAGE_LEADS {
            for message in &messages {
                let ids = message
                    .split(opening)
                    .skip(1)
                    .filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next());
                leads.extend(
                    ids.take(MAX_LEADS).filter(|id| id.len() >= 7).map(|id| (operation, vec![id.to_owned()])),
                );
            }
        }
        leads
    }

    fn leads_from_agent(&mut self, frame: &Frame) -> Result<Vec<Lead>> {
        let mut leads = Vec::new();
        let mut sequences = [(Operation::Pick, Vec::new()), (Operation::Revert, Vec::new())];
        for GitWords { subcommand, arguments } in self.agents_git.clone() {
            let operands = arguments.iter().filter(|word| !word.starts_with('-'));
            let (operation, sequence) = match subcommand.as_str() {
                "cherry-pick" => &mut sequences[0],
                "revert" => &mut sequences[1],
                "merge" | "pull" => {
                    let names = if subcommand == "pull" {
                        vec!["FETCH_HEAD".to_owned()]
                    } else {
                        operands.cloned().collect()
                    };
                    leads.extend(names.into_iter().map(|name| (Operation::Squash, vec![name])));
                    continue;
                }
                _ => continue,
            };
            for operand in operands {
                // `HEAD` meant the parent when the command ran, wherever it is by now.
                let head = frame.parents.first().map_or("HEAD", |parent| parent.id.as_str());
                let operand = &operand
                    .split("..")
                    .map(|end| {
                        end.strip_prefix("HEAD").map_or(end.to_owned(), |rest| format!("{head}{rest}"))
                    })
                    .collect::<Vec<_>>()
                    .join("..");
                let listing = self.boundary.repo.git([
                    "rev-list",
                    "--no-walk=unsorted",
                    "--end-of-options",
                    operand,
                    "--",
                ]);
                let mut named: Vec<_> =
                    listing.try_text()?.unwrap_or_default().lines().map(str::to_owned).collect();
                if *operation == Operation::Pick {
                    named.reverse();
                }
                leads.extend(named.iter().take(MAX_LEADS).map(|id| (*operation, vec![id.clone()])));
                sequence.extend(named);
            }
        }
        leads.extend(sequences.into_iter().filter(|(_, sequence)| sequence.len() > 1));
        Ok(leads)
    }

    /// The commits that resets and amendments have left behind since `HEAD` last took on other files.
    fn leads_from_reflog(&mut self, frame: &Frame) -> Result<Vec<Lead>> {
        let Some(parent) = frame.parents.first() else {
            // An orphan branch starts with the files of the branch before it.
            let tips = self.boundary.repo.git(["rev-list", "--no-walk", "--branches"]).ids()?;
            return Ok(tips
                .iter()
                .take(MAX_LEADS)
                .map(|tip| (Operation::Replace, vec![tip.to_string()]))
                .collect());
        };
        let keeps_files = |pair: &&[(Oid, String)]| {
            pair[0].0 == pair[1].0 || ["reset:", "commit"].iter().any(|verb| pair[0].1.starts_with(verb))
        };
        let moves = self.reflog()?.windows(2).take_while(keeps_files);
        let left = moves.filter(|pair| pair[0].0 != pair[1].0 && !pair[0].1.starts_with("commit:"));
        let mut leads = Vec::new();
        for commit in left.take(MAX_LEADS).map(|pair| pair[1].0.clone()).collect::<Vec<_>>() {
            if !self.is_ancestor(&commit, &parent.id)? {
                leads.push((Operation::Replace, vec![commit.to_string()]));
            }
        }
        Ok(leads)
    }

    /// Where git's state files are gone, a copy still has its original's author and date, or its subject.
    fn leads_from_likeness(&mut self, frame: &Frame) -> Result<Vec<Lead>> {
        let draft = if frame.is_current { self.state_file("MERGE_MSG") } else { String::new() };
        let late = frame.commit.as_ref().filter(|_| !frame.is_current);
        let Some(subject) = late.map(Commit::subject).or(draft.lines().next()) else { return Ok(Vec::new()) };
        let format = "--format=%H%x00%an <%ae> %ad%x00%s";
        let log = self.boundary.repo.git([
            "log",
            "--all",
            "--reflog",
            "--no-merges",
            "-n2000",
            "--date=raw",
            format,
            "--not",
        ]);
        let log =
            log.args(frame.parents.iter().map(|parent| parent.id.as_str())).try_text()?.unwrap_or_default();
        let rows: Vec<Vec<&str>> = log
            .lines()
            .map(|line| line.splitn(3, '\0').collect())
            .filter(|row: &Vec<_>| row.len() == 3)
            .collect();
        let likeness = |row: &[&str]| {
            2 * u8::from(late.is_some_and(|commit| commit.author == row[1])) + u8::from(row[2] == subject)
        };
        let mut alike: Vec<_> = rows
            .iter()
            .filter(|row| likeness(row) > 0 && late.is_none_or(|commit| commit.id.as_str() != row[0]))
            .collect();
        alike.sort_by_key(|row| std::cmp::Reverse(likeness(row)));
        let is_fixup = |row: &&Vec<&str>| {
            ["fixup! ", "squash! ", "amend! "].iter().any(|mark| row[2].strip_prefix(mark) == Some(subject))
        };
        let fixups: Vec<_> = rows.iter().rev().filter(is_fixup).map(|row| row[0].to_owned()).collect();
        let mut leads = Vec::new();
        for row in alike.into_iter().take(MAX_LEADS) {
            leads.push((Operation::Pick, vec![row[0].to_owned()]));
            if !fixups.is_empty() {
                leads.push((Operation::Pick, [&[row[0].to_owned()], &fixups[..]].concat()));
            }
        }
        Ok(leads)
    }

    fn accepted_sources(&mut self, leads: Vec<Lead>) -> Result<Vec<Source>> {
        let mut sources: Vec<Source> = Vec::new();
        'leads: for (operation, revisions) in leads {
            let mut source = Source { operation, commits: Vec::new() };
            for revision in revisions {
                match self.commit(&revision)? {
                    Some(commit) if self.is_accepted(&commit.id)? => source.commits.push(commit),
                    _ => continue 'leads,
                }
            }
            if !sources.iter().any(|known| known.key() == source.key()) {
                sources.push(source);
            }
        }
        Ok(sources)
    }
}

/// The commit that a line of a rebase's to-do list applies.
fn picked_by(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let applies = matches!(
        words.next()?,
        "pick" | "p" | "reword" | "r" | "edit" | "e" | "squash" | "s" | "fixup" | "f"
    );
    words.find(|word| !word.starts_with('-')).filter(|_| applies)
}
