//! The JSON Schema and the manual say what the code does.

use std::collections::BTreeSet;

use gateguard_config::{Formatter, Generator, Policy, Settings};
use serde_json::{Map, Value, json};

const SCHEMA: &str = include_str!("../../../schema/gateguard.schema.json");
const MANUAL: &str = include_str!("../../../docs/settings.md");

fn schema() -> Value {
    serde_json::from_str(SCHEMA).unwrap()
}

fn properties(schema: &Value) -> &Map<String, Value> {
    schema["properties"].as_object().unwrap()
}

/// Each key's dotted path and schema.
fn leaves() -> Vec<(String, Value)> {
    let inner = |(key, value): (&String, &Value)| match value.get("properties") {
        Some(_) => {
            properties(value).iter().map(|(name, leaf)| (format!("{key}.{name}"), leaf.clone())).collect()
        }
        None => vec![(key.clone(), value.clone())],
    };
    properties(&schema()).iter().flat_map(inner).collect()
}

/// What a file with this one key gives, which must be no problem. JSON is YAML.
fn read(path: &str, value: &Value) -> (Settings, Policy) {
    let text = path.rsplit('.').fold(value.clone(), |value, key| json!({key: value})).to_string();
    let (settings, problems) = Settings::parse(&text, &|_| None);
    assert_eq!(problems, [], "{text}");
    (settings, Policy::parse(&text).unwrap().unwrap_or_default())
}

#[test]
fn the_schema_has_exactly_the_keys_that_are_read() {
    let in_code =
        Settings::keys().map(str::to_owned).chain(Policy::KEYS.map(|key| format!("boundary.{key}")));
    assert_eq!(leaves().into_iter().map(|(path, _)| path).collect::<BTreeSet<_>>(), in_code.collect());
    for (kind, keys) in [("formatter", &Formatter::KEYS[..]), ("generator", &Generator::KEYS[..])] {
        let definition = &schema()["definitions"][kind];
        let described: BTreeSet<_> = properties(definition).keys().map(String::as_str).collect();
        assert_eq!(described, keys.iter().copied().collect());
    }
}

#[test]
fn a_default_changes_nothing_and_any_other_value_does() {
    for (path, leaf) in leaves() {
        let values = match (&leaf["enum"], leaf["type"].as_str()) {
            (Value::Array(choices), _) => choices.clone(),
            (_, Some("boolean")) => vec![json!(true), json!(false)],
            (_, Some("integer")) => vec![json!(0), json!(3)],
            (_, Some("string")) => vec![json!("text")],
            _ if leaf["$ref"].is_string() => vec![json!(["pre:bash:gateguard-fact-force"])],
            _ => vec![json!({"one": {"kind": "generator", "command": "make", "writes": "out"}})],
        };
        for value in values {
            assert_eq!(
                read(&path, &value) == Default::default(),
                value == leaf["default"],
                "{path}: {value}"
            );
        }
    }
}

#[test]
fn the_manual_names_every_setting() {
    for path in Settings::keys() {
        assert!(MANUAL.contains(&format!("`{}`", path.rsplit('.').next().unwrap())), "{path}");
    }
}
