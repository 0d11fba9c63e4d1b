//! What a denial asks. Where a fact answers a question, the question asks for what the fact can't.

use crate::Class;
use crate::file_rules::Finding;

#[derive(Clone, Copy)]
pub struct Question {
    pub id: &'static str,
    pub full: &'static str,
    pub phrase: &'static str,
}

const fn ask(id: &'static str, full: &'static str, phrase: &'static str) -> Question {
    Question { id, full, phrase }
}

pub const QUOTE: Question = ask(
    "quote-instruction",
    "Quote the user's current instruction word for word.",
    "quote the user's instruction",
);

pub const DESTRUCTIVE: [Question; 2] = [
    ask(
        "blast-radius",
        "List everything that the command will change or delete.",
        "all that it changes or deletes",
    ),
    ask("rollback", "Give a one-line way back (rollback).", "a one-line way back"),
];

pub const ROUTINE: [Question; 2] = [
    ask("user-request", "State the user's request in one sentence.", "the user's request in a sentence"),
    ask(
        "command-purpose",
        "Say what this command verifies or produces.",
        "what the command verifies or produces",
    ),
];

/// For the files that a destructive command deletes, whatever their class.
pub const DEPENDANTS: Question = ask(
    "dependants",
    "Say what still imports or refers to the files that it deletes.",
    "what still refers to those files",
);

const IMPORTERS: Question = ask("importers", "List every file that imports this one.", "its importers");
const OPEN_IMPORTERS: Question =
    ask("importers", "Open the importers below and say what each relies on.", "what its importers rely on");
const OTHER_USERS: Question = ask(
    "importers",
    "Say what uses this file without importing it (a script, a setting, another project).",
    "what uses it without an import",
);
const PUBLIC_API: Question =
    ask("public-api", "List the public names that the change affects.", "the public names affected");
const PUBLIC_EFFECT: Question = ask(
    "public-api",
    "Say what changes for users of the public names below.",
    "what changes for users of its public names",
);
const LOCAL_CALLERS: Question = ask(
    "local-callers",
    "List the call sites in this file or module that rely on what you change.",
    "call sites in this file or module",
);
const DATA: Question = ask(
    "data-schema",
    "If it reads or writes data, give the fields, structure and date format, with made-up values.",
    "data fields and date format",
);
const DATA_FITS: Question = ask(
    "data-schema",
    "Check the code against the data shape below (fields, structure, date format); use made-up values.",
    "that it fits the data shape",
);
const CALLERS: Question = ask("callers", "Name the file and line that will call this.", "what will call it");
const NO_DUPLICATE: Question =
    ask("no-duplicate", "Confirm that no other file does this already.", "that no other file does this");
const NOT_THE_LOOK_ALIKES: Question = ask(
    "no-duplicate",
    "Open the similar files below and say why none of them will do.",
    "why no similar file will do",
);

const TEST: [Question; 2] = [
    ask("under-test", "Say what behaviour of which module is tested.", "the behaviour and module under test"),
    ask("existing-tests", "Say which tests cover that already.", "the tests that cover it already"),
];
const NEW_PROSE: [Question; 3] = [
    ask("supersedes", "Say what existing document this replaces, if any.", "what it replaces"),
    ask("linked-from", "Say where it will be linked from.", "where it will be linked"),
    ask("why-new-file", "Say why it needs a new file.", "why a new file"),
];
const PROSE: [Question; 2] = [
    ask("references", "Say what refers to the section that you change.", "what refers to this section"),
    ask("corrects", "Say what the change corrects or adds.", "what the change corrects"),
];
const CONFIG: [Question; 3] = [
    ask("config-reader", "Say what reads this file, and when.", "what reads it and when"),
    ask("config-effect", "Say what effect the change has.", "the effect of the change"),
    ask(
        "no-plaintext-secrets",
        "Confirm that no secret is written in the clear.",
        "that no secret is in the clear",
    ),
];
const INSTRUCTION: [Question; 3] = [
    ask("loader", "Say what loads this file, and when.", "what loads it and when"),
    ask("behaviour-change", "Say what agent behaviour changes.", "what behaviour changes"),
    ask(
        "no-duplicate-instruction",
        "Confirm that no instruction covers this already.",
        "that nothing covers it already",
    ),
];

/// Which questions the facts have already gone some way to answer.
#[derive(Clone, Copy, Default)]
pub struct Supplied {
    pub importers: bool,
    pub no_importers: bool,
    pub names: bool,
    pub data: bool,
    pub look_alikes: bool,
}

/// A `risky` target is asked everything, whatever its change.
pub fn for_file(finding: &Finding, risky: bool, supplied: Supplied) -> Vec<Question> {
    match finding.target.class() {
        Class::Code => for_code(finding, risky, supplied),
        Class::Test => TEST.into(),
        Class::Prose if finding.target.is_new() => NEW_PROSE.into(),
        Class::Prose => PROSE.into(),
        Class::Config => CONFIG.into(),
        Class::Instruction => INSTRUCTION.into(),
    }
}

fn for_code(finding: &Finding, risky: bool, supplied: Supplied) -> Vec<Question> {
    let profile = finding.change.profile.as_ref().filter(|_| !risky);
    let mut questions = if finding.target.is_write() {
        vec![CALLERS, if supplied.look_alikes { NOT_THE_LOOK_ALIKES } else { NO_DUPLICATE }]
    } else if profile.is_some_and(|profile| !profile.public) {
        vec![LOCAL_CALLERS]
    } else {
        let unanswered = if supplied.no_importers { OTHER_USERS } else { IMPORTERS };
        vec![
            if supplied.importers { OPEN_IMPORTERS } else { unanswered },
            if supplied.names { PUBLIC_EFFECT } else { PUBLIC_API },
        ]
    };
    if profile.is_none_or(|profile| profile.data) {
        questions.push(if supplied.data { DATA_FITS } else { DATA });
    }
    questions
}
