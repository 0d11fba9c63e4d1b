//! Programs whose output matters to the next command: text, paths and the content of files.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::Role;
use crate::call::Call;
use crate::escapes::unescape;
use crate::options::{Options, Style};
use crate::value::{Origin, Place, Stream, Value};

/// `printf` repeats its format for further arguments, up to this many bytes.
const MAX_PRINTED: usize = 4 << 20;

pub fn echo(call: &mut Call) {
    call.only_looks();
    let is_option = |word: &&Value| {
        word.text
            .strip_prefix('-')
            .is_some_and(|letters| letters.bytes().all(|letter| b"neE".contains(&letter)))
    };
    let (options, words) = call.arguments.split_at(call.arguments.iter().take_while(is_option).count());
    let mut line = Value::join(words);
    if options.iter().any(|option| option.text.contains('e')) {
        line.text = unescape(&line.text);
    }
    line.text.push('\n');
    call.does.output = Stream::Text(line);
}

pub fn printf(call: &mut Call) {
    let options = Options::parse(call.arguments, Style::Posix, "-v");
    call.only_looks();
    call.does.read_only = !options.has("-v");
    let Some((format, values)) = options.starting_at(0).split_first() else { return };
    if matches!(format.text.as_str(), "%s\\n" | "%s\\0") && values.iter().any(|value| !value.is_literal()) {
        call.does.output = Stream::Items(values.to_vec());
        return;
    }
    let pattern = unescape(&format.text).replace("%%", "\u{1}");
    let (mut text, mut left) = (String::new(), values.iter());
    loop {
        let mut pieces = pattern.split('%');
        text.extend(pieces.next());
        for piece in pieces {
            let after = piece.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
            text.extend([left.next().map_or("", |value| &value.text), after.get(1..).unwrap_or("")]);
        }
        if left.len() == 0 || left.len() == values.len() || text.len() > MAX_PRINTED {
            break;
        }
    }
    let is_known = format.is_known() && values.iter().all(Value::is_literal);
    call.does.output = Stream::Text(Value::new(
        text.replace('\u{1}', "%"),
        if is_known { Origin::Known } else { Origin::Unknown },
    ));
}

/// `cat`, `head` and other programs that show files.
pub fn show(call: &mut Call) {
    let options = call.options(match call.name {
        "head" | "tail" => "-n --lines -c --bytes -s --pid",
        "nl" => "-b -w -s -v -i -n",
        "bat" | "batcat" => "-l --language -r --line-range --style --theme --paging --pager",
        _ => "",
    });
    filter(call);
    if options.has("--pager")
        || (call.name == "less" && call.arguments.iter().any(|word| word.text.starts_with(['-', '+'])))
    {
        call.set_role(Role::Opaque);
    }
    let files: Vec<_> = options.words().into_iter().filter(|file| file.text != "-").collect();
    call.does.reads = files.iter().filter_map(|file| call.path(file)).collect();
    let takes_one = options.has("-1") && options.given.len() == 1 || options.texts("-n").eq(["1"]);
    call.does.output = match (&files[..], call.stdin) {
        _ if takes_one => Stream::Unknown,
        ([], Stream::File(path)) => {
            call.does.reads.push(path.clone());
            call.stdin.clone()
        }
        ([], _) if call.name == "cat" => call.stdin.clone(),
        ([], _) => return,
        ([file], _) => call.file_key(file).map_or(Stream::Unknown, Stream::File),
        _ => Stream::Unknown,
    };
}

/// A read-only program that passes on some of its input.
pub fn filter(call: &mut Call) {
    call.only_looks();
    call.does.output = match call.stdin {
        Stream::Items(items) if items.iter().all(|item| item.origin == Origin::Temporary) => {
            call.stdin.clone()
        }
        Stream::Items(items) if matches!(&items[..], [only] if only.glob.is_none()) => call.stdin.clone(),
        Stream::Items(items) => Stream::Items(vec![call.found_under(&items.iter().collect::<Vec<_>>())]),
        Stream::Text(text) => Stream::Text(Value::new(&text.text, Origin::Unknown)),
        other => other.clone(),
    };
}

/// Programs that print one path.
pub fn path(call: &mut Call) {
    call.only_looks();
    let options = call.options("");
    let printed = match (call.name, &options.words()[..]) {
        ("pwd", _) if call.place == Place::Temporary => Some(Value::new("{}", Origin::Temporary)),
        ("pwd", _) => call.place.path().map(path_value),
        ("which" | "command", [program]) => Some(Value::new(&program.text, Origin::Unknown)),
        ("dirname", [path]) if path.is_literal() => Some(dirname(path)),
        ("basename", [path]) if path.is_literal() => {
            Path::new(&path.text).file_name().map(|name| path_value(name.as_ref()))
        }
        ("realpath" | "readlink", [path]) if path.origin == Origin::Temporary => Some((*path).clone()),
        ("realpath" | "readlink", [path]) if call.name == "realpath" || options.has("-f -e -m") => call
            .path(path)
            .and_then(|path| gateguard_host::paths::real(&path).ok())
            .as_deref()
            .map(path_value),
        _ => None,
    };
    call.does.output = printed.map_or(Stream::Unknown, Stream::Text);
}

pub fn path_value(path: &Path) -> Value {
    Value::known(path.to_string_lossy())
}

pub fn dirname(path: &Value) -> Value {
    let parent = Path::new(&path.text).parent().filter(|parent| !parent.as_os_str().is_empty());
    Value {
        origin: if path.is_known() { Origin::Known } else { Origin::Unknown },
        ..path_value(parent.unwrap_or(Path::new(".")))
    }
}

pub fn mktemp(call: &mut Call) {
    call.set_role(Role::Transparent);
    call.does.output = Stream::Text(Value::new("{}", Origin::Temporary));
}

pub fn reverse(call: &mut Call) {
    call.only_looks();
    if let Some(text) = call.input() {
        let lines = text.lines().flat_map(|line| line.chars().rev().chain(['\n']));
        call.does.output = Stream::Text(Value::new(lines.collect::<String>(), Origin::Unknown));
    }
}

pub fn base64(call: &mut Call) {
    let options = call.options("-w -o --output");
    call.looks_unless(options.has("-o --output"));
    let decoded =
        call.input().filter(|_| options.has("-d -D --d[ecode]")).and_then(|text| decode_base64(&text));
    if let Some(bytes) = decoded {
        call.does.output = Stream::Text(Value::known(String::from_utf8_lossy(&bytes)));
    }
}

pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    STANDARD.decode(text.split_whitespace().collect::<String>()).ok()
}
