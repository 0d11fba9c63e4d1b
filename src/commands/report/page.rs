//! The report as one page: no script, nothing fetched, and every value escaped by the template.

use gateguard_gate::summary::{SessionTally, Summary};
use gateguard_host::text;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::HOW_TO_RECORD;
use super::charts::{self, Chart, Tone, percent};
use super::repository::Project;
use super::timeline::{self, Timeline};

pub const MOST_ROWS: usize = 50;

pub fn render(summary: &Summary, project: Option<&Project>) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "GateGuard report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { "GateGuard report" }
                    p.faint { "Made " (timeline::local(&Timestamp::now().to_string())) ". Times are local." }
                }
                main {
                    (gate(summary))
                    @if let Some(project) = project { (project.section()) }
                }
            }
        }
    };
    page.into_string()
}

fn gate(summary: &Summary) -> Markup {
    let totals = &summary.totals;
    let near_misses: u64 = totals.near_misses.values().sum();
    html! {
        h2 { "The gate" span.faint { "all projects" } }
        @if totals.calls == 0 {
            p.card.faint { (HOW_TO_RECORD) }
        } @else {
            .tiles {
                (tile("Calls judged", totals.calls, &format!("in {}", text::count(summary.sessions.len(), "session"))))
                (tile("Denied", totals.denials, &format!("{} of calls", percent(totals.denials, totals.calls))))
                (tile("Spared by a shortcut", charts::spared(totals), &format!("{} by an earlier search", totals.counters.fact_force_credited)))
                (tile("Near misses", near_misses, &format!("{:.0}% of first-touch denials", 100.0 * totals.near_miss_share)))
            }
            @if let Some(timeline) = Timeline::of(&summary.lines) { (columns(&timeline)) }
            .charts { @for chart in charts::of(totals) { (bars(&chart)) } }
        }
        (table(
            "Sessions",
            &["Session", "Started", "#Calls", "#Denied", "#First touch", "#Credited", "#Near misses"],
            summary.sessions.iter().rev().map(session),
            None,
        ))
    }
}

fn tile(label: &str, number: u64, detail: &str) -> Markup {
    html! { .card.tile { span { (label) } strong { (number) } span.faint { (detail) } } }
}

/// The class that colours a tone, and its name in the legend.
fn looks(tone: Tone) -> (&'static str, &'static str) {
    match tone {
        Tone::Denied => ("denied", "denied"),
        Tone::Spared => ("spared", "spared by a shortcut"),
        Tone::Passed => ("passed", "passed"),
    }
}

fn columns(timeline: &Timeline) -> Markup {
    // Even, so that the middle line has a whole number.
    let top = timeline.tallest().next_multiple_of(if timeline.tallest() > 20 { 10 } else { 2 });
    let periods = &timeline.periods;
    let mut ticks = vec![0, periods.len() / 2, periods.len() - 1];
    ticks.dedup();
    html! {
        section.card #timeline {
            .heading {
                h3 { "Decisions over time" span.faint { "calls per " (timeline.unit) } }
                .legend { @for (class, name) in Tone::ALL.map(looks) { span { i class=(class) {} (name) } } }
            }
            .plot {
                .scale.faint { span { (top) } span { (top / 2) } span { "0" } }
                .columns role="img" aria-label="Calls in each period, by how they came out" {
                    @for period in periods {
                        @let parts = Tone::ALL.map(looks).into_iter().zip(period.counts);
                        @let told: Vec<_> = parts.clone().map(|((_, name), count)| format!("{count} {name}")).collect();
                        .column title={ (period.start) ": " (told.join(", ")) } {
                            @for ((class, _), count) in parts.filter(|(_, count)| *count > 0) {
                                i class=(class) style={ "height:" (share(count as f64 / top as f64)) } {}
                            }
                        }
                    }
                }
                .axis.faint { @for tick in ticks { span { (periods[tick].start) } } }
            }
        }
    }
}

pub fn share(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

fn bars(chart: &Chart) -> Markup {
    html! {
        section.card {
            h3 { (chart.title) }
            table.bars {
                @for bar in &chart.bars {
                    tr {
                        th scope="row" title=(bar.word) { (bar.label()) }
                        td.track { i class=(looks(bar.tone).0) style={ "width:" (share(bar.length)) } {} }
                        td.number { (bar.count) }
                    }
                }
            }
        }
    }
}

/// A heading that starts with `#` is over numbers. With no rows it says `if_empty`, or is left out.
pub fn table(
    title: &str,
    headings: &[&str],
    rows: impl ExactSizeIterator<Item = Markup>,
    if_empty: Option<&str>,
) -> Markup {
    let count = rows.len();
    html! {
        @if count > 0 || if_empty.is_some() {
            section.card id=(title.to_lowercase()) {
                h3 { (title) @if count > MOST_ROWS { span.faint { "the latest " (MOST_ROWS) " of " (count) } } }
                @if count == 0 {
                    p.faint { (if_empty.unwrap_or_default()) }
                } @else {
                    .scrolls { table.rows {
                        thead { tr { @for heading in headings { th.number[heading.starts_with('#')] { (heading.trim_start_matches('#')) } } } }
                        tbody { @for row in rows.take(MOST_ROWS) { tr { (row) } } }
                    } }
                }
            }
        }
    }
}

fn session(session: &SessionTally) -> Markup {
    let tally = &session.tally;
    let known = |count: u64| session.started.as_ref().map_or("–".into(), |_| count.to_string());
    html! {
        td { code { (session.session) } }
        td.time { (session.started.as_deref().map_or("metrics off".into(), timeline::local)) }
        td.number { (known(tally.calls)) }
        td.number { (known(tally.denials)) }
        td.number { (tally.counters.fact_force_denials) }
        td.number { (tally.counters.fact_force_credited) }
        td.number { (known(tally.near_misses.values().sum())) }
    }
}
