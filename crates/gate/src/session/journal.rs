//! This turn's searches, and what recent calls were told. Any event may append; only rare ones read.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use gateguard_host::files;
use serde::{Deserialize, Serialize};

use crate::evidence::Observed;

/// Past this, the journal is cut to half.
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
        let mut file = files::open_to_append(&self.0)?;
        file.write_all(&line)?;
        if file.metadata()?.len() > MAX_LENGTH {
            self.thin()?;
        }
        Ok(())
    }

    /// Keeps the latest records, and of older ones those that credit depends on.
    fn thin(&self) -> io::Result<()> {
        let (bytes, mut kept, mut length) = (fs::read(&self.0)?, Vec::new(), 0);
        let matters = |line| match serde_json::from_slice(line) {
            Ok(Record::Started(call) | Record::Finished(call)) => {
                call.changes_directory || !call.searches.is_empty()
            }
            _ => false,
        };
        for line in bytes.rsplit(|&byte| byte == b'\n') {
            if length < MAX_LENGTH / 16 || (length < MAX_LENGTH / 2 && matters(line)) {
                length += line.len() as u64 + 1;
                kept.push(line);
            }
        }
        kept.reverse();
        files::write_private(&self.0, &kept.join(&b'\n'))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::Search;

    #[test]
    fn a_long_turn_keeps_its_searches_in_bounded_space() {
        let directory = tempfile::tempdir().unwrap();
        let journal = Journal::at(directory.path().join("turn"));
        journal
            .append(&Record::Finished(Observed { searches: vec![Search::default()], ..Observed::default() }))
            .unwrap();
        for fingerprint in 1..=5000 {
            journal.append(&Record::Finished(Observed { fingerprint, ..Observed::default() })).unwrap();
        }
        let records = journal.read().unwrap();
        let [Record::Finished(first), .., Record::Finished(last)] = &records[..] else { panic!("too few") };
        assert_eq!((first.searches.len(), last.fingerprint), (1, 5000));
        assert!(fs::metadata(&journal.0).unwrap().len() <= MAX_LENGTH);
    }
}
