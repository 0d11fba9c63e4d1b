//! Malformed, huge and deeply nested text gets an answer, and hides nothing.

use gateguard_shell::Dialect;

use crate::labelled::{analysis, cases};

const DIALECTS: [Dialect; 2] = [Dialect::Bash, Dialect::PowerShell];

#[test]
fn malformed_text_is_still_searched() {
    for dialect in DIALECTS {
        for command in [
            "echo 'a\ngit reset --hard",
            "ls; ) git reset --hard",
            "echo \"$(git reset --hard",
            "if (x) { git reset --hard",
        ] {
            let found = analysis(command, dialect);
            assert!(!found.understood && !found.read_only && !found.destructions.is_empty(), "{command}");
        }
        assert!(analysis("echo 'git reset --hard' )", dialect).destructions.is_empty());
    }
}

#[test]
fn nesting_hides_nothing() {
    let nests =
        [("( ", " )"), ("(", ")"), ("{ ", "; }"), ("$(", ")"), ("echo \"$(", ")\""), ("if a; then ", "; fi")];
    for dialect in DIALECTS {
        for (open, close) in nests.iter().filter(|nest| dialect == Dialect::Bash || !nest.0.starts_with("if"))
        {
            let nested = |command| {
                analysis(&format!("{}{command}{}", open.repeat(10_000), close.repeat(10_000)), dialect)
            };
            assert!(!nested("git reset --hard").destructions.is_empty(), "{open}");
            assert!(nested("ls").destructions.is_empty(), "{open}");
        }
    }
}

#[test]
fn a_chain_of_wrappers_too_long_to_follow_counts_as_destructive() {
    for wrapper in ["sudo ", "eval "] {
        let found = |count| analysis(&format!("{}ls", wrapper.repeat(count)), Dialect::Bash);
        assert!(found(20).destructions.is_empty());
        assert!(!found(300).understood && !found(300).destructions.is_empty());
    }
}

#[test]
fn padding_hides_nothing() {
    for padding in ["true; ", " ", "\n", "# x\n", "a=1;", "echo 'x' | cat; ", "(ls); "] {
        for dialect in DIALECTS {
            let padding = padding.repeat((1 << 15) / padding.len());
            let found = analysis(&format!("{padding}git reset --hard;{padding}"), dialect);
            assert_eq!(
                found.destructions.iter().map(|found| &*found.command).collect::<Vec<_>>(),
                ["git reset --hard"]
            );
        }
    }
}

#[test]
fn text_that_grows_as_it_is_read_comes_to_an_end() {
    let functions: String =
        (0..40).map(|level| format!("f{level}() {{ f{0}; f{0}; }}; ", level + 1)).collect();
    let bombs = [
        format!("a=xxxxxxxx; {}", "a=$a$a; ".repeat(100)),
        format!("{functions} f0;"),
        format!("echo {};", "{a,b}".repeat(200)),
        format!("{}ls;{}", "for a in 1 2 3 4 5 6 7 8; do ".repeat(30), " done;".repeat(30)),
        format!("{}ls;", "cd aaaaaaaa && ".repeat(20_000)),
        format!("{};", "go run ".repeat(20_000)),
        ":() { :|: & }; :;".into(),
        "a='eval $a'; eval $a;".into(),
    ];
    for bomb in bombs {
        assert!(
            !analysis(&format!("{bomb} git push -f"), Dialect::Bash).destructions.is_empty(),
            "{bomb:.60}"
        );
    }
}

#[test]
fn spliced_commands_never_panic_and_keep_the_verdicts_consistent() {
    let commands: Vec<Vec<char>> =
        cases(include_str!("../commands/first.txt")).map(|case| case.command.chars().collect()).collect();
    let noise: Vec<_> = "'\"`\\$(){}[]<>|&;#*~%@=-, \n\0é😀".chars().collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..10_000 {
        let (head, tail) = (random.choice(&commands).unwrap(), random.choice(&commands).unwrap());
        let mut text = [&head[..random.usize(..=head.len())], &tail[random.usize(..=tail.len())..]].concat();
        for _ in 0..random.usize(..3) {
            text.insert(random.usize(..=text.len()), *random.choice(&noise).unwrap());
        }
        let text: String = text.into_iter().collect();
        let found = analysis(&text, DIALECTS[random.usize(..2)]);
        assert!(
            !found.read_only
                || (found.understood && found.writes.is_empty() && found.destructions.is_empty()),
            "{text}"
        );
    }
}

#[test]
fn a_megabyte_of_harmless_text_is_not_flagged_and_hides_nothing() {
    let megabyte = |unit: &str| unit.repeat((1 << 20) / unit.len());
    for text in [
        format!("cat > notes <<E\n{}\nE\n", megabyte("rm -rf $a ")),
        format!("cat > notes <<'E'\n{}E\n", megabyte("`rm -rf a`\n")),
        format!("echo {};", megabyte("rm ")),
        megabyte("echo 'a line' | wc -c; true; "),
    ] {
        let found = analysis(&format!("{text} git push -f"), Dialect::Bash);
        assert!(found.understood, "{text:.40}");
        assert_eq!(
            found.destructions.iter().map(|found| &*found.command).collect::<Vec<_>>(),
            ["git push -f"]
        );
    }
}

#[test]
fn what_is_cut_short_in_a_long_call_hides_nothing() {
    let padding = "true; ".repeat(10_000);
    for text in [
        format!("{padding} a=ls; $a -rf b; a=rm; $a -rf b; "),
        format!("{padding} sh a; echo 'rm -r b' > a; sh a; "),
        format!("a=rm; sh <<E\n{}\n$a -r b\nE", ": $b ".repeat(5000)),
        format!("echo {}\\; rm -r b | sh", "a ".repeat(5000)),
        format!("rm -{}r a", "f".repeat(5000)),
        format!("{{ {} rm -r a; }}", "a;".repeat(60_000)),
        format!("echo '{} -f' | xargs git push", "a ".repeat(110_000)),
    ] {
        assert!(!analysis(&text, Dialect::Bash).destructions.is_empty(), "{text:.40}");
    }
}
