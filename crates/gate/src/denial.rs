//! The words of a denial or a note. One denial carries every question that applies.

use std::time::{Duration, Instant};

use gateguard_host::text;

use crate::destructive::Danger;
use crate::facts::{self, Fact};
use crate::file_rules::Finding;
use crate::hearing::leading;
use crate::judgement::Judgement;
use crate::questions::{self, Question, Supplied};
use crate::target::{Op, Risk};
use crate::{Decision, Gate, metrics};

const MAX_LENGTH: usize = 1500;
/// Past this many, questions are put as phrases.
const MOST_FULL_QUESTIONS: usize = 7;
const MOST_FILES: usize = 3;
const FACT_TIME: Duration = Duration::from_millis(700);
const UNTESTED: &str = "Three edits of code have gone by with no test run: run the tests, or say why not.";

/// Everything that stands against a call.
pub struct Grounds<'a> {
    pub findings: &'a [Finding<'a>],
    pub danger: Option<&'a Danger>,
    pub routine: bool,
    pub untested: bool,
    /// Which first-touch denial of the session this would be.
    pub ordinal: u64,
}

impl Grounds<'_> {
    pub fn has_questions(&self) -> bool {
        self.danger.is_some() || self.routine || self.findings.iter().any(Finding::is_first_touch)
    }

    fn files(&self, chosen: impl Fn(&Finding) -> bool) -> Option<String> {
        let mut names =
            self.findings.iter().filter(|finding| chosen(finding)).map(|f| f.target.shown()).peekable();
        names.peek().is_some().then(|| text::list(names, MOST_FILES))
    }
}

/// `None` if nothing stands against the call.
pub fn judge(gate: &Gate, grounds: &Grounds) -> Option<Judgement> {
    let file = leading(grounds.findings).filter(|finding| finding.decision.is_denial());
    let (decision, reason) = match file {
        _ if grounds.danger.is_some() => (Decision::DestructiveDeny, "destructive"),
        Some(finding) => (finding.decision, finding.reason),
        None if grounds.routine => (Decision::RoutineDeny, "first-command"),
        None if grounds.untested && grounds.findings.is_empty() => (Decision::RoutineDeny, metrics::UNTESTED),
        None if grounds.untested => (Decision::Deny, metrics::UNTESTED),
        None => return None,
    };
    if !grounds.has_questions() {
        let text = format!("GateGuard: {}", demands(gate, grounds).join(" "));
        return Some(Judgement::denial(decision, reason, text));
    }
    let draft = Draft::new(gate, grounds);
    let questions = draft.questions.iter().map(|question| question.id).collect();
    Some(Judgement { questions, ..Judgement::denial(decision, reason, draft.text()) })
}

/// What the agent must do, as against answer.
fn demands(gate: &Gate, grounds: &Grounds) -> Vec<String> {
    let held = grounds.files(|finding| finding.decision == Decision::Held).map(|files| {
        format!("Held back, because an earlier change to {files} in this batch was denied. Send them again in order.")
    });
    let unlooked = grounds.files(|finding| finding.reason == metrics::NOT_INVESTIGATED).map(|files| {
        format!("You have not searched or read anything since {files} was denied. Look, answer the questions, then retry.")
    });
    let unread =
        grounds.files(|finding| finding.unread).map(|files| format!("Read {files} before you edit it."));
    let untested = grounds
        .untested
        .then(|| gate.settings.messages.bughunt.as_deref().unwrap_or(UNTESTED).trim().to_owned());
    [held, unlooked, unread, untested].into_iter().flatten().collect()
}

struct Draft {
    /// "before you edit a.py", or what the command does.
    occasion: String,
    /// Set where the denial is to be one line.
    ordinal: Option<u64>,
    /// The project's own wording, in place of the questions.
    house_rules: Vec<String>,
    questions: Vec<Question>,
    /// The questions that no house rule stands for.
    asked: Vec<Question>,
    /// Lines that are never cut.
    remarks: Vec<String>,
    loss: String,
    facts: Vec<Fact>,
}

