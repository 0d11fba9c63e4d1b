//! `gateguard man`: one page, with a section for each command.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use crate::Outcome;
use crate::cli::Cli;

const CLOSING: &str = r#".SH "EXIT STATUS"
0 if all is well, 1 if a check found something, 2 if the command could not do its job.
.SH FILES
.TP
.I .gateguard.yml
The gate's settings and the boundary's policy, at the top of the project.
.TP
.I ~/.gateguard
Sessions, ledgers, snapshots and the signing key. GATEGUARD_STATE_DIR moves it.
"#;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Outcome> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let (page, out) = (Man::new(cli.clone()), &mut io::stdout().lock());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
        writeln!(out, ".SS {}", command.get_name())?;
        let (section, mut roff) = (Man::new(command.clone()), Vec::new());
        section.render_synopsis_section(&mut roff)?;
        section.render_description_section(&mut roff)?;
        section.render_options_section(&mut roff)?;
        for line in String::from_utf8(roff)?.lines() {
            writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    out.write_all(CLOSING.as_bytes())?;
    Ok(Outcome::Fine)
}
