//! Reading the ledger by key. Every record that is read is checked against its hash.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::rc::Rc;

use gateguard_host::clock;

use crate::file::Position;
use crate::index::{Index, short_hash};
use crate::{Fact, Key, Ledger, Record, Result};

/// How many records every reader will parse before one of them indexes these too.
const UNINDEXED_LIMIT: u64 = 96;

pub struct View {
    ledger: Ledger,
    file: Rc<File>,
    index: Option<Index>,
    /// The offsets, by key, of the records after those that the index covers.
    unindexed: HashMap<u64, Vec<u64>>,
    end: Position,
    /// Where the ledger is read-only: what this process has found out but can't store.
    unsaved: Vec<Record>,
    unsaved_by_key: HashMap<u64, Vec<usize>>,
}

impl View {
    pub(crate) fn open(ledger: Ledger) -> Result<Self> {
        let file = Rc::new(ledger.open()?);
        let anchored = Index::open(&index_path(&ledger)).and_then(|index| {
            let end = ledger.position_before(&file, index.covered).ok()?;
            (end.offset == index.covered && short_hash(end.hash.as_bytes()) == index.anchor)
                .then_some((index, end))
        });
        let (index, end) = anchored.unzip();
        let (unindexed, unsaved, unsaved_by_key) = Default::default();
        let mut view =
            Self { ledger, file, index, unindexed, end: end.unwrap_or_default(), unsaved, unsaved_by_key };
        let indexed = view.end.seq;
        view.catch_up()?;
        if view.end.seq - indexed > UNINDEXED_LIMIT {
            view.save_index()?;
        }
        Ok(view)
    }

    /// The hash of the newest stored record.
    pub fn head(&self) -> &str {
        &self.end.hash
    }

    /// Whether something recorded through this view exists only in memory.
    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    /// Appends the facts. Where the ledger is read-only they hold for this view alone.
    pub fn record(&mut self, facts: Vec<Fact>) -> Result<()> {
        if facts.is_empty() {
            return Ok(());
        }
        if !self.has_unsaved() {
            match self.ledger.append(facts.iter().cloned()) {
                Err(error) if error.is_read_only() => {}
                stored => return stored.and_then(|()| self.catch_up()),
            }
        }
        for fact in facts {
            for key in fact.keys() {
                self.unsaved_by_key.entry(key.hash()).or_default().push(self.unsaved.len());
            }
            let seq = self.end.seq + self.unsaved.len() as u64;
            self.unsaved.push(Record { seq, prev: String::new(), at: clock::now_ms(), fact });
        }
        Ok(())
    }

    /// The records that have the key, newest first, each read only when it is reached.
    pub fn newest_first(&mut self, key: Key) -> Result<impl Iterator<Item = Result<Record>> + use<>> {
        let key = key.hash();
        let mut offsets = match self.index.as_ref().map(|index| index.offsets(key)) {
            Some(Some(offsets)) => offsets,
            Some(None) => self.rebuild_index().map(|()| Vec::new())?,
            None => Vec::new(),
        };
        offsets.extend(self.unindexed.get(&key).into_iter().flatten());
        let unsaved = self.unsaved_by_key.get(&key).into_iter().flatten();
        let unsaved: Vec<_> = unsaved.rev().map(|&place| Ok(self.unsaved[place].clone())).collect();
        let (ledger, file) = (self.ledger.clone(), self.file.clone());
        Ok(unsaved
            .into_iter()
            .chain(offsets.into_iter().rev().map(move |offset| ledger.record_at(&file, offset))))
    }

    pub fn newest(&mut self, key: Key) -> Result<Option<Record>> {
        self.newest_first(key)?.next().transpose()
    }

    /// Every stored record, newest first.
    pub fn backwards(&self) -> impl Iterator<Item = Result<Record>> + use<> {
        let (ledger, file, mut end) = (self.ledger.clone(), self.file.clone(), self.end.offset);
        std::iter::from_fn(move || {
            let found = (end > 0).then(|| ledger.record_before(&file, end))?;
            end = found.as_ref().map_or(0, |(span, ..)| span.start);
            Some(found.map(|(_, record, _)| record))
        })
    }

    /// Takes in what others have appended since.
    pub fn catch_up(&mut self) -> Result<()> {
        self.ledger.read_on(&self.file, &mut self.end, |offset, record| {
            for key in record.fact.keys() {
                self.unindexed.entry(key.hash()).or_default().push(offset);
            }
        })
    }

    fn rebuild_index(&mut self) -> Result<()> {
        (self.index, self.unindexed, self.end) = Default::default();
        self.catch_up()?;
        self.save_index()
    }

    fn save_index(&mut self) -> Result<()> {
        let Some(mut slots) = self.index.as_ref().map_or(Some(Vec::new()), Index::slots) else {
            return self.rebuild_index();
        };
        slots.extend(
            self.unindexed.iter().flat_map(|(&key, offsets)| offsets.iter().map(move |&at| (key, at))),
        );
        // Without a saved index the next reader is slower, and just as right.
        Index::write(&index_path(&self.ledger), self.end.offset, short_hash(self.end.hash.as_bytes()), slots)
            .ok();
        Ok(())
    }
}

fn index_path(ledger: &Ledger) -> PathBuf {
    ledger.path().with_extension("index")
}
