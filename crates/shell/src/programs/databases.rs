//! Database clients that take their statements as plain arguments.

use super::sql;
use crate::call::{Call, Launch};
use crate::options::{Options, Style, is_listed};
use crate::value::Value;
use crate::{Family, Loss};

pub fn statements(call: &mut Call, text: &str) {
    if let Some(summary) = destruction(call, text) {
        call.destroy(Family::Database, summary, Loss::External);
    }
}

/// Also follows a client's own commands that read a file of statements or run a shell command.
fn destruction(call: &mut Call, text: &str) -> Option<&'static str> {
    let mut found = sql::destruction(text);
    for (command, rest) in text.lines().filter_map(|line| line.trim().split_once(' ')) {
        if is_listed("\\i \\ir \\include \\. .read source SOURCE", command) {
            let file = Value::known(rest.trim_matches([' ', ';', '\'', '"']));
            found = found.or_else(|| sql::destruction(&call.read(&file)?));
        } else if is_listed("\\! .shell .system", command) {
            call.launch(Launch { hidden: true, ..Launch::bash(rest) });
        }
    }
    found
}

/// SQLite and DuckDB, whose database is a file that a snapshot can hold.
pub fn embedded(call: &mut Call) {
    let options = Options::parse(
        call.arguments,
        Style::Words,
        "-cmd --cmd -init -separator -newline -nullvalue -vfs -c -s -f",
    );
    let words = options.words();
    let Some((file, statements)) = words.split_first().filter(|(file, _)| file.text != ":memory:") else {
        return;
    };
    if options.has("-readonly --readonly") {
        return;
    }
    let mut texts: Vec<_> =
        statements.iter().map(|text| text.text.clone()).chain(options.texts("-cmd --cmd -c -s")).collect();
    texts.extend(options.values("-init -f").filter_map(|file| call.read(file)));
    texts.extend(call.input());
    if let Some(summary) = texts.iter().find_map(|text| destruction(call, text)) {
        let log = Value::new(format!("{}-wal", file.text), file.origin.clone());
        let log = call.path(&log).is_some_and(|path| path.exists()).then_some(&log);
        call.destroy_paths(
            Family::Database,
            summary,
            &[*file].into_iter().chain(log).collect::<Vec<_>>(),
            true,
        );
    }
}

pub fn redis(call: &mut Call, command: &[Value]) {
    let is_flush = |word: &str| {
        is_listed("flushall flushdb flush_all", &word.trim_matches(['"', '\'']).to_ascii_lowercase())
    };
    let destroys = match command {
        [] => call
            .input()
            .is_some_and(|text| text.lines().filter_map(|line| line.split_whitespace().next()).any(is_flush)),
        [verb, rest @ ..] => match verb.text.to_ascii_lowercase().as_str() {
            "del" | "unlink" => rest.iter().any(|key| key.is_plural() && !key.is_known()),
            "eval" => rest.first().is_some_and(|script| {
                let script = script.text.to_ascii_lowercase();
                script.split(['(', ',', ')']).any(is_flush)
                    || (script.contains("'keys'") && script.contains("'del'"))
            }),
            "cluster" | "function" => {
                rest.first().is_some_and(|what| is_listed("reset flush", &what.text.to_ascii_lowercase()))
            }
            "ft.dropindex" => true,
            verb => is_flush(verb),
        },
    };
    if destroys {
        call.destroy(Family::Database, "deletes keys in bulk", Loss::External);
    }
}
