//! Reads seals out of notes trees, which anyone may have written.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use gateguard_git::{Git, Objects, Oid, Result};

use crate::REFS;
use crate::statement::Seal;

/// Room for a commit of about a million files. Anything larger is not read.
const MAX_OBJECT: u64 = 128 << 20;

/// A commit that has a note is listed even if no seal could be read from it.
pub type Seals = BTreeMap<Oid, BTreeSet<Seal>>;

/// `git` makes a command with no arguments yet, which says where to run.
pub struct Notes<'a> {
    git: &'a dyn Fn() -> Git,
    objects: Objects,
}

impl<'a> Notes<'a> {
    pub fn open(git: &'a dyn Fn() -> Git) -> Result<Self> {
        Ok(Self { git, objects: Objects::start(git())? })
    }

    /// Descends only towards `commits`, so the cost doesn't grow with the number of other seals.
    pub fn seals(&mut self, tips: &[Oid], commits: &[Oid]) -> Result<Seals> {
        let wanted: BTreeSet<&str> = commits.iter().map(Oid::as_str).collect();
        let leads_on = |name: &str| wanted.range(name..).next().is_some_and(|id| id.starts_with(name));
        let mut seals = Seals::new();
        // Pairs of the start of a commit id, and the tree or note that is filed under it.
        let mut level: BTreeSet<_> =
            tips.iter().map(|tip| (String::new(), format!("{tip}^{{tree}}"))).collect();
        while !level.is_empty() {
            let sizes = self.sizes(level.iter().map(|(_, object)| object))?;
            for ((name, object), size) in std::mem::take(&mut level).into_iter().zip(sizes) {
                let object = if size.is_some_and(|size| size <= MAX_OBJECT) {
                    self.objects.read(object)?
                } else {
                    None
                };
                if let Some(commit) = Oid::parse(&name).filter(|id| wanted.contains(id.as_str())) {
                    seals
                        .entry(commit)
                        .or_default()
                        .extend(object.iter().flat_map(|note| Seal::split(&note.data)));
                } else if let Some(tree) = object.filter(|object| object.kind == "tree") {
                    let children = tree_entries(&tree.data, tree.id.as_str().len() / 2)
                        .map(|(part, id)| (name.clone() + &part.to_str_lossy(), id))
                        .filter(|(longer, _)| longer.len() > name.len() && leads_on(longer));
                    level.extend(children.map(|(longer, id)| (longer, hex::encode(id))));
                }
            }
        }
        Ok(seals)
    }

    /// The commits whose notes `old` has, and `new` has changed or lacks.
    pub fn displaced(&self, old: &Oid, new: &Oid) -> Result<Vec<Oid>> {
        let diff = ["diff-tree", "-r", "--name-only", "--diff-filter=DMT", old.as_str(), new.as_str()];
        Ok((self.git)()
            .args(diff)
            .bytes()?
            .lines()
            .filter_map(|path| Oid::parse(path.replace("/", "")))
            .collect())
    }

    fn sizes<'n>(&self, objects: impl Iterator<Item = &'n String>) -> Result<Vec<Option<u64>>> {
        let names: String = objects.flat_map(|object| [object, "\n"]).collect();
        let sizes =
            (self.git)().args(["cat-file", "--buffer", "--batch-check=%(objectsize)"]).input(names).text()?;
        Ok(sizes.lines().map(|size| size.parse().ok()).collect())
    }
}

/// The tips of all seal refs.
pub fn tips(git: Git) -> Result<Vec<Oid>> {
    let listed = git.args(["for-each-ref", "--format=%(objectname)", REFS]).bytes()?;
    Ok(listed.lines().filter_map(Oid::parse).collect())
}

/// Names and raw ids.
fn tree_entries(mut tree: &[u8], id_length: usize) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (header, rest) = tree.split_once_str(b"\0")?;
        let (id, rest) = rest.split_at_checked(id_length)?;
        tree = rest;
        Some((header.split_once_str(" ")?.1, id))
    })
}
