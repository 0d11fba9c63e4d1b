//! JSON objects read one level at a time.
//!
//! A value is decoded only when it is asked for, and skipping one takes no recursion, so neither the size nor the
//! depth of the rest matters. A field of the wrong type reads as absent.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Default)]
pub struct Object<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// A field's JSON text.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        let (_, value) = self.0.iter().rfind(|(key, _)| key.0 == name)?;
        Some(value.get()).filter(|json| *json != "null")
    }

    pub fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.raw(name) == Some("true")
    }

    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        let json = self.raw(name).filter(|json| json.starts_with('"'))?;
        serde_json::from_str(json).ok().map(|Text(text)| text)
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.text(name).is_some_and(|text| text == value)
    }

    pub fn string(&self, name: &str) -> Option<String> {
        self.text(name).map(Cow::into_owned)
    }

    /// Like [`Self::string`], where an empty string means "not given".
    pub fn given(&self, name: &str) -> Option<String> {
        self.string(name).filter(|text| !text.is_empty())
    }

    pub fn strings(&self, name: &str) -> Vec<String> {
        self.list(name).map(|Text(text)| text.into_owned()).collect()
    }

    /// Empty if the field is no object.
    pub fn object(&self, name: &str) -> Self {
        self.raw(name).and_then(|json| Self::parse(json).ok()).unwrap_or_default()
    }

    pub fn objects(&self, name: &str) -> Vec<Self> {
        self.list(name).collect()
    }

    fn list<T: Deserialize<'a>>(&self, name: &str) -> impl Iterator<Item = T> + use<'a, T> {
        let items = self.raw(name).and_then(|json| serde_json::from_str::<Vec<&RawValue>>(json).ok());
        items.into_iter().flatten().filter_map(|item| serde_json::from_str(item.get()).ok())
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectVisitor)
    }
}

struct ObjectVisitor;

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Object<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Object)
    }
}

/// A string in which half a surrogate pair becomes U+FFFD, as it does when a JavaScript client writes it to a file.
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Asked for bytes, serde_json hands such a half over as three bytes instead of failing.
        deserializer.deserialize_bytes(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Text(String::from_utf8_lossy(bytes)))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        const SURROGATE_LEAD: &[u8] = &[0xed];
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend((chunk.invalid() == SURROGATE_LEAD).then_some(char::REPLACEMENT_CHARACTER));
        }
        Ok(Text(text.into()))
    }
}