impl Draft {
    fn new(gate: &Gate, grounds: &Grounds) -> Self {
        let messages = &gate.settings.messages;
        let mut files: Vec<_> = grounds.findings.iter().filter(|finding| finding.is_first_touch()).collect();
        files.sort_by_key(|finding| std::cmp::Reverse(finding.target.risk(gate)));
        let names = text::list(files.iter().map(|finding| finding.target.shown()), MOST_FILES);
        let is_brief =
            grounds.danger.is_none() && !files.is_empty() && grounds.ordinal > gate.settings.full_denials;
        let mut draft = Self {
            occasion: occasion(grounds.danger, &files, &names),
            ordinal: is_brief.then_some(grounds.ordinal),
            house_rules: Vec::new(),
            questions: Vec::new(),
            asked: Vec::new(),
            remarks: Vec::new(),
            loss: String::new(),
            facts: Vec::new(),
        };
        if let Some(danger) = grounds.danger {
            draft.ask(&questions::DESTRUCTIVE, &messages.destructive, &names);
            draft.loss =
                if gate.settings.measure_loss { danger.assessment.describe() } else { String::new() };
            draft.remarks.extend(danger.insurance(gate.settings));
        }
        draft.add_files(gate, &files, &names, grounds.danger.is_some());
        draft.add_remarks(gate, &files, &names);
        if grounds.routine {
            draft.ask(&questions::ROUTINE, &messages.routine, &names);
        }
        if grounds.danger.is_some() || !files.is_empty() {
            draft.questions.push(questions::QUOTE);
            if !draft.asked.is_empty() {
                draft.asked.push(questions::QUOTE);
            }
        }
        draft.remarks.extend(demands(gate, grounds));
        draft
    }

    fn add_files(&mut self, gate: &Gate, files: &[&Finding], names: &str, is_destructive: bool) {
        let (messages, deadline) = (&gate.settings.messages, Instant::now() + FACT_TIME);
        for (index, finding) in files.iter().enumerate() {
            let mut supplied = Supplied::default();
            if index < MOST_FILES {
                let whose =
                    if files.len() > 1 { format!(" for {}", finding.target.shown()) } else { String::new() };
                let found;
                (found, supplied) = facts::about(gate, finding, &whose, deadline);
                self.facts.extend(found);
            }
            let asked = match finding.target.op {
                Op::Delete if is_destructive => vec![questions::DEPENDANTS],
                _ => questions::for_file(finding, finding.target.risk(gate).is_some(), supplied),
            };
            self.ask(&asked, if finding.target.is_write() { &messages.write } else { &messages.edit }, names);
        }
    }

    fn add_remarks(&mut self, gate: &Gate, files: &[&Finding], names: &str) {
        let messages = &gate.settings.messages;
        let risk =
            files.first().and_then(|finding| Some((finding.target.risk(gate)?, finding.target.shown())));
        match risk {
            Some((Risk::Sensitive, file)) => {
                self.remarks
                    .push(format!("Sensitive target: no search or other shortcut applies to {file}."));
                self.add_house_rule(&messages.sensitive_addendum, names);
            }
            Some((Risk::HardLinked, file)) => {
                self.remarks.push(format!(
                    "Hard-linked target: {file} may be another file too, so no shortcut applies."
                ));
            }
            None => {}
        }
        if files.iter().any(|finding| !finding.target.is_write() && !finding.change.public_names().is_empty())
        {
            self.add_house_rule(&messages.public_addendum, names);
        }
        let misses = files.iter().filter_map(|finding| finding.miss.zip(finding.search.as_ref()));
        self.remarks.extend(misses.min().map(|(miss, search)| {
            format!("Closest search this turn did not count (`{search}`): {}.", miss.phrase())
        }));
    }

