//! Lists of commands with their verdicts: `+` destroys and `-` doesn't; `=` only reads and `!` doesn't.
//!
//! `PS> ` starts a PowerShell command, and `⏎` is a line feed. The commands are data and are never run.

use std::path::Path;

use gateguard_shell::{Analysis, Context, Dialect, analyze};

pub struct Case<'a> {
    pub mark: &'a str,
    pub command: String,
    pub dialect: Dialect,
}

pub fn cases(list: &str) -> impl Iterator<Item = Case<'_>> {
    list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let (mark, command) = line.split_once(' ')?;
        let (dialect, command) = dialect(command);
        Some(Case { mark, command: command.replace('⏎', "\n"), dialect })
    })
}

/// In a directory that doesn't exist, so that only the text counts.
pub fn analysis(command: &str, dialect: Dialect) -> Analysis {
    analyze(
        command,
        &Context { dialect, cwd: Path::new("/nowhere/project"), home: Some(Path::new("/nowhere")) },
    )
}

pub fn dialect(command: &str) -> (Dialect, &str) {
    command.strip_prefix("PS> ").map_or((Dialect::Bash, command), |rest| (Dialect::PowerShell, rest))
}
