//! The base's policy decides: its signers, its history and the proofs that it allows.

use crate::*;

#[test]
fn a_branch_cannot_enrol_its_own_key() {
    let team = Team::new();
    let stranger = team.stranger();
    team.world.put(".gateguard.yml", policy(&[&stranger], ""));
    let changes = vec![attested(".gateguard.yml", "person", "adopted")];
    team.seal(&stranger, Statement { changes, ..team.commit("true") });
    assert_eq!(team.verdicts(), ["unknown-signer"]);
}

#[test]
fn a_signer_enrols_a_key_and_retires_one() {
    let team = Team::new();
    let newcomer = team.stranger();
    let old_policy = team.sealed().policy;
    team.adopt_policy(&policy(&[&newcomer], ""));
    team.sealed();
    assert_eq!(team.verdicts(), ["sealed", "sealed", "unknown-policy"]);

    team.world.sh("git branch -f main HEAD~1");
    team.seal(&newcomer, Statement { policy: old_policy, ..team.unsealed() });
    assert_eq!(team.verdicts(), ["unknown-signer", "sealed"]);
}

#[test]
fn a_change_of_policy_carries_nothing_else_with_it() {
    let team = Team::new();
    team.world.put("README.md", "smuggled");
    team.adopt_policy(&policy(&[&team.key], "  scope: commit\n"));
    assert_eq!(team.verdicts(), ["unknown-policy"]);
}

#[test]
fn a_policy_that_would_block_its_own_repair_is_refused() {
    for broken in ["boundary:\n  singers: []\n", "boundary:\n  signers: [ssh-ed25519 AAAA]\n"] {
        let team = Team::new();
        team.adopt_policy(broken);
        let ran = team.world.try_sh("gateguard verify main..HEAD");
        assert!(ran.code == 1 && ran.stdout.contains("nothing could be verified again"), "{ran:?}");
    }
}

#[test]
fn proofs_count_only_where_the_base_allows_them() {
    let team = Team::with(
        "",
        "  shell_writes: never\n  protected: [\"deploy/**\"]\n  producers:
    fmt: {kind: formatter, files: [\"**/*.py\"], command: [fmt]}
    lock: {kind: generator, writes: [deps.lock], command: [lock]}\n",
    );
    let cases = [
        ("a.py", "fmt", "replayed", "sealed"),
        ("a.rs", "fmt", "replayed", "proof-not-allowed"),
        ("a.py", "fmt", "observed", "proof-not-allowed"),
        ("deps.lock", "lock", "observed", "sealed"),
        ("a.py", "lock", "observed", "proof-not-allowed"),
        ("a.py", "other", "observed", "proof-not-allowed"),
        ("a.py", "agent-shell", "moved", "sealed"),
        ("a.py", "agent-shell", "declared", "proof-not-allowed"),
        ("a.py", "person", "between-turns", "proof-not-allowed"),
        ("a.py", "pre-commit", "observed", "sealed"),
        ("deploy/run", "person", "adopted", "sealed"),
        ("deploy/run", "agent-edit", "predicted", "protected"),
        (".gateguard.yml", "agent-edit", "predicted", "protected"),
    ];
    for (path, producer, proof, _) in cases {
        team.seal(&team.key, Statement { changes: vec![attested(path, producer, proof)], ..team.unsealed() });
    }
    assert_eq!(team.verdicts(), cases.map(|case| case.3));
}

#[test]
fn listed_authors_are_reported_and_let_through() {
    let team = Team::with("", "  unsealed_authors: [Bot@example.com]\n");
    team.sealed();
    team.commit("export GIT_AUTHOR_EMAIL=bot@example.com; echo 'Test <bot@example.com> <test@example.com>' > .mailmap");
    assert_eq!(team.verdicts(), ["sealed", "excused"]);
    assert!(team.world.sh("gateguard verify").contains("bot@example.com is in unsealed_authors"));
    team.unsealed();
    assert_eq!(team.verdicts(), ["sealed", "excused", "unsealed"]);
}

#[test]
fn a_base_without_signers_passes_nothing() {
    let team = Team::new();
    team.world.sh("git branch -f main main~1");
    assert_eq!(team.verdicts(), ["no-signers"]);
}

#[test]
fn a_policy_saved_on_windows_reads_the_same() {
    let team = Team::new();
    let plain = team.world.read(".gateguard.yml");
    team.world.put(".gateguard.yml", format!("\u{feff}{}", plain.replace('\n', "\r\n")));
    team.world.sh("git commit -qam Resave && git branch -f main");
    team.seal(&team.key, Statement { policy: policy_digest(&plain), ..team.unsealed() });
    assert_eq!(team.verdicts(), ["sealed"]);
}
