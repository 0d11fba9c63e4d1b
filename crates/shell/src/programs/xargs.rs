//! `xargs` and `parallel`: a command whose last arguments come from its input.

use crate::Role;
use crate::call::{Call, Launch};
use crate::options::{Options, Style};
use crate::value::{Stream, Value};

const XARGS_VALUED: &str =
    "-a --arg-file -d --delimiter -E -e? -I -i? -J -L -l? -n --max-args -P --max-procs -s --max-chars -R -S";
const PARALLEL_VALUED: &str = "-j --jobs -P -n -N -L -I -a --arg-file -d -S --sshlogin --colsep --timeout --joblog --results --halt \
    --retries --delay --workdir --env --tmpdir";
/// A known line of input is put into this many words, this many times each. Other marks stand for any paths.
const MAX_FILLED: usize = 16;
const MAX_LINE_BYTES: usize = 1024;

pub fn xargs(call: &mut Call) {
    let options = Options::parse(call.arguments, Style::Posix, XARGS_VALUED);
    let mut words = options.starting_at(0).to_vec();
    if words.is_empty() {
        call.does.output = call.stdin.clone();
        return call.set_role(Role::Transparent);
    }
    let items = if options.has("-a --arg-file") { vec![Value::many([])] } else { call.stdin.items() };
    let mut placeholder = None;
    if options.has("-I -i -J --replace") {
        let mark = options.value("-I -i -J --replace").map_or("{}", |mark| &mark.text);
        if let Some(line) =
            only_line(call.stdin).filter(|_| !mark.is_empty() && !options.has("-a --arg-file"))
        {
            words
                .iter_mut()
                .take(MAX_FILLED)
                .for_each(|word| word.text = word.text.replacen(mark, line, MAX_FILLED));
        }
        placeholder = Some((mark.to_owned(), as_one(items))).filter(|_| !mark.is_empty());
    } else {
        words.extend(items);
    }
    call.wraps(Launch { placeholder, stdin: Some(Stream::Empty), ..Launch::words(words) });
}

pub fn parallel(call: &mut Call) {
    let options = Options::parse(call.arguments, Style::Posix, PARALLEL_VALUED);
    if options.has("--dry-run --dryrun") {
        return;
    }
    let mut groups = options.starting_at(0).split(|word| word.text.starts_with(":::"));
    let command = Value::join(groups.next().unwrap_or_default()).text;
    let listed: Vec<_> = groups.flatten().cloned().collect();
    if command.is_empty() {
        let lines = listed.into_iter().map(|line| line.text).chain(call.input());
        return lines.for_each(|line| call.wraps(Launch::bash(line)));
    }
    let item = as_one(if listed.is_empty() { call.stdin.items() } else { listed });
    let text = if command.contains("{}") { command } else { command + " {}" };
    call.wraps(Launch {
        placeholder: Some(("{}".into(), item)),
        stdin: Some(Stream::Empty),
        ..Launch::bash(text)
    });
}

fn only_line(input: &Stream) -> Option<&str> {
    let Stream::Text(text) = input else { return None };
    Some(text.text.trim())
        .filter(|line| text.is_literal() && line.len() < MAX_LINE_BYTES && !line.contains('\n'))
}

/// One value that stands for any of the items.
fn as_one(mut items: Vec<Value>) -> Value {
    items.pop_if(|last| !last.is_literal()).filter(|_| items.is_empty()).unwrap_or_else(|| Value::many([]))
}
