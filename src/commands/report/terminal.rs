//! The report as text, with small bar charts.

use std::io::{self, Write};

use anstyle::Style;
use gateguard_gate::summary::Summary;
use gateguard_host::text;

use super::charts::{self, Chart, Tone, percent};
use super::{HOW_TO_RECORD, timeline};
use crate::output::{FAINT, GOOD, NOTICE, STRONG};

const BAR_CELLS: f64 = 30.0;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const MOST_SESSIONS: usize = 15;

pub fn write(out: &mut impl Write, summary: &Summary, directory: &str) -> io::Result<()> {
    let totals = &summary.totals;
    if totals.calls == 0 {
        writeln!(out, "{HOW_TO_RECORD}\n{FAINT}Looked in {directory}{FAINT:#}")?;
    } else {
        let (calls, sessions) =
            (text::count(totals.calls as usize, "call"), text::count(summary.sessions.len(), "session"));
        let share = percent(totals.denials, totals.calls);
        writeln!(
            out,
            "{STRONG}{calls} in {sessions}{STRONG:#}: {} denied ({share}), {} spared by a shortcut.",
            totals.denials,
            charts::spared(totals)
        )?;
    }
    if !totals.near_misses.is_empty() {
        writeln!(out, "{:.0}% of first-touch denials followed a near miss.", 100.0 * totals.near_miss_share)?;
    }
    charts::of(totals).iter().try_for_each(|chart| write_chart(out, chart))?;
    write_sessions(out, summary)?;
    if summary.skipped_lines > 0 {
        writeln!(
            out,
            "\n{FAINT}Skipped {}.{FAINT:#}",
            text::count(summary.skipped_lines, "unreadable line")
        )?;
    }
    Ok(())
}

fn write_chart(out: &mut impl Write, chart: &Chart) -> io::Result<()> {
    writeln!(out, "\n{STRONG}{}{STRONG:#}", chart.title)?;
    for bar in &chart.bars {
        let eighths = ((bar.length * BAR_CELLS * 8.0).round() as usize).max(1);
        let style: Style = match bar.tone {
            Tone::Denied => NOTICE,
            Tone::Spared => GOOD,
            Tone::Passed => FAINT,
        };
        let blocks = "█".repeat(eighths / 8) + EIGHTHS[eighths % 8];
        writeln!(out, "  {:<25}{:>6} {style}{blocks}{style:#}", bar.word, bar.count)?;
    }
    Ok(())
}

fn write_sessions(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    if summary.sessions.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "\n{STRONG}Session       Started            Calls  Denied  First touch  Credited  Near miss{STRONG:#}"
    )?;
    let earlier = summary.sessions.len().saturating_sub(MOST_SESSIONS);
    for session in &summary.sessions[earlier..] {
        let (tally, started) = (&session.tally, session.started.as_deref().map(timeline::local));
        let known = |count: u64| started.as_ref().map_or("-".into(), |_| count.to_string());
        writeln!(
            out,
            "{:<14}{:<17}{:>7}{:>8}{:>13}{:>10}{:>11}",
            session.session,
            started.as_deref().unwrap_or("metrics off"),
            known(tally.calls),
            known(tally.denials),
            tally.counters.fact_force_denials,
            tally.counters.fact_force_credited,
            known(tally.near_misses.values().sum()),
        )?;
    }
    if earlier > 0 {
        writeln!(out, "{FAINT}and {}, which --json lists{FAINT:#}", text::count(earlier, "earlier session"))?;
    }
    Ok(())
}
