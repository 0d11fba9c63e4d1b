//! Files and variables in, settings, policies and problems out.

use gateguard_config::{FILE_NAME, Mode, People, Policy, Producer, Settings, policy_digest};

const POLICY: &str = r#"# Ours.
boundary:
  mode: off
  people: between-turns
  protected: deploy/**
  producers:
    tidy:
      kind: formatter
      files: ["**/*.rs"]
      command: [rustfmt, --edition, 2024]
    add:
      kind: generator
      commands: ["cargo add"]
      writes:
        - Cargo.lock
"#;

fn with_variables(text: &str, variables: &[(&str, &str)]) -> (Settings, Vec<String>) {
    let lookup =
        |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
    let (settings, problems) = Settings::parse(text, &lookup);
    (settings, problems.iter().map(ToString::to_string).collect())
}

fn settings(text: &str) -> (Settings, Vec<String>) {
    with_variables(text, &[])
}

#[test]
fn a_policy_keeps_its_producers_in_order() {
    let policy = Policy::parse(POLICY).unwrap().unwrap();
    assert_eq!((policy.mode, policy.people), (Mode::Off, People::BetweenTurns));
    assert_eq!(policy.protected, ["deploy/**"]);
    let [(_, Producer::Formatter(tidy)), (_, Producer::Generator(add))] = &policy.producers[..] else {
        panic!("{policy:?}")
    };
    assert_eq!(tidy.command, ["rustfmt", "--edition", "2024"]);
    assert_eq!((tidy.timeout, add.timeout), (30, 600));
    assert_eq!(serde_json::from_str::<Policy>(&serde_json::to_string(&policy).unwrap()).unwrap(), policy);
}

#[test]
fn the_section_alone_decides_whether_there_is_a_policy() {
    for text in ["", "enabled: true\n# boundary:\n", "gates: [\n"] {
        assert_eq!(Policy::parse(text), Ok(None), "{text}");
    }
    for text in ["boundary:", "boundary: {}", "gates: [\nboundary:\n", "typo: 1\nboundary:\n  producers:\n"] {
        assert_eq!(Policy::parse(text), Ok(Some(Policy::default())), "{text}");
    }
}

