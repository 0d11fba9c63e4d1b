//! Carries out the first rule of a table's section that fits a command.

use super::code::{self, Tongue};
use super::{databases, output};
use crate::call::{Call, Launch};
use crate::options::{Options, is_listed};
use crate::query::program_name;
use crate::table::Section;
use crate::value::{Place, Stream, Value};
use crate::{Family, Loss, Role};

const MAX_HANDOVERS: u8 = 8;
/// With one of these, no program destroys anything.
const REHEARSALS: &str =
    "--help -help -? /? --dry-run --dryrun -dry-run --dry --what-if -whatif -WhatIf --pretend --simulate";

/// Images that start the program of their name.
const TOOL_IMAGES: &str =
    "aws terraform pulumi kubectl helm git flyway liquibase migrate dbmate rclone restic mc";

/// Applies the program's section, else the one for `mkfs.*` or `remove-*`, else the one for unknown programs.
pub fn apply_table(call: &mut Call, name: &str) {
    let family = || Section::of(&format!("{}*", &name[..=name.find(['.', '-', '_'])?]));
    if let Some(section) = Section::of(name).or_else(family).or_else(|| Section::of("*")) {
        apply(call, section);
    }
}

/// Treats the command as `name`, whose arguments these are.
pub fn apply_as(call: &mut Call, name: &str, arguments: &[Value]) {
    if call.does.handovers == MAX_HANDOVERS {
        return;
    }
    call.does.handovers += 1;
    let name = program_name(name);
    let does = std::mem::take(&mut call.does);
    let mut inner =
        Call { name: &name, arguments, does, place: call.place.clone(), disk: call.disk, ..*call };
    apply_table(&mut inner, &name);
    // A script or a module may share its name with a program that only reads.
    if inner.does.role() == Role::Transparent {
        inner.set_role(Role::Opaque);
    }
    call.does = inner.does;
}

/// False if no rule fits.
pub fn apply(call: &mut Call, section: Section) -> bool {
    call.does.work += section.cost(call.arguments.len());
    let Some(fit) = section.first_fit(call.arguments) else { return false };
    let (kind, details) = fit.action.split_once(' ').unwrap_or((fit.action, ""));
    if kind == "as" {
        let verb = &fit.options.operands[fit.verbs - 1];
        apply_as(
            call,
            if details.is_empty() { &verb.value.text } else { details },
            &call.arguments[verb.at + 1..],
        );
        return true;
    }
    Rule { section, options: &fit.options, command: fit.command, verbs: fit.verbs, details }
        .carry_out(call, kind);
    true
}

struct Rule<'a> {
    section: Section,
    options: &'a Options<'a>,
    /// The arguments from the first operand after the verbs.
    command: &'a [Value],
    verbs: usize,
    /// What follows the action's first word.
    details: &'static str,
}

