//! Whether each client has our hooks, whether they answer, and whether the client really calls them.

use std::collections::BTreeSet;

use gateguard_clients::{Client, Handler, Place, Registration, Site, find_program, registrations};
use gateguard_host::{paths, text};

use super::{Finding, shown};

const ANY_AGENT: &str = "agents";

pub fn examine(site: &Site) -> Vec<Finding> {
    let (mut files, mut findings) = (Vec::new(), Vec::new());
    for file in registrations(site) {
        match file {
            Ok(file) => files.push(file),
            Err(error) => findings.push(Finding::fault(
                ANY_AGENT,
                error.to_string(),
                "The client can't read it either.",
            )),
        }
    }
    for files in
        files.chunk_by(|a, b| a.client == b.client).filter(|files| files.iter().any(Registration::is_ours))
    {
        findings.extend(files.iter().flat_map(|file| examine_file(site, file)));
        findings.extend(coverage(site, files));
        findings.push(last_call(site, files[0].client));
    }
    for file in &files {
        findings.extend(file.rivals.iter().map(|rival| {
            let detail = format!(
                "{} also runs another GateGuard: {}",
                shown(site, &file.file),
                text::clean(rival, 120)
            );
            Finding::warning(
                file.client.name(),
                detail,
                "Remove one of the two, or the agent is asked everything twice.",
            )
        }));
    }
    if !files.iter().any(Registration::is_ours) {
        let fix = "Run `gateguard init`; add `--agent codex` or `--agent gemini` for those.";
        findings.push(Finding::fault(ANY_AGENT, "no agent has GateGuard's hooks here", fix));
    }
    findings
}

/// The command that registers this file's hooks afresh.
fn init_again(file: &Registration) -> String {
    let place = match file.place {
        Place::Local => "",
        Place::Shared => " --shared",
        Place::User => " --user",
    };
    format!("Run `gateguard init --agent {}{place}`.", file.client)
}

fn examine_file(site: &Site, file: &Registration) -> Vec<Finding> {
    let (check, name) = (file.client.name(), shown(site, &file.file));
    let mut findings = Vec::new();
    if let Some(switch) = file.switched_off {
        findings.push(Finding::fault(
            check,
            format!("`{switch}` in {name} switches our hooks off"),
            "Remove that setting.",
        ));
    }
    let mut failures = file
        .ours
        .iter()
        .filter_map(|handler| Some((&handler.event, fire(site, file.client, handler).err()?)));
    if let Some((event, cause)) = failures.next() {
        findings.push(Finding::fault(
            check,
            format!("the {} hook in {name}: {cause}", text::clean(event, 40)),
            init_again(file),
        ));
    } else if !file.ours.is_empty() {
        let fired = text::count(file.ours.len(), "hook");
        findings.push(Finding::ok(check, format!("{fired} in {name} answered a test event")));
    }
    if file.plugin {
        findings.push(match find_program("gateguard", &site.root) {
            Some(program) => {
                Finding::ok(check, format!("{name} enables the plugin, which runs {}", program.display()))
            }
            None => Finding::fault(check, "the plugin can't find `gateguard`", "Put the program on PATH."),
        });
    }
    findings
}

fn fire(site: &Site, client: Client, handler: &Handler) -> Result<(), String> {
    let word = &handler.words[0];
    let program = find_program(word, &site.root)
        .ok_or_else(|| format!("there is no program {}", text::clean(word, 200)))?;
    // A repository's settings are a stranger's until the user has trusted them, and `doctor` asks for no trust.
    let is_this_program =
        std::env::current_exe().and_then(|us| paths::real(&us)).is_ok_and(|us| us == program);
    if program.starts_with(&site.root) && !is_this_program {
        return Err(format!("{} belongs to the project, so it was not run", shown(site, &program)));
    }
    client.probe(handler, &program).map_err(|error| error.to_string())
}

/// A client runs the hooks of all its files, so an event is missing only if every file lacks it.
fn coverage(site: &Site, files: &[Registration]) -> Option<Finding> {
    let ours: Vec<_> = files.iter().filter(|file| file.is_ours()).collect();
    let (first, check) = (ours.first()?, files[0].client.name());
    let lacking: BTreeSet<_> =
        first.missing.iter().filter(|event| ours.iter().all(|file| file.missing.contains(event))).collect();
    if !lacking.is_empty() {
        return Some(Finding::fault(
            check,
            format!("no hook, or one for too few tools, on {}", text::list(lacking, 8)),
            init_again(first),
        ));
    }
    let places = ours.iter().map(|file| shown(site, &file.file)).collect::<Vec<_>>().join(" and ");
    let fix = "That does no harm, but each call may run GateGuard twice.";
    (ours.len() > 1).then(|| Finding::warning(check, format!("registered in {places}"), fix))
}

fn last_call(site: &Site, client: Client) -> Finding {
    let (check, title) = (client.name(), client.title());
    match client.last_call(&site.state) {
        Some(time) => {
            let time = jiff::Timestamp::try_from(time).unwrap_or_default();
            let when = time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %R");
            Finding::ok(check, format!("{title} last called on {when}, from any project"))
        }
        None => {
            let fix =
                client.trust_step().unwrap_or("Start a new session, then run `gateguard doctor` again.");
            Finding::warning(check, format!("{title} has never called GateGuard"), fix)
        }
    }
}
