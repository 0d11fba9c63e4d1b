//! Restores branches, stashes and staged content. No ref is ever moved in a way that drops a commit.

use std::io::Read;

use gateguard_git::{Oid, Repo};
use gateguard_host::text;

use crate::archive::{Reader, Span};
use crate::history::{History, changes, covering, stashes};
use crate::{At, Result};

/// Moves the checked-out branch, and its files, back up to where it was. Git refuses if that would lose anything.
pub fn fast_forward(history: &History, reader: &Reader, pack: &Span) -> Option<String> {
    let repo = history.repo().ok()?;
    let name = repo.git(["symbolic-ref", "-q", "HEAD"]).try_text().ok()?.unwrap_or_else(|| "HEAD".into());
    let commit = history.refs.get(&name)?;
    unpack(&repo, reader, pack).ok()?;
    let behind = !contains(&repo, "HEAD", commit.as_str()).ok()?;
    let merge = ["merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash", commit.as_str()];
    (behind && repo.git(merge).bytes().is_ok()).then(|| back_at(&name, commit))
}

/// What has been staged since, where restoring would replace it.
pub fn staged_since(history: &History) -> Option<History> {
    let repo = history.repo().ok().filter(|_| !history.staged.is_empty())?;
    let found = changes(&repo, &repo.root, &covering(history.staged.keys())).ok()?;
    let mut since = History::of(&repo);
    since.staged.extend(found.into_iter().filter_map(|change| Some((change.path, change.staged?))));
    since.staged.retain(|path, staged| history.staged.get(path).is_some_and(|saved| saved != staged));
    (!since.is_empty()).then_some(since)
}

/// Adds a phrase to `report` for each thing that came back.
pub fn restore(history: &History, reader: &Reader, pack: &Span, report: &mut Vec<String>) -> Result<()> {
    let repo = history.repo()?;
    unpack(&repo, reader, pack)?;
    // A ref to a commit whose parents have been pruned since would corrupt the repository.
    history.over_objects(&["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"])?;
    for (name, commit) in &history.refs {
        report.extend(restore_ref(&repo, name, commit)?);
    }
    let present = stashes(&repo)?;
    for stash in history.stashes.iter().filter(|stash| present.iter().all(|kept| kept.commit != stash.commit))
    {
        repo.git(["stash", "store", "-m", &stash.message, stash.commit.as_str()]).bytes()?;
        report.push(stash.to_string());
    }
    if !history.staged.is_empty() {
        let lines = history.staged.iter().map(|(path, staged)| {
            [format!("{} {}\t", staged.mode, staged.blob).as_bytes(), path.as_ref(), b"\0"].concat()
        });
        repo.git(["update-index", "-z", "--index-info"])
            .input(lines.flatten().collect::<Vec<_>>())
            .bytes()?;
        report.push(format!("what was staged for {}", text::count(history.staged.len(), "file")));
    }
    Ok(())
}

fn restore_ref(repo: &Repo, name: &str, commit: &Oid) -> Result<Option<String>> {
    let id = commit.as_str();
    let create = |name: &str| repo.git(["update-ref", "-m", "gateguard undo", name, id, ""]).try_text();
    if contains(repo, name, id)? {
        return Ok(None);
    }
    let branch = name.strip_prefix("refs/heads/");
    let moved_up = || match branch {
        Some(branch) if contains(repo, id, name)? => repo.git(["branch", "-f", "--", branch, id]).try_text(),
        _ => Ok(None),
    };
    if create(name)?.is_some() || moved_up()?.is_some() {
        return Ok(Some(back_at(name, commit)));
    }
    let spare = format!("{}-recovered-{}", name.rsplit('/').next().unwrap_or(name), commit.short());
    if !contains(repo, &spare, id)? {
        repo.git(["branch", "--", &spare, id]).bytes()?;
    }
    Ok(Some(format!("the earlier {} as the branch {spare}, since it has moved on", branch.unwrap_or(name))))
}

fn unpack(repo: &Repo, reader: &Reader, pack: &Span) -> Result<()> {
    let mut bytes = Vec::new();
    reader.content(pack).and_then(|mut content| content.read_to_end(&mut bytes)).at(&repo.root)?;
    Ok(repo.git(["unpack-objects", "-q"]).input(bytes).bytes().map(drop)?)
}

fn contains(repo: &Repo, tip: &str, commit: &str) -> gateguard_git::Result<bool> {
    Ok(repo.git(["merge-base", "--is-ancestor", commit, tip]).try_text()?.is_some())
}

fn back_at(name: &str, commit: &Oid) -> String {
    format!("{} at {}", name.strip_prefix("refs/heads/").unwrap_or(name), commit.short())
}
