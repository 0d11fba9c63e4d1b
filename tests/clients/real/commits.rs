//! The main job, with only the hooks that `init` registered.

use gateguard_clients::Client;
use gateguard_testkit::World;

use super::model::Step;
use super::session::{edit, play, shell};
use crate::setup;

/// Hides its target from any reading of the command.
pub const STRAY_WRITE: &str = r#"python3 -c "open('app/lim' + 'its.py', 'w').write('MAX_ITEMS = 99')""#;

fn world_for(client: Client) -> World {
    let world = setup().env("GATEGUARD_BASH_ROUTINE_DISABLED", "1").without_init().build();
    world.sh(&format!("gateguard init --agent {client} && {}", World::COMMIT));
    world
}

pub fn raise_tax(world: &World, client: Client) -> Step {
    edit(client, &world.path("app/price.py"), "    return net * 1.2", "    return net * 1.25")
}

pub fn an_edit_is_denied_then_committed_and_a_stray_write_is_not(client: Client) {
    let world = world_for(client);
    let (change, commit) = (raise_tax(&world, client), shell(client, "git commit -qam Tax"));
    let unchanged = shell(client, "grep -c 1.25 app/price.py | sed s/^/found=/");
    let stray_commit = shell(client, "git commit --no-verify -qam Stray");
    let script = [
        change.clone(),
        unchanged,
        change,
        commit,
        shell(client, STRAY_WRITE),
        stray_commit.clone(),
        stray_commit,
    ];
    let told = play(&world, client, script.into());

    assert!(told[0].contains("app/cart.py") && told[0].contains("instruction"), "{}", told[0]);
    assert!(told[1].contains("found=0"), "the denied edit ran: {}", told[1]);
    assert!(world.sh("git show HEAD:app/price.py").contains("1.25"), "{told:#?}");
    assert!(told[4].contains("app/limits.py"), "the stray write went unmentioned: {}", told[4]);
    assert!(told[6].contains("app/limits.py"), "{told:#?}");
    assert_eq!(world.sh("git log -1 --format=%s"), "Tax\n");
    assert_eq!(world.read("app/limits.py"), "MAX_ITEMS = 99");
    assert!(world.sh("gateguard doctor").contains("last called on"));
}

pub fn a_commit_that_slipped_past_git_is_caught(client: Client) {
    let world = world_for(client);
    let script = format!("{STRAY_WRITE}\ngit -c core.hooksPath=/dev/null commit -qam Stray\n");
    world.put("../slip.sh", script);
    let told = play(&world, client, vec![shell(client, "sh ../slip.sh")]);

    let head = world.head();
    assert_eq!(world.json("status --json")["unaccepted"][0], head);
    assert_eq!(told.len(), 2, "the turn should be kept open once: {told:#?}");
    assert!(told[1].contains(&head[..7]), "{}", told[1]);
}
