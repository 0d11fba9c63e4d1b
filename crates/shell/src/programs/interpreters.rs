//! Python, Node, Ruby, Perl and PHP: where their code comes from.

use super::code::{self, Tongue};
use super::{editors, packages, rules};
use crate::call::Call;
use crate::options::{Options, Style};
use crate::table::Section;
use crate::value::{Stream, Value};

/// An interpreter's language, the options that give it code, and the other options that take a value.
fn grammar(name: &str) -> Option<(Tongue, &'static str, &'static str)> {
    Some(match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "python" | "pypy" | "py" | "ipython" => (Tongue::Python, "-c", "-m -W -X"),
        "node" | "nodejs" | "tsx" | "ts-node" => (
            Tongue::JavaScript,
            "-e --eval",
            "-r --require --import --loader --input-type --env-file -C --run",
        ),
        "ruby" => (Tongue::Ruby, "-e", "-r -I -C -E -i? -F? -0? -W?"),
        "perl" => (Tongue::Perl, "-e -E", "-I -M? -m? -i? -F? -C? -x?"),
        "php" => (Tongue::Php, "-r", "-d -c -S -t"),
        _ => return None,
    })
}

pub fn run(call: &mut Call) {
    let Some((tongue, inline, valued)) = grammar(call.name) else { return };
    let options = Options::parse(call.arguments, Style::Posix, &format!("{inline} {valued}"));
    let operands = options.starting_at(0);
    if let Some((given, module)) = options
        .named("-m")
        .find_map(|given| Some((given.at, given.value.as_ref()?)))
        .filter(|_| tongue == Tongue::Python)
    {
        let after = given + 1 + usize::from(call.arguments[given].text.ends_with("-m"));
        return rules::apply_as(call, &module.text, call.arguments.get(after..).unwrap_or_default());
    }
    if let Some(name) = options.value("--run") {
        packages::run_script(call, &name.text, operands);
        return;
    }
    let mut texts: Vec<_> = options.texts(inline).collect();
    if tongue == Tongue::JavaScript && texts.is_empty() && options.has("-p --print") {
        texts.extend(operands.first().map(|text| text.text.clone()));
    }
    if !texts.is_empty() {
        code::scan(call, &texts.join("\n"), tongue, false);
        if options.has("-i") && matches!(tongue, Tongue::Perl | Tongue::Ruby) {
            editors::edit_in_place(call, &options.words(), options.value("-i"));
        }
    } else if operands.first().is_some_and(|script| script.text != "-") {
        let only_checks = options.has(if tongue == Tongue::Php { "-l" } else { "-c --check --test" });
        if !only_checks {
            script(call, call.name, operands);
        }
    } else if let Some(text) = call.input() {
        code::scan(call, &text, tongue, matches!(call.stdin, Stream::File(_)));
    }
}

/// `words` are a script and its arguments. One that the tables know, as `manage.py`, is judged by its verbs.
pub fn script(call: &mut Call, interpreter: &str, words: &[Value]) {
    let name = crate::query::program_name(&words[0].text);
    if Section::of(&name).is_none()
        && let Some(text) = call.read(&words[0])
    {
        scan_file(call, interpreter, &text);
    }
    rules::apply_as(call, &name, &words[1..]);
}

pub fn scan_file(call: &mut Call, interpreter: &str, text: &str) {
    if let Some((tongue, ..)) = grammar(interpreter) {
        code::scan(call, text, tongue, true);
    }
}
