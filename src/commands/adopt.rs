//! `gateguard adopt`.

use std::io::Write;
use std::path::PathBuf;

use gateguard_boundary::repair::{Adopted, Selection};
use gateguard_boundary::report::Trouble;
use gateguard_host::text;

use crate::person::Terminal;
use crate::{Outcome, output, project};

#[derive(clap::Args)]
pub struct Args {
    /// Files or directories [default: every ungoverned change, and every changed setting]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Adopt a commit, or a range such as main..topic
    #[arg(long, value_name = "REV", conflicts_with = "paths")]
    commit: Vec<String>,
    /// Show the changes, but don't ask
    #[arg(long, short)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let mut person = Terminal::required_for("adopt", args.yes)?;
    let boundary = project::boundary()?;
    let adopted = if args.commit.is_empty() {
        boundary.adopt(Selection { cwd: &std::env::current_dir()?, paths: &args.paths }, &mut person)?
    } else {
        boundary.adopt_commits(&args.commit, &mut person)?
    };
    if args.json {
        output::json(&adopted)?;
    } else {
        print(&adopted)?;
    }
    Ok(if adopted.declined { Outcome::Found } else { Outcome::Fine })
}

fn print(adopted: &Adopted) -> anyhow::Result<()> {
    let mut out = output::stdout();
    let counts = [(adopted.paths.len(), "file"), (adopted.commits.len(), "commit")];
    for (number, noun) in counts.into_iter().filter(|(number, _)| *number > 0) {
        writeln!(out, "Adopted {}.", text::count(number, noun))?;
    }
    for what in &adopted.settings {
        writeln!(out, "Now in force: {what}.")?;
    }
    if adopted.declined {
        writeln!(out, "Nothing was adopted.")?;
    } else if adopted.paths.is_empty() && adopted.commits.is_empty() && adopted.settings.is_empty() {
        writeln!(out, "There is nothing to adopt.")?;
    }
    if !adopted.unaccepted.is_empty() {
        writeln!(out, "\n{}", Trouble { unaccepted: &adopted.unaccepted, ..Trouble::default() })?;
    }
    Ok(())
}
