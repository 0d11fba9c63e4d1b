//! Git: which subcommand runs where, and those that read, or destroy history.

use std::mem;
use std::path::PathBuf;

use gateguard_host::text;

use super::{git_files, output, patch, rules, search};
use crate::call::{Call, Launch};
use crate::options::{Options, Style, is_listed};
use crate::query::GitLine;
use crate::syntax::Language;
use crate::table::Section;
use crate::value::{Place, Stream, Value};
use crate::{Family, GitLoss, Loss, Role, Search};

pub fn run(call: &mut Call) {
    let texts: Vec<_> = call.arguments.iter().map(|word| word.text.as_str()).collect();
    let Some(line) = GitLine::split(call.name, &texts) else { return call.set_role(Role::Transparent) };
    for (index, step) in line.directories() {
        let word = &call.arguments[index];
        call.place = call.place.enter(&if step == word.text {
            word.clone()
        } else {
            word.tail(word.text.len() - step.len())
        });
    }
    let all = call.arguments;
    let alias = alias(call, &line);
    call.arguments = &all[line.rest..];
    let asks_for_help = |word: &Value| matches!(word.text.as_str(), "-h" | "--help");
    if call.arguments.first().is_some_and(asks_for_help)
        || (is_listed("reset clean checkout restore switch branch push worktree rm", &line.subcommand)
            && call.options("-e --e[xclude] -o --push-option -b -B -c -C -s").has("-h --help"))
    {
        return call.set_role(Role::Transparent);
    }
    subcommand(call, &line.subcommand);
    let steers = line
        .options
        .iter()
        .any(|(_, name, _)| matches!(*name, "-c" | "--config-env" | "--exec-path" | "-p" | "--paginate"));
    if steers && call.does.role() == Role::Transparent {
        call.set_role(Role::Opaque);
    }
    // Git ignores an alias that has the name of one of its own subcommands, so both are judged.
    if let Some(launch) = alias {
        call.set_role(Role::Opaque);
        call.launch(launch);
    }
    // The files of a temporary directory are no loss. Its refs may be: it could be a worktree.
    if call.place == Place::Temporary && is_listed("reset clean checkout restore switch rm", &line.subcommand)
    {
        call.does.harms.clear();
    }
}

/// What the subcommand runs, if `-c` or an earlier `git config` of the call makes it an alias.
fn alias(call: &mut Call, line: &GitLine) -> Option<Launch> {
    let settings = line.config().filter_map(|setting| setting.split_once('='));
    let key = || format!("alias.{}", line.subcommand.to_ascii_lowercase());
    let inline = settings.filter(|(name, _)| name.eq_ignore_ascii_case(&key())).last();
    let body =
        inline.map(|(_, body)| body).or_else(|| call.disk.git_aliases.get(&key()).map(String::as_str))?;
    let settings: String =
        line.config().map(|setting| format!(" -c {}", text::shell_word(setting))).collect();
    let code =
        body.strip_prefix('!').map_or_else(|| format!("git{settings} {body}"), str::to_owned) + " \"$@\"";
    let arguments = call.arguments.get(line.rest.checked_sub(1)?..)?.into();
    Some(Launch { place: Some(call.place.clone()), ..Launch::text(code, Language::Bash, arguments) })
}

fn config(call: &mut Call) {
    if let [.., key, body] = call.arguments
        && key.text.starts_with("alias.")
    {
        call.disk.records += 1;
        call.disk.git_aliases.insert(key.text.to_ascii_lowercase(), body.text.clone());
    }
    by_table(call, "config");
}

