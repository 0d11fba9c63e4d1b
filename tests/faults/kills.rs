//! A thousand processes, each killed at a random instant.

use std::collections::{BTreeSet, HashMap};
use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{fs, thread};

use gateguard_testkit::World;
use serde_json::{Value, json};

use crate::{BINARY, assert_whole, standings};

const HOOKS: usize = 700;
const ADOPTIONS: usize = 150;
const SNAPSHOTS: usize = 150;

struct Killer<'w> {
    world: &'w World,
    random: fastrand::Rng,
    /// For each kind of process, the span in which it is killed. It adapts so that about one in three gets to
    /// finish, which spreads the kills over the whole run on a machine of any speed.
    spans: HashMap<&'static str, Duration>,
    killed: usize,
}

impl<'w> Killer<'w> {
    fn new(world: &'w World, seed: u64) -> Self {
        Self { world, random: fastrand::Rng::with_seed(seed), spans: HashMap::new(), killed: 0 }
    }

    /// Whether the process finished first, which it must then have done well.
    fn is_outrun_by(&mut self, kind: &'static str, child: &mut Child) -> bool {
        let span = self.spans.entry(kind).or_insert(Duration::from_millis(20));
        thread::sleep(span.mul_f64(self.random.f64()));
        child.kill().unwrap();
        let status = child.wait().unwrap();
        let finished = status.signal().is_none();
        assert!(status.success() || status.signal() == Some(9), "{kind} ended with {status}");
        *span = span.mul_f64(if finished { 0.83 } else { 1.1 });
        self.killed += usize::from(!finished);
        finished
    }

    /// The hook's reply, if it lived to give one. What earlier kills left behind must not trouble it.
    fn hook(&mut self, event: &'static str, call: &Value) -> Option<String> {
        let mut payload = call.clone();
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!("session");
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(payload.to_string().as_bytes()).and_then(|()| input.rewind()).unwrap();
        let mut hook = self.world.command(BINARY);
        let mut child = hook.arg("hook").stdin(input).stdout(Stdio::piped()).spawn().unwrap();
        let finished = self.is_outrun_by(event, &mut child);
        let reply = finished.then(|| String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap())?;
        assert!(!reply.contains("unchecked") && !reply.contains("isn't recording"), "{reply}");
        Some(reply)
    }

    /// Tries the call until the gate has let it pass.
    fn pass(&mut self, call: &Value) {
        for _ in 0..200 {
            match self.hook("PreToolUse", call) {
                Some(reply) if reply.contains(r#""deny""#) => {
                    self.world.hook(r#"{"hook_event_name": "PostToolBatch", "session_id": "session"}"#);
                }
                Some(_) => return,
                None => {}
            }
        }
        panic!("the gate never let this pass: {call}");
    }
}

/// New files by what must become of them. One whose record was cut short may have either standing.
#[derive(Default)]
struct Expected {
    governed: BTreeSet<String>,
    ungoverned: BTreeSet<String>,
}

impl Expected {
    /// Every fourth file is then changed behind GateGuard's back.
    fn note(&mut self, world: &World, round: usize, acknowledged: bool) {
        if round.is_multiple_of(4) {
            world.put(name(round), "tampered\n");
            self.ungoverned.insert(name(round));
        } else if acknowledged {
            self.governed.insert(name(round));
        }
    }

    fn check(&self, world: &World) {
        assert_whole(world);
        let [governed, ungoverned] = standings(world);
        assert!(!self.governed.is_empty(), "no process ever finished");
        assert_eq!(&self.governed - &governed, BTreeSet::new(), "acknowledged, and lost");
        assert_eq!(&self.ungoverned - &ungoverned, BTreeSet::new(), "ungoverned, and accepted");
        world.rejects(ungoverned.first().unwrap(), World::COMMIT);
        ungoverned.iter().for_each(|path| fs::remove_file(world.path(path)).unwrap());
        world.accepts(World::COMMIT);
    }
}

fn name(round: usize) -> String {
    format!("file{round:04}.py")
}

#[test]
fn a_killed_hook_costs_at_most_its_own_record() {
    let world = World::new(BINARY);
    let (mut killer, mut expected, mut round) = (Killer::new(&world, 1), Expected::default(), 0);
    while killer.killed < HOOKS {
        let (path, content) = (world.path(name(round)), format!("ROUND = {round}\n"));
        let call = json!({
            "tool_name": "Write", "tool_use_id": name(round),
            "tool_input": {"file_path": path, "content": content}, "tool_response": {"type": "create"},
        });
        killer.pass(&call);
        world.put(path, content);
        expected.note(&world, round, killer.hook("PostToolUse", &call).is_some());
        round += 1;
    }
    expected.check(&world);
}

#[test]
fn a_killed_adoption_costs_at_most_its_own_record() {
    let world = World::new(BINARY);
    let (mut killer, mut expected, mut round) = (Killer::new(&world, 2), Expected::default(), 0);
    while killer.killed < ADOPTIONS {
        world.put(name(round), format!("ROUND = {round}\n"));
        let (mut terminal, mut child) =
            world.start_at_terminal(&format!("exec gateguard adopt --yes {}", name(round)));
        thread::spawn(move || std::io::copy(&mut terminal, &mut std::io::sink()));
        expected.note(&world, round, killer.is_outrun_by("adopt", &mut child));
        round += 1;
    }
    expected.check(&world);
}

#[test]
fn a_command_that_passed_has_a_whole_snapshot_however_many_were_cut_short() {
    let world = World::new(BINARY);
    let (mut killer, mut round) = (Killer::new(&world, 3), 0);
    let content = |round: usize, file: usize| format!("{round} {file}\n").repeat(2000);
    while killer.killed < SNAPSHOTS {
        (0..8).for_each(|file| world.put(format!("drafts{round}/{file}"), content(round, file)));
        let command = format!("rm -rf drafts{round}");
        let call = json!({"tool_name": "Bash", "tool_use_id": command, "tool_input": {"command": command}});
        killer.pass(&call);
        fs::remove_dir_all(world.path(format!("drafts{round}"))).unwrap();
        round += 1;
    }
    for snapshot in world.json("snapshots --json")["snapshots"].as_array().unwrap() {
        world.sh(&format!("gateguard undo {}", snapshot["id"]));
    }
    for (round, file) in (0..round).flat_map(|round| (0..8).map(move |file| (round, file))) {
        assert!(world.read(format!("drafts{round}/{file}")) == content(round, file), "{round}/{file}");
    }
    assert_whole(&world);
}