impl Rule<'_> {
    fn carry_out(&self, call: &mut Call, kind: &str) {
        match kind {
            "look" => call.looks_unless(false),
            "show" => call.only_looks(),
            "filter" => output::filter(call),
            "which" => output::path(call),
            "quiet" => call.set_role(Role::Transparent),
            "run" => self.run(call),
            "pass" => {}
            _ if self.is_rehearsal(call.arguments) => {}
            "sql" => self.texts(call).iter().for_each(|text| databases::statements(call, text)),
            "redis" => databases::redis(call, if self.says("input") { &[] } else { self.command }),
            "js" => self.code(call, Tongue::JavaScript),
            "python" => self.code(call, Tongue::Python),
            "ruby" => self.code(call, Tongue::Ruby),
            "php" => self.code(call, Tongue::Php),
            "paths:" => call.destroy_files(self.details, &self.options.words()[self.verbs..], false),
            "files:" => call.destroy(Family::Files, self.details, call.unresolved()),
            "device:" => call.destroy(Family::Files, self.details, Loss::External),
            "history:" => call.destroy(Family::Git, self.details, Loss::External),
            "changes:" => call.destroy(Family::Git, self.details, call.unresolved()),
            "database:" => call.destroy(Family::Database, self.details, Loss::External),
            "infra:" => call.destroy(Family::Infrastructure, self.details, Loss::External),
            _ => unreachable!("the tables' tests check every action"),
        }
    }

    fn is_rehearsal(&self, arguments: &[Value]) -> bool {
        // With a value, `-h` names a host.
        let has_no_value = |at: usize| arguments.get(at + 1).is_none_or(|next| next.text.starts_with('-'));
        let wants_help =
            self.options.named("-h").any(|given| given.value.is_none() && has_no_value(given.at));
        wants_help
            || (self.options.has(REHEARSALS) && !self.options.has("--no-dry-run"))
            || (self.options.has("--version") && self.options.operands.is_empty())
            || self.options.words().first().is_some_and(|verb| verb.text == "help")
            || self.section.setting("unless").is_some_and(|names| self.options.has(names))
    }

    fn says(&self, detail: &str) -> bool {
        self.details.split(' ').any(|word| word == detail)
    }

    /// The texts that the details point to: options' values, `@` files, `operands`, `@operands`, `stdin`.
    fn texts(&self, call: &mut Call) -> Vec<String> {
        let mut texts = Vec::new();
        for source in self.details.split(' ') {
            let values = match source.trim_start_matches('@') {
                "operands" => self.options.words().split_off(self.verbs),
                names => self.options.values(names).collect(),
            };
            for value in values {
                texts.extend(if source.starts_with('@') {
                    call.read(value)
                } else {
                    Some(value.text.clone())
                });
            }
        }
        texts.extend(call.input());
        texts
    }

    fn code(&self, call: &mut Call, tongue: Tongue) {
        self.texts(call).iter().for_each(|text| code::scan(call, text, tongue, false));
    }

    fn run(&self, call: &mut Call) {
        let assignments = self.command.iter().map_while(assignment).collect::<Vec<_>>();
        let command = &self.command[assignments.len()..];
        let reads_input = self.says("input") || (command.is_empty() && self.says("shell"));
        let mut launches: Vec<_> = match self.details.split(' ').find(|detail| detail.starts_with('-')) {
            Some(names) if self.says("joined") => {
                vec![Launch::bash(Value::join(self.options.values(names).chain(command)).text)]
            }
            Some(names) => self.options.texts(names).map(Launch::bash).collect(),
            None if self.says("each") => command.iter().map(|line| Launch::bash(&line.text)).collect(),
            None if reads_input => call.input().map(Launch::bash).into_iter().collect(),
            None if command.is_empty() => Vec::new(),
            None if self.says("joined") || (command.len() == 1 && self.says("shell")) => {
                vec![Launch::bash(Value::join(command).text)]
            }
            None => vec![Launch::words(self.versionless(command))],
        };
        launches.extend(self.entry_point(call.arguments));
        for launch in &mut launches {
            launch.place = self.place(call);
            launch.environment.clone_from(&assignments);
            launch.same_shell = self.says("here");
            launch.throwaway = self.says("throwaway");
            launch.stdin = reads_input.then_some(Stream::Unknown);
        }
        let only_wraps = !launches.is_empty() && !self.says("elsewhere") && !self.says("opaque");
        call.set_role(if only_wraps { Role::Wrapper } else { Role::Opaque });
        call.does.detaches = self.says("detached");
        call.does.launches.append(&mut launches);
    }

    /// The program that a container starts with, given by an option or by the name of its image.
    fn entry_point(&self, arguments: &[Value]) -> Option<Launch> {
        let image = self.options.operands.last().filter(|_| self.says("image"))?;
        let name = image.value.text.rsplit('/').next()?.split([':', '@']).next()?.trim_end_matches("-cli");
        let by_name = is_listed(TOOL_IMAGES, name).then(|| Value::known(name));
        let program = self.options.value("--entrypoint").cloned().or(by_name)?;
        Some(Launch::words([&[program], &arguments[image.at + 1..]].concat()))
    }

    /// `npx prisma@5` runs `prisma`.
    fn versionless(&self, command: &[Value]) -> Vec<Value> {
        let mut words = command.to_vec();
        if let Some(at) = words[0].text.rfind('@').filter(|&at| at > 0 && self.says("package")) {
            words[0].text.truncate(at);
        }
        words
    }

    fn place(&self, call: &Call) -> Option<Place> {
        if self.says("elsewhere") {
            return Some(Place::Remote);
        }
        let dir = self.section.setting("chdir").and_then(|names| self.options.value(names));
        dir.map(|dir| call.place.enter(dir)).or(self.says("anywhere").then_some(Place::Unknown))
    }
}

fn assignment(word: &Value) -> Option<(String, Value)> {
    let (name, _) = word.text.split_once('=')?;
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then(|| (name.to_owned(), word.tail(name.len() + 1)))
}