fn subcommand(call: &mut Call, name: &str) {
    match name {
        "reset" => git_files::reset(call),
        "clean" => git_files::clean(call),
        "checkout" => git_files::checkout(call),
        "restore" => git_files::restore(call),
        "switch" | "checkout-index" | "read-tree" => git_files::force(call, name),
        "rm" => git_files::remove(call),
        "mv" => git_files::rename(call),
        "apply" => patch::git_apply(call),
        "config" => config(call),
        "grep" => grep(call),
        "ls-files" => list_files(call),
        "branch" => branch(call),
        "push" => push(call),
        "stash" => stash(call),
        "worktree" => worktree(call),
        "rev-parse" => rev_parse(call),
        _ => by_table(call, name),
    }
}

fn by_table(call: &mut Call, name: &str) {
    if let Some(section) = Section::of(&format!("git:{name}")) {
        rules::apply(call, section);
    }
    let harms = mem::take(&mut call.does.harms);
    for (family, summary, loss) in harms {
        let is_local = family == Family::Git && loss == Loss::External;
        call.destroy(family, summary, if is_local { git_loss(call, GitLoss::History) } else { loss });
    }
    if name == "diff" {
        call.does.output =
            Stream::Items(vec![call.found_under(&[&top_level(call).unwrap_or_else(|| Value::known("."))])]);
    }
}

pub fn git_loss(call: &Call, what: GitLoss) -> Loss {
    call.place.path().map_or(Loss::Unresolved { cwd: None }, |dir| Loss::Git { dir: dir.into(), what })
}

pub fn destroy(call: &mut Call, summary: &'static str, what: GitLoss) {
    call.destroy(Family::Git, summary, git_loss(call, what));
}

/// The top of the working tree that the call runs in.
pub fn top_level(call: &Call) -> Option<Value> {
    call.place.path()?.ancestors().find(|dir| dir.join(".git").exists()).map(output::path_value)
}

fn rev_parse(call: &mut Call) {
    call.only_looks();
    if matches!(call.arguments, [only] if only.text == "--show-toplevel") {
        call.does.output = top_level(call).map_or(Stream::Unknown, Stream::Text);
    }
}

fn grep(call: &mut Call) {
    let options = call.options("-e -f -A -B -C -m --max-count --max-depth --threads --context -O?");
    call.looks_unless(options.has("-O --op[en-files-in-pager]"));
    let (terms, mut pathspecs) = search::patterns_and_files(&options, "-e -f");
    // Before `--` stand revisions, whose files are not the ones on disk.
    let after_dashes = options.split_at_dashes().1.len();
    let hidden_filter =
        options.dashes.is_some() && pathspecs.len() > after_dashes && pathspecs[0].text != "HEAD";
    if options.dashes.is_some() {
        pathspecs.drain(..pathspecs.len().saturating_sub(after_dashes));
    }
    let depth = options
        .value("--max-depth")
        .and_then(|depth| depth.text.parse::<usize>().ok())
        .map(|depth| depth.saturating_add(1));
    search_pathspecs(call, Search { terms, depth, hidden_filter, ..Search::default() }, &pathspecs);
}

fn list_files(call: &mut Call) {
    let options = call.options("-x --exclude -X --exclude-from --exclude-per-directory --with-tree --format");
    call.only_looks();
    let search = Search {
        excludes: options.texts("-x --exclude").collect(),
        hidden_filter: options.has("-X --exclude-from --exclude-per-directory"),
        ..Search::default()
    };
    search_pathspecs(call, search, &options.words());
}

