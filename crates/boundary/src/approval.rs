//! What a person last approved: the policy, and the git settings that could hide or alter content.

use std::env;
use std::path::PathBuf;

use gateguard_config::{FILE_NAME, Policy, policy_digest};
use gateguard_git::{Excludes, Repo};
use gateguard_host::{files, paths};
use gateguard_ledger::{Fact, Key};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::git_hooks::pre_commit;
use crate::{Boundary, Error, Result, Store, digest};

const MAX_SIZE: u64 = 16 << 20;
/// A copy of the settings in force, for hooks that have no time to ask the ledger which those are.
const CURRENT: &str = "approved.json";

/// What `git lfs install` writes. It needs no approval.
const STANDARD_LFS: [(&str, &str); 4] = [
    ("filter.lfs.clean", "git-lfs clean -- %f"),
    ("filter.lfs.smudge", "git-lfs smudge -- %f"),
    ("filter.lfs.process", "git-lfs filter-process"),
    ("filter.lfs.required", "true"),
];

/// Claude Code adds these to the user's excludes by itself. They aren't in force for that, but they are no news.
const CLIENTS_OWN_RULES: [&str; 2] = ["**/.claude/settings.local.json", "**/.claude/.cc-writes/"];

/// These choose among git's own line endings and merges, so they count as they are now.
const HARMLESS: [&str; 12] = [
    "core.autocrlf",
    "core.eol",
    "core.sparsecheckout",
    "diff.algorithm",
    "diff.indentheuristic",
    "diff.renamelimit",
    "diff.renames",
    "merge.conflictstyle",
    "merge.directoryrenames",
    "merge.renamelimit",
    "merge.renames",
    "merge.renormalize",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Approved {
    pub policy: Policy,
    pub policy_digest: String,
    pub policy_text: String,
    pub git: GitSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GitSettings {
    pub excludes: Excludes,
    /// From the user's attributes file and `.git/info/attributes`.
    pub attributes: String,
    /// Filters, merge drivers, and whether modes and symlinks count.
    pub config: Vec<(String, String)>,
    /// Each file that defines the pre-commit hook, with its hash.
    pub pre_commit: Vec<(String, String)>,
}

/// A setting that is no longer as a person approved it.
#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    pub what: &'static str,
    #[serde(skip)]
    pub approved: String,
    #[serde(skip)]
    pub now: String,
}

impl Drift {
    pub fn is_policy(&self) -> bool {
        self.what == FILE_NAME
    }
}

impl Approved {
    pub fn new(policy_text: String, git: GitSettings) -> Result<Self> {
        let policy = Policy::parse(&policy_text).map_err(Error::Policy)?.unwrap_or_default();
        Ok(Self { policy, policy_digest: policy_digest(&policy_text), policy_text, git })
    }

    pub fn load_quickly(store: &Store) -> Result<Self> {
        let copy = files::read(&store.dir.join(CURRENT), MAX_SIZE).ok();
        copy.and_then(|json| serde_json::from_slice(&json).ok()).map_or_else(|| Self::load_checked(store), Ok)
    }

    pub fn load_checked(store: &Store) -> Result<Self> {
        let Some(Fact::Approved { settings }) =
            store.ledger.view()?.newest(Key::Approvals)?.map(|record| record.fact)
        else {
            return Err(Error::Unapproved);
        };
        let intact =
            |file: PathBuf| files::read(&file, MAX_SIZE).ok().filter(|json| digest(json) == settings);
        let json = intact(store.dir.join(CURRENT)).or_else(|| {
            let json = intact(archived(store, &settings))?;
            files::write_private(&store.dir.join(CURRENT), &json).ok();
            Some(json)
        });
        json.and_then(|json| serde_json::from_slice(&json).ok()).ok_or(Error::Unapproved)
    }

    /// Puts these settings in force at the moment that `record` stores the fact it is given.
    pub fn enact(&self, store: &Store, record: impl FnOnce(Fact) -> Result<()>) -> Result<()> {
        let json = serde_json::to_vec(self).expect("settings have only string keys");
        let settings = digest(&json);
        let (archive, current) = (archived(store, &settings), store.dir.join(CURRENT));
        files::write_private(&archive, &json).at(&archive)?;
        record(Fact::Approved { settings })?;
        files::write_private(&current, &json).at(&current)
    }
}

fn archived(store: &Store, hash: &str) -> PathBuf {
    store.dir.join("approvals").join(hash).with_extension("json")
}

impl GitSettings {
    pub fn read(repo: &Repo) -> Result<Self> {
        let config = repo.config()?;
        let file = |key: &str| {
            let value = last_value(&config, key)?;
            let in_home = value.strip_prefix("~/").and_then(|rest| Some(env::home_dir()?.join(rest)));
            Some(in_home.unwrap_or_else(|| paths::resolve(&repo.root, value)))
        };
        Ok(Self {
            excludes: Excludes::read(repo, file("core.excludesfile")),
            attributes: repo.outer_rules(file("core.attributesfile"), "attributes", "attributes"),
            pre_commit: pre_commit::fingerprint(repo, &repo.hooks_dir()?),
            config: config.iter().filter(|setting| needs_approval(setting)).cloned().collect(),
        })
    }

    /// The approved settings, with those of `live` that need no approval.
    pub fn config_with(&self, live: Vec<(String, String)>) -> Vec<(String, String)> {
        let free = live
            .into_iter()
            .filter(|setting| HARMLESS.contains(&setting.0.as_str()) || is_standard_lfs(setting));
        free.chain(self.config.iter().cloned()).collect()
    }

    /// Whether a setting that is on by default has been approved as off.
    pub fn is_off(&self, key: &str) -> bool {
        last_value(&self.config, key).is_some_and(|value| !is_true(value))
    }

    fn parts(&self) -> [(&'static str, String); 4] {
        let rules =
            self.excludes.0.lines().filter(|rule| {
                !rule.is_empty() && !rule.starts_with('#') && !CLIENTS_OWN_RULES.contains(rule)
            });
        let lines = |pairs: &[(String, String)]| {
            pairs.iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
        };
        [
            ("git's exclude files", rules.map(|rule| format!("{rule}\n")).collect()),
            ("git's attributes files", self.attributes.clone()),
            ("git's filter, merge and file-mode settings", lines(&self.config)),
            ("the pre-commit hook", lines(&self.pre_commit)),
        ]
    }
}

pub fn last_value<'a>(config: &'a [(String, String)], key: &str) -> Option<&'a str> {
    config.iter().rfind(|setting| setting.0 == key).map(|setting| setting.1.as_str())
}

