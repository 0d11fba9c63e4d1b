//! The one place where outcomes become exit codes.

mod cli;
mod commands;
mod hook;
mod output;
mod person;
mod project;

use std::process::ExitCode;

use clap::Parser;

/// How a command that did its job came out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Fine,
    /// The check found something.
    Found,
    /// The exit code of a program that was run for the user.
    Exited(u8),
}

fn main() -> ExitCode {
    // Hooks run on every tool call, and building the full parser would be a good part of their time.
    match hook::run_directly().unwrap_or_else(|| cli::Cli::parse().run()) {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Found) => ExitCode::from(1),
        Ok(Outcome::Exited(code)) => ExitCode::from(code),
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::complain(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
