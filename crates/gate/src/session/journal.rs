//! This turn's searches, and what recent calls were told. Any event may append; only rare ones read.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use gateguard_host::files;
use serde::{Deserialize, Serialize};

use super::open_private;
use crate::evidence::Observed;

/// Past this, the older half goes.
const MAX_LENGTH: u64 = 256 << 10;

#[derive(Serialize, Deserialize)]
pub enum Record {
    /// A command that changes directory. Afterwards the client reports only where it ended.
    Started(Observed),
    Finished(Observed),
    Reply(Reply),
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub call: u64,
    pub denial: Option<String>,
    /// The denial is a question for the person.
    pub asks: bool,
    pub notes: Vec<String>,
}

pub struct Journal(PathBuf);

impl Journal {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn append(&self, record: &Record) -> io::Result<()> {
        // The line break comes first, so that a record torn by a kill doesn't spoil the next.
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, record)?;
        if line.len() as u64 > MAX_LENGTH / 4 {
            return Ok(());
        }
        let mut file = open_private(&self.0, OpenOptions::new().append(true))?;
        file.write_all(&line)?;
        if file.metadata()?.len() > MAX_LENGTH {
            let bytes = fs::read(&self.0)?;
            files::write_private(&self.0, &bytes[bytes.len() / 2..])?;
        }
        Ok(())
    }

    /// Oldest first.
    pub fn read(&self) -> io::Result<Vec<Record>> {
        let bytes = files::optional(fs::read(&self.0))?.unwrap_or_default();
        Ok(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }

    pub fn reply_to(&self, call: u64) -> io::Result<Option<Reply>> {
        Ok(self.read()?.into_iter().rev().find_map(|record| match record {
            Record::Reply(reply) if reply.call == call => Some(reply),
            _ => None,
        }))
    }

    pub fn clear(&self) -> io::Result<()> {
        files::optional(fs::remove_file(&self.0)).map(drop)
    }
}
