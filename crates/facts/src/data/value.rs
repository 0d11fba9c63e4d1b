//! Reads JSON, JSON Lines, YAML and TOML into one kind of tree, keeping what was read before an error or a cut.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::shape::Shape;
use super::{DataShape, Format, yaml};

pub const MAX_DEPTH: usize = 24;
/// How the TOML parser presents a date: as a table with this one key.
const TOML_DATE_KEY: &str = "$__toml_private_datetime";

#[derive(Clone)]
pub enum Value {
    /// Not read: the input ended, or is nested too deeply.
    Missing,
    Null,
    Boolean,
    Integer(i128),
    Decimal,
    Text(String),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
}

/// Parser messages quote the input, so only the line of an error is passed on.
pub fn describe(text: &str, is_cut: bool, data: &mut DataShape) {
    let (values, bad_line) = match data.format {
        Format::Toml => from_toml(text),
        Format::Yaml => yaml::documents(text),
        _ => from_json(&with_finite_numbers(text), is_cut),
    };
    match (data.format, values.len()) {
        (Format::Json, 2..) => data.format = Format::Jsonl,
        (Format::Yaml, documents @ 2..) => data.notes.push(format!("{documents} documents")),
        _ => {}
    }
    let values: Vec<&Value> = values.iter().filter(|value| !matches!(value, Value::Missing)).collect();
    data.notes.extend(bad_line.map(|line| format!("syntax error in line {line}")));
    data.shape = (!values.is_empty()).then(|| Shape::of(&values, data.format == Format::Jsonl));
}

fn from_toml(text: &str) -> (Vec<Value>, Option<usize>) {
    match toml::from_str(text) {
        Ok(value) => (vec![value], None),
        Err(error) => (Vec::new(), Some(line_at(text, error.span().map_or(0, |span| span.start)))),
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. Only types matter here, so any decimal will do.
fn with_finite_numbers(text: &str) -> String {
    let spellings = ["NaN", "Infinity"].into_iter().filter(|word| text.contains(word));
    let places = spellings.flat_map(|word| [" ", ":", "[", ",", "-"].map(|before| (before, word)));
    places.fold(text.to_owned(), |text, (before, word)| {
        text.replace(&[before, word].concat(), &[before, "0.0"].concat())
    })
}

/// One value, or a sequence of them.
fn from_json(text: &str, is_cut: bool) -> (Vec<Value>, Option<usize>) {
    let mut reader = serde_json::Deserializer::from_str(text);
    let mut values = Vec::new();
    while values.is_empty() || reader.end().is_err() {
        let mut value = Value::Missing;
        let outcome = Fill { slot: &mut value, depth: 0 }.deserialize(&mut reader);
        values.push(value);
        match outcome {
            Ok(()) => {}
            Err(error) if error.is_eof() && is_cut => break,
            Err(error) => {
                return match jsonc_parser::parse_to_serde_value(text, &Default::default()) {
                    Ok(with_comments) => (vec![with_comments], None),
                    _ => (values, Some(error.line())),
                };
            }
        }
    }
    (values, None)
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut value = Self::Missing;
        Fill { slot: &mut value, depth: 0 }.deserialize(deserializer)?;
        Ok(value)
    }
}

/// Writes into its slot as it reads, so that a failure leaves the part before it.
struct Fill<'v> {
    slot: &'v mut Value,
    depth: usize,
}

impl Fill<'_> {
    fn set<E>(self, value: Value) -> Result<(), E> {
        *self.slot = value;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Fill<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.depth > MAX_DEPTH {
            IgnoredAny::deserialize(deserializer).map(drop)
        } else {
            deserializer.deserialize_any(self)
        }
    }
}

impl<'de> Visitor<'de> for Fill<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.set(Value::Null)
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.set(Value::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        self.set(Value::Boolean)
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.set(Value::Integer(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.set(Value::Integer(number.into()))
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        self.set(Value::Decimal)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.set(Value::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let mut items = Vec::new();
        let outcome = loop {
            let mut item = Value::Missing;
            let step = list.next_element_seed(Fill { slot: &mut item, depth: self.depth + 1 });
            match step {
                Ok(Some(())) => items.push(item),
                // A record that was cut short would make its last fields look optional.
                Err(_) if items.is_empty() => items.push(item),
                _ => {}
            }
            if !matches!(step, Ok(Some(()))) {
                break step.map(drop);
            }
        };
        *self.slot = Value::List(items);
        outcome
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut entries = Vec::new();
        let mut read_all = || {
            while let Some(key) = map.next_key::<String>()? {
                let mut value = Value::Missing;
                let outcome = map.next_value_seed(Fill { slot: &mut value, depth: self.depth + 1 });
                entries.push((key, value));
                outcome?;
            }
            Ok(())
        };
        let outcome = read_all();
        *self.slot = match entries.pop_if(|(key, _)| key == TOML_DATE_KEY) {
            Some((_, date)) => date,
            None => Value::Object(entries),
        };
        outcome
    }
}
