//! Tells the names of fields from keys and first rows that are themselves data. In doubt they are data.

use std::collections::HashSet;
use std::mem::discriminant;

use super::date;
use super::shape::Key;
use super::value::Value;
use crate::words::{self, listed};

/// Words that fields are commonly named with, in the singular. Words that are also common given names are left out.
const VOCABULARY: &str = include_str!("field_words.txt");
const MAX_LABEL_CHARS: usize = 64;

fn is_field_word(word: &str) -> bool {
    let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let singular = word.strip_suffix("ies").map(|stem| format!("{stem}y"));
    let forms = [Some(word), word.strip_suffix('s'), word.strip_suffix("es"), singular.as_deref()];
    forms.into_iter().flatten().any(|form| listed(VOCABULARY, form))
}

/// Some word of it is a usual one for a field.
fn is_familiar(label: &str) -> bool {
    words::split(label).iter().any(|word| is_field_word(word))
}

/// Every word of it is.
pub fn is_well_known(label: &str) -> bool {
    let words = words::split(label);
    !words.is_empty() && words.iter().all(|word| is_field_word(word))
}

/// It isn't an address, a path, a number, a date, an identifier with a serial number, or a sentence.
pub fn could_name_a_column(label: &str) -> bool {
    let digits = label.chars().filter(char::is_ascii_digit).count();
    let has_year = label
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|part| part.len() == 4 && (part.starts_with("19") || part.starts_with("20")));
    let is_address =
        label.trim_start_matches('@').contains('@') || label.contains("://") || label.starts_with(['/', '~']);
    label.chars().count() <= MAX_LABEL_CHARS
        && label.split_whitespace().count() <= 8
        && (label.contains(char::is_alphabetic) || matches!(label, "#" | "%"))
        && (digits <= 2
            || (digits <= 4 && (has_year || label.len() > 2 * digits) && is_familiar(label))
            || listed("sha256 sha512", label))
        && !is_address
        && date::Form::of(label).is_none()
}

fn could_name_a_field(key: &str) -> bool {
    let is_dotted = key.contains(['.', '/', '\\']) && !is_well_known(key);
    could_name_a_column(key) && !is_dotted && !key.starts_with(|c: char| c.is_ascii_digit())
}

/// What a value is made of, as far as it tells a record's unlike fields from a map's like entries.
#[derive(PartialEq, Eq, Hash)]
enum Build<'v> {
    Number,
    Date,
    Plain(std::mem::Discriminant<Value>),
    /// With its first key in alphabetical order.
    Object(&'v str),
}

impl Build<'_> {
    fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }
}

fn build_of<'v>(key: &Key<'v>) -> Option<Build<'v>> {
    key.values.iter().find_map(|value| match value {
        Value::Null | Value::Missing => None,
        Value::Integer(_) | Value::Decimal => Some(Build::Number),
        Value::Text(text) if date::Form::of(text).is_some() => Some(Build::Date),
        Value::Object(entries) => {
            Some(Build::Object(entries.iter().map(|(name, _)| &**name).min().unwrap_or_default()))
        }
        plain => Some(Build::Plain(discriminant(plain))),
    })
}

/// What the keys of one place have in common.
struct Evidence {
    /// The values are of unlike kinds, as a record's are.
    is_mixed: bool,
    /// Most keys couldn't be names, or there are many and few are familiar.
    is_map: bool,
    /// The objects are rows that share their keys.
    are_records: bool,
    mostly_familiar: bool,
}

impl Evidence {
    fn of(keys: &[Key], kinds: &HashSet<&Build>, object_count: usize, are_rows: bool) -> Self {
        let fitting: Vec<&Key> = keys.iter().filter(|key| could_name_a_field(key.name)).collect();
        let familiar = fitting.iter().filter(|key| is_familiar(key.name)).count();
        let shared = keys.iter().filter(|key| 2 * key.values.len() > object_count).count();
        let is_mixed = kinds.len() > 1 && !kinds.iter().all(|build| build.is_object());
        let are_records = are_rows && 2 * shared >= keys.len().min(4) && (object_count > 1 || keys.len() > 1);
        // Each of `user_a`, `user_b` and `user_c` is familiar, but only by the word that they share.
        let first_word = |key: &Key| words::split(key.name).into_iter().next();
        let is_series = keys.len() > 1 && keys.iter().all(|key| first_word(key) == first_word(&keys[0]));
        Self {
            is_mixed,
            is_map: 2 * fitting.len() <= keys.len()
                || (!are_records && keys.len() > 6 && 3 * familiar < keys.len()),
            are_records,
            mostly_familiar: (is_mixed || !is_series) && 3 * familiar >= 2 * keys.len(),
        }
    }

    /// `twins` counts the keys, this one included, whose values are built alike.
    fn admits(&self, key: &Key, build: Option<&Build>, twins: usize, key_count: usize) -> bool {
        let name = key.name;
        let is_entry = match build {
            Some(Build::Object(_)) => twins > 1 || name.starts_with(char::is_uppercase),
            _ => twins > 3 && twins + 2 >= key_count && !self.mostly_familiar,
        };
        let wraps_rows =
            matches!(key.values[..], [Value::List(rows)] if matches!(rows.first(), Some(Value::Object(_))));
        if !could_name_a_field(name) || (self.is_map && !(self.is_mixed && is_well_known(name))) {
            false
        } else if self.are_records || is_well_known(name) {
            true
        } else if self.mostly_familiar && !name.contains(' ') {
            is_familiar(name) || (!is_entry && (self.is_mixed || key_count > 3))
        } else if key_count == 1 {
            wraps_rows && name.ends_with('s') && name.starts_with(char::is_lowercase)
        } else {
            self.is_mixed && !is_entry
        }
    }
}

/// For each of the keys found in `object_count` objects, whether it is the name of a field.
pub fn field_names(keys: &[Key], object_count: usize, are_rows: bool) -> Vec<bool> {
    let builds: Vec<Option<Build>> = keys.iter().map(build_of).collect();
    let evidence = Evidence::of(keys, &builds.iter().flatten().collect(), object_count, are_rows);
    let twins_of =
        |at: usize| (0..keys.len()).filter(|&other| builds[other] == builds[at]).collect::<Vec<_>>();
    let admitted =
        |at: usize| evidence.admits(&keys[at], builds[at].as_ref(), twins_of(at).len(), keys.len());
    let admitted: Vec<bool> = (0..keys.len()).map(admitted).collect();
    // Among entries that are data, one that happens to read like a field, such as `max`, is data too.
    let is_outvoted = |at: usize| {
        let twins = twins_of(at);
        let hidden = twins.iter().filter(|&&twin| !admitted[twin]).count();
        2 * hidden + usize::from(builds[at].as_ref().is_some_and(Build::is_object)) > twins.len()
    };
    (0..keys.len()).map(|at| admitted[at] && !is_outvoted(at)).collect()
}
