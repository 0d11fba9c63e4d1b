//! `patch` and `git apply`: the files that a readable patch names.

use crate::call::Call;
use crate::escapes::unescape;
use crate::value::Value;
use crate::{Effect, Role};

pub fn patch(call: &mut Call) {
    let options = call.options(
        "-p --strip -i --input -d --directory -o --output -r --reject-file -F --fuzz -z --suffix -B -V -D",
    );
    if options.has("--dry-run -C --check") || options.asks_for_help() {
        return call.set_role(Role::Transparent);
    }
    if let Some(dir) = options.value("-d --directory") {
        call.place = call.place.enter(dir);
    }
    let words = options.words();
    if let Some(file) = options.value("-o --output").or(words.first().copied()) {
        return call.write(file, Effect::Modify);
    }
    let text = match options.value("-i --input") {
        Some(file) => call.read(file),
        None => call.input(),
    };
    let strip = options.value("-p --strip").and_then(|count| count.text.parse().ok());
    // It stays opaque, because it may leave `.orig` and `.rej` files.
    declare(call, &text.unwrap_or_default(), strip, "");
}

pub fn git_apply(call: &mut Call) {
    let options = call.options("-p -C --directory --exclude --include --whitespace");
    if options.has("--check --stat --numstat --summary --cached") && !options.has("--apply") {
        return call.set_role(Role::Transparent);
    }
    let texts: Option<Vec<_>> = match &options.words()[..] {
        [] => call.input().map(|text| vec![text]),
        files => files.iter().map(|file| call.read(file)).collect(),
    };
    let Some(texts) = texts else { return };
    call.set_role(if options.has("--reject") { Role::Opaque } else { Role::Transparent });
    let strip = options.value("-p").map_or(Some(1), |count| count.text.parse().ok());
    let prefix = options.value("--directory").map_or(String::new(), |dir| format!("{}/", dir.text));
    let here = call.place.clone();
    for text in texts {
        // A patch in git's format names its files from the top of the working tree.
        let top = text.contains("diff --git ").then(|| super::git::top_level(call)).flatten();
        call.place = top.map_or_else(|| here.clone(), |top| here.enter(&top));
        declare(call, &text, strip, &prefix);
    }
}

/// `strip` is how many leading directories to drop; `None` is all of them.
fn declare(call: &mut Call, patch: &str, strip: Option<usize>, prefix: &str) {
    let mut files = Vec::new();
    for name in named_files(patch) {
        let file = match strip {
            Some(count) => name.splitn(count.saturating_add(1), '/').nth(count),
            None => name.rsplit('/').next(),
        };
        files.extend(file.map(|file| format!("{prefix}{file}")));
    }
    call.does.writes_unknown |= files.is_empty();
    files.sort();
    files.dedup();
    files.into_iter().for_each(|file| call.write(&Value::known(file), Effect::Modify));
}

fn named_files(patch: &str) -> Vec<String> {
    let lines: Vec<_> = patch.lines().collect();
    let mut names = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let next = |offset: usize| lines.get(index + offset).copied().unwrap_or("");
        let header = |old_mark, new_mark, hunk| {
            Some((line.strip_prefix(old_mark)?, next(1).strip_prefix(new_mark)?))
                .filter(|_| next(2).starts_with(hunk))
        };
        if let Some((old, new)) = header("--- ", "+++ ", "@@").or_else(|| header("*** ", "--- ", "***")) {
            let new = file_name(new);
            names.push(if new == "/dev/null" { file_name(old) } else { new });
        } else if let Some((old, new)) =
            line.strip_prefix("diff --git ").and_then(|both| both.split_once(" b/"))
        {
            // Renames, copies, modes and binary files have no other header.
            names.push(format!("b/{new}"));
            let is_renamed = (1..5).any(|offset| next(offset).starts_with("rename from "));
            names.extend(is_renamed.then(|| old.to_owned()));
        }
    }
    names
}

fn file_name(header: &str) -> String {
    let name = header.split('\t').next().unwrap_or(header).trim_end();
    match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
        // Git writes each byte outside ASCII as an octal escape.
        Some(quoted) => {
            String::from_utf8_lossy(&unescape(quoted).chars().map(|byte| byte as u8).collect::<Vec<_>>())
                .into_owned()
        }
        None => name.to_owned(),
    }
}
