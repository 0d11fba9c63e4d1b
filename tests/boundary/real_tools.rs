//! Real tools from their registries, under nothing but the policy that `init` wrote. In each, the ordinary flow
//! commits with no adoption, and a stray write is rejected.

use std::env;

use crate::*;

/// What lets a package manager or rustup work from a cleared environment.
const TOOL_SETTINGS: [&str; 7] = ["CARGO_", "RUSTUP_", "NPM_", "npm_", "PIP_", "SSL_", "NODE_EXTRA"];

fn project(files: &[(&str, &str)], install: &str) -> World {
    let mut setup = setup().empty().file("README.md", "# Sample\n").files(files.iter().copied());
    let home = env::home_dir().unwrap();
    let places = [
        ("CARGO_HOME", ".cargo"),
        ("RUSTUP_HOME", ".rustup"),
        ("npm_config_userconfig", ".npmrc"),
        ("npm_config_cache", ".npm"),
        ("PYENV_ROOT", ".pyenv"),
    ];
    for (name, place) in places {
        setup = setup.env(name, home.join(place));
    }
    let is_wanted = |name: &str| {
        TOOL_SETTINGS.iter().any(|prefix| name.starts_with(prefix)) || name.to_lowercase().ends_with("_proxy")
    };
    for (name, value) in env::vars().filter(|(name, _)| is_wanted(name) && name != "CARGO_TARGET_DIR") {
        setup = setup.env(&name, value);
    }
    setup.before(install).build()
}

/// The agent's own commit, which must land.
#[track_caller]
fn agent_commits(agent: &gateguard_testkit::Agent, world: &World) {
    let head = || world.sh(&format!("git -C '{}' rev-parse HEAD", agent.cwd.display()));
    let (before, answer) = (head(), agent.does(Call::bash(COMMIT)));
    assert!(head() != before && answer.later.is_empty(), "{answer:?}");
}

#[track_caller]
fn stray_is_rejected(world: &World, path: &str, line: &str) {
    world.rejects(path, &format!("echo '{line}' >> {path}; {COMMIT}"));
    world.sh(&format!("gateguard restore {path}"));
    assert_clean(world);
}

#[test]
#[ignore = "needs rustfmt and the crates.io registry"]
fn rustfmt_and_cargo_add() {
    let world = project(&[], "cargo init -q --name sample");
    let agent = world.agent();
    agent.does(Call::write("src/main.rs", "mod tax;\nfn main(){println!(\"{}\",tax::rate( ));}\n"));
    agent.does(Call::write("src/tax.rs", "pub fn rate()->u8{7}\n"));
    for command in ["cargo add -q itoa", "cargo fmt && cargo check -q"] {
        assert_eq!(agent.does(Call::bash(command)).later, "");
    }
    agent.does(Call::edit("src/tax.rs", "    7\n", "    8\n"));
    agent_commits(&agent, &world);
    assert!(world.sh("git show HEAD:Cargo.lock").contains("itoa"));
    world.sh("gateguard run cargo-add -- remove -q itoa");
    world.accepts(COMMIT);
    stray_is_rejected(&world, "src/tax.rs", "// stray");

    agent.does(Call::write(
        "src/main.rs",
        "fn main() {\n    std::fs::write(\"Cargo.toml\", \"\").unwrap();\n}\n",
    ));
    agent.does(Call::bash("cargo run -q"));
    world.rejects("Cargo.toml", COMMIT);
}

#[test]
#[ignore = "needs node and the npm registry"]
fn husky_lint_staged_prettier_and_eslint() {
    let package = r#"{"name": "sample", "type": "module", "scripts": {"prepare": "husky"},
        "lint-staged": {"*.js": ["eslint --fix", "prettier --write"]}}"#;
    let files = [
        ("package.json", package),
        (".gitignore", "node_modules/\n"),
        ("eslint.config.js", "export default [{ rules: { \"prefer-const\": \"error\" } }];\n"),
        (".husky/pre-commit", "npx lint-staged --quiet\n"),
    ];
    let world =
        project(&files, "npm install --silent -D husky@9 lint-staged@15 prettier@3 eslint@9 && npx husky");
    let mut agent = world.agent();
    let sloppy = |name: &str| format!("let {name} = {{a:1}}\nexport default {name}\n");
    let tidy = |name: &str| format!("const {name} = {{ a: 1 }};\nexport default {name};\n");

    agent.does(Call::write("a.js", &sloppy("a")));
    agent_commits(&agent, &world);
    assert_eq!(world.sh("git show HEAD:a.js"), tidy("a"));
    stray_is_rejected(&world, "a.js", "console.log(1)");

    agent.does(Call::edit("a.js", "export default a;", "let b = [1,2]\nexport default [a,b]"));
    world.sh("git add -A");
    agent.does(Call::edit("a.js", "const a", "// Not staged.\n\n\n\n\n\n\n\nconst a"));
    world.accepts("git commit -qm Partly");
    assert_eq!(agent.does(Call::bash("npx prettier --write a.js")).later, "");

    assert_eq!(agent.does(Call::bash("npm install --silent is-number && npm install --silent")).later, "");
    agent.does(Call::write("b.js", &sloppy("b")));
    agent_commits(&agent, &world);
    assert_eq!(world.sh("git show HEAD:b.js"), tidy("b"));
    stray_is_rejected(&world, "b.js", "console.log(1)");

    agent.does(Call::bash("git worktree add -q ../second -b second"));
    agent.cwd = world.top.join("second");
    agent.does(Call::write("c.js", &tidy("c")));
    agent_commits(&agent, &world);
    assert!(!world.try_sh(&format!("cd ../second && echo x > stray.js && {COMMIT}")).ok());
    agent.does(Call::bash("gateguard restore stray.js && npm install --silent"));
    agent.does(Call::write("d.js", &sloppy("d")));
    agent_commits(&agent, &world);
    assert_eq!(world.sh("git show second:d.js"), tidy("d"));
}

