//! The scripts of the GitHub Action and the GitLab job, in checkouts like those that their runners make.

use crate::*;

const TEMPLATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ci-templates");

/// Proposes `topic` from `../fork.git`, which alone has the seals, and runs `script` in a new checkout.
fn passes(team: &Team, clone_options: &str, script: &str) -> bool {
    team.world.sh("git init -q --bare ../fork.git && git push -qf origin topic:refs/proposed/1");
    gateguard_seal::push(&team.repo(), CLONE_ID, "../fork.git").unwrap();
    team.world.sh(&format!("rm -rf ../ci && git clone -q {clone_options} \"file://$PWD/../up.git\" ../ci"));
    let ran = team.world.try_sh(&format!("head={}; cd ../ci; {script}", team.world.head()));
    assert!(ran.stdout.contains("new commit"), "{ran:?}");
    ran.ok()
}

fn assert_tells_sealed_from_unsealed(clone_options: &str, script: &str) {
    let team = Team::new();
    team.sealed();
    assert!(passes(&team, clone_options, script));
    team.unsealed();
    assert!(!passes(&team, clone_options, script));
}

#[test]
fn the_script_of_the_github_action() {
    assert_tells_sealed_from_unsealed(
        "--depth 1",
        &format!("sh '{TEMPLATES}/github-verify.sh' main $head ../fork.git"),
    );
}

#[test]
fn the_script_of_the_gitlab_job() {
    let script = format!(
        "git fetch -q origin refs/proposed/1
         export CI_PROJECT_ID=1 CI_MERGE_REQUEST_PROJECT_ID=1 CI_MERGE_REQUEST_SOURCE_PROJECT_ID=2 CI_COMMIT_SHA=$head
         export CI_MERGE_REQUEST_SOURCE_PROJECT_URL=../fork CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main
         sed '1,/- |/d' '{TEMPLATES}/gitlab-ci.yml' | sh"
    );
    assert_tells_sealed_from_unsealed("", &script);
}

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn the_templates_pass_their_linters() {
    Setup::without_binary().build().sh(&format!(
        "set -e; mkdir -p .github/workflows .github/actions/gateguard
         cp '{TEMPLATES}/github-workflow.yml' .github/workflows
         cp '{TEMPLATES}/../action.yml' .github/actions/gateguard
         actionlint
         shellcheck '{TEMPLATES}/github-verify.sh'
         sed '1,/- |/d' '{TEMPLATES}/gitlab-ci.yml' | shellcheck --shell sh -"
    ));
}
