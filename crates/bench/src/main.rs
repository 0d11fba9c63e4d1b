//! Builds its own inputs, times whole processes beside their baselines, and prints Markdown tables.

mod groups;
mod job;
mod projects;
mod session;
mod table;

use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{Parser, ValueEnum};
use gateguard_testkit::{Setup, World};

use crate::groups::Group;
use crate::job::Job;
use crate::table::{Baseline, Table};

/// Times GateGuard beside its baselines. Exits with 1 if a process gave a wrong answer
#[derive(Parser)]
struct Options {
    /// What to measure [default: all]
    groups: Vec<Group>,
    /// The binary to measure [default: a fresh release build]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// A large source tree, such as Linux's, of which a copy is used [default: generated]
    #[arg(long, value_name = "DIR")]
    tree: Option<PathBuf>,
    /// The file of that tree whose importers are asked for
    #[arg(long, value_name = "PATH", default_value = projects::HEADER)]
    imported: String,
    /// How many files the generated tree has
    #[arg(long, default_value_t = 78_000)]
    files: usize,
    /// How many edits the `aged` group records before it measures
    #[arg(long, default_value_t = 100_000)]
    edits: usize,
    /// Roughly how long each row is sampled
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// The `gateguard-hook` program of the PyPI package gateguard-ai [default: from PATH]
    #[arg(long, value_name = "PATH")]
    python_hook: Option<PathBuf>,
    /// The directory of the npm package ecc-universal [default: npm's global one]
    #[arg(long, value_name = "DIR")]
    ecc: Option<PathBuf>,
}

struct Bench {
    options: Options,
    binary: PathBuf,
    empty_program: PathBuf,
    table: Table,
}

impl Bench {
    /// A world with GateGuard's default settings.
    fn setup(&self) -> Setup {
        Setup::new(&self.binary).env("GATEGUARD_METRICS", "")
    }

    fn floor<'a>(&'a self, world: &'a World) -> Baseline<'a> {
        Baseline::new("empty program", move || Job::new(world, &self.empty_program, &[]))
    }
}

fn main() -> anyhow::Result<ExitCode> {
    if let Some(exit) = job::serve_as_probe() {
        return exit;
    }
    let options = Options::parse();
    let scratch = tempfile::tempdir()?;
    let bench = Bench {
        binary: options
            .binary
            .as_deref()
            .map_or_else(build_gateguard, |path| Ok(std::path::absolute(path)?))?,
        empty_program: build_empty_program(scratch.path())?,
        table: Table::new(Duration::try_from_secs_f64(options.seconds)?),
        options,
    };
    ensure!(bench.binary.is_file(), "{} is no file", bench.binary.display());
    println!(
        "Medians of whole processes, each interleaved with its baseline, on {} cores.",
        std::thread::available_parallelism()?
    );
    let chosen =
        if bench.options.groups.is_empty() { Group::value_variants() } else { &bench.options.groups };
    // A group whose set-up fails has said why; the others can still run.
    let broken =
        chosen.iter().filter(|group| panic::catch_unwind(AssertUnwindSafe(|| group.run(&bench))).is_err());
    Ok(if broken.count() == 0 && bench.table.all_answers_right() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn build_gateguard() -> anyhow::Result<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["build", "--release", "--package", "gateguard"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    ensure!(cargo.status()?.success(), "GateGuard did not build");
    let own = env::current_exe()?;
    let target =
        own.ancestors().nth(2).context("this program is not in a target directory; give --binary")?;
    Ok(target.join("release/gateguard").with_extension(env::consts::EXE_EXTENSION))
}

/// The floor: `fn main() {}`, linked statically where the platform can.
fn build_empty_program(dir: &Path) -> anyhow::Result<PathBuf> {
    let (source, program) =
        (dir.join("empty.rs"), dir.join("empty").with_extension(env::consts::EXE_EXTENSION));
    std::fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new("rustc");
    rustc.args(["-O", "-Cstrip=symbols", "-Ctarget-feature=+crt-static"]).arg(source).arg("-o").arg(&program);
    ensure!(rustc.status().context("rustc")?.success(), "the empty program did not build");
    Ok(program)
}
