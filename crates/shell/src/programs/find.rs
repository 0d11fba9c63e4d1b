//! `find` and `fd`: searches that may also delete, or run a command on what they find.

use super::search;
use crate::call::{Call, Launch};
use crate::options::{Options, Style, is_listed};
use crate::value::{Origin, Place, Stream, Value};
use crate::{Operand, Role, Search, glob};

const MAX_NAMES: usize = 16;

const NAME_TESTS: &str = "-name -iname -path -ipath -wholename -iwholename -regex -iregex";
const VALUED_TESTS: &str = "-type -xtype -mtime -atime -ctime -mmin -amin -cmin -newer -anewer -cnewer -newermt -size -perm -user \
    -group -uid -gid -links -inum -samefile -fstype -lname -ilname -used";
const VALUED_SETTINGS: &str = "-mindepth -printf -regextype -files0-from";

/// What a `find` expression asks for.
#[derive(Default)]
struct Expression<'a> {
    search: Search,
    /// Some test narrows what is found.
    filters: bool,
    required_names: Vec<&'a str>,
    deletes: bool,
    writes: bool,
    /// Each command, and whether it runs beside the file.
    commands: Vec<(&'a [Value], bool)>,
}

pub fn find(call: &mut Call) {
    let is_leading_option = |word: &&Value| is_listed("-H -L -P -E -X -d -s -x -O1 -O2 -O3 --", &word.text);
    let arguments = &call.arguments[call.arguments.iter().take_while(is_leading_option).count()..];
    let roots: Vec<_> = arguments.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).collect();
    let expression = Expression::read(&arguments[roots.len()..]);
    let here = Value::known(".");
    let starts = if roots.is_empty() { &[&here] } else { &roots[..] };
    call.looks_unless(expression.deletes || expression.writes);
    let follows_links = call.arguments.first().is_some_and(|first| first.text == "-L");
    let found = if follows_links { Value::many([]) } else { expression.narrow(call.found_under(starts)) };
    for &(command, beside) in &expression.commands {
        let place = beside.then_some(Place::Unknown);
        run_on(call, Launch { place, ..Launch::words(command) }, found.clone());
    }
    if expression.deletes || expression.writes {
        call.set_role(Role::Opaque);
    }
    if expression.deletes {
        let is_narrowed = found.origin != call.found_under(starts).origin;
        let targets = if is_narrowed { &[&found] } else { starts };
        call.destroy_files("deletes every file that it finds", targets, expression.filters);
    }
    search::record(call, expression.search, &roots, true);
    call.does.output = Stream::Items(vec![found]);
}

/// Globs, one of which the name of everything acted on must match. None, unless the expression is that plain.
fn required_names(words: &[Value]) -> Vec<&str> {
    let word = |index: usize| words.get(index).map_or("", |word| word.text.as_str());
    let mut names = Vec::new();
    let (mut index, mut depth, mut acted) = (0, 0, false);
    while index < words.len() {
        match word(index) {
            "-name" if !acted && words.get(index + 1).is_some_and(Value::is_literal) => {
                names.push(word(index + 1));
                index += 1;
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            "-o" if depth > 0 && word(index.wrapping_sub(2)) == "-name" && word(index + 1) == "-name" => {}
            "!" | "-not" if matches!(word(index + 1), "-path" | "-type" | "-newer") => {}
            "-o" | "-or" | "," | "!" | "-not" | "-name" | "-printf" | "-follow" => return Vec::new(),
            "-delete" | "-print" | "-print0" | "-exec" | "-execdir" | "-ok" | "-okdir"
                if names.is_empty() =>
            {
                return names;
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                (index, acted) = (index + command_length(&words[index + 1..]), true)
            }
            "-delete" | "-print" | "-print0" => acted = true,
            _ => {}
        }
        index += 1;
    }
    names
}

fn run_on(call: &mut Call, launch: Launch, found: Value) {
    call.wraps(Launch { placeholder: Some(("{}".into(), found)), stdin: Some(Stream::Empty), ..launch });
}

impl<'a> Expression<'a> {
    fn read(mut words: &'a [Value]) -> Self {
        let mut expression = Self { required_names: required_names(words), ..Self::default() };
        // For each open bracket, whether it is negated, and how many names had been seen.
        let mut groups: Vec<(bool, usize)> = Vec::new();
        let (mut negated, mut alternative_start) = (false, 0);
        let mut names = Vec::new();
        while let Some((word, rest)) = words.split_first() {
            let (word, value) = (word.text.as_str(), rest.first().map_or("", |value| value.text.as_str()));
            let inverted = negated != groups.last().is_some_and(|group| group.0);
            let mut taken = 0;
            match word {
                "(" => groups.push((inverted, std::mem::replace(&mut alternative_start, names.len()))),
                ")" => alternative_start = groups.pop().map_or(0, |group| group.1),
                "-o" | "-or" | "," => alternative_start = names.len(),
                "-prune" => names
                    .drain(alternative_start.min(names.len())..)
                    .for_each(|(test, name)| expression.exclude(test, name)),
                "-delete" => expression.deletes = true,
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => expression.writes = true,
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    taken = command_length(rest);
                    expression.commands.push((&rest[..taken], word.ends_with("dir")));
                }
                "-maxdepth" => (expression.search.depth, taken) = (Some(value.parse().unwrap_or(0)), 1),
                _ if is_listed(NAME_TESTS, word) && inverted => {
                    expression.exclude(word, value);
                    taken = 1;
                }
                _ if is_listed(NAME_TESTS, word) => {
                    names.push((word, value));
                    taken = 1;
                }
                _ => taken = usize::from(is_listed(VALUED_TESTS, word) || is_listed(VALUED_SETTINGS, word)),
            }
            expression.search.hidden_filter |= word == "-type" && (value == "d") != inverted;
            expression.filters |= (is_listed(NAME_TESTS, word) && value != "*")
                || word == "-empty"
                || (is_listed(VALUED_TESTS, word) && (word, value) != ("-type", "f"));
            negated = matches!(word, "!" | "-not") && !negated;
            words = rest.get(taken..).unwrap_or_default();
        }
        for (test, name) in names {
            expression.search.terms.push(name.to_owned());
            expression.search.includes.push(as_glob(test, name).unwrap_or_else(|| "*".into()));
        }
        expression
    }

    /// From all that lies under the roots to the files of the right name, so that the loss is measured on those.
    fn narrow(&self, found: Value) -> Value {
        let (Origin::Many(roots), 1..=MAX_NAMES) = (&found.origin, self.required_names.len()) else {
            return found;
        };
        let below = |root: &Operand| match root {
            Operand::Path(dir) => {
                let own_name = dir.file_name().unwrap_or_default().to_string_lossy();
                let is_found = self.required_names.iter().any(|name| glob::matches_text(name, &own_name));
                let start = glob::escape(&glob::slashed(dir)) + glob::EVERYWHERE;
                (!is_found).then(|| {
                    self.required_names.iter().map(|name| Operand::Glob(format!("{start}{name}"))).collect()
                })
            }
            Operand::Glob(_) => None,
        };
        Value::many(roots.iter().flat_map(|root| below(root).unwrap_or_else(|| vec![root.clone()])))
    }

    fn exclude(&mut self, test: &str, name: &str) {
        match as_glob(test, name) {
            Some(glob) => self.search.excludes.push(glob),
            None => self.search.hidden_filter = true,
        }
    }
}

