//! npm, pnpm, Yarn and Bun, and the `package.json` scripts that they run.

use std::path::{Path, PathBuf};

use gateguard_host::text;

use super::{interpreters, rules};
use crate::call::{Call, Launch};
use crate::options::{Options, Style, is_listed};
use crate::table::Section;
use crate::value::{Place, Value};

const DIRECTORY_OPTIONS: &str = "--prefix -C --dir --cwd";
const VALUED: &str = "--prefix -C --dir --cwd --workspace --filter -F --loglevel --registry --reporter";
/// The managers' own verbs, which no script's name replaces.
const OWN_VERBS: &str = "install i ci add remove rm uninstall update up upgrade link unlink init create publish pack list ls \
    outdated audit why info view config cache store dedupe prune rebuild version login logout whoami patch import workspaces";

pub fn run(call: &mut Call) {
    let valued = if call.name == "npm" { &format!("{VALUED} -w") } else { VALUED };
    let options = Options::parse(call.arguments, Style::Words, valued);
    if let Some(dir) = options.value(DIRECTORY_OPTIONS) {
        call.place = call.place.enter(dir);
    }
    let words = options.words();
    let (at, is_explicit) = match words.first().map(|verb| verb.text.as_str()) {
        Some("run" | "run-script" | "rum" | "urn") => (1, true),
        Some("workspace") if call.name == "yarn" => {
            (2 + usize::from(words.get(2).is_some_and(|verb| verb.text == "run")), false)
        }
        _ => (0, false),
    };
    if !is_explicit && Section::of(call.name).is_some_and(|section| rules::apply(call, section)) {
        return;
    }
    let Some(name) = words.get(at).map(|name| if name.text == "t" { "test" } else { name.text.as_str() })
    else {
        return;
    };
    let is_npm_verb = call.name == "npm" && !is_listed("test start stop restart", name);
    if options.has("--help") || !is_explicit && (is_npm_verb || is_listed(OWN_VERBS, name)) {
        return;
    }
    let command = options.starting_at(at);
    let elsewhere = options.has("--workspace -w --filter -F") || at > 1;
    if elsewhere || !run_script(call, name, &command[1..]) {
        let passed = command[1..].iter().filter(|word| word.text != "--");
        let words: Vec<_> = command[..1].iter().chain(passed).cloned().collect();
        run_program(call, &words, elsewhere);
    }
    if call.does.launches.is_empty() {
        rules::apply_as(call, "make", &command[..1]);
    }
}

/// `npm-run-all` and its short forms.
pub fn run_each(call: &mut Call) {
    let found: Vec<_> =
        call.options("").words().iter().map(|name| run_script(call, &name.text, &[])).collect();
    call.does.writes_unknown |= found.contains(&false);
}

/// With no script of the name in sight, it is the program or the file that has it.
fn run_program(call: &mut Call, command: &[Value], elsewhere: bool) {
    if call.name == "bun" && command[0].text.contains('.') {
        interpreters::script(call, "node", command);
    } else if Section::of(&command[0].text).is_some()
        && !is_listed("test start stop restart format watch", &command[0].text)
    {
        let place = Some(if elsewhere { Place::Unknown } else { call.place.clone() });
        call.wraps(Launch { place, hidden: true, ..Launch::words(command) });
        // A workspace may yet have a script of that name.
        call.does.writes_unknown = elsewhere;
    }
}

/// Runs the script with its `pre` and `post` scripts. False if there is none of that name.
pub fn run_script(call: &mut Call, name: &str, arguments: &[Value]) -> bool {
    let Some((dir, manifest)) = nearest_manifest(call) else { return false };
    let script = |prefix: &str| manifest["scripts"][format!("{prefix}{name}")].as_str();
    let Some(main) = script("") else { return false };
    // npm keeps the options before `--` for itself.
    let dashes = arguments.iter().position(|word| word.text == "--");
    let is_passed = |(index, word): &(usize, &Value)| {
        Some(*index) != dashes
            && (call.name != "npm" || !word.text.starts_with('-') || dashes.is_some_and(|at| *index > at))
    };
    let passed = arguments.iter().enumerate().filter(is_passed);
    let main = passed.fold(main.to_owned(), |line, (_, word)| line + " " + &text::shell_word(&word.text));
    for line in [script("pre"), Some(&main), script("post")].into_iter().flatten() {
        call.wraps(Launch {
            hidden: true,
            place: Some(Place::Local(dir.as_path().into())),
            ..Launch::bash(line)
        });
    }
    true
}

fn nearest_manifest(call: &mut Call) -> Option<(PathBuf, serde_json::Value)> {
    let start = call.place.path().map(Path::to_path_buf)?;
    let (dir, text) =
        start.ancestors().find_map(|dir| Some((dir, call.disk.read(&dir.join("package.json"))?)))?;
    Some((dir.into(), serde_json::from_str(&text).ok()?))
}