pub fn is_true(value: &str) -> bool {
    !["false", "no", "off", "0", ""].iter().any(|no| value.eq_ignore_ascii_case(no))
}

fn needs_approval(setting: &(String, String)) -> bool {
    let key = setting.0.as_str();
    let is_driver = key.starts_with("merge.") && (key.ends_with(".driver") || key.ends_with(".recursive"));
    let is_filter = key.starts_with("filter.") && !is_standard_lfs(setting);
    is_driver || is_filter || matches!(key, "core.filemode" | "core.symlinks")
}

fn is_standard_lfs((key, value): &(String, String)) -> bool {
    STANDARD_LFS.contains(&(key, value))
}

/// The text of the policy file; empty if there is none.
pub fn policy_on_disk(repo: &Repo) -> Result<String> {
    let file = repo.root.join(FILE_NAME);
    Ok(files::optional(files::read_text(&file, MAX_SIZE)).at(&file)?.unwrap_or_default())
}

impl Boundary {
    pub(crate) fn drift_from(&self, policy_text: &str, git: &GitSettings) -> Vec<Drift> {
        let approved = &self.approved;
        let policy = (policy_digest(policy_text) != approved.policy_digest).then(|| Drift {
            what: FILE_NAME,
            approved: approved.policy_text.clone(),
            now: policy_text.to_owned(),
        });
        let parts = approved.git.parts().into_iter().zip(git.parts());
        // A hook that is gone, as in a new worktree of a husky project, produces nothing.
        let differing = parts
            .filter(|((_, then), (what, now))| then != now && !(what.ends_with("hook") && now.is_empty()));
        policy
            .into_iter()
            .chain(differing.map(|((what, approved), (_, now))| Drift { what, approved, now }))
            .collect()
    }

    /// The settings that differ from those in force.
    pub fn drift(&self) -> Result<Vec<Drift>> {
        Ok(self.drift_from(&policy_on_disk(&self.repo).unwrap_or_default(), &GitSettings::read(&self.repo)?))
    }
}
