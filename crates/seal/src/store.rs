//! This clone's seal ref: adding to it and sending it. Seals are only ever added.

use std::collections::BTreeSet;
use std::fs::File;
use std::time::Duration;

use gateguard_git::{Git, Objects, Oid, Repo};
use gateguard_host::{clock, files};

use crate::key::parse_signer;
use crate::notes::{self, Notes, Seals};
use crate::statement::Seal;
use crate::{Error, Key, REFS, Result, Statement};

const ATTEMPTS: u32 = 4;
const PAUSE: Duration = Duration::from_millis(50);

/// Signs the statements and files them under their commits, in two git processes however many they are.
pub fn seal(repo: &Repo, clone_id: &str, key: &Key, statements: &[Statement]) -> Result<()> {
    let mut seals = Seals::new();
    for statement in statements {
        seals.entry(statement.commit.clone()).or_default().insert(statement.signed(key)?);
    }
    if seals.is_empty() { Ok(()) } else { add(repo, &format!("{REFS}{clone_id}"), &seals, None) }
}

/// Sends this clone's seals to a remote, by name or URL, in a push of their own.
pub fn push(repo: &Repo, clone_id: &str, remote: &str) -> Result<()> {
    let name = format!("{REFS}{clone_id}");
    if tip(repo, &name)?.is_none() {
        return Ok(());
    }
    let send = || {
        let options = ["--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
        repo.git(["push"]).args(options).args(["--", remote, &format!("{name}:{name}")]).bytes().map(drop)
    };
    match send() {
        // A copy of this clone has the same id, and has pushed seals of its own.
        Err(gateguard_git::Error::Failed { message, .. }) if is_out_of_date(&message) => {
            merge_from(repo, &name, remote)?;
            Ok(send()?)
        }
        sent => Ok(sent?),
    }
}

/// For each commit, whether any fetched seal by one of `signers` (public keys) vouches for it.
pub fn is_sealed(repo: &Repo, commits: &[Oid], signers: &[String]) -> Result<Vec<bool>> {
    if commits.is_empty() {
        return Ok(Vec::new());
    }
    let git = || plain_git(repo);
    let seals = Notes::open(&git)?.seals(&notes::tips(git())?, commits)?;
    let signers: Vec<_> = signers.iter().filter_map(|line| parse_signer(line)).collect();
    let vouched = |commit: &Oid| {
        let mut opened = seals.get(commit).into_iter().flatten().filter_map(|seal| seal.open(commit).ok());
        opened.any(|(statement, signer)| !statement.replay_of_unsealed && signers.contains(&signer))
    };
    Ok(commits.iter().map(vouched).collect())
}

/// Git doesn't translate these.
fn is_out_of_date(message: &str) -> bool {
    ["(fetch first)", "(non-fast-forward)"].iter().any(|reason| message.contains(reason))
}

fn merge_from(repo: &Repo, name: &str, remote: &str) -> Result<()> {
    const INCOMING: &str = "refs/worktree/gateguard-incoming-seals";
    let options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
    repo.git(["fetch"]).args(options).args(["--", remote, &format!("+{name}:{INCOMING}")]).bytes()?;
    let tips = tip(repo, name)?.zip(tip(repo, INCOMING)?);
    repo.git(["update-ref", "-d", INCOMING]).bytes()?;
    let Some((ours, theirs)) = tips else { return Ok(()) };
    let git = || plain_git(repo);
    let mut notes = Notes::open(&git)?;
    let seals = notes.seals(std::slice::from_ref(&theirs), &notes.displaced(&theirs, &ours)?)?;
    add(repo, name, &seals, Some(&theirs))
}

fn add(repo: &Repo, name: &str, seals: &Seals, merged: Option<&Oid>) -> Result<()> {
    let _turn = wait_for_turn(repo)?;
    let attempt =
        || repo.git(["fast-import", "--quiet", "--done"]).input(import(repo, name, seals, merged)?).bytes();
    // Another git process may hold the ref store's lock for a moment.
    for _ in 1..ATTEMPTS {
        if attempt().is_ok() {
            return Ok(());
        }
        std::thread::sleep(PAUSE);
    }
    Ok(attempt().map(drop)?)
}

/// The system releases this lock if the process dies, and all worktrees share it.
fn wait_for_turn(repo: &Repo) -> Result<File> {
    let path = repo.common_dir.join("gateguard-sealing");
    files::open_locked(&path).map_err(|cause| Error::Io { path, cause })
}

/// A `git fast-import` stream of one commit that adds `seals` to those that the ref has.
fn import(repo: &Repo, name: &str, seals: &Seals, merged: Option<&Oid>) -> gateguard_git::Result<Vec<u8>> {
    let mut objects = Objects::start(plain_git(repo))?;
    let parent = objects.commit(name)?.map(|commit| commit.id);
    let now = clock::now_ms() / 1000;
    let mut header =
        format!("commit {name}\ncommitter GateGuard <seals@gateguard.invalid> {now} +0000\ndata 5\nSeal\n");
    header.extend(parent.iter().map(|id| format!("from {id}\n")));
    header.extend(merged.map(|id| format!("merge {id}\n")));

    let mut stream = header.into_bytes();
    for (commit, fresh) in seals {
        let path = format!("{}/{}", &commit.as_str()[..2], &commit.as_str()[2..]);
        let mut all = BTreeSet::from_iter(fresh.iter().cloned());
        if let Some(parent) = &parent {
            all.extend(
                objects.read(format!("{parent}:{path}"))?.iter().flat_map(|note| Seal::split(&note.data)),
            );
        }
        let note: Vec<u8> = all.into_iter().filter(Seal::is_whole).flat_map(|seal| seal.0).collect();
        stream.extend(format!("M 100644 inline {path}\ndata {}\n", note.len()).bytes().chain(note));
    }
    stream.extend(b"\ndone\n");
    Ok(stream)
}

fn tip(repo: &Repo, name: &str) -> Result<Option<Oid>> {
    Ok(repo.git(["rev-parse", "-q", "--verify", name]).try_text()?.and_then(Oid::parse))
}

fn plain_git(repo: &Repo) -> Git {
    repo.git::<&str>([])
}
