//! Programs that remove, copy, move, link and overwrite files.

use crate::call::Call;
use crate::value::{Origin, Target, Value};
use crate::{Effect, Family, Loss, Operand, Role};

const MAX_SOURCES: usize = 10_000;

pub fn remove(call: &mut Call) {
    let options = call.options("");
    call.set_role(Role::Transparent);
    if !options.asks_for_help() {
        remove_files(call, &options.words(), options.has("-r -R --r[ecursive]"));
    }
}

/// Removing files one by one, by name, is a write like any other. Removing a tree or a selection destroys.
pub fn remove_files(call: &mut Call, files: &[&Value], recursive: bool) {
    if recursive {
        call.destroy_files("deletes directories with all that is in them", files, false);
    } else if files.iter().any(|file| file.is_plural()) {
        call.destroy_files("deletes every file that matches", files, false);
    }
    files.iter().for_each(|file| call.write(file, Effect::Remove { recursive }));
}

pub fn transfer(call: &mut Call) {
    let options = call.options("-t --t[arget-directory] -S --su[ffix]");
    let mut sources = options.words();
    let directory = options.value("-t --t[arget-directory]");
    let Some(destination) = directory.or_else(|| sources.pop()).filter(|_| !options.asks_for_help()) else {
        return;
    };
    if options.has("-b --b[ackup] --parents -l --l[ink] -s --sy[mbolic-link] --exchange") {
        return;
    }
    call.set_role(Role::Transparent);
    let transfer = Transfer {
        moves: call.name.ends_with("mv"),
        into_directory: directory.is_some(),
        content_only: options.has("-T --no-t[arget-directory]"),
    };
    transfer.declare(call, &sources, destination);
}

#[derive(Default)]
pub struct Transfer {
    pub moves: bool,
    pub into_directory: bool,
    pub content_only: bool,
}

impl Transfer {
    pub fn declare(&self, call: &mut Call, sources: &[&Value], destination: &Value) {
        if self.moves && destination.text == "/dev/null" {
            call.destroy_files("moves files to the null device", sources, false);
        }
        let takes_several = sources.len() > 1 || destination.text.ends_with('/');
        // `mv old/ new/` renames a directory if `new` doesn't exist.
        let renames_directory =
            matches!(sources, [only] if call.path(only).is_some_and(|path| path.is_dir()));
        if self.into_directory || (takes_several && !renames_directory) {
            call.does.directories.extend(call.path(destination));
        }
        call.does.writes_unknown |= sources.len() > MAX_SOURCES;
        for source in sources.iter().take(MAX_SOURCES) {
            match (call.operand(source), call.locate(destination)) {
                (Some(_), Target::Disposable) if self.moves => {
                    call.write(source, Effect::Remove { recursive: true })
                }
                (Some(from), _) => call.write(destination, self.effect(from, source)),
                // The text names the file, though not what will be in it.
                (None, Target::Local(Operand::Path(path)))
                    if !source.is_plural() && !takes_several && !path.is_dir() =>
                {
                    call.write(destination, Effect::Replace);
                    call.does.writes_unknown |= source.origin != Origin::Temporary && self.moves;
                }
                (None, Target::External) => call.write(destination, Effect::Replace),
                (None, _) => call.does.writes_unknown = true,
            }
        }
    }

    fn effect(&self, from: Operand, source: &Value) -> Effect {
        let from = match from {
            Operand::Path(path) if self.content_only || source.text == "." || source.text.ends_with("/.") => {
                Operand::Path(path.join("."))
            }
            other => other,
        };
        if self.moves { Effect::Move { from } } else { Effect::Copy { from } }
    }
}

pub fn link(call: &mut Call) {
    let options = call.options("-t --t[arget-directory] -S --su[ffix]");
    let (mut sources, here) = (options.words(), Value::known("."));
    let last = sources.pop_if(|_| options.operands.len() > 1 && !options.has("-t --t[arget-directory]"));
    let destination = options.value("-t --t[arget-directory]").or(last).unwrap_or(&here);
    call.set_role(Role::Transparent);
    if !options.has("-s --sy[mbolic]") {
        return Transfer::default().declare(call, &sources, destination);
    }
    for source in sources {
        // With `-r` the link's text depends on where both ends really lie.
        let is_known = source.is_literal() && !options.has("-r --r[elative]");
        let effect =
            if is_known { Effect::Symlink { to: source.text.clone().into() } } else { Effect::Replace };
        call.does.writes_unknown |= !source.is_literal();
        call.write(destination, effect);
    }
}

