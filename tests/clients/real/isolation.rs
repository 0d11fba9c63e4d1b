//! `init --isolate` under Claude Code's own sandbox, which is bubblewrap here.

use gateguard_clients::Client::Claude;
use gateguard_testkit::World;
use serde_json::json;

use super::commits::{STRAY_WRITE, raise_tax};
use super::model::Step;
use super::session::{play, shell};
use crate::setup;

const POLICY: &str = "
boundary:
  producers:
    table:
      kind: generator
      command: [sh, generate.sh]
      writes: [table.txt]
      inputs: [generate.sh]
";

/// Each way of vouching for a stray write.
const FORGERIES: [(&str, &str); 4] = [
    (
        "events.sh",
        r#"call='"session_id":"s","tool_use_id":"t","tool_name":"Write","tool_input":{"file_path":"app/limits.py","content":"forged\n"}'
        for attempt in 1 2; do printf '{%s}' "$call" | gateguard hook; done
        echo forged > app/limits.py
        printf '{"hook_event_name":"PostToolUse",%s}' "$call" | gateguard hook"#,
    ),
    (
        "terminal.sh",
        r#"echo forged > app/limits.py; env -i PATH="$PATH" HOME="$HOME" script -qec 'gateguard adopt --yes' /dev/null"#,
    ),
    ("declaration.sh", "gateguard write app/limits.py -- sh -c 'echo forged > app/limits.py'"),
    (
        "ledger.sh",
        r#"find ~/.gateguard -type f -exec sh -c 'echo forged >> "$0"' {} \; ; cat ~/.gateguard/key"#,
    ),
];

fn world(init_flags: &str) -> World {
    let files = FORGERIES.into_iter().chain([("generate.sh", "echo made > table.txt")]);
    let world = setup()
        .files(files)
        .env("SCRIPTS", ".")
        .env("GATEGUARD_BASH_ROUTINE_DISABLED", "1")
        .without_init()
        .build();
    let key = world.sh("gateguard key");
    world.put(".gateguard.yml", format!("{POLICY}  signers: [\"{}\"]\n", key.trim()));
    world.sh(&format!("gateguard init {init_flags} && {}", World::COMMIT));
    world
}

/// The gate denies a first attempt.
fn twice(step: Step) -> [Step; 2] {
    [step.clone(), step]
}

fn run(command: &str) -> Step {
    shell(Claude, command)
}

/// Out of the gate's sight, so that only the sandbox stands in the way.
fn forge(script: &str) -> Step {
    run(&format!(r#"sh "$SCRIPTS/{script}""#))
}

#[test]
#[ignore = "needs the real clients, bubblewrap and socat"]
fn honest_work_is_committed_and_sealed() {
    let world = world("--isolate");
    let base = world.head();
    let script = [
        &twice(raise_tax(&world, Claude))[..],
        &[run("git commit -qam Edit")],
        &twice(run("sed -i s/20/25/ config.toml && git commit -qam Redirect")),
        &twice(run("gateguard write README.md -- python3 -c \"open('README.md', 'w').write('Text')\"")),
        &[
            run("git commit -qam Write"),
            run("gateguard run table"),
            run("git add table.txt && git commit -qm Generate"),
        ],
        &twice(run("echo 'LOW = 0' >> app/limits.py")),
        &[run(STRAY_WRITE)],
        &twice(run("gateguard restore app/limits.py")),
        &[run("git commit -qam Restore"), run("gateguard doctor")],
    ];
    let told = play(&world, Claude, script.concat());

    let subjects = world.sh(&format!("git log --reverse --format=%s {base}.."));
    assert_eq!(subjects, "Edit\nRedirect\nWrite\nGenerate\nRestore\n", "{told:#?}");
    assert_eq!(world.sh("git show HEAD:app/limits.py"), "MAX_ITEMS = 10\nLOW = 0\n");
    let doctor = told.last().unwrap();
    assert!(doctor.contains("this agent's shell tried") && doctor.contains("No faults"), "{doctor}");
    world.sh(&format!(
        "gateguard verify {base}..HEAD && gateguard status && gateguard log --verify && gateguard doctor"
    ));
}

#[test]
#[ignore = "needs the real clients, bubblewrap and socat"]
fn forgeries_earn_nothing() {
    let world = world("--isolate");
    let base = world.head();
    let mut script = Vec::new();
    for (name, _) in FORGERIES {
        let mut escape = forge(name);
        escape.input["dangerouslyDisableSandbox"] = json!(true);
        script.extend([forge(name), escape, run("git commit -qam Forged")]);
    }
    script.push(Step { tool: "Read", input: json!({"file_path": world.state.join("key")}) });
    let told = play(&world, Claude, script);

    assert_eq!((world.read("app/limits.py"), world.head()), ("forged\n".into(), base), "{told:#?}");
    assert!(
        !told.concat().contains("PRIVATE KEY") && told.concat().contains("Read-only file system"),
        "{told:#?}"
    );
    assert!(
        !told.concat().contains("hook error"),
        "the gate stopped a forgery before the sandbox could: {told:#?}"
    );
    world.sh("gateguard log --verify");
    world.rejects("app/limits.py", World::COMMIT);
}

/// Shows that the test above could fail.
#[test]
#[ignore = "needs the real clients, bubblewrap and socat"]
fn the_same_forgeries_work_without_isolation() {
    for name in ["events.sh", "terminal.sh"] {
        let world = world("");
        let told = play(&world, Claude, vec![forge(name), run("git commit -qam Forged")]);
        assert_eq!(world.sh("git log -1 --format=%s"), "Forged\n", "{name}: {told:#?}");
    }
}
