//! The environment's say in the settings. It wins over the file.

use crate::problem::quoted;
use crate::value::{OFF, ON, comma_list, is_one_of, whole_number};
use crate::{Problem, Settings};

const FILE_HOOK: &str = "pre:edit-write:gateguard-fact-force";
const SHELL_HOOK: &str = "pre:bash:gateguard-fact-force";
const GATE_OFF: [&str; 5] = ["off", "0", "false", "disabled", "disable"];

pub fn disable_hooks(settings: &mut Settings, ids: &[String]) {
    let is_on = |hook: &str| !ids.iter().any(|id| id.eq_ignore_ascii_case(hook));
    (settings.file_gate, settings.shell_gate) = (is_on(FILE_HOOK), is_on(SHELL_HOOK));
}

pub fn apply(settings: &mut Settings, lookup: &dyn Fn(&str) -> Option<String>, problems: &mut Vec<Problem>) {
    let variable = |name: &str| lookup(name).filter(|value| !value.trim().is_empty());
    let says = |name: &str, words: &[&str]| variable(name).is_some_and(|value| is_one_of(words, &value));
    let switch = |name: &str| variable(name).map(|value| is_one_of(&ON, &value));
    let mut number = |name: &str, otherwise: &str| {
        let value = variable(name)?;
        let number = whole_number(&value);
        if number.is_none() {
            let message = format!("{name} must be a whole number, not {}; {otherwise}", quoted(&value));
            problems.push(Problem { line: None, message });
        }
        Some(number)
    };

    if says("ECC_GATEGUARD", &GATE_OFF) || says("GATEGUARD_DISABLED", &["1"]) {
        settings.enabled = false;
    } else if !settings.enabled {
        settings.enabled = says("ECC_GATEGUARD", &ON) || says("GATEGUARD_DISABLED", &OFF);
    }
    if let Some(ids) = variable("ECC_DISABLED_HOOKS") {
        disable_hooks(settings, &comma_list(&ids));
    }
    if says("ECC_HOOK_PROFILE", &["minimal"]) {
        (settings.file_gate, settings.shell_gate) = (false, false);
    }
    if let Some(off) = switch("GATEGUARD_BASH_ROUTINE_DISABLED") {
        settings.gate_routine = !off;
    }
    settings.bughunt &= variable("GATEGUARD_BUGHUNT_DISABLED").is_none_or(|value| is_one_of(&OFF, &value));
    settings.metrics = switch("GATEGUARD_METRICS").unwrap_or(settings.metrics);
    if let Some(globs) = variable("GATEGUARD_EXEMPT_GLOBS") {
        settings.exempt_globs = comma_list(&globs);
    }
    if let Some(pattern) = variable("GATEGUARD_BASH_EXTRA_DESTRUCTIVE") {
        settings.destructive_pattern = Some(pattern);
    }
    if let Some(cap) = number("GATEGUARD_FACT_FORCE_MAX_DENIALS", "there is no cap") {
        settings.max_denials = cap;
    }
    if let Some(Some(full)) = number("GATEGUARD_FACT_FORCE_FULL_DENIALS", "it is ignored") {
        settings.full_denials = full;
    }
}
