//! Metrics, and the three forms of the report.

use std::fs;

use gateguard_testkit::{Call, World};
use serde_json::json;

use crate::*;

/// It would run, if it were taken for markup.
const HOSTILE: &str = "<img src=x onerror=document.title=1>.txt";

fn busy_world() -> World {
    let world = setup().build();
    world.put(HOSTILE, "only here");
    let agent = world.agent();
    agent.tries(Call::read("app/price.py"));
    decisions(&agent, [reprice(), reprice(), sh("rg limits"), relimit(), sh("make secret-target")]);
    world.agent().does(Call::write(HOSTILE, "new"));
    world
}

#[test]
fn the_json_adds_up_sessions_and_skips_bad_lines() {
    let world = busy_world();
    let log = world.read(world.state.join("metrics.jsonl"));
    assert!(!["price", "secret", "session_", "img"].iter().any(|word| log.contains(word)), "{log}");
    world.put(
        world.state.join("metrics.jsonl"),
        format!("\u{feff}{{\"v\":1\n[]\n\n{log}").replace('\n', "\r\n"),
    );
    let report = world.json("report --json");
    let totals = &report["totals"];
    assert_eq!(
        totals["decisions"],
        json!({"deny": 2, "pass-checked": 2, "credit": 1, "routine-deny": 1, "routine-readonly": 1})
    );
    assert_eq!(totals["denials_by_class"], json!({"code": 1, "prose": 1, "shell": 1}));
    assert_eq!(
        (&totals["near_miss_share"], &totals["questions"]["quote-instruction"]),
        (&json!(0.5), &json!(2))
    );
    assert_eq!(
        (&report["sessions"][0]["fact_force_credited"], &report["skipped_lines"]),
        (&json!(1), &json!(2))
    );
}

#[test]
fn a_full_file_is_set_aside_and_still_read() {
    let world = setup().build();
    let (agent, file) = (world.agent(), world.state.join("metrics.jsonl"));
    agent.tries(sh("ls"));
    let line = world.read(&file);
    let copies = (1 << 20) / line.len() + 1;
    world.put(&file, line.repeat(copies));
    agent.tries(sh("ls"));
    assert_eq!(world.read(&file).lines().count(), 1);
    assert_eq!(world.json("report --json")["totals"]["routine_readonly_passes"], copies + 1);
}

#[test]
fn counters_are_kept_with_metrics_off() {
    let world = setup().env("GATEGUARD_METRICS", "").build();
    assert!(world.sh("gateguard report").contains("GATEGUARD_METRICS=1"));
    world.agent().does(reprice());
    assert!(!world.state.join("metrics.jsonl").exists());
    assert_eq!(world.json("report --json")["sessions"][0]["fact_force_denials"], 1);
}

#[test]
fn the_terminal_gets_bars() {
    let text = busy_world().sh("cd app && gateguard report");
    assert!(
        text.contains("7 calls in 2 sessions: 3 denied (43%)") && text.contains(&"█".repeat(30)),
        "{text}"
    );
}

#[test]
fn the_page_keeps_paths_as_text() {
    let world = busy_world();
    world.sh("gateguard report --html ../page.html");
    let page = world.read("../page.html");
    assert!(
        page.contains("&lt;img src=x")
            && !["<img", "<script", "http:", "https:"].iter().any(|part| page.contains(part))
    );
}

#[test]
fn the_page_shows_commits_by_producer_and_rejections() {
    let world = World::new(env!("CARGO_BIN_EXE_gateguard"));
    world.agent().does(Call::write("app/new.py", "X = 1\n"));
    world.accepts("git add -A && git commit -qm '<b>Bold'");
    world.put(HOSTILE, "stray");
    world.rejects("img src", World::COMMIT);
    world.sh("gateguard report --html ../page.html");
    let page = world.read("../page.html");
    let (commits, rejections) = page.split_once("id=\"rejections\"").unwrap();
    assert!(
        ["&lt;b&gt;Bold", "(predicted)", "app/new.py"].iter().all(|part| commits.contains(part)),
        "{commits}"
    );
    assert!(rejections.contains("&lt;img src=x"), "{rejections}");
}

#[test]
#[ignore = "needs chromium"]
fn the_page_renders_light_and_dark() {
    let world = busy_world();
    world.sh("gateguard report --html ../page.html");
    let chromium = |options: &str| {
        let as_root = r#"$([ "$(id -u)" = 0 ] && echo --no-sandbox)"#;
        world.sh(&format!(
            "cd .. && chromium --headless --disable-gpu {as_root} {options} page.html 2>/dev/null"
        ))
    };
    let document = chromium("--dump-dom");
    for part in ["<title>GateGuard report</title>", "id=\"timeline\"", "not a search", "&lt;img src=x"] {
        assert!(document.contains(part), "{part}");
    }
    let [light, dark] = [1, 0].map(|scheme| {
        chromium(&format!("--blink-settings=preferredColorScheme={scheme} --screenshot=shot.png"));
        fs::read(world.top.join("shot.png")).unwrap()
    });
    assert!(light.len() > 10_000 && dark.len() > 10_000 && light != dark);
}