    fn ask(&mut self, questions: &[Question], house_rule: &Option<String>, files: &str) {
        self.add_house_rule(house_rule, files);
        for question in questions {
            if self.questions.iter().all(|known| known.id != question.id) {
                self.questions.push(*question);
                self.asked.extend(house_rule.is_none().then_some(*question));
            }
        }
    }

    fn add_house_rule(&mut self, template: &Option<String>, files: &str) {
        let rule = template.as_ref().map(|template| template.trim().replace("{file_path}", files));
        self.house_rules.extend(rule.filter(|rule| !self.house_rules.contains(rule)));
    }

    fn text(&self) -> String {
        let mut lines = self.opening();
        lines.extend(self.house_rules.iter().cloned());
        let used =
            |lines: &[String]| lines.iter().chain(&self.remarks).map(|line| line.chars().count() + 1).sum();
        for line in self.loss.lines() {
            let room = MAX_LENGTH.saturating_sub(used(&lines) + 1);
            lines.extend(Some(text::clean(line, room)).filter(|_| room > 20));
        }
        lines.extend(facts::fit(&self.facts, MAX_LENGTH.saturating_sub(used(&lines))));
        lines.extend(self.remarks.iter().cloned());
        match self.ordinal {
            Some(_) => text::clean(&lines.join(" "), usize::MAX),
            None => lines.join("\n"),
        }
    }

    fn opening(&self) -> Vec<String> {
        let gate =
            self.ordinal.map_or("GateGuard".into(), |ordinal| format!("GateGuard (denial #{ordinal})"));
        if self.asked.is_empty() {
            Vec::new()
        } else if self.ordinal.is_some() || self.asked.len() > MOST_FULL_QUESTIONS {
            let phrases: Vec<_> = self.asked.iter().map(|question| question.phrase).collect();
            vec![format!("{gate}: {}, state {}. Then retry.", self.occasion, phrases.join("; "))]
        } else {
            let numbered = self.asked.iter().zip(1..).map(|(question, n)| format!("{n}. {}", question.full));
            let head = format!("{gate}: {}, answer these, then retry the same call.", self.occasion);
            [head].into_iter().chain(numbered).collect()
        }
    }
}

fn occasion(danger: Option<&Danger>, files: &[&Finding], names: &str) -> String {
    let all = |holds: fn(&Finding) -> bool| files.iter().all(|finding| holds(finding));
    match danger {
        Some(danger) if all(|finding| matches!(finding.target.op, Op::Delete)) => {
            format!("this destructive command {}. Before it runs", danger.summary)
        }
        Some(danger) => format!("this destructive command {}. Before it changes {names}", danger.summary),
        None if files.is_empty() => "before this session's first command that is not read-only".into(),
        None if all(|finding| finding.target.is_new()) => format!("before you create {names}"),
        None if all(|finding| matches!(finding.target.op, Op::Delete)) => {
            format!("before you delete {names}")
        }
        None if all(|finding| finding.target.is_write()) => format!("before you overwrite {names}"),
        None if files.len() == 1 => format!("before you edit {names}"),
        None => format!("before you change {names}"),
    }
}

/// Tells the agent why it wasn't asked, where it might have expected to be.
pub fn note(findings: &[Finding]) -> Option<String> {
    let why = |finding: &Finding| match finding.decision {
        Decision::Credit => Some(format!("your search (`{}`) covered it", finding.search.as_ref()?)),
        Decision::Trivial => Some("only comments and whitespace change".to_owned()),
        Decision::Sibling => Some("it is a sibling of a new file that you were asked about".to_owned()),
        _ => None,
    };
    let mut parts =
        findings.iter().filter_map(|f| why(f).map(|why| format!("{}: {why}", f.target.shown()))).peekable();
    parts
        .peek()
        .is_some()
        .then(|| format!("GateGuard has no questions on {}.", text::list(parts, MOST_FILES)))
}
