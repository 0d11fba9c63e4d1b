//! Change profiles. The cases are in `cases.txt`.

use std::path::Path;

use gateguard_facts::profile;

fn verdict(path: &str, before: &str, after: &str) -> String {
    let Some(profile) = profile(Path::new(path), before, after) else { return "unknown".into() };
    let kind = match (profile.trivial, profile.public) {
        (true, _) => "trivial",
        (_, true) => "public",
        _ => "private",
    };
    let words = [kind].into_iter().chain(profile.public_names.iter().map(String::as_str));
    words.chain(profile.data.then_some("+data")).collect::<Vec<_>>().join(" ")
}

struct Case {
    path: &'static str,
    before: String,
    after: String,
    expected: &'static str,
}

/// `PATH => VERDICT :: TEXT`, where `«old¦new»` marks an edit and `⏎` a line break.
fn cases() -> impl Iterator<Item = Case> {
    include_str!("cases.txt").lines().filter(|line| !line.is_empty()).map(|line| {
        let (head, text) = line.split_once(" :: ").unwrap();
        let (path, expected) = head.split_once(" => ").unwrap();
        let side = |side: usize| {
            let parts = text.split(['«', '»']).map(|part| part.split('¦').nth(side).unwrap_or(part));
            parts.collect::<String>().replace('⏎', "\n") + "\n"
        };
        Case { path, before: side(0), after: side(1), expected }
    })
}

fn assert_all(save: impl Fn(&str) -> String, applies: impl Fn(&Case) -> bool) {
    let wrong: Vec<_> = (cases().filter(applies))
        .filter_map(|case| {
            let found = verdict(case.path, &save(&case.before), &save(&case.after));
            (found != case.expected)
                .then(|| format!("{}: {found}, not {}: {:?}", case.path, case.expected, case.after))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_case_gets_its_verdict() {
    assert_all(str::to_owned, |_| true);
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    assert_all(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")), |case| !case.path.ends_with(".sh"));
}

#[test]
fn an_edit_is_trivial_exactly_if_its_reverse_is() {
    for case in cases() {
        assert_eq!(
            verdict(case.path, &case.after, &case.before) == "trivial",
            case.expected == "trivial",
            "{}",
            case.after
        );
    }
}

#[test]
fn functions_far_from_the_change_alter_no_verdict() {
    let function = |path: &str| match path.rsplit('.').next()? {
        "py" => Some("def far(a):\n    if a:\n        return 1\n"),
        "js" | "ts" => Some("export function far(a) {\n  if (a) {\n    return `}`;\n  }\n}\n"),
        "rs" => Some("pub fn far() {\n    a();\n}\n"),
        "c" | "cpp" => Some("int far(void)\n{\n\treturn 1;\n}\n"),
        _ => None,
    };
    for case in cases().filter(|case| {
        case.expected != "unknown" && !case.before.starts_with("#!") && !case.before.contains("coding")
    }) {
        let Some(far) = function(case.path).map(|far| format!("\n\n\n{far}\n{far}\n\n\n").repeat(2)) else {
            continue;
        };
        let [before, after] = [&case.before, &case.after].map(|text| format!("{far}{text}{far}"));
        assert_eq!(verdict(case.path, &before, &after), case.expected, "{}", case.after);
    }
}

#[test]
fn a_new_file_declares_its_public_names() {
    assert_eq!(verdict("a.py", "", "def _a(): pass\ndef b(): pass\nC = 1\n"), "public b C");
}

#[test]
fn oversized_and_deeply_nested_files_are_survived() {
    assert_eq!(verdict("a.py", "", &"x = 1\n".repeat(200_000)), "unknown");
    let nested = |core: &str| format!("{}{core}{}", "{".repeat(3000), "}".repeat(3000));
    assert_eq!(verdict("a.js", &nested("a()"), &nested("b()")), "private");
}

#[test]
fn a_changed_letter_outside_comments_is_never_trivial() {
    let mut random = fastrand::Rng::with_seed(5);
    let has_comment = |case: &Case| ["#", "//", "/*"].iter().any(|mark| case.before.contains(mark));
    for case in cases().filter(|case| !has_comment(case)) {
        let letters: Vec<_> = case.before.match_indices(|c: char| c.is_ascii_alphanumeric()).collect();
        for _ in 0..4 {
            let (at, _) = letters[random.usize(..letters.len())];
            let after = format!("{}é{}", &case.before[..at], &case.before[at + 1..]);
            assert_ne!(verdict(case.path, &case.before, &after), "trivial", "{after}");
        }
    }
}
