//! GateGuard's own commands.

use crate::call::{Call, Launch};
use crate::value::Value;
use crate::{Effect, glob};

pub fn run(call: &mut Call) {
    let Some((verb, rest)) = call.arguments.split_first() else { return call.only_looks() };
    let options = call.options("--shell");
    match verb.text.as_str() {
        "write" => write(call, rest),
        _ if options.has("-h --help -V --version") => call.only_looks(),
        "restore" => {
            call.destroy_files("replaces files with their last governed content", &options.words()[1..], true)
        }
        "status" | "log" | "facts" | "explain" | "snapshots" | "report" | "key" | "verify" | "help"
        | "completions" => {
            let reporting = "--json --verify --dir --shell --limit -n --all --session";
            call.looks_unless(options.named(reporting).count() < options.given.len());
        }
        _ => {}
    }
}

fn write(call: &mut Call, arguments: &[Value]) {
    let Some(dashes) = arguments.iter().position(|word| word.text == "--") else { return };
    for path in arguments[..dashes].iter().filter(|path| !path.text.starts_with('-')) {
        // A file's real name may look like a glob, as `pages/[id].tsx` does.
        if path.text.contains('[') && !path.text.contains(['*', '?']) {
            call.write(&Value::new(&path.text, path.origin.clone()), Effect::Wrapped);
        }
        for choice in glob::expand_braces(&path.text) {
            call.write(&Value::new(choice, path.origin.clone()).pattern(), Effect::Wrapped);
        }
    }
    call.wraps(Launch::words(&arguments[dashes + 1..]));
}
