//! What a set of values have in common.

use std::collections::HashMap;

use serde::Serialize;

use super::labels;
use super::scalar::Tally;
use super::value::Value;

/// More different keys than this in one place are data, whatever they look like.
const MAX_FIELDS: usize = 400;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Shape {
    /// The kinds of plain value seen, such as `integer` or `date %d/%m/%Y`; also `list` and `object`.
    pub types: Vec<String>,
    /// Of a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Box<Shape>>,
    /// Of an object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// Of the values under an object's other keys, which may be data and aren't shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keyed: Option<Box<Shape>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Field {
    pub name: String,
    /// Some objects lack it.
    pub optional: bool,
    #[serde(flatten)]
    pub shape: Shape,
}

/// A key, and its value in each object that has it.
pub struct Key<'v> {
    pub name: &'v str,
    pub values: Vec<&'v Value>,
}

impl Shape {
    /// `are_rows` says that the values are the items of a list, so that objects among them are likely records.
    pub(super) fn of(values: &[&Value], are_rows: bool) -> Self {
        let mut tally = Tally::default();
        let (mut lists, mut objects) = (Vec::new(), Vec::new());
        for value in values {
            match value {
                Value::List(items) => lists.push(items),
                Value::Object(entries) => objects.push(entries.as_slice()),
                plain => tally.add_value(plain),
            }
        }
        let mut shape = Self { types: tally.types(), ..Self::default() };
        if !lists.is_empty() {
            shape.types.insert(0, "list".into());
            let items: Vec<&Value> = lists.into_iter().flatten().collect();
            shape.items = (!items.is_empty()).then(|| Box::new(Self::of(&items, true)));
        }
        if !objects.is_empty() {
            shape.types.insert(0, "object".into());
            shape.add_keys(&objects, are_rows);
        }
        shape
    }

    fn add_keys(&mut self, objects: &[&[(String, Value)]], are_rows: bool) {
        let (mut keys, mut positions) = (Vec::new(), HashMap::new());
        for (name, value) in objects.iter().copied().flatten() {
            let at = *positions.entry(name).or_insert_with(|| {
                keys.push(Key { name, values: Vec::new() });
                keys.len() - 1
            });
            keys[at].values.push(value);
        }
        let shown = if keys.len() > MAX_FIELDS {
            vec![false; keys.len()]
        } else {
            labels::field_names(&keys, objects.len(), are_rows)
        };
        let mut hidden = Vec::new();
        for (key, is_shown) in keys.into_iter().zip(shown) {
            if is_shown {
                let optional = key.values.len() < objects.len();
                self.fields.push(Field {
                    name: key.name.to_owned(),
                    optional,
                    shape: Self::of(&key.values, false),
                });
            } else {
                hidden.extend(key.values);
            }
        }
        self.keyed = (!hidden.is_empty()).then(|| Box::new(Self::of(&hidden, hidden.len() > 1)));
    }

    /// Like `{id: integer, tags?: [text]}`. Of each object at most `most` fields, those with dates before others.
    pub(super) fn brief(&self, most: usize) -> String {
        let alternatives = self.types.iter().map(|kind| match &**kind {
            "list" => format!("[{}]", self.items.as_ref().map(|items| items.brief(most)).unwrap_or_default()),
            "object" => format!("{{{}}}", self.brief_fields(most)),
            plain => plain.to_owned(),
        });
        if self.types.is_empty() { "…".into() } else { alternatives.collect::<Vec<_>>().join(" | ") }
    }

    fn brief_fields(&self, most: usize) -> String {
        let mut kept: Vec<usize> = (0..self.fields.len()).collect();
        kept.sort_by_cached_key(|&at| !self.fields[at].shape.has_date());
        kept.truncate(most);
        kept.sort_unstable();
        let cut = self.fields.len() - kept.len();
        let field = |field: &Field| {
            format!("{}{}: {}", field.name, if field.optional { "?" } else { "" }, field.shape.brief(most))
        };
        let parts = kept.into_iter().map(|at| field(&self.fields[at]));
        let keyed = self.keyed.iter().map(|values| format!("<key>: {}", values.brief(most)));
        parts.chain(keyed).chain((cut > 0).then(|| format!("and {cut} more"))).collect::<Vec<_>>().join(", ")
    }

    fn has_date(&self) -> bool {
        let mut inner = self
            .items
            .iter()
            .chain(&self.keyed)
            .map(|shape| &**shape)
            .chain(self.fields.iter().map(|field| &field.shape));
        self.types.iter().any(|kind| kind.starts_with("date")) || inner.any(Self::has_date)
    }
}
