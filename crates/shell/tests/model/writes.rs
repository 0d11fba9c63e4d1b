//! Declared writes, file by file.

use gateguard_shell::{Effect, FileWrite, Operand};

use crate::{Project, check};

const PATCH: &str = "diff --git a/src/a.py b/src/a.py\n--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-1\n+2\n\
    diff --git a/old.txt b/new.txt\nsimilarity index 100%\nrename from old.txt\nrename to new.txt\n";

fn project() -> Project {
    let files =
        ["src/a.py", "src/b.py", "src/.hidden.py", "src/deep/c.py", "docs/x.md", "build/out.o", "[id].ts"];
    let mut files: Vec<_> = files.map(|name| (name, "")).into();
    files.extend([("fix.patch", PATCH), ("gen.sh", "echo x > made.txt\n"), (".git/HEAD", "")]);
    Project::with(&files)
}

fn describe(project: &Project, write: &FileWrite) -> String {
    let effect = match &write.effect {
        Effect::Copy { from } => format!("copy {} to", project.operand(from)),
        Effect::Move { from } => format!("move {} to", project.operand(from)),
        Effect::Remove { .. } => "remove".into(),
        Effect::Chmod { executable, .. } => format!("chmod {executable:?}"),
        Effect::Symlink { to } => format!("link {} as", to.display()),
        Effect::Checkout { revision } => format!("checkout {}", revision.as_deref().unwrap_or("index")),
        other => format!("{other:?}").to_lowercase(),
    };
    format!("{effect} {}", project.name(&write.path))
}

fn check_writes(rows: &[(&str, &str)]) {
    let project = project();
    check(rows, |command| {
        let writes =
            project.analyze(command).file_writes(&|path, _| path.starts_with(project.root.join("build")));
        writes.iter().map(|write| describe(&project, write)).collect::<Vec<_>>().join(", ")
    });
}

#[test]
fn redirections_and_editors() {
    check_writes(&[
        ("echo a > f b 2>> log 2>&1 >/dev/null", "replace f, modify log"),
        ("cd src && make > log", "replace src/log"),
        ("( ( echo hi > f ) )", "replace f"),
        ("(cd src); echo > f", "replace f"),
        ("cd missing; echo > f", "replace f"),
        ("mkdir new; cd new; echo > f", "replace new/f"),
        ("[ -d src ] && cd src; echo > f", ""),
        ("python3 - <<EOF 2>&1 | tee -a 'my log'\nprint(1 > 2)\nEOF", "modify my log"),
        ("d=src; sed -i -e s/a/b/ $d/*.py", "modify src/a.py, modify src/b.py"),
        ("sed -i '' s/a/b/ src/a.py", "modify src/a.py"),
        ("sed -Ei.bak s/a/b/ src/a.py", "copy src/a.py to src/a.py.bak, modify src/a.py"),
        ("perl -0pi -e s/a/b/ src/**/c.py", "modify src/deep/c.py"),
        ("for f in src/*.py; do sed -i s/a/b/ \"$f\"; done", "modify src/a.py, modify src/b.py"),
        ("for n in a b; do echo > ${n}.txt; done", "replace a.txt, replace b.txt"),
        ("f=src/a.py; touch ${f%.py}.pyi {x,y}.md", "touch src/a.pyi, touch x.md, touch y.md"),
        ("sudo sh -c 'echo > f'", "replace f"),
        ("echo > build/log; echo > $UNKNOWN; echo > \"$(mktemp)\"", ""),
        ("ssh host 'echo > f'; bash gen.sh", ""),
        ("echo > f; echo 'unclosed", ""),
    ]);
}

