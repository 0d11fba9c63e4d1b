//! What a destructive command takes, and the scripts and files that are read to find out.

use gateguard_shell::Loss;

use crate::{Project, check};

fn check_losses(project: &Project, rows: &[(&str, &str)]) {
    let describe = |loss: &Loss| match loss {
        Loss::Paths { targets, partly } => {
            let names: Vec<_> = targets.iter().map(|target| project.operand(target)).collect();
            format!("{}{}", if *partly { "in " } else { "" }, names.join(" "))
        }
        Loss::Git { dir, what } => format!("{}: {what:?}", project.name(dir)).replace('"', ""),
        Loss::Unresolved { cwd } => {
            format!("unresolved {}", cwd.as_ref().map_or("anywhere".into(), |cwd| project.name(cwd)))
        }
        Loss::External => "external".into(),
    };
    check(rows, |command| {
        project
            .analyze(command)
            .destructions
            .iter()
            .map(|found| describe(&found.loss))
            .collect::<Vec<_>>()
            .join("; ")
    });
}

#[test]
fn targets_are_resolved() {
    let project = Project::with(&[("docs/a.md", ""), ("topic/a", ""), (".git/refs/heads/topic", "")]);
    let rows = [
        ("rm -rf docs ~ \"$HOME\"/x /tmp/../*", "docs /home/ada /home/ada/x /*"),
        ("rm -rf docs $OTHER", "docs; unresolved ."),
        ("cd docs && rm -r ../topic ./*.md", "topic docs/*.md"),
        ("cd missing; rm -rf *", "*"),
        ("cd missing || exit; rm -rf *", "missing/*"),
        ("CMD=\"rm -r $OTHER\"; $CMD docs", "docs; unresolved ."),
        ("cd $DIR && rm -rf *", "unresolved anywhere"),
        ("d=a; if true; then d=b; fi; rm -rf $d", "unresolved ."),
        ("d=a; (d=b); f() { local d=c; }; f; rm -rf $d", "a"),
        ("t=$(mktemp -d); rm -rf $t/../x", "unresolved ."),
        ("t=$(mktemp -d); t=docs; rm -rf $t", "docs"),
        ("t=$(mktemp -d); dd if=a of=$t/b; find $t -delete; sh -c \"rm -r $t\"", ""),
        ("find ~ -delete", "/home/ada"),
        ("find docs -mtime +7 -delete", "in docs"),
        ("find . -name '*.pyc' -type f | xargs rm", "in ***/*.pyc"),
        ("find . \\( -name a -o -name b \\) -exec rm -r {} +", "in ***/a ***/b"),
        ("find docs -name a -o -delete", "in docs"),
        ("find docs -delete -name a", "in docs"),
        ("find docs -name docs -exec rm -r {} +", "in docs"),
        ("rsync -a --delete src/ docs/; rsync -a --delete . host:www", "in docs; external"),
        ("ssh host rm -rf docs; dd of=/dev/sda", "external; external"),
        ("sqlite3 app.db 'DROP TABLE a'", "in app.db"),
        ("python3 -c \"import shutil; d = 'docs'; shutil.rmtree(d)\"", "docs"),
        ("gateguard restore docs/a.md", "in docs/a.md"),
        ("gateguard write a -- rm -r docs", "docs"),
        ("git -C docs reset --hard v1", "docs: Changes { pathspecs: [], revision: Some(v1) }"),
        ("git checkout docs; git checkout topic", ".: Changes { pathspecs: [docs], revision: None }"),
        ("git clean -qffdx -e keep docs", ".: Clean { arguments: [-d, -x, -ff, -e, keep, --, docs] }"),
        ("git stash drop; git stash clear", ".: Stash { entry: Some(stash@{0}) }; .: Stash { entry: None }"),
        ("git branch -D a b", ".: Branches([a, b])"),
        ("git gc --prune=now", ".: History"),
        ("PS> Remove-Item .\\docs, $HOME\\x -Recurse", "docs /home/ada/x"),
    ];
    check_losses(&project, &rows);
}

#[test]
fn local_scripts_are_read() {
    let manifest = r#"{"scripts": {"prebuild": "rimraf dist", "build": "tsc", "all": "run-s build", "sync": "rsync -a a b", "loop": "npm run loop"}}"#;
    let project = Project::with(&[
        ("package.json", &format!("\u{feff}{manifest}")),
        (
            "tools/do.sh",
            "#!/usr/bin/env bash\r\ncd \"$(dirname \"$0\")\"\r\ncase $1 in\r\n clean) rm -rf \"$2\";;\r\n *) make;;\r\nesac\r\n",
        ),
        ("again.sh", "sh again.sh\nrm -r a\n"),
        ("tidy.py", "#!/usr/bin/env python3\nimport shutil\nshutil.rmtree('out')\nshutil.rmtree(scratch)\n"),
        ("tidy.ps1", "Remove-Item -Recurse $PSScriptRoot\\out\n"),
        ("reset.sql", "-- start over\nDROP TABLE a;\n"),
        ("bin/python", "#!/bin/sh\nexec \"$REAL\" \"$@\"\n"),
    ]);
    let rows = [
        ("tools/do.sh clean out", "tools/out"),
        ("bash tools/do.sh build", ""),
        ("sh again.sh", "a"),
        ("cd tools && npm run build", "dist"),
        ("yarn all", "dist"),
        ("npm run sync -- --delete", "in b"),
        ("npm run sync --delete; npm run loop; npm install build", ""),
        ("python3 tidy.py", "out"),
        ("./tidy.py", "out"),
        ("bin/python -c 'import shutil; shutil.rmtree(\"a\")'", "a"),
        ("pwsh -File tidy.ps1", "out"),
        ("psql -f reset.sql", "external"),
        ("cat reset.sql | mysql shop", "external"),
        ("cat reset.sql tidy.py; echo ls > again.sh; sh again.sh", ""),
    ];
    check_losses(&project, &rows);
}

#[test]
fn the_recipes_of_named_make_targets_are_read() {
    let makefile = "OUT ?= out\nDIRS := $(OUT) \\\n  cache\nLOOP = $(LOOP) $(LOOP)\n\
        all: tidy\n\tcc -o $@ $(wildcard *.c) $(LOOP)\n\
        tidy: # rm -r a\r\n\t@-$(RM) -r $(DIRS)\r\n\
        again: again\n\t$(MAKE) again\n\techo 'rm -r a' $$HOME\n\
        logs: ; rm -r $@\n";
    let project = Project::with(&[
        ("Makefile", makefile),
        ("sub/rules.mk", "tidy:\n\trm -r a\n"),
        ("build/Makefile", "# Generated by CMake\ntidy:\n\trm -r a\n"),
    ]);
    let rows = [
        ("make tidy", "out cache"),
        ("make -j4 all OUT=dist", "dist cache"),
        ("make logs", "logs"),
        ("make -C sub -f rules.mk tidy", "sub/a"),
        ("make again; make -kn tidy; make other; make -C build tidy", ""),
    ];
    check_losses(&project, &rows);
}