#[test]
fn anything_unclear_in_a_policy_is_an_error_with_its_line() {
    for (text, expected) in [
        ("boundary:\n  mdoe: warn\n", "line 2: unknown key `mdoe`; did you mean `mode`?"),
        ("\nboundary:\n  mode: enforced\n", "line 3: `mode` can't be `enforced`; did you mean `enforce`?"),
        ("boundary:\n  mode: warn\n  mode: off\n", "line 3: `mode` appears twice"),
        ("boundary:\nboundary:\n", "line 2: `boundary` appears twice"),
        ("boundary: true\n", "line 1: `boundary` must be indented"),
        ("a: 1\nboundary:\n  protected:\n    - **/x\n", "line 4: not valid YAML"),
        ("a: 1\n boundary:\n  mode: warn\n", "line 2: not valid YAML"),
        ("boundary:\n  producers:\n    x:\n      kind: formatter\n", "line 3: `x` needs `files`"),
        (
            "boundary:\n  producers:\n    x: {kind: generator, writes: a, command: make all}\n",
            "a list of words",
        ),
        ("boundary:\n  producers:\n    x: {kind: generator, writes: a, commands: ['']}\n", "a word in each"),
    ] {
        let error = Policy::parse(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_digest_follows_meaning_and_not_layout() {
    let saved_elsewhere = format!("\u{feff}enabled: false\n{POLICY}# End.\n").replace('\n', "\r\n");
    assert_eq!(policy_digest(&saved_elsewhere), policy_digest(POLICY));
    assert_eq!(
        policy_digest("boundary: {mode: 'warn', scope: commit}"),
        policy_digest("boundary:\n scope: commit\n mode: warn")
    );
    assert_eq!(policy_digest(""), policy_digest("boundary:"));
    assert_ne!(policy_digest(&POLICY.replace("2024", "2021")), policy_digest(POLICY));
    assert_ne!(
        policy_digest("boundary: {producers: {a: , b: }}"),
        policy_digest("boundary: {producers: {b: , a: }}")
    );
}

#[test]
fn a_bad_key_costs_only_itself() {
    let (found, problems) = settings(
        "gates:\n  fact_force_edit: No\n  fact_force_wirte: false\n  retry: investigated\nmetrics: perhaps\n\
         audit: [\nharmless: pass\nmax_denials: 3\nscope_pass: false\n",
    );
    assert_eq!(found, Settings { gate_edits: false, harmless_passes: true, ..Settings::default() });
    let expected = [
        "line 3: unknown key `fact_force_wirte`; did you mean `fact_force_write`?",
        "line 4: `retry` belongs at the top level",
        "line 5: `metrics` must be true or false, not `perhaps`",
        "line 6: not valid YAML",
        "line 8: unknown key `max_denials`; did you mean `fact_force_max_denials`?",
        "line 9: `scope_pass` belongs under `audit:`",
    ];
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    assert!(problems.iter().zip(expected).all(|(problem, part)| problem.contains(part)), "{problems:#?}");
}

#[test]
fn variables_win() {
    let file = "enabled: false\nmetrics: true\nexempt_globs: [a]\nfact_force_max_denials: 2\n";
    let (found, problems) = with_variables(
        file,
        &[
            ("ECC_GATEGUARD", "on"),
            ("GATEGUARD_METRICS", "0"),
            ("GATEGUARD_EXEMPT_GLOBS", "docs/**, *.{md,txt},"),
            ("GATEGUARD_FACT_FORCE_MAX_DENIALS", "-1"),
            ("ECC_DISABLED_HOOKS", "x, PRE:bash:gateguard-fact-force"),
        ],
    );
    let exempt_globs = vec!["docs/**".into(), "*.{md,txt}".into()];
    assert_eq!(found, Settings { exempt_globs, shell_gate: false, ..Settings::default() });
    assert!(matches!(&problems[..], [only] if only.contains("MAX_DENIALS")));
}

#[test]
fn only_the_listed_words_switch_the_gate_off() {
    let enabled = |name, value| with_variables("", &[(name, value)]).0.enabled;
    assert!(
        ["off", "0", " False ", "disabled", "disable"].iter().all(|word| !enabled("ECC_GATEGUARD", word))
    );
    assert!(!enabled("GATEGUARD_DISABLED", "1"));
    assert!(enabled("GATEGUARD_DISABLED", "true") && enabled("ECC_GATEGUARD", ""));
}

#[test]
fn the_nearest_file_is_read_in_any_encoding() {
    let top = tempfile::tempdir().unwrap();
    let utf16: Vec<u8> = "\u{feff}harmless: pass\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(top.path().join(FILE_NAME), utf16).unwrap();
    assert!(Settings::load(&top.path().join("a/b")).0.harmless_passes);
}

#[test]
fn aliases_work_but_cannot_balloon() {
    let (found, _) = settings("ignore_paths: &skipped [a]\nexempt_globs: *skipped\n");
    assert_eq!(found.exempt_globs, ["a"]);
    let levels = (1..12).map(|n| format!("k{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let bomb = format!("k0: &a0 x\n{}", levels.collect::<String>());
    for text in [bomb, "a: ".to_owned() + &"[".repeat(100_000)] {
        assert!(!settings(&text).1.is_empty());
    }
}

#[test]
fn a_damaged_file_never_loses_its_policy_in_silence() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut text = POLICY.to_owned();
        let at = random.usize(POLICY.find("  mode").unwrap()..text.len());
        text.insert(at, random.choice("[]{}:&*!|>'\"#-\t\n é".chars().collect::<Vec<_>>()).unwrap());
        assert_ne!(Policy::parse(&text), Ok(None), "{text}");
        assert_eq!(policy_digest(&text).len(), 64);
    }
}
