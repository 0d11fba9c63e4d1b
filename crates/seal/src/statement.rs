//! A seal as text: an in-toto statement on one line, then an SSH signature over that line.

use bstr::ByteSlice;
use gateguard_git::{Oid, RepoPath};
use serde::{Deserialize, Serialize};
use ssh_key::public::KeyData;
use ssh_key::{PublicKey, SshSig};

use crate::key::NAMESPACE;
use crate::{Cause, Key, Result};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:gateguard:seal:v1";
const LAST_LINE: &str = "-----END SSH SIGNATURE-----\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub commit: Oid,
    /// The `policy_digest` of the policy in force.
    pub policy: String,
    pub ledger_head: String,
    /// A path is listed once for each producer that had a hand in it.
    pub changes: Vec<Attested>,
    /// Git made this from a commit that had no seal, so it counts as unsealed too.
    pub replay_of_unsealed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Attested {
    pub path: RepoPath,
    pub producer: String,
    pub proof: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct InToto<P> {
    #[serde(rename = "_type")]
    kind: String,
    subject: [Subject; 1],
    predicate_type: String,
    predicate: P,
}

#[derive(Serialize, Deserialize)]
struct Subject {
    digest: CommitDigest,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommitDigest {
    git_commit: Oid,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Predicate {
    policy: String,
    ledger_head: String,
    changes: Vec<Attested>,
    replay_of_unsealed: bool,
}

impl Statement {
    pub(crate) fn signed(&self, key: &Key) -> Result<Seal> {
        let Self { commit, policy, ledger_head, changes, replay_of_unsealed } = self.clone();
        let statement = InToto {
            kind: STATEMENT_TYPE.into(),
            subject: [Subject { digest: CommitDigest { git_commit: commit } }],
            predicate_type: PREDICATE_TYPE.into(),
            predicate: Predicate { policy, ledger_head, changes, replay_of_unsealed },
        };
        let line = serde_json::to_string(&statement).expect("every key is a string") + "\n";
        let signature = key.sign(line.as_bytes())?;
        Ok(Seal((line + &signature).into()))
    }

    /// Reads what a seal claims. Only [`Seal::open`] shows that anyone signed it.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let InToto { kind, subject: [subject], predicate_type, predicate } =
            serde_json::from_slice(line).ok()?;
        let Predicate { policy, ledger_head, changes, replay_of_unsealed } = predicate;
        let commit = Oid::parse(subject.digest.git_commit.as_str())?;
        let known = kind == STATEMENT_TYPE && predicate_type == PREDICATE_TYPE;
        known.then_some(Self { commit, policy, ledger_head, changes, replay_of_unsealed })
    }
}

/// What stands in a note where a seal should, not yet checked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seal(pub Vec<u8>);

/// A statement and its signer, or what is wrong with the seal.
pub type Opened = std::result::Result<(Statement, KeyData), Cause>;

impl Seal {
    /// A note holds one seal, or several if the commit was sealed again.
    pub fn split(mut note: &[u8]) -> Vec<Self> {
        let mut seals = Vec::new();
        while !note.trim_ascii().is_empty() {
            let (seal, rest) =
                note.split_at(note.find(LAST_LINE).map_or(note.len(), |at| at + LAST_LINE.len()));
            seals.push(Self(seal.trim_ascii_start().into()));
            note = rest;
        }
        seals
    }

    /// Whether it ends as a seal does, so that another can follow it in a note.
    pub fn is_whole(&self) -> bool {
        self.0.ends_with(LAST_LINE.as_bytes())
    }

    /// The signature must be sound, and the statement about `commit`.
    pub fn open(&self, commit: &Oid) -> Opened {
        let (line, armour) = self.0.split_at(self.0.find_byte(b'\n').ok_or(Cause::Malformed)? + 1);
        let signature = SshSig::from_pem(armour).map_err(|_| Cause::Malformed)?;
        let signer = signature.public_key().clone();
        PublicKey::from(signer.clone()).verify(NAMESPACE, line, &signature).map_err(|_| Cause::Altered)?;
        match Statement::parse(line).ok_or(Cause::Malformed)? {
            statement if statement.commit == *commit => Ok((statement, signer)),
            statement => Err(Cause::Moved(statement.commit)),
        }
    }
}

#[cfg(test)]
mod tests {
    use gateguard_host::StateDir;
    use gateguard_testkit::Setup;

    use super::*;

    #[test]
    fn no_damaged_seal_says_anything_else() {
        let world = Setup::without_binary().build();
        let commit = Oid::parse(world.head()).unwrap();
        let change = Attested {
            path: RepoPath::new(&b"caf\xe9\n"[..]),
            producer: "git".into(),
            proof: "merged".into(),
        };
        let (policy, ledger_head) = (LAST_LINE.into(), String::new());
        let statement =
            Statement { commit, policy, ledger_head, changes: vec![change], replay_of_unsealed: true };
        let seal = statement.signed(&Key::ensure(&StateDir::at(&world.state)).unwrap()).unwrap();
        assert_eq!(Seal::split(&seal.0.repeat(2)), [seal.clone(), seal.clone()]);
        assert_eq!(seal.open(&statement.commit).unwrap().0, statement);

        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let (mut note, at) = (seal.0.clone(), random.usize(..seal.0.len()));
            match random.u8(..3) {
                0 => note[at] = random.u8(..),
                1 => note.truncate(at),
                _ => note.insert(at, random.u8(..)),
            }
            let mut opened =
                Seal::split(&note).into_iter().filter_map(|seal| seal.open(&statement.commit).ok());
            assert!(opened.all(|(said, _)| said == statement));
        }
    }
}
