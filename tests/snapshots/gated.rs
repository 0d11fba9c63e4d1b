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
        "rm -rf notes/",
        "rm -f notes/*",
        "git add app && git rm -qf app/draft.py",
        "git checkout -f",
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
fn history_comes_back_and_the_boundary_accepts_it() {
    let state = "git for-each-ref refs/heads refs/stash; git ls-files --stage; cat one.py nested/file";
    let commands = [
        "git reset --hard HEAD~1",
        "git branch -D side",
        "git stash clear",
        "git clean -ffdx -e .claude",
        "rm -rf .git",
    ];
    for command in commands {
        let world = World::new(env!("CARGO_BIN_EXE_gateguard"));
        let agent = world.agent();
        agent.does(Call::write("one.py", "ONE = 1\n"));
        world.sh(&format!("{} && git branch side", World::COMMIT));
        agent.does(Call::write("one.py", "ONE = 2\n"));
        world.sh("git stash -q && git init -q nested && echo inner > nested/file");
        let before = world.sh(state);
        agent.does(Call::bash(command));
        assert_ne!(world.try_sh(state).stdout, before, "{command}");
        let undo = world.sh("gateguard undo");
        assert_eq!(world.try_sh(state).stdout, before, "{command}: {undo}");
        world.sh("rm -rf nested && gateguard status");
    }
}

/// These commands are only shown to the hook.
#[test]
fn a_wipe_never_passes() {
    let world = world();
    world.sh("ln -s ../home link");
    let agent = world.agent();
    for command in
        ["rm -rf ~/*", "cd && rm -rf .*", "rm -rf link/", "find $HOME -delete", "rm -r ~/.gateguard"]
    {
        assert!((0..3).all(|_| agent.tries(Call::pretend_bash(command)).text.contains("wipe")), "{command}");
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
