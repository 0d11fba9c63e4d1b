//! The ledger's file: appending under a lock, and reading whole lines without one.
//!
//! Bytes after the last newline are a record whose writer was killed. Readers pass over them, and the next
//! writer cuts them off.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use gateguard_host::{clock, files, os};

use crate::{Error, FORMAT, Fact, Record, Result, View, line};

/// Enough for an ordinary record; longer ones take more reads.
const FIRST_READ: u64 = 1024;

#[derive(Clone, Debug)]
pub struct Ledger {
    path: PathBuf,
    is_frozen: bool,
}

/// A place between two records, and what the next must continue.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Position {
    pub offset: u64,
    pub seq: u64,
    pub hash: String,
}

impl Ledger {
    pub fn in_dir(dir: &Path) -> Self {
        Self { path: dir.join("ledger.jsonl"), is_frozen: false }
    }

    /// From now on this handle treats the ledger as read-only.
    pub fn freeze(&mut self) {
        self.is_frozen = true;
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Starts the ledger with these facts, all at once.
    pub fn create(&self, facts: impl IntoIterator<Item = Fact>) -> Result<()> {
        let lines = chained(Position::default(), [Fact::Start { format: FORMAT }].into_iter().chain(facts));
        files::write_private(&self.path, &lines).map_err(|cause| self.failed(cause))
    }

    pub fn append(&self, facts: impl IntoIterator<Item = Fact>) -> Result<()> {
        if self.is_frozen {
            return Err(self.failed(ErrorKind::PermissionDenied.into()));
        }
        let file =
            OpenOptions::new().read(true).write(true).open(&self.path).map_err(|cause| self.failed(cause))?;
        let length = file.lock().and_then(|()| file.metadata()).map_err(|cause| self.failed(cause))?.len();
        let end = self.position_before(&file, length)?;
        let offset = end.offset;
        let cut = || if offset < length { file.set_len(offset) } else { Ok(()) };
        cut()
            .and_then(|()| os::write_all_at(&file, &chained(end, facts), offset))
            .map_err(|cause| self.failed(cause))
    }

    pub fn view(&self) -> Result<View> {
        View::open(self.clone())
    }

    /// Checks every record and every link, and returns how many records there are.
    pub fn verify(&self) -> Result<u64> {
        let mut position = Position::default();
        self.read_on(&self.open()?, &mut position, |_, _| {})?;
        Ok(position.seq)
    }

    /// Opens the file for reading, once its first record has shown a format that we know.
    pub(crate) fn open(&self) -> Result<File> {
        let (file, _) = files::open_regular(&self.path).map_err(|cause| self.failed(cause))?;
        match self.record_at(&file, 0)?.fact {
            Fact::Start { format } if format <= FORMAT => Ok(file),
            Fact::Start { format } => Err(Error::TooNew(format)),
            _ => Err(self.damaged(0, "its first record is missing")),
        }
    }

    /// Visits each record from `position` on with its offset, checking the chain.
    pub(crate) fn read_on(
        &self,
        file: &File,
        position: &mut Position,
        mut visit: impl FnMut(u64, Record),
    ) -> Result<()> {
        let mut reader = BufReader::with_capacity(1 << 15, file);
        reader.seek(SeekFrom::Start(position.offset)).map_err(|cause| self.failed(cause))?;
        let mut text = Vec::new();
        let mut reread = false;
        loop {
            text.clear();
            reader.read_until(b'\n', &mut text).map_err(|cause| self.failed(cause))?;
            if !text.ends_with(b"\n") {
                return Ok(());
            }
            let (record, hash) = match line::decode(&text) {
                Ok(decoded) => decoded,
                // A writer may have replaced a torn tail while we held its first half.
                Err(_) if !std::mem::replace(&mut reread, true) => {
                    reader.seek(SeekFrom::Start(position.offset)).map_err(|cause| self.failed(cause))?;
                    continue;
                }
                Err(cause) => return Err(self.damaged(position.offset, cause)),
            };
            if record.seq != position.seq || record.prev != position.hash {
                return Err(self.damaged(position.offset, "a record is missing or out of place"));
            }
            visit(position.offset, record);
            *position = Position { offset: position.offset + text.len() as u64, seq: position.seq + 1, hash };
        }
    }

    pub(crate) fn record_at(&self, mut file: &File, offset: u64) -> Result<Record> {
        let mut text = Vec::new();
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| BufReader::with_capacity(FIRST_READ as usize, file).read_until(b'\n', &mut text))
            .map_err(|cause| self.failed(cause))?;
        Ok(line::decode(&text).map_err(|cause| self.damaged(offset, cause))?.0)
    }

    /// The position after the last whole record within the first `length` bytes.
    pub(crate) fn position_before(&self, file: &File, length: u64) -> Result<Position> {
        let (span, record, hash) = self.record_before(file, length)?;
        Ok(Position { offset: span.end, seq: record.seq + 1, hash })
    }

    /// The last whole record within the first `length` bytes, with the bytes it spans and its hash.
    pub(crate) fn record_before(
        &self,
        file: &File,
        length: u64,
    ) -> Result<(std::ops::Range<u64>, Record, String)> {
        let mut size = FIRST_READ;
        loop {
            let from = length.saturating_sub(size);
            let mut block = vec![0; (length - from) as usize];
            os::read_exact_at(file, &mut block, from).map_err(|cause| self.failed(cause))?;
            let mut line_ends = memchr::memrchr_iter(b'\n', &block).map(|newline| newline + 1);
            match (line_ends.next(), line_ends.next().or((from == 0).then_some(0))) {
                (Some(end), Some(start)) => {
                    let span = from + start as u64..from + end as u64;
                    let (record, hash) =
                        line::decode(&block[start..end]).map_err(|cause| self.damaged(span.start, cause))?;
                    return Ok((span, record, hash));
                }
                _ if from == 0 => return Err(self.damaged(0, "it holds no record")),
                _ => size *= 8,
            }
        }
    }

    fn damaged(&self, offset: u64, cause: &'static str) -> Error {
        Error::Damaged { path: self.path.clone(), offset, cause }
    }

    fn failed(&self, cause: io::Error) -> Error {
        match cause.kind() {
            ErrorKind::NotFound => Error::Missing(self.path.clone()),
            _ => Error::Io { path: self.path.clone(), cause },
        }
    }
}

fn chained(start: Position, facts: impl IntoIterator<Item = Fact>) -> Vec<u8> {
    let (mut lines, mut prev, at) = (Vec::new(), start.hash, clock::now_ms());
    for (seq, fact) in (start.seq..).zip(facts) {
        prev = line::encode(&Record { seq, prev, at, fact }, &mut lines);
    }
    lines
}