fn search_pathspecs(call: &mut Call, mut search: Search, pathspecs: &[&Value]) {
    let mut roots = Vec::new();
    for pathspec in pathspecs {
        let text = pathspec.text.as_str();
        let (magic, rest) =
            text.strip_prefix(":(").and_then(|rest| rest.split_once(')')).unwrap_or(("", text));
        if let Some(excluded) =
            text.strip_prefix(":!").or(text.strip_prefix(":^")).or(magic.contains("exclude").then_some(rest))
        {
            search.excludes.push(excluded.to_owned());
        } else if let Some(wildcard) = rest.find(['*', '?', '[']).filter(|_| pathspec.glob.is_none()) {
            // Git's own `*` crosses directories.
            let (dir, name) = rest.split_at(rest[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
            search.terms.push(rest.to_owned());
            search.includes.push(name.rsplit('/').next().unwrap_or(name).to_owned());
            roots.push(Value::new(if dir.is_empty() { "." } else { dir }, pathspec.origin.clone()));
        } else {
            roots.push(if text == ":/" { top_level(call).unwrap_or_default() } else { (*pathspec).clone() });
        }
    }
    search::record(call, search, &roots.iter().collect::<Vec<_>>(), true);
}

const BRANCH_FILTERS: &str = "--contains --no-contains --merged --no-merged --points-at";

fn branch(call: &mut Call) {
    call.does.output = Stream::Items(vec![Value::many([])]);
    let options = call.options("--sort --format -u --set-upstream-to --points-at");
    call.set_role(Role::Transparent);
    let deletes = options.has("-d -D --d[elete]");
    let changes = deletes
        || options.has(
            "-m -M -c -C --mov[e] --cop[y] -u --set[-upstream-to] --uns[et-upstream] --e[dit-description]",
        );
    call.looks_unless(
        changes || !(options.operands.is_empty() || options.has("-l --list") || options.has(BRANCH_FILTERS)),
    );
    if options.has("-D") || (deletes && options.has("-f --forc[e]")) {
        let names = options.words();
        let all_known = names.iter().all(|name| name.is_literal());
        let names = names.iter().map(|name| name.text.clone()).collect();
        destroy(
            call,
            "deletes branches, merged or not",
            if all_known { GitLoss::Branches(names) } else { GitLoss::History },
        );
    }
}

fn push(call: &mut Call) {
    let options = call.options("-o --push-option --repo --receive-pack --exec");
    call.set_role(Role::Transparent);
    if options.has_unless("-n --dr[y-run]", "--no-dry-run") {
        return;
    }
    let has_refspec = |mark| {
        options.words().iter().skip(1).any(|refspec| refspec.text.len() > 1 && refspec.text.starts_with(mark))
    };
    let forces = options.has_unless("-f --force", "--no-force")
        || options.has_unless("--force-w[ith-lease]", "--no-force-with-lease");
    if options.has("-d --de[lete] --pru[ne]") || has_refspec(':') {
        call.destroy(Family::Git, "deletes branches or tags on the remote", Loss::External);
    } else if forces || options.has("--m[irror]") || has_refspec('+') {
        call.destroy(Family::Git, "overwrites history on the remote", Loss::External);
    }
}

fn stash(call: &mut Call) {
    let options = Options::parse(call.arguments, Style::Gnu, "-m --message");
    let words = options.words();
    match words
        .first()
        .map(|verb| verb.text.as_str())
        .filter(|_| !options.has("-h --help") && options.dashes != Some(0))
    {
        Some("list" | "show") => call.looks_unless(options.has("--output --ext-diff")),
        Some(verb @ ("drop" | "clear")) => {
            call.set_role(Role::Transparent);
            let named =
                words.get(1).map_or(Some("stash@{0}"), |entry| entry.is_known().then_some(&entry.text));
            let entry = named.filter(|_| verb == "drop").map(str::to_owned);
            destroy(call, "discards stashed changes", GitLoss::Stash { entry });
        }
        _ => {}
    }
}

fn worktree(call: &mut Call) {
    let options = call.options("");
    match &options.words()[..] {
        [verb, ..] if verb.text == "list" => call.only_looks(),
        [verb, dir] if verb.text == "remove" && options.has("-f --f[orce]") => {
            let what = |dir: PathBuf| git_loss(call, GitLoss::Worktree(dir));
            let loss = call.path(dir).map_or(Loss::Unresolved { cwd: None }, what);
            if call.place.enter(dir) != Place::Temporary {
                call.destroy(Family::Git, "removes a worktree with its uncommitted changes", loss);
            }
        }
        _ => {}
    }
}