#[test]
fn copies_moves_and_removals() {
    check_writes(&[
        ("cp src/a.py docs", "copy src/a.py to docs/a.py"),
        ("cp -t docs src/*.py", "copy src/a.py to docs/a.py, copy src/b.py to docs/b.py"),
        ("mkdir new && cp src/a.py new", "copy src/a.py to new/a.py"),
        ("cp -r docs new", "copy docs/x.md to new/x.md"),
        ("cp -r docs/ new/", "copy docs/x.md to new/x.md"),
        ("cp -r docs src", "copy docs/x.md to src/docs/x.md"),
        ("cp -r docs/. src", "copy docs/x.md to src/x.md"),
        ("cp build/out.o .", "copy build/out.o to out.o"),
        ("git mv docs manual", "move docs/x.md to manual/x.md, remove docs/x.md"),
        ("rm -r docs && cp -r src/deep docs", "remove docs/x.md, copy src/deep/c.py to docs/c.py"),
        ("echo > docs/y.md; rm docs/*.md", "replace docs/y.md, remove docs/x.md, remove docs/y.md"),
        ("rm docs; rm -rf build", ""),
        ("git rm -q '*.md'", "remove docs/x.md"),
        ("git rm --cached src/a.py", ""),
        (
            "chmod -x src/a.py; chmod 755 gen.sh; chmod g+x gen.sh",
            "chmod Some(false) src/a.py, chmod Some(true) gen.sh, chmod None gen.sh",
        ),
        ("ln -s ../src/a.py docs", "link ../src/a.py as docs/a.py"),
    ]);
}

#[test]
fn git_patches_and_the_wrapper() {
    check_writes(&[
        ("git checkout main -- docs", "checkout main docs/x.md"),
        ("git -C src restore a.py", "checkout index src/a.py"),
        ("git apply fix.patch", "modify new.txt, modify old.txt, modify src/a.py"),
        ("git apply --check fix.patch; git diff | git apply", ""),
        ("patch -p1 <<'EOF'\n--- a/src/b.py\n+++ b/src/b.py\n@@ -1 +1 @@\n-1\n+2\nEOF", "modify src/b.py"),
        ("gateguard write new.py 'src/**/c.py' -- python3 fix.py", "wrapped new.py, wrapped src/deep/c.py"),
        ("gateguard write '[id].ts' -- true", "wrapped [id].ts"),
    ]);
}

#[test]
fn powershell() {
    check_writes(&[
        ("PS> Set-Content src\\a.py -Value 'x' -Encoding utf8", "replace src/a.py"),
        ("PS> 'x' | Out-File -FilePath a.txt -Append; 'y' > b.txt", "modify a.txt, replace b.txt"),
        ("PS> $p = Join-Path docs 'y.md'; Add-Content $p 'x'", "modify docs/y.md"),
        (
            "PS> Copy-Item src\\a.py, src\\b.py -Destination docs",
            "copy src/a.py to docs/a.py, copy src/b.py to docs/b.py",
        ),
        ("PS> Rename-Item docs\\x.md y.md", "move docs/x.md to docs/y.md, remove docs/x.md"),
        ("PS> New-Item -ItemType File -Path docs -Name y.md", "touch docs/y.md"),
        ("PS> [IO.File]::WriteAllText('a.txt', 'text')", "replace a.txt"),
        ("PS> Set-Location src; Remove-Item a.py", "remove src/a.py"),
        ("PS> Set-Content a.txt x -WhatIf", ""),
    ]);
}

#[test]
fn a_glob_matches_what_it_expands_to() {
    let project = project();
    let all = Operand::Glob(format!("{}/***/*", project.root.display())).expand();
    let rows = [
        ("src/*.py", "src/a.py src/b.py"),
        ("src/.*", "src/.hidden.py"),
        ("**/[!a].py", "src/b.py src/deep/c.py"),
        ("***/*n.py", "src/.hidden.py"),
        ("\\[id\\].t?", "[id].ts"),
    ];
    check(&rows, |glob| {
        let glob = Operand::Glob(format!("{}/{glob}", project.root.display()));
        let found = glob.expand();
        assert!(all.iter().all(|path| glob.matches(path) == found.contains(path)), "{glob:?}");
        found.iter().map(|path| project.name(path)).collect::<Vec<_>>().join(" ")
    });
}
