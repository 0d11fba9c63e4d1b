//! A settings file on disk, and the receipt from which our change to it can be undone exactly.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use gateguard_host::{files, os, paths};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::{Document, Problem};
use super::{Registered, SettingsError, Site, hooks, isolation};

const MAX_SIZE: u64 = 4 << 20;

type Result<T> = std::result::Result<T, SettingsError>;

#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    /// The file without us; `None` if there would be no file.
    original: Option<String>,
    /// The file as we left it.
    written: Option<String>,
    created_dir: bool,
}

pub struct SettingsFile<'a> {
    site: &'a Site,
    path: PathBuf,
    /// Where the bytes are: a symlink to a file of dotfiles stays a symlink.
    target: PathBuf,
    text: Option<String>,
}

impl<'a> SettingsFile<'a> {
    pub fn open(path: PathBuf, site: &'a Site) -> Result<Self> {
        let target = paths::real(&path).map_err(io_error(&path))?;
        let bytes = files::optional(files::read(&target, MAX_SIZE)).map_err(io_error(&path))?;
        let mut file = Self { site, path, target, text: None };
        file.text =
            bytes.map(String::from_utf8).transpose().map_err(|_| file.broken("not UTF-8 text".into()))?;
        Ok(file)
    }

    pub fn value(&self) -> Result<Value> {
        Ok(self.document()?.value())
    }

    pub fn change(
        &self,
        edit: impl FnOnce(&Document) -> std::result::Result<(), Problem>,
    ) -> Result<Registered> {
        let document = self.document()?;
        let before = document.value();
        edit(&document).map_err(|problem| self.broken(problem))?;
        let changed = document.value() != before;
        if changed {
            let (text, earlier) = (document.text(), self.receipt());
            let receipt = Receipt {
                original: self.without_us(&earlier)?,
                written: Some(text.clone()),
                created_dir: earlier.created_dir || !self.target.parent().is_some_and(Path::exists),
            };
            let (path, json) =
                (self.receipt_path(), serde_json::to_vec(&receipt).expect("strings always serialise"));
            files::write_private(&path, &json).map_err(io_error(&path))?;
            self.write(&text)?;
        }
        Ok(Registered { file: self.path.clone(), changed })
    }

    /// Takes out all that we put in, and says whether there was anything.
    pub fn revert(&self) -> Result<bool> {
        if !self.text.as_ref().is_some_and(|text| text.contains("hook") || text.contains("sandbox")) {
            return Ok(false);
        }
        let receipt = self.receipt();
        let original = self.without_us(&receipt)?;
        match &original {
            _ if original == self.text => {}
            Some(text) => self.write(text)?,
            None => fs::remove_file(&self.target).map_err(io_error(&self.path))?,
        }
        if let Some(dir) = self.target.parent().filter(|_| receipt.created_dir) {
            // Fails, as it should, while anything is left in it.
            fs::remove_dir(dir).ok();
        }
        fs::remove_file(self.receipt_path()).ok();
        Ok(original != self.text)
    }

    fn without_us(&self, receipt: &Receipt) -> Result<Option<String>> {
        if self.text.is_none() {
            return Ok(None);
        } else if self.text == receipt.written {
            return Ok(receipt.original.clone());
        }
        let parse = |text: &Option<String>| Document::parse(text.as_deref().unwrap_or_default());
        let original = parse(&receipt.original).map_err(|problem| self.broken(problem))?;
        let document = self.document()?;
        let before = document.value();
        hooks::remove(&document, &original);
        isolation::remove(&document, &original, self.site);
        if document.value() == before {
            return Ok(self.text.clone());
        }
        Ok((receipt.original.is_some() || !document.is_blank()).then(|| document.text()))
    }

    fn document(&self) -> Result<Document> {
        Document::parse(self.text.as_deref().unwrap_or_default()).map_err(|problem| self.broken(problem))
    }

    fn write(&self, text: &str) -> Result<()> {
        let mode = fs::metadata(&self.target).map_or(0o644, |metadata| os::mode(&metadata));
        files::write_with_mode(&self.target, &mut text.as_bytes(), mode).map_err(io_error(&self.path))
    }

    /// Without one, our entries are still found and removed; only the layout around them may differ.
    fn receipt(&self) -> Receipt {
        let bytes = fs::read(self.receipt_path()).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn receipt_path(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.target.hash(&mut hasher);
        self.site.state.join(format!("settings/{:016x}.json", hasher.finish()))
    }

    fn broken(&self, problem: Problem) -> SettingsError {
        SettingsError::Broken { file: self.path.clone(), problem }
    }
}

fn io_error(file: &Path) -> impl Fn(io::Error) -> SettingsError {
    move |cause| SettingsError::Io { file: file.to_owned(), cause }
}
