//! A settings file's JSON, edited in place so that comments, order and layout survive.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use crate::replay::BOM;

/// What is wrong with a file's content.
pub type Problem = String;

/// Gemini allows comments, and editors leave trailing commas. Anything looser is a mistake to point out.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Document {
    bom: bool,
    root: CstRootNode,
    top: CstObject,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let json = text.strip_prefix(BOM).unwrap_or(text);
        let root = CstRootNode::parse(json, &SYNTAX).map_err(|error| error.to_string())?;
        let top = root.object_value_or_create().ok_or("the settings are not a JSON object")?;
        Ok(Self { bom: text.starts_with(BOM), root, top })
    }

    pub fn text(&self) -> String {
        self.bom.then_some(BOM).into_iter().chain(self.root.to_string().chars()).collect()
    }

    pub fn value(&self) -> Value {
        self.top.to_serde_value().unwrap_or_default()
    }

    /// Nothing but an empty object: not even a comment.
    pub fn is_blank(&self) -> bool {
        self.root.to_string().split_whitespace().collect::<String>() == "{}"
    }

    pub fn get(&self, path: &[&str]) -> Option<CstObjectProp> {
        let (name, parents) = path.split_last()?;
        parents.iter().try_fold(self.top.clone(), |object, name| object.object_value(name))?.get(name)
    }

    /// The object at `path`, created if need be.
    fn object(&self, path: &[&str]) -> Result<CstObject, Problem> {
        path.iter().try_fold(self.top.clone(), |object, name| {
            object.object_value_or_create(name).ok_or_else(|| format!("\"{name}\" is not an object"))
        })
    }

    /// The list `name` of the object at `path`, created if need be.
    pub fn list(&self, path: &[&str], name: &str) -> Result<CstArray, Problem> {
        self.object(path)?.array_value_or_create(name).ok_or_else(|| format!("\"{name}\" is not a list"))
    }

    pub fn set(&self, path: &[&str], name: &str, value: impl Into<CstInputValue>) -> Result<(), Problem> {
        let object = self.object(path)?;
        match object.get(name) {
            Some(property) => property.set_value(value.into()),
            None => drop(object.append(name, value.into())),
        }
        Ok(())
    }

    /// Removes the empty lists and objects along `path`, innermost first, unless `original` had them too.
    pub fn prune(&self, path: &[&str], original: &Self) {
        for path in (1..=path.len()).rev().map(|length| &path[..length]) {
            let Some(property) = self.get(path).filter(|_| original.get(path).is_none()) else { continue };
            let content = property.value().map(|value| value.to_string()).unwrap_or_default();
            if matches!(content.split_whitespace().collect::<String>().as_str(), "{}" | "[]") {
                property.remove();
            }
        }
    }
}
