//! The person at the terminal: the only one who may adopt, approve or uninstall.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::time::Duration;

use anstream::AutoStream;
use anyhow::{Context, ensure};
use bstr::ByteSlice;
use gateguard_boundary::repair::{Difference, Person};
use gateguard_host::{os, text};
use similar::{ChangeTag, TextDiff};

use crate::output::{BAD, FAINT, GOOD, STRONG};

const DIFF_TIME: Duration = Duration::from_secs(2);

pub struct Terminal {
    keys: BufReader<File>,
    screen: AutoStream<File>,
    /// `--yes`: everything is shown, and nothing is asked.
    agrees: bool,
}

impl Terminal {
    /// The controlling terminal, unless an agent started this process.
    pub fn open() -> anyhow::Result<Self> {
        if let Some(mark) = gateguard_clients::agent_marks() {
            anyhow::bail!("{mark} is set, which means that an agent started this shell");
        }
        let (keys, screen) = os::terminal().ok().context("there is no terminal")?;
        Ok(Self { keys: BufReader::new(keys), screen: AutoStream::auto(screen), agrees: false })
    }

    /// For a command that only a person may run.
    pub fn required_for(command: &str, agrees: bool) -> anyhow::Result<Self> {
        let typed = || {
            let terminal = Self::open()?;
            ensure!(io::stdin().is_terminal(), "its input is not a terminal");
            Ok(Self { agrees, ..terminal })
        };
        typed().with_context(|| format!("`gateguard {command}` is for a person at their own terminal"))
    }

    fn write_difference(&mut self, Difference { title, old, new }: &Difference) -> io::Result<()> {
        writeln!(self.screen, "{STRONG}{title}{STRONG:#}")?;
        if old.contains(&0) || new.contains(&0) {
            return writeln!(
                self.screen,
                "binary: {} → {}",
                text::size(old.len() as u64),
                text::size(new.len() as u64)
            );
        }
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&old[..], &new[..]);
        for hunk in diff.unified_diff().iter_hunks() {
            writeln!(self.screen, "{FAINT}{}{FAINT:#}", hunk.header())?;
            for change in hunk.iter_changes() {
                let style = match change.tag() {
                    ChangeTag::Delete => BAD,
                    ChangeTag::Insert => GOOD,
                    ChangeTag::Equal => Default::default(),
                };
                writeln!(self.screen, "{style}{}{}{style:#}", change.tag(), visible(change.value()))?;
            }
        }
        Ok(())
    }
}

impl Person for Terminal {
    fn tell(&mut self, text: &str) {
        writeln!(self.screen, "{text}").ok();
    }

    fn show(&mut self, difference: &Difference) {
        self.write_difference(difference).ok();
    }

    fn confirm(&mut self, question: &str) -> bool {
        let mut reply = String::new();
        let mut ask = || {
            write!(self.screen, "{question} [y/N] ")?;
            self.screen.flush()?;
            self.keys.read_line(&mut reply)
        };
        self.agrees || (ask().is_ok() && matches!(reply.trim().to_lowercase().as_str(), "y" | "yes"))
    }
}

/// A line in which nothing can move the cursor or hide itself.
fn visible(line: &[u8]) -> String {
    let line = line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line));
    let show = |c: char| {
        if text::is_hidden(c) && c != '\t' { c.escape_default().to_string() } else { c.to_string() }
    };
    line.chars().map(show).collect()
}
