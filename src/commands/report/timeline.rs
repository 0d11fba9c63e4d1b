//! Decisions over time, in periods of a round length.

use gateguard_gate::metrics::Line;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::charts::Tone;

const MOST_PERIODS: i64 = 60;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const PERIODS: [(i64, &str); 10] = [
    (60, "minute"),
    (300, "5 minutes"),
    (900, "15 minutes"),
    (HOUR, "hour"),
    (3 * HOUR, "3 hours"),
    (6 * HOUR, "6 hours"),
    (DAY, "day"),
    (7 * DAY, "week"),
    (30 * DAY, "30 days"),
    (365 * DAY, "year"),
];

pub struct Timeline {
    /// What one column spans.
    pub unit: &'static str,
    pub periods: Vec<Period>,
}

pub struct Period {
    pub start: String,
    /// In the order of [`Tone::ALL`].
    pub counts: [u64; 3],
}

impl Timeline {
    /// `None` if no line has a time.
    pub fn of(lines: &[Line]) -> Option<Self> {
        let zone = TimeZone::system();
        // Seconds by the local clock, so that days begin at midnight.
        let local = |time: Timestamp| time.as_second() + i64::from(zone.to_offset(time).seconds());
        let points: Vec<_> =
            lines.iter().filter_map(|line| Some((local(line.ts.parse().ok()?), line.decision))).collect();
        let (first, last) = (points.iter().min()?.0, points.iter().max()?.0);
        let fits = |(length, _): &(i64, _)| (last - first) / length < MOST_PERIODS - 1;
        let (length, unit) = PERIODS.into_iter().find(fits).unwrap_or(PERIODS[PERIODS.len() - 1]);
        let last = last.div_euclid(length);
        let first = first.div_euclid(length).max(last - MOST_PERIODS);
        let format = if length < DAY { "%-d %b %H:%M" } else { "%-d %b %Y" };
        let start =
            |period| Timestamp::from_second(period * length).unwrap_or_default().strftime(format).to_string();
        let mut periods: Vec<_> =
            (first..=last).map(|period| Period { start: start(period), counts: [0; 3] }).collect();
        for (time, decision) in points {
            let index = (time.div_euclid(length) - first).max(0) as usize;
            periods[index].counts[Tone::of(decision) as usize] += 1;
        }
        Some(Self { unit, periods })
    }

    pub fn tallest(&self) -> u64 {
        self.periods.iter().map(Period::total).max().unwrap_or(0)
    }
}

impl Period {
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }
}

/// A stored time by the local clock; as it stands if it is no time.
pub fn local(time: &str) -> String {
    let shown = |time: Timestamp| time.to_zoned_datetime(TimeZone::system()).strftime("%F %H:%M").to_string();
    time.parse().map_or_else(|_| time.to_owned(), shown)
}
