//! The file commands of cmd.exe, and `robocopy`.

use super::{Handler, files};
use crate::Role;
use crate::call::Call;
use crate::options::{Options, Style};
use crate::syntax::Language;
use crate::value::Value;

pub fn handler(call: &Call) -> Option<Handler> {
    let is_switch =
        |word: &Value| word.text.starts_with('/') && word.text.split('/').all(|letter| letter.len() <= 1);
    match call.name {
        "rd" | "rmdir" | "del" | "erase"
            if call.language == Language::Cmd || call.arguments.iter().any(is_switch) =>
        {
            Some(remove)
        }
        "robocopy" => Some(robocopy),
        _ => None,
    }
}

fn remove(call: &mut Call) {
    let options = Options::parse(call.arguments, Style::Slash, "");
    call.language = Language::Cmd;
    call.set_role(Role::Transparent);
    let (paths, removes_files) = (options.words(), matches!(call.name, "del" | "erase"));
    if options.asks_for_help() {
        return;
    }
    if removes_files && options.has("/s") {
        // The names are matched in every directory below.
        let here = Value::known(".");
        let roots: Vec<_> = paths
            .iter()
            .map(|path| {
                if path.glob.is_some() {
                    super::dirname(&Value::known(path.text.replace('\\', "/")))
                } else {
                    here.clone()
                }
            })
            .collect();
        call.set_role(Role::Opaque);
        call.destroy_files(
            "deletes every file that matches",
            &roots.iter().chain(paths).collect::<Vec<_>>(),
            true,
        );
    } else if removes_files || options.has("/s") {
        files::remove_files(call, &paths, !removes_files);
    }
}

fn robocopy(call: &mut Call) {
    let has = |switch: &str| {
        call.arguments.iter().any(|word| {
            word.text.trim_start_matches('/').eq_ignore_ascii_case(switch) && word.text.starts_with('/')
        })
    };
    let [source, destination, ..] = call.arguments else { return };
    let (mirrors, moves) = (has("mir") || has("purge"), has("mov") || has("move"));
    if has("l") {
        return;
    }
    call.language = Language::Cmd;
    if mirrors {
        call.destroy_files("deletes whatever the source lacks from the destination", &[destination], true);
    } else if moves {
        call.destroy_files("deletes the source files", &[source], true);
    }
}
