//! This machine's signing key, and the public keys that a policy trusts.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use gateguard_host::{StateDir, files};
use ssh_key::private::Ed25519Keypair;
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey};

use crate::{Error, Result};

/// Keeps a seal from passing as any other SSH signature, and the other way round.
pub const NAMESPACE: &str = "gateguard-seal";
const FILE_NAME: &str = "key";
const MAX_KEY_FILE: u64 = 64 << 10;

/// An Ed25519 key, stored in OpenSSH's format.
pub struct Key {
    private: PrivateKey,
    public: String,
}

impl Key {
    /// `None` if there is none yet.
    pub fn load(state: &StateDir) -> Result<Option<Self>> {
        let path = state.join(FILE_NAME);
        match files::optional(files::read_text(&path, MAX_KEY_FILE)) {
            Ok(pem) => {
                pem.map(|pem| Self::parse(&pem).map_err(|cause| Error::Key { path, cause })).transpose()
            }
            Err(cause) => Err(Error::Io { path, cause }),
        }
    }

    /// Creates the key if there is none. Of several processes that do so at once, all get the same.
    pub fn ensure(state: &StateDir) -> Result<Self> {
        let path = state.join(FILE_NAME);
        if let Some(key) = Self::load(state)? {
            return Ok(key);
        }
        let cause = create(&path).err().unwrap_or_else(|| ErrorKind::NotFound.into());
        Self::load(state)?.ok_or(Error::Io { path, cause })
    }

    fn parse(pem: &str) -> ssh_key::Result<Self> {
        let private = PrivateKey::from_openssh(pem.trim())?;
        if private.is_encrypted() {
            return Err(ssh_key::Error::Encrypted);
        }
        if !private.key_data().is_ed25519() {
            return Err(ssh_key::Error::AlgorithmUnsupported { algorithm: private.algorithm() });
        }
        Ok(Self { public: private.public_key().to_openssh()?, private })
    }

    /// The line that goes in a policy's `signers`.
    pub fn public(&self) -> &str {
        &self.public
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        fingerprint(self.private.public_key().key_data())
    }

    /// An armoured signature, as `ssh-keygen -Y sign` writes it.
    pub(crate) fn sign(&self, message: &[u8]) -> Result<String> {
        Ok(self.private.sign(NAMESPACE, HashAlg::Sha512, message)?.to_pem(LineEnding::LF)?)
    }
}

fn create(path: &Path) -> io::Result<()> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| io::Error::other(error.to_string()))?;
    let key = PrivateKey::new(Ed25519Keypair::from_seed(&seed).into(), "gateguard");
    let pem = key.and_then(|key| key.to_openssh(LineEnding::LF)).map_err(io::Error::other)?;
    let mut staged = files::in_private_dir(path, || files::staged_beside(path))?;
    staged.write_all(pem.as_bytes())?;
    staged.as_file().sync_all()?;
    Ok(staged.persist_noclobber(path).map(drop)?)
}

/// One entry of a policy's `signers`. Its comment doesn't matter.
pub fn parse_signer(line: &str) -> Option<KeyData> {
    let words: Vec<_> = line.split_whitespace().take(2).collect();
    PublicKey::from_openssh(&words.join(" ")).ok().map(|key| key.key_data().clone())
}

pub fn fingerprint(key: &KeyData) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}
