//! Tells the names of fields from keys and first rows that are themselves data. In doubt they are data.

use std::collections::HashMap;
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

/// For each of the keys found in `object_count` objects, whether it is the name of a field.
pub fn field_names(keys: &[Key], object_count: usize, are_rows: bool) -> Vec<bool> {
    let builds: Vec<Option<Build>> = keys.iter().map(build_of).collect();
    let mut alike: HashMap<&Build, usize> = HashMap::new();
    builds.iter().flatten().for_each(|build| *alike.entry(build).or_default() += 1);
    let is_object = |build: &&Build| matches!(build, Build::Object(_));
    let is_mixed = alike.len() > 1 && !alike.keys().all(is_object);

    let fit: Vec<bool> = keys.iter().map(|key| could_name_a_field(key.name)).collect();
    let familiar: Vec<bool> =
        keys.iter().zip(&fit).map(|(key, fits)| *fits && is_familiar(key.name)).collect();
    let count = |flags: &[bool]| flags.iter().filter(|flag| **flag).count();
    let is_map = 2 * count(&fit) <= keys.len();
    // Each of `user_a`, `user_b` and `user_c` is familiar, but only by the word that they share.
    let first_word = |key: &Key| words::split(key.name).into_iter().next();
    let is_series =
        !is_mixed && keys.len() > 1 && keys.iter().all(|key| first_word(key) == first_word(&keys[0]));
    let mostly_familiar = !is_series && 3 * count(&familiar) >= 2 * keys.len();
    let are_records = are_rows
        && 2 * keys.iter().filter(|key| 2 * key.values.len() > object_count).count() >= keys.len().min(4);

    let judge = |(at, key): (usize, &Key)| {
        let twins = builds[at].as_ref().map_or(0, |build| alike[build]);
        let is_entry = match builds[at] {
            Some(Build::Object(_)) => twins > 1 || key.name.starts_with(char::is_uppercase),
            _ => twins > 3 && twins + 2 >= keys.len(),
        };
        let wraps_rows =
            matches!(key.values[..], [Value::List(rows)] if matches!(rows.first(), Some(Value::Object(_))));
        let is_wrapper = keys.len() == 1
            && wraps_rows
            && key.name.ends_with('s')
            && key.name.starts_with(char::is_lowercase);
        match () {
            _ if !fit[at] => false,
            _ if is_well_known(key.name) => !is_map || is_mixed,
            _ if is_map => false,
            _ if are_records => object_count > 1 || keys.len() > 1 || familiar[at],
            _ if is_mixed => !is_entry || (familiar[at] && mostly_familiar),
            _ => {
                is_wrapper
                    || (mostly_familiar
                        && !key.name.contains(' ')
                        && (familiar[at] || !is_entry && count(&familiar) > 2))
            }
        }
    };
    keys.iter().enumerate().map(judge).collect()
}
