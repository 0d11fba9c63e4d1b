//! `init`, `uninstall`, and living beside other hooks.

use crate::*;

#[test]
fn the_baseline_covers_files_the_index_and_stashes_once() {
    let world = setup().without_init().build();
    world.sh(
        "echo a >> app/stock.py; git stash -q; echo b >> app/limits.py; git add -A; echo c >> app/limits.py",
    );
    world.sh("echo 'tmp/' >> .gitignore; mkdir tmp; echo x > tmp/x; echo x > new.py");
    let listed = world.sh("gateguard init");
    assert!(
        [LIMITS, "new.py", ".gateguard.yml"].iter().all(|path| listed.contains(path))
            && !listed.contains("tmp/x"),
        "{listed}"
    );
    world.accepts("git commit -qm Staged");
    world.accepts(COMMIT);
    world.accepts("git stash pop -q && git commit -qam Stashed");
    world.rejects(LIMITS, &format!("{STRAY}; gateguard init; {COMMIT}"));
}

#[test]
fn a_clone_trusts_only_what_it_came_with() {
    let mut world = world();
    world.sh("git clone -q . ../clone");
    world.root = world.top.join("clone");
    world.sh(&format!(
        "{STRAY}; git commit -qam Early; echo x > new.py; echo 'boundary: {{mode: off}}' > .gateguard.yml"
    ));
    world.sh("gateguard init --agent codex");
    let status = world.json("status --json");
    let standings: Vec<_> = status["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| format!("{} {}", change["path"], change["standing"]))
        .collect();
    assert_eq!(
        standings.join(",").replace('"', ""),
        ".codex/hooks.json governed,.gateguard.yml ungoverned,new.py ungoverned"
    );
    assert_eq!(status["unaccepted"][0], world.head());
}

#[test]
fn init_does_not_bless_a_changed_settings_file() {
    let world = world();
    world.put(".gemini/settings.json", r#"{"stray": true}"#);
    world.rejects(".gemini/settings.json", &format!("gateguard init --agent gemini; {COMMIT}"));
}

#[test]
fn other_hooks_keep_their_name_input_and_veto_and_come_back() {
    let hook = "#!/bin/sh\necho \"$(basename \"$0\") $1 $(cat | wc -l | tr -d ' ')\" >> \"$HOME/ran\"\n[ ! -e \"$HOME/veto\" ]\n";
    let install = "for name in pre-push reference-transaction; do cp ../hook .git/hooks/$name; done; chmod +x .git/hooks/*";
    let world = setup().file("../hook", hook).before(install).without_init().build();
    let listing = || world.sh("cksum .git/hooks/* .git/info/exclude; ls -A");
    world.put(".gateguard.yml", "");
    let before = listing();
    world.sh("gateguard init && gateguard init && git add -A");
    add_remote(&world);
    world.sh("rm ~/ran && git commit -qm Change && git push -q origin main");
    let ran = world.read("../home/ran");
    assert!(
        ran.contains("reference-transaction prepared 2\n") && ran.contains("pre-push origin 1\n"),
        "{ran}"
    );
    assert!(!world.try_sh("touch ~/veto; git commit -q --allow-empty -m Vetoed").ok());
    assert!(world.person("gateguard uninstall", "").ok());
    assert_eq!(listing(), before);
}

#[test]
fn after_uninstall_nothing_is_checked_and_init_trusts_nothing_new() {
    let world = world();
    assert!(world.person("gateguard uninstall", "").ok());
    world.agent().does(Call::bash("git commit -q --allow-empty -m Empty"));
    assert!(!world.path(".git/hooks/reference-transaction").exists());
    world.accepts(&format!("{STRAY}; {COMMIT}"));
    world.sh("gateguard init");
    assert_eq!(world.json("status --json")["unaccepted"][0], world.head());
}

#[test]
fn shims_in_a_committed_directory_do_not_trouble_a_colleague() {
    let setup = setup().file(".githooks/pre-commit", "#!/bin/sh\necho ran >> \"$HOME/ran\"\n");
    let world = setup.before("chmod +x .githooks/*; git config core.hooksPath .githooks").build();
    world.rejects(LIMITS, &format!("{STRAY}; {COMMIT}"));
    world.sh("git clone -q . ../other && rm ../bin/gateguard ~/ran && cd ../other && git config core.hooksPath .githooks");
    world.sh(&format!("cd ../other && {STRAY} && {COMMIT} && test -s ~/ran"));
}

#[test]
fn a_global_hooks_directory_leaves_other_repositories_alone() {
    let world = setup().before("git config --global core.hooksPath '~/hooks'").build();
    world.rejects(LIMITS, &format!("{STRAY}; {COMMIT}"));
    world.sh("git init -q ../other && cd ../other && echo x > x && git add x && git commit -qm Other");
}

#[test]
fn init_asks_a_person_about_editing_by_hand() {
    let world = setup().without_init().build();
    assert!(world.person("gateguard init", "y\n").ok());
    world.accepts(&format!("{STRAY}; {COMMIT}"));
    assert!(world.read(".gateguard.yml").contains("people: between-turns"));
}

#[test]
fn gate_only_leaves_git_alone() {
    let world = setup().without_init().build();
    world.sh("gateguard init --gate-only");
    assert!(world.agent().tries(edit_price()).denied);
    world.accepts(&format!("{STRAY}; {COMMIT}"));
    assert_eq!(world.try_sh("gateguard status").code, 2);
}

#[test]
fn init_changes_nothing_under_a_git_that_is_too_old() {
    let world = setup().without_init().build();
    let init_under = |version: &str| {
        let git = format!(
            r#"case $* in *version) echo git version {version};; *) PATH=${{PATH#*:}} exec git "$@";; esac"#
        );
        world.put("../fake", format!("#!/bin/sh\n{git}\n"));
        world.try_sh("mkdir -p ../old && install ../fake ../old/git && PATH=$PWD/../old:$PATH gateguard init")
    };
    let refused = init_under("2.34.1");
    assert!(refused.code == 2 && refused.stderr.contains("needs git 2.38"), "{refused:?}");
    assert_eq!(world.sh("git status --porcelain --ignored"), "");
    assert!(init_under("2.39.5 Apple Git-154").ok());
}

#[test]
fn presets_follow_what_the_project_uses() {
    let files = [
        ("Cargo.toml", "edition = \"2024\"\n[dev-dependencies]\ninsta = \"1\"\n"),
        ("web/package.json", r#"{"devDependencies": {"prettier": "3", "vitest": "3"}}"#),
        ("pyproject.toml", "[tool.ruff]\n[tool.uv]\n# install the blacklist\n"),
        ("go.mod", ""),
    ];
    let world = setup().files(files).without_init().build();
    let producers = world.json("init --json")["boundary"]["producers"].to_string().replace('"', "");
    assert_eq!(
        producers,
        "[rustfmt,gofmt,prettier,ruff-fix,ruff,cargo-add,cargo-lock,insta,npm,js-snapshots,uv-add,uv-lock,go-mod]"
    );
    let policy = world.read(".gateguard.yml");
    assert!(
        ["\"2024\"", "web/node_modules/.bin/prettier", "web/package-lock.json"]
            .iter()
            .all(|text| policy.contains(text)),
        "{policy}"
    );
}

#[test]
fn the_demo_shows_a_denial_and_a_rejection() {
    let world = setup().without_init().build();
    let shown = world.sh("gateguard demo");
    assert!(
        shown.contains("Importers: ") && shown.contains("Accepted") && shown.contains("gateguard restore"),
        "{shown}"
    );
    assert!(!world.state.exists());
}
