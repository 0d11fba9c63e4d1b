//! What `tsconfig.json` and `package.json` say about where a specifier leads.
//!
//! An alias becomes a setting whose key is [`ALIAS`] and the specifier's pattern, and whose value is its destination.

use serde_json::Value;

use crate::path;
use crate::scan::Link;

pub const ALIAS: &str = "alias ";
const ENTRY_FIELDS: [&str; 5] = ["source", "types", "typings", "module", "main"];

pub fn settings(file: &str, text: &str) -> Vec<Link> {
    let Ok(json) = jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()) else {
        return Vec::new();
    };
    if path::file_name(file) == "package.json" { package(&json) } else { compiler_config(&json) }
}

/// Every string inside `value`: export conditions all count, since any of them may be the one in force.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn aliases<'v>(pattern: &str, destinations: &'v Value) -> impl Iterator<Item = Link> + use<'v> {
    let key = [ALIAS, pattern].concat();
    strings(destinations).into_iter().map(move |destination| Link::setting(&key, destination))
}

fn alias_table(table: &Value) -> impl Iterator<Item = Link> {
    table.as_object().into_iter().flatten().flat_map(|(pattern, destinations)| aliases(pattern, destinations))
}

fn compiler_config(json: &Value) -> Vec<Link> {
    let options = &json["compilerOptions"];
    let lists = [
        ("extends", &json["extends"]),
        ("references", &json["references"]),
        ("baseUrl", &options["baseUrl"]),
    ];
    let plain = lists
        .into_iter()
        .flat_map(|(key, value)| strings(value).into_iter().map(move |value| Link::setting(key, value)));
    plain.chain(alias_table(&options["paths"])).collect()
}

fn package(json: &Value) -> Vec<Link> {
    let mut links: Vec<Link> = alias_table(&json["imports"]).collect();
    let entries = ENTRY_FIELDS.iter().filter_map(|field| json[field].as_str());
    links.extend(entries.clone().map(|entry| Link::setting("entry", entry)));
    let Some(name) = json["name"].as_str() else { return links };
    links.push(Link::setting("name", name));
    match json["exports"].as_object().filter(|exports| exports.keys().all(|key| key.starts_with('.'))) {
        Some(exports) => {
            links.extend(exports.iter().flat_map(|(key, value)| aliases(&[name, &key[1..]].concat(), value)))
        }
        None => links.extend(aliases(name, &json["exports"])),
    }
    links.extend(
        entries.chain(["index", "src/index"]).map(|entry| Link::setting([ALIAS, name].concat(), entry)),
    );
    if json["exports"].is_null() {
        links.push(Link::setting(format!("{ALIAS}{name}/*"), "*"));
    }
    links
}