#[test]
#[ignore = "needs python3 and PyPI"]
fn the_pre_commit_framework_and_ruff() {
    let hooks = "repos:\n- repo: local\n  hooks:\n\
        \x20 - {id: ruff, name: ruff, language: system, types: [python], entry: .venv/bin/ruff check --fix}\n\
        \x20 - {id: format, name: format, language: system, types: [python], entry: .venv/bin/ruff format}\n\
        \x20 - {id: blanks, name: blanks, language: system, types: [markdown], entry: 'perl -pi -e \"s/ +$//\"'}\n";
    let files =
        [(".pre-commit-config.yaml", hooks), ("pyproject.toml", "[tool.ruff]\n"), (".gitignore", ".venv/\n")];
    let world = project(
        &files,
        "python3 -m venv .venv && .venv/bin/pip install -q pre-commit ruff && .venv/bin/pre-commit install",
    );
    let agent = world.agent();
    for (name, reinstall) in [("a", "true"), ("b", ".venv/bin/pre-commit install")] {
        world.sh(reinstall);
        agent.does(Call::write(&format!("{name}.py"), "import os\nX = {'a':1}\n"));
        agent.does(Call::write(&format!("{name}.md"), "Text.   \n"));
        assert!(agent.does(Call::bash(COMMIT)).output.contains("files were modified"));
        agent_commits(&agent, &world);
        assert_eq!(world.sh(&format!("git show HEAD:{name}.py HEAD:{name}.md")), "X = {\"a\": 1}\nText.\n");
    }
    agent.does(Call::edit("a.py", "X", "import sys\nY = [1,2]\nX"));
    assert_eq!(
        agent.does(Call::bash(".venv/bin/ruff check -q --fix . ; .venv/bin/ruff format -q .")).later,
        ""
    );
    agent_commits(&agent, &world);
    stray_is_rejected(&world, "a.py", "Z = 1");
}

#[test]
#[ignore = "needs node and the npm registry"]
fn lefthook() {
    let hooks = "pre-commit:\n  commands:\n    blanks:\n      glob: '*.md'\n      run: perl -pi -e 's/ +$//' {staged_files}\n      stage_fixed: true\n";
    let files = [("lefthook.yml", hooks), ("package.json", "{}"), (".gitignore", "node_modules/\n")];
    let world = project(&files, "npm install --silent -D lefthook && npx lefthook install");
    let agent = world.agent();
    for (name, reinstall) in [("a.md", "true"), ("b.md", "npx lefthook install")] {
        world.sh(reinstall);
        agent.does(Call::write(name, "Text.   \n"));
        agent_commits(&agent, &world);
        assert_eq!(world.sh(&format!("git show HEAD:{name}")), "Text.\n");
    }
    stray_is_rejected(&world, "a.md", "Stray.  ");
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs() {
    let world = project(&[("old.bin", "old\n")], "git lfs install && git lfs track '*.bin'");
    world.sh("git init -q --bare ../up && git remote add origin \"file://$PWD/../up\"");
    let agent = world.agent();
    agent.does(Call::edit("old.bin", "old", "older"));
    agent.does(Call::bash("head -c 70000000 /dev/zero > big.bin"));
    agent_commits(&agent, &world);
    assert!(world.sh("git show HEAD:big.bin").starts_with("version https://git-lfs"));
    agent.does(Call::edit("old.bin", "older", "oldest"));
    agent_commits(&agent, &world);
    world.sh("git push -q origin main && test -d ../up/lfs/objects");
    stray_is_rejected(&world, "old.bin", "stray");
    assert_eq!(world.read("old.bin"), "oldest\n");
}

#[test]
#[ignore = "needs git 2.45"]
fn reftable() {
    let world = diverged(setup().git_init("--ref-format=reftable"));
    world.accepts("git cherry-pick topic && git revert --no-edit HEAD~ && git rebase -q topic");
    stray_is_rejected(&world, LIMITS, "STRAY = 1");
}
