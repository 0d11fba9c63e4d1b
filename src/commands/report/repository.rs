//! The part of the page that is about one repository: its commits, rejections and snapshots.

use std::collections::BTreeMap;
use std::path::Path;

use gateguard_boundary::{Activity, Boundary, CommitActivity, RejectionActivity, Surroundings};
use gateguard_git::{Repo, RepoPath};
use gateguard_host::{StateDir, text};
use gateguard_ledger::Acceptance;
use gateguard_snapshot::{Snapshot, Store};
use jiff::Timestamp;
use maud::{Markup, html};

use super::page::{MOST_ROWS, share, table};
use super::timeline;
use crate::{output, project};

const MOST_PATHS: usize = 40;

/// A part that can't be read says why, and the rest of the page stands.
pub struct Project {
    name: String,
    /// `None` where the boundary isn't set up.
    activity: gateguard_boundary::Result<Option<Activity>>,
    snapshots: gateguard_snapshot::Result<Vec<Snapshot>>,
}

impl Project {
    pub fn read(repo: &Repo, state: &StateDir) -> Self {
        let boundary =
            Boundary::open(repo, &Surroundings { state: state.clone(), ..project::surroundings() });
        Self {
            name: super::shown(Path::new(repo.root.file_name().unwrap_or_default())),
            activity: boundary
                .and_then(|boundary| boundary.map(|boundary| boundary.activity(MOST_ROWS)).transpose()),
            snapshots: Store::new(state, &repo.root).list(),
        }
    }

    pub fn section(&self) -> Markup {
        html! {
            h2 { "This repository" span.faint { (self.name) } }
            @match &self.activity {
                Ok(Some(activity)) => (boundary(activity)),
                Ok(None) => p.card.faint { "The commit boundary isn't set up here. " code { "gateguard init" } " does that." },
                Err(error) => p.card { "Commits can't be shown: " (error) },
            }
            @match &self.snapshots {
                Ok(snapshots) => (table(
                    "Snapshots",
                    &["Snapshot", "Taken", "Before", "Holds", "#Size"],
                    snapshots.iter().map(snapshot),
                    Some("No call has needed one."),
                )),
                Err(error) => p.card { "Snapshots can't be shown: " (error) },
            }
        }
    }
}

fn boundary(activity: &Activity) -> Markup {
    let commits = activity.commits.iter().map(commit);
    let rejections = activity.rejections.iter().map(rejection);
    let headings = ["Commit", "Accepted", "Subject", "Files changed, by producer"];
    html! {
        (table("Commits", &headings, commits, Some("None has been checked yet.")))
        (table("Rejections", &["Commit", "Judged", "Outcome", "Ungoverned"], rejections, Some("None.")))
    }
}

fn commit(commit: &CommitActivity) -> Markup {
    let mut by_producer = BTreeMap::<String, Vec<&RepoPath>>::new();
    for change in &commit.changes {
        let mut producers: Vec<_> = change.provenance.credits.iter().map(output::credit).collect();
        if producers.is_empty() {
            producers.push("no producer".into());
        }
        producers
            .into_iter()
            .for_each(|producer| by_producer.entry(producer).or_default().push(&change.path));
    }
    let remark = match commit.how {
        Acceptance::Checked => None,
        Acceptance::Late => Some("checked after it landed"),
        Acceptance::Adopted => Some("adopted by a person"),
        Acceptance::Waived => Some("failed, and let through by mode: warn"),
    };
    html! {
        td { code { (commit.id.short()) } }
        td.time { (time(commit.at)) }
        td.text { (text::clean(&commit.subject, 120)) @if let Some(remark) = remark { br; span.faint { (remark) } } }
        td.producers {
            @for (producer, paths) in &by_producer {
                details {
                    summary {
                        span { (producer) }
                        span.track { i.spared style={ "width:" (share(paths.len() as f64 / commit.changes.len() as f64)) } {} }
                        span.number { (paths.len()) }
                    }
                    (path_list(paths.iter().copied()))
                }
            }
        }
    }
}

fn rejection(rejection: &RejectionActivity) -> Markup {
    html! {
        td { code { (rejection.id.short()) } }
        td.time { (time(rejection.at)) }
        td { @if rejection.landed { "slipped past the hooks" } @else { "stopped" } }
        td.text { @if rejection.paths.is_empty() { "an unaccepted ancestor" } @else { (path_list(rejection.paths.iter())) } }
    }
}

fn path_list<'a>(paths: impl ExactSizeIterator<Item = &'a RepoPath>) -> Markup {
    let more = paths.len().saturating_sub(MOST_PATHS);
    html! {
        ul {
            @for path in paths.take(MOST_PATHS) { li { code { (path) } } }
            @if more > 0 { li.faint { "and " (more) " more" } }
        }
    }
}

fn time(milliseconds: u64) -> String {
    timeline::local(&output::timestamp(milliseconds).to_string())
}

fn snapshot(snapshot: &Snapshot) -> Markup {
    let taken = Timestamp::try_from(snapshot.taken).unwrap_or_default();
    let more = snapshot.files.saturating_sub(3);
    html! {
        td { code { (snapshot.id) } }
        td.time { (timeline::local(&taken.to_string())) }
        td.text { code { (text::clean(&snapshot.label, 120)) } }
        td.text {
            (snapshot.sample[..snapshot.sample.len().min(3)].join(", "))
            @if more > 0 { span.faint { " and " (more) " more" } }
            @if snapshot.partial { span.faint { " (only part of the loss)" } }
        }
        td.number { (text::size(snapshot.bytes)) }
    }
}
