//! Seals, `gateguard key` and `gateguard verify`, on real repositories.
#![cfg(unix)]

mod ci;
mod lifecycle;
mod policy;
mod server;
mod storage;
mod tampering;

use gateguard_config::policy_digest;
use gateguard_git::{Oid, Repo, RepoPath};
use gateguard_host::StateDir;
use gateguard_seal::{Attested, Key, Statement};
use gateguard_testkit::{Setup, World};

const BINARY: &str = env!("CARGO_BIN_EXE_gateguard");
const CLONE_ID: &str = "one";

/// A clone on the branch `topic`, whose key is enrolled on `main` here and in the bare `../up.git`.
/// No hook is installed: each test says what is sealed, and how.
struct Team {
    world: World,
    key: Key,
}

impl Team {
    fn new() -> Self {
        Self::with("", "")
    }

    /// `more_policy` is further lines of the `boundary` section.
    fn with(git_init: &str, more_policy: &str) -> Self {
        let world = Setup::new(BINARY).without_init().git_init(git_init).build();
        let key = Key::ensure(&StateDir::at(&world.state)).unwrap();
        world.put(".gateguard.yml", policy(&[&key], more_policy));
        world.sh(&format!(
            "git add -A && git commit -qm Enrol && git init -q --bare {git_init} ../up.git &&
             git remote add origin ../up.git && git push -q origin main && git switch -qc topic"
        ));
        Self { world, key }
    }

    fn repo(&self) -> Repo {
        Repo::at(&self.world.root).unwrap()
    }

    fn stranger(&self) -> Key {
        Key::ensure(&StateDir::at(self.world.top.join("stranger"))).unwrap()
    }

    /// Commits what `script` changes, and returns an honest statement about an agent's edit, not yet sealed.
    fn commit(&self, script: &str) -> Statement {
        self.world.sh(&format!("{script} && git add -A && git commit -qm Change"));
        Statement {
            commit: Oid::parse(self.world.head()).unwrap(),
            policy: policy_digest(&self.world.read(".gateguard.yml")),
            ledger_head: "0".repeat(64),
            changes: vec![attested("README.md", "agent-edit", "predicted")],
            replay_of_unsealed: false,
        }
    }

    fn unsealed(&self) -> Statement {
        self.commit("echo more >> README.md")
    }

    fn sealed(&self) -> Statement {
        self.seal(&self.key, self.unsealed())
    }

    fn adopt_policy(&self, text: &str) -> Statement {
        self.world.put(".gateguard.yml", text);
        let changes = vec![attested(".gateguard.yml", "person", "adopted")];
        self.seal(&self.key, Statement { changes, ..self.commit("true") })
    }

    fn seal(&self, key: &Key, statement: Statement) -> Statement {
        gateguard_seal::seal(&self.repo(), CLONE_ID, key, std::slice::from_ref(&statement)).unwrap();
        statement
    }

    fn push_seals(&self) {
        gateguard_seal::push(&self.repo(), CLONE_ID, "origin").unwrap();
    }

    /// For each commit of `main..HEAD`, oldest first: why it fails, or else its status.
    #[track_caller]
    fn verdicts(&self) -> Vec<String> {
        let report = self.world.json("verify --json main..HEAD");
        let commits = report["commits"].as_array().unwrap();
        let field =
            |commit: &serde_json::Value| if commit["status"] == "failed" { "cause" } else { "status" };
        let code = self.world.try_sh("gateguard verify main..HEAD").code;
        assert_eq!(code, i32::from(commits.iter().any(|commit| field(commit) == "cause")));
        commits.iter().map(|commit| commit[field(commit)].as_str().unwrap().into()).collect()
    }
}

fn policy(signers: &[&Key], more: &str) -> String {
    let signers: Vec<_> = signers.iter().map(|key| key.public()).collect();
    format!("boundary:\n  signers: {signers:?}\n{more}")
}

fn attested(path: &str, producer: &str, proof: &str) -> Attested {
    Attested { path: RepoPath::new(path), producer: producer.into(), proof: proof.into() }
}
