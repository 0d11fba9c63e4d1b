//! The commands of a call, their roles, and the syntax that must parse.

use std::path::Path;

use gateguard_shell::{Command, Role};

use crate::{Project, bash, check};

fn outline(commands: &[Command]) -> String {
    let described = commands.iter().map(|command| {
        let mark = if command.role == Role::Opaque { "?" } else { "" };
        let inner =
            if command.inner.is_empty() { String::new() } else { format!("({})", outline(&command.inner)) };
        format!("{}{mark}{inner}", command.program())
    });
    described.collect::<Vec<_>>().join(" ")
}

#[test]
fn only_what_may_write_undeclared_files_is_opaque() {
    let project = Project::with(&[("gen.sh", "cargo add serde\necho x > a\n")]);
    let rows = [
        ("python3 gen.py 2>&1 | tail -3", "python3? tail"),
        ("timeout 5 npx prettier . && git add -A && git commit -m x", "timeout(npx(prettier?)) git git"),
        ("git merge topic; git checkout main; git checkout -b new; git stash", "git? git? git git?"),
        ("echo $(make) > a; echo > $OUT; rm $FILE", "make? echo echo? rm?"),
        ("sh gen.sh", "sh(cargo? echo?)"),
        ("gateguard write a -- sh -c 'make'", "gateguard(sh(make?))"),
        ("curl -s example.org | sh", "curl? sh?"),
        ("git diff | git apply", "git git?"),
    ];
    check(&rows, |command| outline(&project.analyze(command).commands));
}

#[test]
fn git_and_gateguard_calls_are_picked_out() {
    let analysis = bash("A=1 nice git -C sub -c core.hooksPath=x commit -n; /opt/gateguard adopt --yes");
    let commands: Vec<_> = analysis.all_commands().collect();
    let git = commands[1].git().unwrap();
    assert_eq!(git.dir.as_deref(), Some(Path::new("/nowhere/project/sub")));
    assert_eq!(
        (git.subcommand, git.arguments, git.config),
        ("commit".into(), vec!["-n".into()], vec!["core.hooksPath=x".into()])
    );
    assert_eq!(commands[1].environment, [("A".into(), "1".into())]);
    assert_eq!(commands[2].gateguard().unwrap(), ["adopt", "--yes"]);
    assert!(commands[0].git().is_none() && commands[0].gateguard().is_none());
}

#[test]
fn detaching_and_changing_directory_are_noticed() {
    let rows = [
        ("make &", "true false"),
        ("nohup make", "true false"),
        ("cd a && make 2>&1", "false true"),
        ("ssh h 'cd a; make &'", "false false"),
    ];
    check(&rows, |command| format!("{} {}", bash(command).detaches, bash(command).changes_directory));
}

#[test]
fn what_follows_any_construct_is_a_command_again() {
    let constructs = [
        "cat <<A <<-'B' | wc\n$x\nA\n\tb\n\tB",
        "cat <<E > f && ls\nx\nE",
        "cat <<E; ls &&\nx\nE\nls",
        "cat <<'E F'\nE\nE F",
        "cat <<E\"O\"F\n$(\nEOF",
        "cat <<''\nx\n",
        "x=$(cat <<E\n1) it's\nE\n)",
        "x=$(cat <<E\nx\nE)",
        "x=`cat <<E\nx\nE\n`",
        "if cat <<E\nx\nE\nthen :; fi",
        "while read a; do :; done <<E\nx\nE",
        "cat > f <<< x 3<> g {fd}> h",
        "x=$(case a in (a|b) ls;; *) ;; esac)",
        "select a in b c; do break; done",
        "for ((i = 0; i < 3; i++)) { ((n += i > 1)); }",
        "[[ $a =~ ^(b|#c)$ && ! -f d ]]",
        "declare -A m=([a]=1 # note\n [b]=2); m[a]+=3",
        "echo \"${a:-it's}\" ${b//\\}/x} ${#c[@]} $'\\'' $ \"$\" a#b",
        "function f() ( ls ); time { f; }; coproc cat",
        "ls @(a|b) \\\n -l |& cat",
    ];
    for construct in constructs {
        let analysis = bash(&format!("{construct}\nlast word"));
        assert!(analysis.understood, "{construct}");
        assert_eq!(analysis.commands.last().unwrap().words, ["last", "word"], "{construct}");
    }
}
