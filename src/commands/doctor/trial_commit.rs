//! Offering git a commit that must be rejected, in a way that leaves nothing behind even if it isn't.
//!
//! Its objects live in a temporary directory, and the update of `HEAD` is prepared and then abandoned. Preparing
//! is the point at which git asks its `reference-transaction` hook, so this tries the repository's real hooks.

use std::fs::{self, File};
use std::process::Command;

use anyhow::Context;
use gateguard_git::Repo;
use gateguard_host::text;

const STRAY_FILE: &str = "gateguard-doctor-probe";

pub enum Trial {
    Rejected,
    /// Named as ungoverned, and let through.
    Reported,
    Unnoticed,
    /// Stopped for some other reason, which git or a hook gave.
    Failed(String),
}

pub fn attempt(repo: &Repo) -> anyhow::Result<Trial> {
    let scratch = tempfile::tempdir()?;
    let [objects, index, script] = ["objects", "index", "script"].map(|name| scratch.path().join(name));
    fs::create_dir_all(objects.join("info"))?;
    fs::write(
        objects.join("info/alternates"),
        repo.common_dir.join("objects").as_os_str().as_encoded_bytes(),
    )?;
    let git = |arguments: &[&str]| {
        let git = repo.git(["-c", "core.splitIndex=false"]).args(arguments);
        git.env("GIT_OBJECT_DIRECTORY", &objects).env("GIT_INDEX_FILE", &index)
    };

    let head = git(&["rev-parse", "--quiet", "--verify", "HEAD"]).try_text()?;
    git(&["read-tree", head.as_deref().unwrap_or("--empty")]).bytes()?;
    let blob = git(&["hash-object", "-w", "--stdin"]).input("No producer wrote this.\n").text()?;
    git(&["update-index", "--add", "--cacheinfo", "100644", &blob, STRAY_FILE]).bytes()?;
    let tree = git(&["write-tree"]).text()?;
    let parent = head.map(|head| format!("parent {head}\n")).unwrap_or_default();
    let text =
        format!("tree {tree}\n{parent}author doctor <> 0 +0000\ncommitter doctor <> 0 +0000\n\nTrial\n");
    let commit = git(&["hash-object", "-t", "commit", "-w", "--stdin"]).input(text).text()?;

    fs::write(&script, format!("start\nupdate HEAD {commit}\nprepare\nabort\n"))?;
    // Not `repo.git`, which switches hooks off.
    let mut update = Command::new("git");
    update.args(["update-ref", "--stdin"]).current_dir(&repo.root).stdin(File::open(script)?);
    let output = update
        .env("GIT_OBJECT_DIRECTORY", &objects)
        .env("GATEGUARD_DRY_RUN", "1")
        .output()
        .context("running git")?;
    let said = text::decode(&output.stderr);
    Ok(match (output.status.success(), said.contains(STRAY_FILE)) {
        (false, true) => Trial::Rejected,
        (true, true) => Trial::Reported,
        (true, false) => Trial::Unnoticed,
        (false, false) => Trial::Failed(text::clean(&said, 300)),
    })
}
