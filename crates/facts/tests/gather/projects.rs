//! Runs the small projects in `projects/`.
//!
//! `== PATH` starts a file. `?? FACT TARGET: ITEM...` states all items of one of the target's facts.

use gateguard_facts::{Coverage, Facts, Location};

use crate::Project;

const PROJECTS: [&str; 9] = [
    include_str!("projects/c.txt"),
    include_str!("projects/csharp.txt"),
    include_str!("projects/documents.txt"),
    include_str!("projects/go.txt"),
    include_str!("projects/javascript.txt"),
    include_str!("projects/jvm.txt"),
    include_str!("projects/python.txt"),
    include_str!("projects/rust.txt"),
    include_str!("projects/shell.txt"),
];

fn files(project: &str) -> impl Iterator<Item = (&str, &str)> {
    project.split("\n== ").skip(1).map(|file| file.split_once('\n').unwrap_or((file, "")))
}

fn items(facts: &Facts, fact: &str) -> Vec<String> {
    let places = |locations: &[Location]| locations.iter().map(Location::to_string).collect();
    match fact {
        "importers" => places(&facts.importers),
        "indirect" => places(&facts.indirect_importers),
        "tests" => places(&facts.tests),
        "references" => places(&facts.references),
        "subjects" => facts.subjects.clone(),
        "names" => facts.uses.iter().map(|name| name.name.clone()).collect(),
        "uses" => facts
            .uses
            .iter()
            .flat_map(|name| name.used_in.iter().map(|place| format!("{}@{place}", name.name)))
            .collect(),
        "alike" => facts.look_alikes.iter().map(|file| file.path.clone()).collect(),
        "data" => facts.data.iter().map(|shape| shape.path.clone()).collect(),
        _ => panic!("no fact is called {fact}"),
    }
}

fn check_all(save: impl Fn(&str) -> String) {
    let mut wrong = Vec::new();
    for text in PROJECTS {
        let project = Project::with(files(text).map(|(path, content)| (path, save(content))));
        for claim in text.lines().filter_map(|line| line.strip_prefix("?? ")) {
            let (question, expected) = claim.split_once(':').unwrap();
            let (fact, target) = question.split_once(' ').unwrap();
            let facts = project.facts(target);
            let (mut found, mut expected) =
                (items(&facts, fact), expected.split_whitespace().collect::<Vec<_>>());
            found.sort();
            expected.sort_unstable();
            if found != expected || facts.coverage != Coverage::Complete {
                wrong.push(format!("{claim}\n   found {} ({:?})", found.join(" "), facts.coverage));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_claim_holds() {
    check_all(str::to_owned);
}

#[test]
fn every_claim_holds_for_files_saved_on_windows() {
    check_all(|content| format!("\u{feff}{}", content.replace('\n', "\r\n")));
}

#[test]
fn a_new_file_is_compared_by_the_names_that_it_defines() {
    let project = Project::with([
        ("shop/text.py", "def slugify(s):\n    return s\n\ndef main(): pass\n"),
        ("shop/menu.py", "class Menu:\n    def slugify(self): pass\n# def slugify\ndef main(): pass\n"),
        ("web/text.js", "export function slugify() {}\n"),
    ]);
    let alike =
        project.ask("web/urls.py", Some("def slugify(title): pass\ndef main(): pass\n"), None).look_alikes;
    assert_eq!(alike.len(), 1);
    assert_eq!((&*alike[0].path, &alike[0].defines[..]), ("shop/text.py", &["slugify".to_owned()][..]));
}

#[test]
fn an_unknown_language_never_reads_as_having_no_importers() {
    assert_eq!(Project::with([("a.rb", "def a; end\n")]).facts("a.rb").coverage, Coverage::Unresolved);
}

#[test]
fn damaged_source_never_panics() {
    let mut random = fastrand::Rng::with_seed(7);
    let debris = [
        "\"", "'", "`", "${", "}", "{", "(", "/*", "/", "\\", "é", "#", "::", ".", "<", "\n", "r#\"", "R\"",
        "@",
    ];
    for text in PROJECTS {
        let project = Project::with(files(text));
        for (path, content) in files(text) {
            for _ in 0..6 {
                let mut damaged =
                    content[..content.floor_char_boundary(random.usize(..=content.len()))].to_owned();
                for _ in 0..3 {
                    let at = damaged.floor_char_boundary(random.usize(..=damaged.len()));
                    damaged.insert_str(at, debris[random.usize(..debris.len())]);
                }
                assert_eq!(project.ask(path, Some(&damaged), None).stale_ms, 0);
                gateguard_facts::profile(path.as_ref(), content, &damaged);
            }
        }
    }
}
