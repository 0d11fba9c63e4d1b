//! Printing: colour only where it is wanted, JSON on request, and no panic on a closed pipe.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTICE: Style = AnsiColor::Yellow.on_default();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// Standard output. Styles are stripped unless it is a terminal and `NO_COLOR` is unset.
pub fn stdout() -> impl Write {
    anstream::stdout().lock()
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let text = serde_json::to_string_pretty(value)?;
    Ok(writeln!(io::stdout().lock(), "{text}")?)
}

/// One message on standard error.
pub fn complain(message: impl Display) {
    writeln!(anstream::stderr(), "{BAD}gateguard:{BAD:#} {message}").ok();
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// A stored time, to the second.
pub fn timestamp(milliseconds: u64) -> jiff::Timestamp {
    jiff::Timestamp::from_second((milliseconds / 1000) as i64).unwrap_or_default()
}

/// "rustfmt (replayed)".
pub fn credit(credit: &gateguard_ledger::Credit) -> String {
    format!("{} ({})", gateguard_host::text::clean(&credit.producer, 60), credit.proof.name())
}
