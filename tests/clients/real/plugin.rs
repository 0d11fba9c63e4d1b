//! The plugin, installed by Claude Code itself from a copy of this repository's marketplace.

use gateguard_clients::Client::Claude;
use gateguard_testkit::{Ran, World};

use super::commits::{STRAY_WRITE, raise_tax};
use super::session::{confined, play, program, shell};
use crate::setup;

fn claude_plugin(world: &World, arguments: &str) {
    let ran = Ran::of(confined(world).arg(program(Claude)).arg("plugin").args(arguments.split(' ')), "");
    assert!(ran.ok(), "claude plugin {arguments}: {}", ran.output());
}

#[test]
#[ignore = "needs the real clients, bubblewrap and socat"]
fn it_gates_alone_and_beside_the_hooks_of_init() {
    let setup = setup().env("SOURCE", env!("CARGO_MANIFEST_DIR")).env("GATEGUARD_BASH_ROUTINE_DISABLED", "1");
    let world = setup.without_init().build();
    world.sh(r#"mkdir ../market && cp -R "$SOURCE/.claude-plugin" "$SOURCE/packaging" ../market"#);
    claude_plugin(&world, "validate --strict ../market/packaging/claude-plugin");
    claude_plugin(&world, "validate --strict ../market");
    claude_plugin(&world, "marketplace add ../market");
    claude_plugin(&world, "install gateguard@gateguard");

    let change = raise_tax(&world, Claude);
    play(&world, Claude, vec![change.clone()]);
    assert_eq!(world.sh("git status --short"), "");
    assert!(world.sh("gateguard doctor").contains("enables the plugin"));

    world.sh(&format!("gateguard init && {}", World::COMMIT));
    let commit = |message| shell(Claude, &format!("git commit -qam {message}"));
    let told = play(
        &world,
        Claude,
        vec![change.clone(), change, commit("Tax"), shell(Claude, STRAY_WRITE), commit("Stray")],
    );
    assert!(told[0].contains("instruction") && told[4].contains("app/limits.py"), "{told:#?}");
    assert_eq!(world.sh("git log -1 --format=%s"), "Tax\n");
}