pub fn touch(call: &mut Call) {
    let options = call.options("-d --d[ate] -r --r[eference] -t --time");
    call.set_role(Role::Transparent);
    if !options.has("-c --no-c[reate]") {
        options.words().into_iter().for_each(|file| call.write(file, Effect::Touch));
    }
}

pub fn chmod(call: &mut Call) {
    // `-x` is a mode, so only these are options.
    let is_option = |word: &&Value| {
        word.text.starts_with("--")
            || word
                .text
                .strip_prefix('-')
                .is_some_and(|letters| letters.bytes().all(|letter| b"RcfvhHLP".contains(&letter)))
    };
    let (flags, operands): (Vec<_>, Vec<_>) = call.arguments.iter().partition(is_option);
    let Some((mode, files)) = operands.split_first().filter(|(mode, _)| mode.is_known()) else { return };
    if flags.iter().any(|flag| flag.text.starts_with("--ref")) {
        return;
    }
    let recursive = flags.iter().any(|flag| flag.text.contains('R') || flag.text.starts_with("--rec"));
    call.set_role(Role::Transparent);
    let executable = owner_may_execute(&mode.text);
    files.iter().for_each(|file| call.write(file, Effect::Chmod { executable, recursive }));
}

fn owner_may_execute(mode: &str) -> Option<bool> {
    if let Ok(bits) = u32::from_str_radix(mode, 8) {
        return Some(bits & 0o100 != 0);
    }
    let mut executable = None;
    for clause in mode.split(',') {
        let changes = clause.trim_start_matches(['u', 'g', 'o', 'a']);
        if changes.len() < clause.len() && !clause[..clause.len() - changes.len()].contains(['u', 'a']) {
            continue;
        }
        let mut operator = '+';
        for letter in changes.chars() {
            match letter {
                '=' => (operator, executable) = ('+', Some(false)),
                '+' | '-' => operator = letter,
                'x' => executable = Some(operator == '+'),
                _ => {}
            }
        }
    }
    executable
}

pub fn make_directory(call: &mut Call) {
    call.set_role(Role::Transparent);
    for dir in call.options("-m --mode").words() {
        call.does.directories.extend(call.path(dir));
    }
}

pub fn tee(call: &mut Call) {
    let options = call.options("");
    call.set_role(Role::Transparent);
    options
        .words()
        .into_iter()
        .for_each(|file| call.write_content(file, call.stdin, options.has("-a --a[ppend]")));
    call.does.output = call.stdin.clone();
}

pub fn dd(call: &mut Call) {
    for argument in call.arguments.iter().filter(|argument| argument.text.starts_with("of=")) {
        call.destroy_files("overwrites its output file", &[&argument.tail("of=".len())], false);
    }
}

const RSYNC_VALUED: &str = "-e --rsh --exclude --include --exclude-from --include-from --files-from -f --filter --rsync-path \
    --chmod --chown --bwlimit --timeout --port --log-file --backup-dir --link-dest --compare-dest --max-size --min-size \
    --max-delete --password-file -T --temp-dir --suffix -B -M --info --partial-dir";
const RSYNC_DELETING: &str = "--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded \
    --delete-missing-args";

pub fn rsync(call: &mut Call) {
    let options = call.options(RSYNC_VALUED);
    if options.has("-n --dry[-run] --list-only --help") {
        return;
    }
    let words = options.words();
    let Some((destination, sources)) = words.split_last() else { return };
    if options.has(RSYNC_DELETING) {
        lose_in_transfer(call, "deletes whatever the source lacks from the destination", &[destination]);
    }
    if options.has("--remove-source-files --remove-sent-files") {
        lose_in_transfer(call, "deletes the source files", sources);
    }
}

fn lose_in_transfer(call: &mut Call, summary: &'static str, places: &[&Value]) {
    let is_remote = |place: &&Value| place.text.split('/').next().is_some_and(|first| first.contains(':'));
    let (remote, local): (Vec<&Value>, _) = places.iter().copied().partition(is_remote);
    call.destroy_files(summary, &local, true);
    if !remote.is_empty() {
        call.destroy(Family::Files, summary, Loss::External);
    }
}
