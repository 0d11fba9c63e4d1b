//! Reads YAML documents into values, with anchors and merge keys applied and tags ignored.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle};

use super::value::{MAX_DEPTH, Value};

/// Aliases can multiply a small file without bound; past this many copied values they read as missing.
const MAX_COPIES: usize = 50_000;

/// A list or a mapping that is being read. A mapping's keys and values alternate.
struct Open {
    is_mapping: bool,
    anchor: Option<usize>,
    items: Vec<Value>,
}

/// The documents, and the line of a syntax error if there is one.
pub fn documents(text: &str) -> (Vec<Value>, Option<usize>) {
    let (mut documents, mut open) = (Vec::new(), Vec::<Open>::new());
    let (mut anchors, mut copies) = (HashMap::<usize, (Value, usize)>::new(), 0);
    for step in Parser::new_from_str(text) {
        let event = match step {
            Ok((event, _)) => event,
            Err(error) => return (documents, Some(error.marker().line())),
        };
        let anchor = event.anchor_id();
        let (value, anchor) = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                open.push(Open {
                    is_mapping: matches!(event, Event::MappingStart { .. }),
                    anchor,
                    items: Vec::new(),
                });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match open.pop() {
                Some(closed) if open.len() <= MAX_DEPTH => {
                    (collection(closed.is_mapping, closed.items), closed.anchor)
                }
                _ => (Value::Missing, None),
            },
            Event::Scalar { value, style, .. } => {
                let is_key =
                    open.last().is_some_and(|open| open.is_mapping && open.items.len().is_multiple_of(2));
                let is_typed = matches!(style, ScalarStyle::Plain { .. }) && !is_key;
                (if is_typed { plain(&value) } else { Value::Text(value.into_owned()) }, anchor)
            }
            other => {
                let Some(alias) = other.alias_id() else { continue };
                let known = anchors.get(&alias).filter(|_| copies < MAX_COPIES);
                copies += known.map_or(0, |(_, size)| *size);
                (known.map_or(Value::Missing, |(value, _)| value.clone()), None)
            }
        };
        anchors.extend(anchor.and_then(|anchor| Some((anchor, (value.clone(), size(&value, MAX_DEPTH)?)))));
        open.last_mut().map_or(&mut documents, |open| &mut open.items).push(value);
    }
    (documents, None)
}

/// How many values it holds, unless it is nested more than `depth` deep.
fn size(value: &Value, depth: usize) -> Option<usize> {
    let inner = |value| size(value, depth.checked_sub(1)?);
    let below: Option<usize> = match value {
        Value::List(items) => items.iter().map(inner).sum(),
        Value::Object(entries) => entries.iter().map(|(_, value)| inner(value)).sum(),
        _ => Some(0),
    };
    Some(1 + below?)
}

fn collection(is_mapping: bool, items: Vec<Value>) -> Value {
    if !is_mapping {
        return Value::List(items);
    }
    let (mut entries, mut merged) = (Vec::new(), Vec::new());
    let mut items = items.into_iter();
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        match (key, value) {
            (Value::Text(key), Value::List(bases)) if key == "<<" => merged.extend(bases),
            (Value::Text(key), base) if key == "<<" => merged.push(base),
            (Value::Text(key), value) => entries.push((key, value)),
            (_, value) => entries.push((String::new(), value)),
        }
    }
    let bases = merged
        .into_iter()
        .filter_map(|base| if let Value::Object(entries) = base { Some(entries) } else { None });
    entries.extend(bases.flatten());
    let mut seen = std::collections::HashSet::new();
    entries.retain(|(key, _)| seen.insert(key.clone()));
    Value::Object(entries)
}

fn plain(text: &str) -> Value {
    let is_decimal = || text.ends_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Value::Boolean,
        _ => match text.parse() {
            Ok(number) => Value::Integer(number),
            Err(_) if is_decimal() => Value::Decimal,
            Err(_) => Value::Text(text.to_owned()),
        },
    }
}
