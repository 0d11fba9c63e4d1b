//! Every command, in a project that has something for it to do.

use gateguard_testkit::World;

use crate::Bench;
use crate::job::Job;
use crate::projects::{POPULAR, module_path};
use crate::session::{CLAUDE, Session};

/// Those that change nothing, each with a part of its answer.
const REPORTS: [(&str, &str); 13] = [
    ("status", "module7.ts"),
    ("log src/area0/module7.ts", "agent-edit"),
    ("log --verify", ""),
    ("facts src/billable.ts", "src/area"),
    ("explain -- dropdb", "dropdb"),
    ("snapshots", "module7.ts"),
    ("report", ""),
    ("key", "ssh-ed25519"),
    ("verify HEAD~1..HEAD", "1 sealed"),
    ("completions bash", "gateguard"),
    ("man", "gateguard"),
    ("doctor", ""),
    ("demo", ""),
];

pub fn all<'w>(bench: &Bench, world: &'w World, age: &str) {
    bench.table.heading(&format!("Each command: 5,000 files, {age}"));
    let gateguard = |arguments: &str| Job::line(world, &format!("gateguard {arguments}"));
    let row = |work: &str, job: &dyn Fn() -> Job<'w>| {
        bench.table.row(&format!("`{work}`"), bench.floor(world), job)
    };
    let (session, file) = (Session::start(world, &CLAUDE), &module_path(7));
    let spoil = || world.sh(&format!("echo \"// $$\" >> {file}"));

    session.does(&session.edit(POPULAR));
    row("git commit", &|| {
        session.does(&session.edit(file));
        Job::line(world, "git commit -qam Change")
    });
    session.does(&session.edit(file));
    row("restore", &|| {
        spoil();
        gateguard(&format!("restore {file}"))
    });
    for (arguments, answer) in REPORTS {
        row(arguments, &|| gateguard(arguments).says(answer));
    }
    row("undo", &|| gateguard("undo").says("restored"));
    gateguard(&format!("restore {file}")).run();
    row("write", &|| gateguard(&format!("write {file} -- echo done")).says("done"));
    row("run", &|| gateguard("run stamp"));
    row("adopt", &|| {
        spoil();
        gateguard(&format!("adopt --yes {file}")).at_terminal()
    });
    world.accepts(World::COMMIT);
    row("uninstall", &|| {
        gateguard("init").run();
        gateguard("uninstall").at_terminal()
    });
    row("init", &|| gateguard("init"));
}
