//! What the routine gate and the reminder to test need to know about a command.

use gateguard_config::Settings;
use gateguard_shell::{Analysis, Command, Role};

use crate::phrases::Phrases;

/// Programs that test or check code, whatever their arguments.
const CHECKERS: &str =
    "pytest py.test tox nox mypy pyright jest vitest mocha ava tsc rspec phpunit ctest bats";
/// Programs that do so when one of their first arguments is, or starts with, one of [`CHECK_WORDS`].
const RUNNERS: &str = "npm pnpm yarn bun deno node next playwright cargo go dotnet mvn mvnw gradle gradlew swift \
                       mix rake rails make just task bazel zig python python3 py manage.py ruff";
const CHECK_WORDS: &str = "test --test check build verify nextest pytest unittest mypy";

/// Some part of the command runs a program for a purpose other than its destructive one.
pub fn does_more(analysis: &Analysis) -> bool {
    let destroys = |command: &Command| {
        let start = command.words.iter().take(2).map(String::as_str);
        analysis.destructions.iter().any(|part| part.command.split_whitespace().take(2).eq(start.clone()))
    };
    analysis.all_commands().any(|command| command.role == Role::Opaque && !destroys(command))
}

pub fn runs_tests(settings: &Settings, text: &str, analysis: &Analysis) -> bool {
    analysis.all_commands().any(is_check)
        || Phrases::new(&settings.test_phrases, None).occur_in(text, analysis)
}

fn is_check(command: &Command) -> bool {
    let program = command.program();
    let is_among = |programs: &str| programs.split(' ').any(|known| known == program);
    let says_check = |word: &String| CHECK_WORDS.split(' ').any(|check| word.starts_with(check));
    is_among(CHECKERS)
        || program
            .split(['.', '_', '-'])
            .any(|part| matches!(part, "tests" | "smoketest") || part == "test" && program != "test")
        || (is_among(RUNNERS) && command.words.iter().skip(1).take(3).any(says_check))
}
