//! Inputs far larger than usual.

use gateguard_testkit::World;
use serde_json::json;

use super::{hook, settled};
use crate::Bench;
use crate::job::Job;
use crate::projects::{self, module_path};
use crate::session::{CLAUDE, Session};
use crate::table::Baseline;

const HUGE_FILE: &str = "huge.ts";

pub fn run(bench: &Bench) {
    let files = projects::typescript(10_001).chain([(HUGE_FILE.into(), projects::module("", 106_000))]);
    let world = &settled(bench.setup().files(files).build());
    bench.table.heading("Large inputs, in 10,000 files");
    transcript(bench, world);
    let session = Session::start(world, &CLAUDE);
    session.does(&session.pretended_shell(hook::BUILD));
    session.does(&session.edit(HUGE_FILE));
    bench.table.row("Before an edit of a 12 MB file", bench.floor(world), || {
        session.passing(&session.edit(HUGE_FILE))
    });
    bench
        .table
        .row("Recording it", bench.floor(world), || session.recording(&session.edit(HUGE_FILE)).silent());
    world.accepts(World::COMMIT);
    let long = "echo 'a line of text' | wc -c; ".repeat(32_300);
    bench
        .table
        .row("Before a 1 MB shell command", bench.floor(world), || session.retry(&session.shell(&long)));
    commit(bench, &session);
    deletion(bench, &session);
}

/// A session that sends only `PreToolUse` has its evidence read from the transcript.
fn transcript(bench: &Bench, world: &World) {
    let line = json!({"type": "assistant", "message": {"id": "m", "content": [{"type": "text", "text": "word ".repeat(180)}]}});
    let (line, shared) = (format!("{line}\n"), world.top.join("long.jsonl"));
    world.put(&shared, line.repeat(100_000_000 / line.len()));
    bench.table.row("First touch, with a 100 MB transcript", bench.floor(world), || {
        let mut session = Session::unannounced(world, &CLAUDE);
        session.transcript = shared.clone();
        session.denied(&session.edit(&module_path(1)))
    });
}

fn commit(bench: &Bench, session: &Session) {
    const APPEND: &str = r#"for file in src/area*/*.ts; do echo "// $$" >> $file; done"#;
    let world = session.world;
    world.put("../append.sh", APPEND);
    let plain = &bench.setup().files(projects::typescript(10_001)).without_init().build();
    let baseline = Baseline::new("the same without GateGuard", || {
        plain.sh(APPEND);
        Job::line(plain, "git commit -qam Change")
    });
    bench.table.row("`git commit -a` of 10,000 files", baseline, || {
        session.does(&session.shell("gateguard write 'src/area*/*.ts' -- sh ../append.sh"));
        Job::line(world, "git commit -qam Change")
    });
}

fn deletion(bench: &Bench, session: &Session) {
    let world = session.world;
    let copying = || {
        Baseline::new("`cp -R`", || {
            world.sh("rm -rf ../copy");
            Job::line(world, "cp -R src ../copy")
        })
    };
    let removal = || session.shell("rm -rf src");
    bench.table.row("Measuring what `rm -rf` of 10,000 files takes", copying(), || {
        Session::start(world, &CLAUDE).denied(&removal()).says("10001 files")
    });
    bench.table.row("Saving them before the retry", copying(), || {
        session.denied(&removal()).run();
        session.end_batch();
        session.retry(&removal())
    });
    bench.table.row("`undo` of them", copying(), || {
        world.sh("rm -rf src");
        Job::line(world, "gateguard undo").says("9981 more")
    });
}
