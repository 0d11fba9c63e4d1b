//! The shape of a data file, without any of its values.
//!
//! All that leaves this module is fixed wording, counts, date patterns, and keys that were judged to be field names.

mod date;
mod labels;
mod scalar;
mod shape;
mod table;
mod value;
mod yaml;

use std::collections::HashSet;
use std::fmt;
use std::io::Read;
use std::path::Path;

use gateguard_host::{files, paths, text};
use serde::Serialize;

use crate::gather::Target;
use crate::index::{Deadline, Index};
use crate::scan::LinkKind;
use crate::{Request, path, references};
pub use shape::{Field, Shape};

/// For a quick answer and for a thorough one: how many files, and how much of each.
const QUICK: (usize, u64) = (4, 256 << 10);
const THOROUGH: (usize, u64) = (32, 4 << 20);
const MAX_NAMED_FILES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Jsonl,
    Csv,
    Yaml,
    Toml,
}

#[derive(Clone, Debug, Serialize)]
pub struct DataShape {
    pub path: String,
    pub format: Format,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub separator: Option<char>,
    /// Of one row, for CSV and JSON Lines. Missing if the file couldn't be read, which a note explains.
    pub shape: Option<Shape>,
    pub notes: Vec<String>,
}

impl Format {
    fn of(path: &str) -> Option<Self> {
        Some(match &*path::extension(path).to_ascii_lowercase() {
            "json" | "jsonc" => Self::Json,
            "jsonl" | "ndjson" => Self::Jsonl,
            "csv" | "tsv" => Self::Csv,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            _ => return None,
        })
    }
}

/// The shapes of the data files that code names, or of the target itself.
pub fn shapes(index: &Index, target: &Target, is_code: bool, request: &Request) -> Vec<DataShape> {
    let (most, sample) = if request.deadline.is_some() { QUICK } else { THOROUGH };
    // Data is often ignored by git, so the disk is asked rather than the index.
    let exists = |file: &str| index.root.join(file).is_file();
    let links =
        target.summary.of_kind(LinkKind::Path).filter(|link| is_code && Format::of(&link.spec).is_some());
    let named = links.take(MAX_NAMED_FILES).filter_map(|link| {
        let in_project =
            paths::real(Path::new(&link.spec)).ok().filter(|_| Path::new(&link.spec).is_absolute());
        let in_project = in_project.and_then(|file| paths::relative(index.root, &file));
        in_project.or_else(|| references::resolve(index, target.path, link, exists))
    });
    let mut seen = HashSet::new();
    let files = [target.path.to_owned()].into_iter().chain(named).filter(|file| seen.insert(file.clone()));
    let in_time = files.take_while(|_| !Deadline(request.deadline).has_passed());
    in_time.filter_map(|file| read(index.root, file, sample, request.is_sensitive)).take(most).collect()
}

fn read(root: &Path, path: String, sample: u64, is_sensitive: &dyn Fn(&Path) -> bool) -> Option<DataShape> {
    let format = Format::of(&path)?;
    let written = root.join(&path);
    let real = paths::real(&written).ok().filter(|real| real.starts_with(root))?;
    if is_sensitive(&written) || is_sensitive(&real) {
        return None;
    }
    let (file, metadata) = files::open_regular(&real).ok()?;
    let mut bytes = Vec::new();
    file.take(sample).read_to_end(&mut bytes).ok()?;
    let is_cut = metadata.len() > sample;
    let mut data = DataShape { path, format, separator: None, shape: None, notes: Vec::new() };
    let text = text::decode(&bytes);
    // JSON is read as far as it goes; the other formats lose the line that the cut falls in.
    let text = if is_cut && format != Format::Json {
        text.rsplit_once(['\n', '\r']).map_or(&*text, |(lines, _)| lines)
    } else {
        &text
    };
    match format {
        _ if text.trim().is_empty() => data.notes.push("empty".into()),
        _ if 4 * text.matches('\0').count() > text.len() => {
            data.notes.push("not text, or UTF-16 without a byte-order mark".into())
        }
        _ if text.starts_with("version https://git-lfs") => {
            data.notes.push("a Git LFS pointer, not the data".into())
        }
        Format::Csv => table::describe(text, &mut data),
        _ => value::describe(text, is_cut, &mut data),
    }
    data.notes.extend(is_cut.then(|| format!("judged from the first {}", text::size(sample))));
    Some(data)
}

impl DataShape {
    fn line(&self, most_fields: usize) -> String {
        let format = match (self.format, self.separator) {
            (Format::Json, _) => "JSON".into(),
            (Format::Jsonl, _) => "JSON Lines".into(),
            (Format::Yaml, _) => "YAML".into(),
            (Format::Toml, _) => "TOML".into(),
            (Format::Csv, Some('\t')) => "TSV".into(),
            (Format::Csv, Some(separator)) => format!("CSV, separator '{separator}'"),
            (Format::Csv, None) => "CSV".into(),
        };
        let notes =
            if self.notes.is_empty() { String::new() } else { format!(" ({})", self.notes.join("; ")) };
        let shape = self.shape.as_ref().map(|shape| shape.brief(most_fields)).unwrap_or_default();
        format!("{}: {format}{notes} {shape}", self.path)
    }
}

/// One clean line. With a precision, as in `{:.300}`, fields give way to counts until it fits.
impl fmt::Display for DataShape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = formatter.precision().unwrap_or(usize::MAX);
        let mut lines =
            [usize::MAX, 32, 24, 16, 12, 10, 8, 6, 4, 3, 2].into_iter().map(|most| self.line(most));
        let line = lines.find(|line| line.chars().count() <= limit).unwrap_or_else(|| self.line(1));
        formatter.write_str(&text::clean(&line, limit))
    }
}
