//! Looks into trees and compares them, reading only the subtrees that matter.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{Error, Objects, Oid, RepoPath, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

impl Mode {
    /// From git's octal; `None` for a directory and for "absent".
    pub fn parse(octal: &[u8]) -> Option<Self> {
        match octal {
            b"120000" => Some(Self::Symlink),
            b"160000" => Some(Self::Submodule),
            [b'1', b'0', b'0', b'1' | b'3' | b'5' | b'7', _, _] => Some(Self::Executable),
            [b'1', b'0', b'0', _, _, _] => Some(Self::File),
            _ => None,
        }
    }

    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }

    pub fn regular(executable: bool) -> Self {
        if executable { Self::Executable } else { Self::File }
    }

    pub fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// What a tree or the index holds at a path that isn't a directory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub mode: Mode,
    pub id: Oid,
}

impl Entry {
    /// From the mode and id as plumbing commands print them.
    pub fn parse(octal: &[u8], hex: &[u8]) -> Option<Self> {
        Some(Self { mode: Mode::parse(octal)?, id: Oid::parse(hex)? })
    }

    /// One NUL-terminated line for `git update-index -z --index-info`.
    pub fn index_line(&self, path: &RepoPath) -> Vec<u8> {
        [format!("{} {}\t", self.mode.octal(), self.id).as_bytes(), path.as_ref(), b"\0"].concat()
    }
}

#[derive(PartialEq)]
enum Node {
    Tree(Oid),
    Leaf(Entry),
}

type Tree = BTreeMap<Vec<u8>, Node>;

/// Where a tree is optional, `None` is the empty one.
pub struct Trees {
    pub objects: Objects,
    known: HashMap<Oid, Rc<Tree>>,
}

impl Trees {
    pub fn new(objects: Objects) -> Self {
        Self { objects, known: HashMap::new() }
    }

    pub fn entry(&mut self, top: Option<&Oid>, path: &RepoPath) -> Result<Option<Entry>> {
        let mut tree = self.tree(top)?;
        let mut names = path.as_bstr().split_str("/").peekable();
        while let Some(name) = names.next() {
            tree = match (tree.get(name), names.peek()) {
                (Some(Node::Tree(id)), Some(_)) => self.tree(Some(id))?,
                (Some(Node::Leaf(entry)), None) => return Ok(Some(entry.clone())),
                _ => break,
            };
        }
        Ok(None)
    }

    /// Each path that differs, with what `new` has there.
    pub fn changes(
        &mut self,
        old: Option<&Oid>,
        new: Option<&Oid>,
    ) -> Result<BTreeMap<RepoPath, Option<Entry>>> {
        let subtree =
            |node: Option<&Node>| if let Some(Node::Tree(id)) = node { Some(id.clone()) } else { None };
        let leaf =
            |node: Option<&Node>| if let Some(Node::Leaf(entry)) = node { Some(entry.clone()) } else { None };
        let mut changes = BTreeMap::new();
        let mut pending = vec![(RepoPath::default(), old.cloned(), new.cloned())];
        while let Some((dir, old, new)) = pending.pop() {
            let (old, new) = (self.tree(old.as_ref())?, self.tree(new.as_ref())?);
            let differing = old.keys().chain(new.keys()).filter(|&name| old.get(name) != new.get(name));
            for name in differing.collect::<BTreeSet<_>>() {
                let (before, after) = (old.get(name), new.get(name));
                if subtree(before) != subtree(after) {
                    pending.push((dir.join(name), subtree(before), subtree(after)));
                }
                if leaf(before) != leaf(after) {
                    changes.insert(dir.join(name), leaf(after));
                }
            }
        }
        Ok(changes)
    }

    fn tree(&mut self, id: Option<&Oid>) -> Result<Rc<Tree>> {
        let Some(id) = id else { return Ok(Rc::default()) };
        if let Some(known) = self.known.get(id) {
            return Ok(known.clone());
        }
        let parsed =
            self.objects.read(id.as_str())?.and_then(|object| parse(&object.data, id.as_str().len() / 2));
        let tree =
            Rc::new(parsed.ok_or_else(|| Error::Unexpected(format!("tree {id} is missing or malformed")))?);
        self.known.insert(id.clone(), tree.clone());
        Ok(tree)
    }
}

/// A name that stands twice could show us one entry and a checkout the other, so such a tree is malformed.
fn parse(mut data: &[u8], id_length: usize) -> Option<Tree> {
    let mut tree = Tree::new();
    while !data.is_empty() {
        let (octal, rest) = data.split_once_str(" ")?;
        let (name, rest) = rest.split_once_str("\0")?;
        let (digest, rest) = rest.split_at_checked(id_length)?;
        let id = Oid::from_digest(digest);
        let node = match octal {
            b"40000" | b"040000" => Node::Tree(id),
            _ => Node::Leaf(Entry { mode: Mode::parse(octal)?, id }),
        };
        if tree.insert(name.to_vec(), node).is_some() {
            return None;
        }
        data = rest;
    }
    Some(tree)
}
