//! An agent's command, from its text to its undoing.

use std::process::Stdio;
use std::time::Instant;
use std::{fs, thread};

use gateguard_testkit::Call;
use serde_json::json;

use crate::*;

const PREPARE: &str =
    "echo work >> app/cart.py; echo draft > app/draft.py; echo secret > .env; chmod 600 .env
                       mkdir ../notes; echo plan > ../notes/plan; ln -s ../notes notes";
const STATE: &str = "cat app/*.py .env ../notes/plan; ls -l .env | cut -c1-10";

#[test]
fn whatever_a_passed_command_destroys_comes_back() {
    let commands = [
        "rm -rf app",
        "cd app && rm *.py",
        "rm -r ../notes",
        "find notes/ -type f -delete",
        "find . -name '*.py' | xargs rm",
        "dir=$(echo app); rm -rf \"$dir\"",
        "for file in app/*.py; do rm -f $file; done",
        "python3 -c 'import shutil; shutil.rmtree(\"app\")'",
        "mv app old && rm -rf old",
        "dd if=/dev/null of=.env",
        "git reset --hard",
        "git -C app checkout -- .",
        "git clean -fdx",
        "git stash -u && git stash drop",
        "rm .env",
        "cp config.toml .env",
        "mv README.md app/draft.py",
        "echo new > notes/plan",
    ];
    for command in commands {
        let world = world();
        world.sh(PREPARE);
        let before = world.sh(STATE);
        world.agent().does(Call::bash(command));
        assert_ne!(world.try_sh(STATE).stdout, before, "{command}");
        let undo = world.try_sh("gateguard undo");
        assert_eq!(world.try_sh(STATE).stdout, before, "{command}: {undo:?}");
    }
}

#[test]
fn overwriting_what_git_holds_does_not_bury_a_real_loss() {
    let world = world();
    world.put(".env", "secret");
    let agent = world.agent();
    agent.does(Call::write(".env", "blank"));
    agent.does(Call::write("app/limits.py", "MAX_ITEMS = 5\n"));
    agent.does(Call::bash("rm README.md"));
    world.sh("gateguard undo");
    assert_eq!([world.read(".env"), world.read("app/limits.py")], ["secret", "MAX_ITEMS = 5\n"]);
}

#[test]
fn a_hook_killed_while_saving_leaves_a_whole_snapshot_or_none() {
    let (world, mut random) = (world(), fastrand::Rng::with_seed(1));
    let call = json!({
        "hook_event_name": "PreToolUse", "session_id": "one", "cwd": world.root,
        "tool_name": "Write", "tool_input": {"file_path": world.path("big.log"), "content": ""},
    });
    world.put("../call.json", call.to_string());
    let save = |round: u8| {
        world.put("big.log", vec![round; 3 << 20]);
        let input = fs::File::open(world.path("../call.json")).unwrap();
        world.command("gateguard").arg("hook").stdin(input).stdout(Stdio::null()).spawn().unwrap()
    };
    save(0).wait().unwrap();
    let (mut whole, started) = (save(1), Instant::now());
    whole.wait().unwrap();
    let duration = started.elapsed();
    for round in 2..20 {
        let mut hook = save(round);
        thread::sleep(duration.mul_f64(random.f64() * 1.2));
        hook.kill().and_then(|()| hook.wait()).unwrap();
    }
    let snapshots = world.json("snapshots --json")["snapshots"].as_array().unwrap().clone();
    assert!(!snapshots.is_empty());
    for snapshot in snapshots {
        world.sh(&format!("rm big.log && gateguard undo {}", snapshot["id"]));
        let restored = fs::read(world.path("big.log")).unwrap();
        assert!(restored == vec![restored[0]; 3 << 20]);
    }
}
