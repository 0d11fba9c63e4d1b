//! `rg`, `grep`, `ls` and `tree`: where they look, for what, and what they leave out.

use super::output;
use crate::call::Call;
use crate::options::Options;
use crate::value::{Stream, Value};
use crate::{Role, Search};

const RIPGREP_VALUED: &str = "-e --regexp -f --file -g --glob --iglob -t --type -T --type-not -A --after-context -B --before-context \
    -C --context -m --max-count -d --max-depth --maxdepth -j --threads -M --max-columns -r --replace -E --encoding --color --colors \
    --sort --sortr --ignore-file --type-add --type-clear --pre --pre-glob --max-filesize --engine --context-separator \
    --path-separator --hostname-bin --field-match-separator --ignore --ignore-dir -G";
const GREP_VALUED: &str = "-e --reg[exp] -f --file -A --after[-context] -B --before[-context] -C --context -m --max[-count] \
    -d --dir[ectories] -D --devices --include --exclude --exclude-d[ir] --exclude-f[rom] --label --binary-files";

/// Ripgrep's file types whose extensions aren't just their name.
const FILE_TYPES: &str = "py:py,pyi python:py,pyi js:js,jsx,mjs,cjs,vue ts:ts,tsx,mts,cts typescript:ts,tsx,mts,cts rust:rs \
    ruby:rb,gemspec,rake kotlin:kt,kts csharp:cs c:c,h cpp:cpp,cc,cxx,hpp,hh,hxx,h,inl sh:sh,bash,zsh md:md,markdown,mdx \
    markdown:md,markdown,mdx yaml:yaml,yml html:html,htm css:css,scss elixir:ex,exs haskell:hs perl:pl,pm ps:ps1,psm1,psd1 \
    config:cfg,conf,config,ini java:java,jsp,properties protobuf:proto";

fn type_globs(name: &str) -> Vec<String> {
    if name == "all" {
        return vec!["*".into()];
    }
    let extensions =
        FILE_TYPES.split_whitespace().find_map(|entry| entry.strip_prefix(name)?.strip_prefix(':'));
    extensions.unwrap_or(name).split(',').map(|extension| format!("*.{extension}")).collect()
}

/// Completes a search with its operands; with none, it looks in the working directory if `from_here`.
pub fn record(call: &mut Call, mut search: Search, operands: &[&Value], from_here: bool) {
    let here = Value::known(".");
    let roots = if operands.is_empty() && from_here { &[&here] } else { operands };
    search.terms.extend(operands.iter().map(|operand| operand.text.clone()));
    search.scopes =
        roots.iter().filter(|root| root.text != "-").filter_map(|root| call.operand(root)).collect();
    search.reads_stdin = roots.iter().all(|root| root.text == "-");
    if !search.reads_stdin {
        call.does.output = Stream::Items(vec![call.found_under(roots)]);
    }
    call.does.search = Some(search);
}

/// Splits the operands into the patterns, if no option gives them, and the files.
pub fn patterns_and_files<'a>(options: &Options<'a>, pattern_options: &str) -> (Vec<String>, Vec<&'a Value>) {
    let mut files = options.words();
    let mut patterns: Vec<_> = options.texts("-e --reg[exp]").collect();
    if !options.has(pattern_options) && !files.is_empty() {
        patterns.push(files.remove(0).text.clone());
    }
    (patterns, files)
}

pub fn ripgrep(call: &mut Call) {
    let options = call.options(RIPGREP_VALUED);
    output::filter(call);
    call.set_role(Role::Opaque);
    call.looks_unless(options.has("--pre --hostname-bin --pager"));
    if call.name != "rg" || options.has("--help -h --version -V --type-list") {
        return;
    }
    let (mut terms, files) = patterns_and_files(&options, "-e --regexp -f --file --files");
    let (excludes, mut includes): (Vec<_>, Vec<_>) =
        options.texts("-g --glob --iglob").partition(|glob| glob.starts_with('!'));
    terms.extend(includes.iter().cloned());
    includes.extend(options.texts("-t --type").flat_map(|name| type_globs(&name)));
    let excluded_types = options.texts("-T --type-not").flat_map(|name| type_globs(&name));
    let search = Search {
        terms,
        depth: options.value("-d --max-depth --maxdepth").map(|depth| depth.text.parse().unwrap_or(0)),
        includes,
        excludes: excludes.iter().map(|glob| glob[1..].to_owned()).chain(excluded_types).collect(),
        hidden_filter: options.has("--ignore-file --type-add --type-clear"),
        ..Search::default()
    };
    record(call, search, &files, !call.is_piped() || options.has("--files"));
}

pub fn grep(call: &mut Call) {
    let options = call.options(GREP_VALUED);
    output::filter(call);
    if options.asks_for_help() {
        return;
    }
    let recurses = options.has("-r -R --rec[ursive] --der[eference-recursive]")
        || options.texts("-d --dir[ectories]").any(|action| action == "recurse");
    let (mut terms, files) = patterns_and_files(&options, "-e --reg[exp] -f --file");
    terms.extend(options.texts("--include"));
    let search = Search {
        terms,
        depth: (!recurses).then_some(0),
        includes: options.texts("--include").collect(),
        excludes: options.texts("--exclude --exclude-d[ir]").collect(),
        hidden_filter: options.has("--exclude-f[rom]"),
        ..Search::default()
    };
    record(call, search, &files, recurses);
}

pub fn ls(call: &mut Call) {
    let options = call.options(
        "-I --ignore --hide -w --width -T --tabsize --sort --time --time-style --format --block-size",
    );
    call.only_looks();
    let depth =
        if options.has("-d --directory") { Some(0) } else { (!options.has("-R --recursive")).then_some(1) };
    let search =
        Search { depth, excludes: options.texts("-I --ignore --hide").collect(), ..Search::default() };
    record(call, search, &options.words(), true);
}

pub fn tree(call: &mut Call) {
    let options = call.options("-L -I -P -o -H -T --filelimit --charset --sort --timefmt --gitfile");
    call.looks_unless(options.has("-o -R"));
    let globs = |names| {
        options.values(names).flat_map(|globs| globs.text.split('|').map(str::to_owned)).collect::<Vec<_>>()
    };
    let search = Search {
        terms: globs("-P"),
        depth: options.value("-L").map(|depth| depth.text.parse().unwrap_or(0)),
        includes: globs("-P"),
        excludes: globs("-I"),
        hidden_filter: options.has("--gitfile --filelimit -d"),
        ..Search::default()
    };
    record(call, search, &options.words(), true);
}
