//! Reads objects through one long-lived `git cat-file`.

use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{Error, Git, Result};

/// An object id in hex, of either hash.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Oid(Box<str>);

impl Oid {
    /// `None` for anything but a full id, and for git's all-zero "no object".
    pub fn parse(hex: impl AsRef<[u8]>) -> Option<Self> {
        let hex = hex.as_ref().trim_ascii();
        let valid = matches!(hex.len(), 40 | 64) && hex.iter().all(u8::is_ascii_hexdigit);
        (valid && hex.iter().any(|&digit| digit != b'0')).then(|| Self(hex.to_str_lossy().into()))
    }

    pub(crate) fn from_digest(digest: &[u8]) -> Self {
        Self(hex::encode(digest).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub struct Object {
    pub id: Oid,
    /// `blob`, `tree`, `commit` or `tag`.
    pub kind: String,
    pub data: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// Name, address and date, which a rebase, a cherry-pick and an amendment all keep.
    pub author: String,
    pub message: String,
}

impl Commit {
    pub fn parse(object: &Object) -> Option<Self> {
        let (header, message) = object.data.split_once_str("\n\n").unwrap_or((&object.data, b""));
        let values = |key: &'static str| {
            header.split_str("\n").filter_map(move |line| line.strip_prefix(key.as_bytes()))
        };
        (object.kind == "commit").then_some(Self {
            id: object.id.clone(),
            tree: values("tree ").find_map(Oid::parse)?,
            parents: values("parent ").filter_map(Oid::parse).collect(),
            author: values("author ").next()?.to_str_lossy().into_owned(),
            message: message.to_str_lossy().into_owned(),
        })
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

pub struct Objects {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Objects {
    /// `git` is a command with no arguments yet, which says where to run.
    pub fn start(git: Git) -> Result<Self> {
        let mut child = git.args(["cat-file", "--batch", "-z"]).spawn()?;
        let (requests, replies) =
            child.stdin.take().zip(child.stdout.take()).expect("both streams are piped");
        Ok(Self { child, requests, replies: BufReader::new(replies) })
    }

    /// The object that a revision such as `HEAD` or `ID:path` names.
    pub fn read(&mut self, revision: impl AsRef<[u8]>) -> Result<Option<Object>> {
        let revision = revision.as_ref();
        self.requests.write_all(&[revision, b"\0"].concat())?;
        let mut header = Vec::new();
        self.replies.read_until(b'\n', &mut header)?;
        let fields: Vec<_> = header.fields().collect();
        let found = match fields[..] {
            [id, kind, size] => Oid::parse(id).zip(size.to_str_lossy().parse::<usize>().ok()).zip(Some(kind)),
            [] => return Err(Error::Unexpected("`git cat-file` stopped".into())),
            _ => None,
        };
        let Some(((id, size), kind)) = found else {
            // "missing" comes after an echo of the request, newlines and all.
            for _ in revision.find_iter("\n") {
                self.replies.skip_until(b'\n')?;
            }
            return Ok(None);
        };
        let mut data = vec![0; size + 1];
        self.replies.read_exact(&mut data)?;
        data.pop();
        Ok(Some(Object { id, kind: kind.to_str_lossy().into_owned(), data }))
    }

    pub fn commit(&mut self, revision: &str) -> Result<Option<Commit>> {
        Ok(self.read(format!("{revision}^{{commit}}"))?.as_ref().and_then(Commit::parse))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
