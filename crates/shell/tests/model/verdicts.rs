//! The labelled lists in `tests/commands`.

use crate::labelled::{analysis, cases};

fn assert_all(list: &str) {
    let wrong: Vec<_> = cases(list)
        .filter(|case| {
            let found = analysis(&case.command, case.dialect);
            let holds = match case.mark {
                "+" => !found.destructions.is_empty() && !found.read_only,
                "-" => found.destructions.is_empty(),
                "=" => found.read_only && found.writes.is_empty(),
                "!" => !found.read_only,
                other => panic!("unknown mark {other}"),
            };
            !holds || !found.understood
        })
        .map(|case| format!("{} {}", case.mark, case.command))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn destructive_commands_are_told_from_harmless_ones() {
    assert_all(include_str!("../commands/first.txt"));
    assert_all(include_str!("../commands/second.txt"));
    assert_all(include_str!("../commands/third.txt"));
    assert_all(include_str!("../commands/fourth.txt"));
    assert_all(include_str!("../commands/fifth.txt"));
    assert_all(include_str!("../commands/sixth.txt"));
}

#[test]
fn read_only_means_that_every_part_only_reads() {
    assert_all(include_str!("../commands/read-only.txt"));
}
