//! `gateguard facts`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use gateguard_facts::{Coverage, Facts, Location, Request, gather};
use gateguard_git::Repo;
use gateguard_host::{StateDir, paths, text};

use crate::Outcome;
use crate::output::{self, FAINT, NOTICE, STRONG};

const MAX_TEXT: usize = 4096;
const USES_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The file to report on; for one that doesn't exist yet, look-alikes are listed too
    path: PathBuf,
    /// Print JSON, with every list in full
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let shown = text::clean(&args.path.to_string_lossy(), MAX_TEXT);
    let cwd = paths::real(&std::env::current_dir()?)?;
    let target = paths::real(&cwd.join(&args.path)).with_context(|| format!("can't resolve {shown}"))?;
    ensure!(!target.is_dir(), "{shown} is a directory; name one file");
    let root = project_of(&target, &cwd);
    let facts = gather(&Request {
        root: &root,
        target: &target,
        content: None,
        names: &[],
        cache_dir: Some(&StateDir::locate().join("facts")),
        deadline: None,
        // Reached through a link, the target is also judged by the name that was given.
        is_sensitive: &|path| {
            let written = (path == target).then(|| paths::resolve(&cwd, &args.path));
            written
                .iter()
                .map(PathBuf::as_path)
                .chain([path])
                .any(|path| gateguard_gate::is_sensitive(&root, path))
        },
    });
    if !target.exists() {
        output::complain(format_args!("{shown} doesn't exist; these are the facts for a new file"));
    }
    if args.json {
        output::json(&facts)?;
    } else {
        print(&mut io::BufWriter::new(output::stdout()), &facts)?;
    }
    Ok(Outcome::Fine)
}

/// The file's repository; outside one, the working directory if the file is below it, or else its own.
fn project_of(target: &Path, cwd: &Path) -> PathBuf {
    let repo = Repo::containing(cwd)
        .filter(|repo| target.starts_with(&repo.root))
        .or_else(|| Repo::containing(target));
    match (repo, target.parent()) {
        (Some(repo), _) => repo.root,
        (None, Some(dir)) if !target.starts_with(cwd) => dir.to_owned(),
        (None, _) => cwd.to_owned(),
    }
}

fn print(out: &mut impl Write, facts: &Facts) -> io::Result<()> {
    let places = |locations: &[Location]| locations.iter().map(place).collect::<Vec<_>>();
    let uses = facts.uses.iter().map(|name| match name.used_in.is_empty() {
        true => name.name.clone(),
        false => format!("{}: used in {}", name.name, text::list(places(&name.used_in), USES_SHOWN)),
    });
    let look_alikes = facts.look_alikes.iter().map(|file| match file.defines.is_empty() {
        true => file.path.clone(),
        false => format!("{} defines {}", file.path, file.defines.join(", ")),
    });
    let sections = [
        ("Importers", places(&facts.importers)),
        ("Importers through re-exports", places(&facts.indirect_importers)),
        ("Public names", uses.collect()),
        ("Modules under test", facts.subjects.clone()),
        ("Tests", places(&facts.tests)),
        ("References", places(&facts.references)),
        ("Data", facts.data.iter().map(ToString::to_string).collect()),
        ("Look-alikes", look_alikes.collect()),
    ];
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(out, "{STRONG}{title}{STRONG:#} {FAINT}({}){FAINT:#}", lines.len())?;
        lines.iter().try_for_each(|line| writeln!(out, "  {}", text::clean(line, MAX_TEXT)))?;
    }
    if let Some(caveat) = caveat(facts) {
        writeln!(out, "{NOTICE}{caveat}{NOTICE:#}")?;
    }
    out.flush()
}

fn place(location: &Location) -> String {
    location.via.as_ref().map_or_else(|| location.to_string(), |via| format!("{location} (through {via})"))
}

fn caveat(facts: &Facts) -> Option<&'static str> {
    match facts.coverage {
        Coverage::Unresolved => Some("Imports of this kind of file aren't resolved; search for its name."),
        Coverage::Partial => Some("Some files couldn't be read, so the lists may be incomplete."),
        Coverage::Complete if facts.uses_partial => Some("Uses were looked for in the nearest files only."),
        Coverage::Complete if facts.importers.is_empty() && facts.references.is_empty() => {
            Some("No file of the project was found to import or name it.")
        }
        Coverage::Complete => None,
    }
}
