//! The hook, event by event.

use gateguard_testkit::World;

use super::{commands, project};
use crate::Bench;
use crate::job::Job;
use crate::projects::{POPULAR, module_path};
use crate::session::{CLAUDE, CODEX, GEMINI, Session};
use crate::table::Baseline;

pub const READ_ONLY: &str = "git log --oneline | head -5";
pub const BUILD: &str = "cd src && npm test -- --silent 2>&1 | tail -20";
const MOST_MEGABYTES: u64 = 20;
const EDITS_PER_COMMIT: usize = 1_000;

pub fn young(bench: &Bench) {
    let world = project(bench);
    bench.table.heading("The hook: 5,000 files, a new ledger");
    common_events(bench, &Session::start(&world, &CLAUDE), "");
    let floor = || bench.floor(&world).target(15.0).within_megabytes(MOST_MEGABYTES);
    let first_touch = || {
        let session = Session::start(&world, &CLAUDE);
        session.denied(&session.edit(POPULAR)).says("src/area")
    };
    bench.table.row("First touch of a 500-line file, with facts", floor(), first_touch);
    bench.table.row("The same after a pause, when every file is checked for changes", floor(), || {
        world.sh("sleep 5.1");
        first_touch()
    });
}

pub fn clients(bench: &Bench, world: &World, age: &str) {
    bench.table.heading(&format!("Each client's events: 5,000 files, {age}"));
    for client in [&CLAUDE, &CODEX, &GEMINI] {
        let session = Session::start(world, client);
        common_events(bench, &session, &format!("{}: ", client.name));
        for event in [client.stop].iter().chain(client.other_events) {
            let floor = bench.floor(world).within_megabytes(MOST_MEGABYTES);
            bench.table.row(&format!("{}: {event}", client.name), floor, || {
                session.event(event).never_says("\"decision\"")
            });
        }
    }
}

/// The ledger and the session grow as they would in use: through the hook, one edit at a time.
pub fn aged(bench: &Bench) {
    let (world, edits) = (project(bench), bench.options.edits);
    eprintln!("Recording {edits} edits…");
    let session = Session::start(&world, &CLAUDE);
    let files: Vec<_> = (0..50).map(module_path).collect();
    files.iter().for_each(|file| session.does(&session.edit(file)));
    for (number, file) in (1..=edits).zip(files.iter().cycle()).skip(files.len()) {
        session.recording(&session.edit(file)).silent().run();
        if number % EDITS_PER_COMMIT == 0 {
            session.end_batch();
            world.sh(World::COMMIT);
        }
    }
    let age = format!("after {edits} recorded edits");
    bench.table.heading(&format!("The hook: 5,000 files, one session, {age}"));
    common_events(bench, &session, "");
    clients(bench, &world, &age);
    commands::all(bench, &world, &age);
}

fn common_events<'w>(bench: &Bench, session: &Session<'w>, prefix: &str) {
    let (world, file) = (session.world, &module_path(7));
    session.does(&session.pretended_shell(BUILD));
    session.does(&session.edit(file));
    let row = |work: &str, job: &dyn Fn() -> Job<'w>| {
        let floor = bench.floor(world).target(2.0).within_megabytes(MOST_MEGABYTES);
        bench.table.row(&format!("{prefix}{work}"), floor, || {
            session.end_batch();
            job()
        });
    };
    row("Before a read-only shell call", &|| session.passing(&session.shell(READ_ONLY)));
    row("Before another shell call", &|| session.passing(&session.shell(BUILD)));
    row("Before a repeat edit", &|| session.passing(&session.edit(file)));
    row("Recording an edit", &|| session.recording(&session.edit(file)).silent());
    // The recordings were real only if the boundary now accepts what they recorded.
    world.accepts(World::COMMIT);
    stray_writes(bench, session, prefix);
}

pub fn stray_writes(bench: &Bench, session: &Session, prefix: &str) {
    let world = session.world;
    let git_status = Baseline::new("`git status`", || Job::line(world, "git status")).target(1.0);
    let after_build = || session.recording(&session.pretended_shell(BUILD));
    bench.table.row(&format!("{prefix}Looking for stray writes after a shell call"), git_status, || {
        after_build().silent()
    });
    let hook = after_build();
    world.put("stray.txt", "written during the call");
    hook.says("stray.txt").run();
    world.sh("rm stray.txt");
}
