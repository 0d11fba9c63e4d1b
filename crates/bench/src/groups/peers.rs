//! The hook beside those of the two earlier GateGuards, given the same payloads.

use std::path::{Path, PathBuf};
use std::process::Command;

use gateguard_testkit::World;

use super::hook::BUILD;
use super::project;
use crate::Bench;
use crate::job::{self, Job};
use crate::projects::POPULAR;
use crate::session::{CLAUDE, Call, Session};
use crate::table::Baseline;

type Hook<'w> = Box<dyn Fn() -> Job<'w> + 'w>;

pub fn run(bench: &Bench) {
    let world = &project(bench);
    // They get a home of their own, as gateguard-ai's state directory has the same name as ours.
    let theirs = &bench.setup().without_init().config("gates:\n  read_before_edit: false\n").build();
    let hooks = [("gateguard-ai", python(bench, theirs)), ("ecc-universal", node(bench, theirs))];
    bench.table.heading("Beside the earlier GateGuards");
    for (name, hook) in hooks {
        match hook {
            Some(hook) => compare(bench, world, name, &hook),
            None => bench.table.skip(name, "not installed"),
        }
    }
}

fn compare(bench: &Bench, world: &World, name: &str, hook: &Hook) {
    let session = Session::start(world, &CLAUDE);
    let calls: [(&str, &dyn Fn() -> Call); 2] = [
        ("Before a shell call", &|| session.pretended_shell(BUILD)),
        ("Before a repeat edit", &|| session.edit(POPULAR)),
    ];
    for (work, call) in calls {
        session.does(&call());
        let theirs = || hook().input(session.payload_before(&call()));
        theirs().says("\"deny\"").run();
        bench
            .table
            .row(work, Baseline::new(name, || theirs().never_says("\"deny\"")), || session.passing(&call()));
    }
}

fn python<'w>(bench: &Bench, world: &'w World) -> Option<Hook<'w>> {
    let given = bench.options.python_hook.as_deref().and_then(|path| std::path::absolute(path).ok());
    let program = job::find(world, given.unwrap_or_else(|| "gateguard-hook".into()))?;
    Some(Box::new(move || Job::new(world, &program, &[])))
}

/// Its GateGuard script alone, without the bootstrap and the other checks that its own registration adds.
fn node<'w>(bench: &Bench, world: &'w World) -> Option<Hook<'w>> {
    let package = bench.options.ecc.clone().or_else(|| Some(global_npm_packages()?.join("ecc-universal")))?;
    let runner = std::path::absolute(package.join("scripts/hooks/run-with-flags.js"))
        .ok()
        .filter(|path| path.is_file())?;
    Some(Box::new(move || {
        let hook = [
            "pre:edit-write:gateguard-fact-force",
            "scripts/hooks/gateguard-fact-force.js",
            "standard,strict",
        ];
        Job::new(world, "node", &[&runner.to_string_lossy(), hook[0], hook[1], hook[2]])
    }))
}

fn global_npm_packages() -> Option<PathBuf> {
    let printed =
        String::from_utf8(Command::new("npm").args(["root", "--global"]).output().ok()?.stdout).ok()?;
    Some(Path::new(printed.trim()).to_owned())
}