/// In `-path`, a `*` also crosses directories.
fn as_glob(test: &str, name: &str) -> Option<String> {
    if test.ends_with("regex") {
        return None;
    }
    let name = name.strip_prefix("./").unwrap_or(name);
    let name = name.strip_prefix("*/").map_or_else(|| name.to_owned(), |rest| format!("**/{rest}"));
    Some(if name.ends_with("/*") { name + "*" } else { name })
}

/// The words of `-exec` end at `;`, or at a `+` that follows `{}`.
fn command_length(words: &[Value]) -> usize {
    let ends = |(index, word): (usize, &Value)| {
        word.text == ";" || (word.text == "+" && index > 0 && words[index - 1].text == "{}")
    };
    words.iter().enumerate().position(ends).unwrap_or(words.len())
}

const FD_VALUED: &str = "-e --extension -t --type -E --exclude -d --max-depth --min-depth --exact-depth --ignore-file -S --size \
    --changed-within --changed-before -o --owner -c --color -j --threads --base-directory --search-path --max-results --and --format";

pub fn fd(call: &mut Call) {
    let is_exec = |word: &Value| match word.text.strip_prefix('-') {
        Some(long) if long.starts_with('-') => long.starts_with("-exec"),
        Some(letters) => letters.ends_with(['x', 'X']) && !letters.contains(['e', 't', 'E']),
        None => false,
    };
    let (own, command) =
        call.arguments.split_at(call.arguments.iter().position(is_exec).unwrap_or(call.arguments.len()));
    let options = Options::parse(own, Style::Gnu, FD_VALUED);
    call.looks_unless(!command.is_empty() || options.has("-x -X"));
    if let Some(dir) = options.value("--base-directory") {
        call.place = call.place.enter(dir);
    }
    let mut roots = options.words();
    let mut terms: Vec<_> = roots.drain(..roots.len().min(1)).map(|pattern| pattern.text.clone()).collect();
    terms.extend(options.texts("--and"));
    roots.extend(options.values("--search-path"));
    let search = Search {
        terms,
        depth: options.value("-d --max-depth --exact-depth").map(|depth| depth.text.parse().unwrap_or(0)),
        includes: options
            .texts("-e --extension")
            .map(|extension| format!("*.{}", extension.trim_start_matches('.')))
            .collect(),
        excludes: options.texts("-E --exclude").collect(),
        hidden_filter: options.has("--ignore-file")
            || options.texts("-t --type").any(|kind| kind.starts_with('d')),
        ..Search::default()
    };
    search::record(call, search, &roots, true);
    if let Some((_, command)) = command.split_first() {
        let mut words = command[..command_length(command)].to_vec();
        if !words.iter().any(|word| word.text.contains("{}")) {
            words.push(Value::known("{}"));
        }
        let found = call.does.output.items().remove(0);
        run_on(call, Launch::words(words), found);
    }
}
