//! Samples a job beside its baseline, and prints the row.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::job::Job;

const FEWEST_ROUNDS: usize = 5;
const MOST_ROUNDS: usize = 1_000;

/// Called before each round to prepare it, untimed.
type MakeJob<'a> = Box<dyn FnMut() -> Job<'a> + 'a>;

/// What a job is measured against, and what it should achieve.
pub struct Baseline<'a> {
    name: &'a str,
    job: MakeJob<'a>,
    most_ratio: Option<f64>,
    allowance: Duration,
    most_megabytes: Option<u64>,
}

impl<'a> Baseline<'a> {
    pub fn new(name: &'a str, job: impl FnMut() -> Job<'a> + 'a) -> Self {
        Self { name, job: Box::new(job), most_ratio: None, allowance: Duration::ZERO, most_megabytes: None }
    }

    pub fn target(self, most_ratio: f64) -> Self {
        Self { most_ratio: Some(most_ratio), ..self }
    }

    /// Time that the target grants beyond its ratio.
    pub fn plus(self, allowance: Duration) -> Self {
        Self { allowance, ..self }
    }

    pub fn within_megabytes(self, most: u64) -> Self {
        Self { most_megabytes: Some(most), ..self }
    }

    fn verdict(&self, sample: &Sample) -> String {
        let judged =
            |target: String, met: bool| format!("{target}: {}", if met { "met" } else { "**missed**" });
        let time = self.most_ratio.map(|ratio| {
            let plus = if self.allowance.is_zero() {
                String::new()
            } else {
                format!(" + {}", shown(self.allowance))
            };
            let target = format!("≤ {} ×{plus}", (ratio * 100.0).round() / 100.0);
            judged(target, sample.ours <= sample.theirs.mul_f64(ratio) + self.allowance)
        });
        let memory = (self.most_megabytes.zip(sample.peak))
            .map(|(most, peak)| judged(format!("≤ {most} MB"), peak <= most * 1_000_000));
        time.into_iter().chain(memory).collect::<Vec<_>>().join("; ")
    }
}

struct Sample {
    ours: Duration,
    theirs: Duration,
    peak: Option<u64>,
    rounds: usize,
}

pub struct Table {
    time_per_row: Duration,
    wrong_answers: Cell<bool>,
}

impl Table {
    pub fn new(time_per_row: Duration) -> Self {
        Self { time_per_row, wrong_answers: Cell::new(false) }
    }

    pub fn all_answers_right(&self) -> bool {
        !self.wrong_answers.get()
    }

    pub fn heading(&self, title: &str) {
        println!(
            "\n### {title}\n\n| Work | Time | Baseline | Its time | Ratio | Peak memory | Runs | Target |"
        );
        println!("|---|--:|---|--:|--:|--:|--:|---|");
    }

    pub fn row<'a>(&self, work: &str, mut baseline: Baseline, mut job: impl FnMut() -> Job<'a>) {
        match self.sample(&mut job, &mut baseline) {
            Ok(sample) => println!(
                "| {work} | {} | {} | {} | {} | {} | {} | {} |",
                shown(sample.ours),
                baseline.name,
                shown(sample.theirs),
                ratio(sample.ours.div_duration_f64(sample.theirs)),
                sample.peak.map(|bytes| format!("{:.0} MB", bytes as f64 / 1e6)).unwrap_or_default(),
                sample.rounds,
                baseline.verdict(&sample),
            ),
            Err(wrong) => {
                self.wrong_answers.set(true);
                self.skip(work, &format!("**wrong answer**: {wrong}"));
            }
        }
    }

    pub fn skip(&self, work: &str, why: &str) {
        println!("| {work} | | | | | | | {} |", why.replace('|', "\\|"));
    }

    fn sample<'a>(
        &self,
        job: &mut dyn FnMut() -> Job<'a>,
        baseline: &mut Baseline,
    ) -> Result<Sample, String> {
        // One round that doesn't count warms the caches.
        job().time()?;
        (baseline.job)().time()?;
        let peak = job().peak_memory()?;
        let (started, mut ours, mut theirs) = (Instant::now(), Vec::new(), Vec::new());
        while ours.len() < FEWEST_ROUNDS || ours.len() < MOST_ROUNDS && started.elapsed() < self.time_per_row
        {
            ours.push(job().time()?);
            theirs.push((baseline.job)().time()?);
        }
        Ok(Sample { rounds: ours.len(), ours: median(ours), theirs: median(theirs), peak })
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2
}

fn shown(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        milliseconds @ ..10.0 => format!("{milliseconds:.2} ms"),
        milliseconds @ ..1000.0 => format!("{milliseconds:.0} ms"),
        milliseconds => format!("{:.2} s", milliseconds / 1e3),
    }
}

fn ratio(ratio: f64) -> String {
    let decimals = match ratio {
        ..0.1 => 3,
        ..10.0 => 2,
        _ => 0,
    };
    format!("{ratio:.decimals$}")
}
