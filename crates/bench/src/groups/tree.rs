//! Work that grows with the size of the working tree.

use std::path::Path;

use gateguard_host::text;
use gateguard_testkit::World;

use super::{hook, settled};
use crate::job::{self, Job};
use crate::session::{CLAUDE, Session};
use crate::table::Baseline;
use crate::{Bench, projects};

const EDITED: &str = "edited.ts";
const MOST_MEGABYTES: u64 = 200;

pub fn run(bench: &Bench) {
    eprintln!("Laying out the large tree…");
    let world = &lay_out(bench);
    let regular_files = world.sh("git ls-files --stage | grep ^100 | cut -f 2");
    bench.table.heading(&format!("A tree of {} files", regular_files.lines().count()));
    importers(bench, world);

    let session = Session::start(world, &CLAUDE);
    session.does(&session.pretended_shell(hook::BUILD));
    hook::stray_writes(bench, &session, "");
    let hashing = || {
        let job = || Job::line(world, "git hash-object --stdin-paths").input(regular_files.as_str());
        Baseline::new("`git hash-object --stdin-paths`", job)
            .target(1.0 / 3.0)
            .within_megabytes(MOST_MEGABYTES)
    };
    session.does(&session.edit(EDITED));
    bench.table.row("`gateguard status`", hashing(), || Job::line(world, "gateguard status").says(EDITED));
    bench.table.row("`git commit` with its check", hashing(), || {
        session.does(&session.edit(EDITED));
        world.sh(&format!("git add {EDITED}"));
        Job::line(world, "git commit -qm Change")
    });
}

fn importers(bench: &Bench, world: &World) {
    let (work, imported) =
        ("Importers of one file, from the second query on", bench.options.imported.as_str());
    let name = Path::new(imported).file_stem().unwrap_or_default().to_string_lossy();
    if job::find(world, "rg").is_none() {
        return bench.table.skip(work, "needs ripgrep");
    }
    let facts = world.json(&format!("facts --json {}", text::shell_word(imported)));
    let importer =
        facts["importers"][0]["path"].as_str().expect("a file with importers; choose one with --imported");
    let search =
        Baseline::new("`rg -l`", || Job::new(world, "rg", &["-l", &name, "."]).says(importer)).target(0.5);
    bench
        .table
        .row(work, search, || Job::new(world, "gateguard", &["facts", "--json", imported]).says(importer));
}

/// A given tree is copied, not linked: a link would change its files' link counts.
fn lay_out(bench: &Bench) -> World {
    let world = bench.setup().empty().without_git().build();
    match &bench.options.tree {
        Some(tree) => {
            let tree = std::path::absolute(tree).expect("a current directory");
            let source = text::shell_word(&tree.to_string_lossy()).into_owned();
            world.sh(&match tree.join(".git").exists() {
                true => format!("git clone -q --shared {source} . && git remote remove origin"),
                false => format!("cp -R {source}/. ."),
            });
        }
        None => projects::c(bench.options.files).for_each(|(path, content)| world.put(path, content)),
    }
    world.put(EDITED, projects::module("", 20));
    world.sh(&format!("git init -q && {0} && gateguard init && {0} --allow-empty", World::COMMIT));
    settled(world)
}
