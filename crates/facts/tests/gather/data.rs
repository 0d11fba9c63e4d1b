//! Data shapes. The cases are in `shapes.txt`: a file's name, its content, and what is said of it.

use gateguard_facts::DataShape;

use crate::Project;

fn shape(name: &str, content: impl AsRef<[u8]>) -> DataShape {
    Project::with([(name, content)]).facts(name).data.pop().unwrap()
}

/// Each case's name, content and expected line.
fn cases() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    include_str!("shapes.txt").split("== ").skip(1).map(|case| {
        let (name, rest) = case.split_once('\n').unwrap();
        let (content, expected) = rest.split_once("=> ").unwrap();
        (name, content, expected.trim())
    })
}

fn check_all(save: impl Fn(&str) -> Vec<u8>) {
    let differing = cases().filter_map(|(name, content, expected)| {
        let found = shape(name, save(content)).to_string();
        (found != format!("{name}: {expected}")).then(|| format!("{found}\n   not {expected}"))
    });
    let wrong: Vec<String> = differing.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_case_gets_its_shape() {
    check_all(|content| content.into());
}

#[test]
fn a_file_saved_as_utf16_with_windows_line_ends_reads_the_same() {
    check_all(|content| {
        format!("\u{feff}{}", content.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    });
}

#[test]
fn no_cell_of_a_table_without_a_header_is_shown() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..200 {
        let kinds: Vec<usize> = (0..random.usize(1..6)).map(|_| random.usize(..6)).collect();
        let mut cell = |kind: &usize| {
            let word: String = (0..6).map(|_| random.lowercase()).collect();
            match kind {
                0 => format!("Zq{word}"),
                1 => format!("zq{word} street"),
                2 => format!("zq{word}@example.com"),
                3 => format!("77{}", random.u16(..)),
                4 => format!("1977-03-{}", random.u8(10..28)),
                _ => ["", "n/a", "77.5"][random.usize(..3)].to_owned(),
            }
        };
        let rows: String =
            (0..5).map(|_| kinds.iter().map(&mut cell).collect::<Vec<_>>().join(",") + "\n").collect();
        let said = serde_json::to_string(&shape("t.csv", &rows)).unwrap();
        assert!(!said.to_lowercase().contains("zq") && !said.contains("77"), "{rows}{said}");
    }
}

#[test]
fn a_large_file_is_judged_from_its_start() {
    let rows = r#"{"id": 1, "seen": "2026-03-14"},"#.repeat(150_000);
    let said = shape("big.json", format!(r#"{{"items": [{rows}{{}}]}}"#)).to_string();
    assert_eq!(
        said,
        "big.json: JSON (judged from the first 4 MiB) {items: [{id: integer, seen: date %Y-%m-%d}]}"
    );
}

#[test]
fn a_short_line_keeps_the_dates_and_counts_the_rest() {
    let shape = shape("t.csv", "id,name,city,street,region,placed\n1,a,b,c,d,27.03.2026\n");
    assert_eq!(
        format!("{shape:.80}"),
        "t.csv: CSV, separator ',' {id: integer, placed: date %d.%m.%Y, and 4 more}"
    );
}

#[test]
fn deep_nesting_and_multiplying_aliases_are_cut_off() {
    assert!(shape("a.json", "[".repeat(100_000)).to_string().len() < 200);
    assert!(shape("a.yaml", "- ".repeat(100_000)).to_string().len() < 200);
    let levels: String = (1..40).map(|n| format!("- &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    assert!(shape("a.yaml", format!("- &a0 x\n{levels}")).shape.is_some());
}

#[cfg(unix)]
#[test]
fn nothing_is_said_of_sensitive_files_or_of_those_outside_the_project() {
    let code = "open('secrets.json'); open('alias.json'); open('../outside.json'); open('escape.json')\n";
    let project = Project::with([("a.py", code), ("secrets.json", "{}"), ("../outside.json", "{}")]);
    std::os::unix::fs::symlink("secrets.json", project.path("alias.json")).unwrap();
    std::os::unix::fs::symlink("../outside.json", project.path("escape.json")).unwrap();
    assert!(project.facts("a.py").data.is_empty());
    assert!(project.facts("secrets.json").data.is_empty());
}
