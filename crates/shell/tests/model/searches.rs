//! What a search looks for, where, and what it leaves out.

use gateguard_shell::Search;

use crate::{Project, check};

fn describe(project: &Project, search: &Search) -> String {
    let mut words = search.terms.clone();
    words.extend(search.scopes.iter().map(|scope| format!("in:{}", project.operand(scope))));
    words.extend(search.depth.map(|depth| format!("depth:{depth}")));
    words.extend(search.includes.iter().map(|glob| format!("only:{glob}")));
    words.extend(search.excludes.iter().map(|glob| format!("not:{glob}")));
    let marks =
        [(search.hidden_filter, "filtered"), (search.reads_stdin, "stdin"), (search.dynamic, "dynamic")];
    words.extend(marks.iter().filter(|mark| mark.0).map(|mark| mark.1.to_owned()));
    words.join(" ")
}

#[test]
fn terms_scopes_and_filters() {
    let project = Project::with(&[("shop/a.py", ""), ("look.sh", "rg total\n")]);
    let rows = [
        ("rg -nC 2 total", "total in:."),
        ("cd shop && rg -e a -e b . /srv", "a b . /srv in:shop in:/srv"),
        ("cd $DIR && rg total . /srv", "total . /srv in:/srv"),
        ("rg -g '!*.md' -tpy total", "total in:. only:*.py only:*.pyi not:*.md"),
        ("rg --ignore-file x total", "total in:. filtered"),
        ("cat a | rg total", "total stdin"),
        ("rg total < a", "total stdin"),
        ("rg total $(pwd)/shop | head", "total $PWD/shop in:shop dynamic"),
        ("grep total shop/*.py", "total shop/*.py in:shop/*.py depth:0"),
        ("grep -r --include=*.py --exclude-dir shop total", "total *.py in:. only:*.py not:shop"),
        ("git grep -n total -- '*.py' ':!tests'", "total *.py . in:. only:*.py not:tests"),
        ("git -C shop ls-files -x '*.md'", "in:shop not:*.md"),
        ("find . -maxdepth 2 -name 'inv*' ! -path '*/old/*'", "inv* . in:. depth:2 only:inv* not:**/old/**"),
        ("find . \\( -name a -o -name b \\) -prune -o -name c -print", "c . in:. only:c not:a not:b"),
        ("find -not \\( -name a -o -name b \\)", "in:. not:a not:b"),
        ("fd -e py -E shop invoice", "invoice in:. only:*.py not:shop"),
        ("ls -l -I '*.md' shop", "shop in:shop depth:1 not:*.md"),
        ("tree -L 2 -I 'a|b'", "in:. depth:2 not:a not:b"),
        ("timeout 5 rg total", "total in:."),
        ("echo rg total; ssh host rg total; sh look.sh; ./rg total", ""),
        ("PS> gci shop -Recurse -Filter inv* -Exclude *.md", "inv* shop in:shop only:inv* not:*.md"),
        ("PS> sls total shop\\*.py", "total shop\\*.py in:shop/*.py depth:0"),
    ];
    check(&rows, |command| {
        let searches: Vec<_> =
            project.analyze(command).searches.iter().map(|search| describe(&project, search)).collect();
        searches.join("; ").replace(&*project.root.to_string_lossy(), "$PWD")
    });
}

#[test]
fn a_read_shows_the_file() {
    let project = Project::with(&[]);
    let rows = [("cat a b | head -n 5; tail -n 3 c; sed -n 1p d", "a b c d"), ("cat a > b; x=$(cat c)", "")];
    check(&rows, |command| {
        project.analyze(command).reads.iter().map(|path| project.name(path)).collect::<Vec<_>>().join(" ")
    });
}
