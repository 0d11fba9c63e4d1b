//! Random edits by the real clients: without looking at the disk, the replay must name the bytes they wrote.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use fastrand::Rng;
use gateguard_clients::{Client, Place, Site};
use gateguard_event::{Action, FileOp, Kind, Outcome};
use gateguard_host::StateDir;
use gateguard_testkit::{Setup, World};
use serde_json::json;

use super::model::Step;
use super::session::{edit, patch, play};

const CASES: usize = 150;
const WORDS: [&str; 10] = ["a", "a", "b", "", "  in", "\ttab", "end  ", "say “hi”", "it’s — so", "$& é"];
const NEW_WORDS: [&str; 8] = ["X", "a", "", "  Y", "\"q\" 'r' it's", "Z \t", "$1", "cr\r"];

struct Case {
    rng: Rng,
    path: PathBuf,
    lines: Vec<String>,
}

impl Case {
    fn new(seed: usize, world: &World) -> Self {
        let mut rng = Rng::with_seed(seed as u64);
        let line = |number| {
            let word = rng.choice(WORDS).unwrap();
            if rng.bool() { format!("{number} {word}") } else { word.to_owned() }
        };
        let lines = (0..2 + seed % 6).map(line).collect();
        Self { rng, path: world.path(format!("case{seed}.txt")), lines }
    }

    fn bytes(&mut self) -> Vec<u8> {
        let endings = self.rng.choice([["\n", "\n"], ["\r\n", "\r\n"], ["\n", "\r\n"]]).unwrap();
        let mut text = String::from(if self.one_in(6) { "\u{feff}" } else { "" });
        text.extend(self.lines.iter().flat_map(|line| [line.as_str(), self.rng.choice(endings).unwrap()]));
        if self.one_in(5) { text.trim_end_matches(['\r', '\n']).into() } else { text.into() }
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }

    fn new_lines(&mut self) -> Vec<&'static str> {
        (0..self.rng.usize(..4)).map(|_| self.rng.choice(NEW_WORDS).unwrap()).collect()
    }

    /// A line as a model might misquote it.
    fn quoted(&mut self, index: usize, loose_blanks: bool) -> String {
        let line = self.lines[index].clone();
        match self.rng.u8(..4) {
            0 if loose_blanks => line.trim().to_owned(),
            1 => line.replace(['“', '”'], "\"").replace('’', "'"),
            _ => line,
        }
    }

    fn step(&mut self, client: Client) -> Step {
        let new = self.new_lines().join("\n");
        match client {
            Client::Codex => self.patch(),
            _ if self.one_in(6) => {
                let tool = if client == Client::Claude { "Write" } else { "write_file" };
                Step { tool, input: json!({"file_path": self.path, "content": new}) }
            }
            _ => {
                let start = self.rng.usize(..self.lines.len());
                let span = start..self.rng.usize(start..self.lines.len()) + 1;
                let old: Vec<_> = span.map(|index| self.quoted(index, client == Client::Gemini)).collect();
                let mut step = edit(client, &self.path, &old.join("\n"), &new);
                let all = if client == Client::Claude { "replace_all" } else { "allow_multiple" };
                step.input[all] = json!(self.rng.bool());
                step
            }
        }
    }

    fn patch(&mut self) -> Step {
        let added = |lines: Vec<&str>| lines.iter().map(|line| format!("+{line}\n")).collect::<String>();
        let path = self.path.display().to_string();
        if self.one_in(10) {
            return patch(&format!("*** Add File: {path}\n{}", added(self.new_lines())));
        }
        let mut text = format!("*** Update File: {path}\n");
        if self.one_in(6) {
            text += &format!("*** Move to: {path}.moved\n");
        }
        text += "@@\n";
        for index in 0..self.lines.len() {
            let line = self.quoted(index, true);
            text += &match self.rng.u8(..6) {
                0 if !text.ends_with("@@\n") => format!("@@ {line}\n"),
                0 | 1 if text.ends_with("@@\n") => String::new(),
                2 | 3 => format!("-{line}\n{}", added(self.new_lines())),
                4 => format!(" {line}\n{}", added(self.new_lines())),
                _ => format!(" {line}\n"),
            };
        }
        patch(&(text + self.rng.choice(["", "", "\n", "*** End of File\n", "@@\n+last\n"]).unwrap()))
    }
}

/// Registers a stand-in for us that keeps every payload.
fn keep_payloads(world: &World, client: Client) -> PathBuf {
    let (recorder, kept) = (world.top.join("gateguard-recorder"), world.top.join("payloads"));
    world.put(&recorder, format!("#!/bin/sh\ncat > \"$(mktemp -p '{}')\"\n", kept.display()));
    world.sh("mkdir ../payloads && chmod +x ../gateguard-recorder");
    let site = Site::new(&world.root, &world.home, &StateDir::at(&world.state));
    client.register(Place::Local, &site, &recorder).unwrap();
    kept
}

pub fn predicts_every_byte(client: Client) {
    let world = Setup::without_binary().build();
    let kept = keep_payloads(&world, client);
    let (mut before, mut script) = (HashMap::new(), Vec::new());
    for mut case in (0..CASES).map(|seed| Case::new(seed, &world)) {
        let bytes = case.bytes();
        world.put(&case.path, &bytes);
        before.insert(case.path.clone(), bytes);
        script.push(case.step(client));
    }
    play(&world, client, script);

    let compared =
        fs::read_dir(kept).unwrap().flat_map(|entry| compare(client, &entry.unwrap().path(), &before));
    let (right, wrong): (Vec<_>, Vec<_>) = compared.partition(Result::is_ok);
    let wrong: Vec<_> = wrong.into_iter().filter_map(Result::err).collect();
    assert!(wrong.is_empty(), "{} right, {} wrong:\n{}", right.len(), wrong.len(), wrong.join("\n"));
    assert!(right.len() > CASES / 2, "the client carried out only {} edits", right.len());
    println!("{client}: {} edits predicted to the byte", right.len());
}

fn compare(client: Client, payload: &Path, before: &HashMap<PathBuf, Vec<u8>>) -> Option<Result<(), String>> {
    let payload = fs::read(payload).unwrap();
    let delivery = client.parse(&payload).unwrap();
    let Kind::AfterCall(call, Outcome::Succeeded) = &delivery.event.kind else { return None };
    let Action::Files(changes) = &call.action else { return None };
    let change = &changes[0];
    let before = &before[if let FileOp::Move { from, .. } = &change.op { from } else { &change.path }];
    let written = fs::read(&change.path).unwrap();
    let predicted = delivery.replay(change, Some(before), None);
    Some(match predicted {
        Some(replayed) if replayed.after == written && replayed.before.is_none() => Ok(()),
        other => Err(format!(
            "{}\n  before    {:?}\n  written   {:?}\n  predicted {:?}",
            serde_json::from_slice::<serde_json::Value>(&payload).unwrap()["tool_input"],
            before.as_bstr(),
            written.as_bstr(),
            other.as_ref().map(|replayed| replayed.after.as_bstr()),
        )),
    })
}
