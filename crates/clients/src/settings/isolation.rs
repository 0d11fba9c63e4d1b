//! Claude Code's sandbox, set up so that only hooks can write the state directory or read the signing key.

use std::path::Path;

use gateguard_host::paths;
use serde_json::Value;

use super::document::Document;
use super::file::SettingsFile;
use super::hooks::items;
use super::{Place, Registered, SettingsError, Site};
use crate::Client;

const SANDBOX: &str = "sandbox";

/// The sandbox is on, no command may ask to leave it, and the client won't start where it can't be had.
const SWITCHES: [(&str, bool); 3] =
    [("enabled", true), ("allowUnsandboxedCommands", false), ("failIfUnavailable", true)];

/// On by default, which would let every sandboxed command skip the user's permission prompts.
const AUTO_ALLOW: &str = "autoAllowBashIfSandboxed";

/// An entry that a list of the settings must have.
struct Rule {
    object: &'static [&'static str],
    list: &'static str,
    entry: String,
}

impl Rule {
    fn path(&self) -> Vec<&'static str> {
        [self.object, &[self.list]].concat()
    }

    fn is_in(&self, settings: &Value) -> bool {
        let list = self.path().iter().fold(settings, |value, name| &value[name]);
        items(list).any(|entry| *entry == self.entry)
    }
}

fn rules(site: &Site) -> [Rule; 4] {
    let spelled = |path: &Path| paths::real(path).unwrap_or(path.to_owned()).to_string_lossy().into_owned();
    let (state, key) = (spelled(site.state.path()), spelled(&site.state.join("key")));
    let shell = |list, entry| Rule { object: &[SANDBOX, "filesystem"], list, entry };
    // In a permission rule, one slash starts at the project and two at the file system's root.
    let file_tools = |entry| Rule { object: &["permissions"], list: "deny", entry };
    [
        file_tools(format!("Edit(/{state}/**)")),
        file_tools(format!("Read(/{key})")),
        shell("denyWrite", state),
        shell("denyRead", key),
    ]
}

fn local_settings(site: &Site) -> Result<SettingsFile<'_>, SettingsError> {
    SettingsFile::open(site.settings_file(Client::Claude, Place::Local), site)
}

/// Writes the sandbox's settings into this checkout's local settings.
pub fn isolate(site: &Site) -> Result<Registered, SettingsError> {
    local_settings(site)?.change(|document| {
        let settings = document.value();
        if settings[SANDBOX]["enabled"] != true && settings[SANDBOX][AUTO_ALLOW].is_null() {
            document.set(&[SANDBOX], AUTO_ALLOW, false)?;
        }
        for (name, value) in SWITCHES {
            document.set(&[SANDBOX], name, value)?;
        }
        for rule in rules(site).into_iter().filter(|rule| !rule.is_in(&settings)) {
            document.list(rule.object, rule.list)?.append(rule.entry.into());
        }
        Ok(())
    })
}

#[derive(Debug, PartialEq, Eq)]
pub enum Isolation {
    Off,
    /// The settings that have gone since [`isolate`] wrote them.
    Incomplete(Vec<String>),
    /// Any of Claude Code's settings files can still exempt commands from the sandbox.
    On {
        exempt_commands: Vec<String>,
    },
}

/// How much of what [`isolate`] writes is in the local settings.
pub fn isolation(site: &Site) -> Result<Isolation, SettingsError> {
    let settings = local_settings(site)?.value()?;
    let (kept, gone): (Vec<_>, Vec<_>) = rules(site).into_iter().partition(|rule| rule.is_in(&settings));
    let changed = SWITCHES.iter().filter(|(name, value)| settings[SANDBOX][name] != *value);
    let lacking: Vec<_> = (changed.map(|(name, value)| format!("{SANDBOX}.{name}: {value}")))
        .chain(gone.iter().map(|rule| format!("{} in {}", rule.entry, rule.path().join("."))))
        .collect();
    if kept.is_empty() {
        return Ok(Isolation::Off);
    } else if !lacking.is_empty() {
        return Ok(Isolation::Incomplete(lacking));
    }
    let mut exempt_commands = Vec::new();
    for file in Place::ALL
        .map(|place| site.settings_file(Client::Claude, place))
        .into_iter()
        .filter(|file| file.is_file())
    {
        let settings = SettingsFile::open(file, site)?.value()?;
        exempt_commands.extend(
            items(&settings[SANDBOX]["excludedCommands"]).filter_map(Value::as_str).map(str::to_owned),
        );
    }
    Ok(Isolation::On { exempt_commands })
}

/// Takes our rules out, and puts each switch that is still as we set it back to what `original` had.
pub fn remove(document: &Document, original: &Document, site: &Site) {
    let (settings, earlier) = (document.value(), original.value());
    let added: Vec<_> =
        rules(site).into_iter().filter(|rule| rule.is_in(&settings) && !rule.is_in(&earlier)).collect();
    if added.is_empty() {
        return;
    }
    for (name, ours) in SWITCHES.into_iter().chain([(AUTO_ALLOW, false)]) {
        let Some(switch) = document.get(&[SANDBOX, name]).filter(|_| settings[SANDBOX][name] == ours) else {
            continue;
        };
        match earlier[SANDBOX][name].as_bool() {
            Some(theirs) => switch.set_value(theirs.into()),
            None => switch.remove(),
        }
    }
    for rule in added {
        let entries =
            document.get(&rule.path()).and_then(|list| list.array_value()).map(|list| list.elements());
        let ours = entries
            .into_iter()
            .flatten()
            .filter(|entry| entry.to_serde_value().is_some_and(|entry| entry == rule.entry));
        ours.for_each(|entry| entry.remove());
        document.prune(&rule.path(), original);
    }
}
