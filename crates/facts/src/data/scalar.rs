//! The types of a column's or a field's plain values, judged over all of them.

use super::date::{Form, Forms};
use super::value::Value;

const NULLS: [&str; 12] =
    ["#div/0!", "#value!", "#ref!", "null", "none", "nil", "na", "n/a", "#n/a", "nan", "-", "\\n"];
const BOOLEANS: [&str; 4] = ["true", "false", "yes", "no"];
const SIGNS: [char; 7] = ['$', '€', '£', '¥', '₹', '%', ' '];
const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];
/// From 2001 to 2100.
const UNIX_SECONDS: std::ops::Range<i128> = 1_000_000_000..4_100_000_000;

/// How a number is written.
#[derive(Clone, Copy, Default)]
struct Number {
    decimal_mark: Option<char>,
    grouping: Option<char>,
    /// The mark of `1,234`, which may be either.
    either: Option<char>,
    has_unit: bool,
}

impl Number {
    fn of(text: &str) -> Option<Self> {
        let signed = text.trim_matches(['(', ')']).trim_start_matches(['+', '-', '−']);
        let bare = signed.trim_matches(|c| SIGNS.contains(&c) || SPACES.contains(&c));
        let has_unit = bare.len() < signed.len();
        let bare = bare.trim_matches('-');
        let bare = bare
            .split_once(['e', 'E'])
            .filter(|(_, power)| power.parse::<i16>().is_ok())
            .map_or(bare, |(digits, _)| digits);
        let is_mark = |c: char| matches!(c, '.' | ',' | '\'' | '’') || SPACES.contains(&c);
        if !bare.ends_with(|c: char| c.is_ascii_digit())
            || !bare.chars().all(|c| c.is_ascii_digit() || is_mark(c))
        {
            return None;
        }
        let (marks, groups): (Vec<char>, Vec<&str>) =
            (bare.chars().filter(|&c| is_mark(c)).collect(), bare.split(is_mark).collect());
        let could_group = |groups: &[&str]| {
            (1..=3).contains(&groups[0].len())
                && !groups[0].starts_with('0')
                && groups[1..].iter().all(|group| group.len() == 3)
        };
        let plain = Self { has_unit, ..Self::default() };
        match marks[..] {
            // A leading zero makes it a code.
            [] => (bare.len() == 1 || !bare.starts_with('0')).then_some(plain),
            [mark @ ('.' | ',')] if could_group(&groups) => Some(Self { either: Some(mark), ..plain }),
            [mark @ ('.' | ',')] => Some(Self { decimal_mark: Some(mark), ..plain }),
            [first, ..] if marks.iter().all(|&mark| mark == first) => {
                could_group(&groups).then_some(Self { grouping: Some(first), ..plain })
            }
            [first, .., last] => (matches!(last, '.' | ',') && could_group(&groups[..groups.len() - 1]))
                .then_some(Self { grouping: Some(first), decimal_mark: Some(last), ..plain }),
            [_] => None,
        }
    }
}

#[derive(Default)]
struct Numbers {
    count: usize,
    decimal_marks: Vec<char>,
    grouping: Option<char>,
    either: Option<char>,
    has_unit: bool,
}

impl Numbers {
    fn add(&mut self, number: Number) {
        self.count += 1;
        self.decimal_marks.extend(number.decimal_mark.filter(|mark| !self.decimal_marks.contains(mark)));
        self.grouping = self.grouping.or(number.grouping);
        self.either = self.either.or(number.either);
        self.has_unit |= number.has_unit;
    }

    fn describe(&self, point_is_decimal: bool) -> String {
        if point_is_decimal
            && self.either == Some('.')
            && self.decimal_marks.is_empty()
            && self.grouping != Some('.')
        {
            return Self { decimal_marks: vec!['.'], ..*self }.describe(true);
        }
        let unsettled = self.either.filter(|mark| !self.decimal_marks.contains(mark));
        let grouping = self.grouping.or(unsettled.filter(|_| !self.decimal_marks.is_empty()));
        let mut text = match (&self.decimal_marks[..], unsettled, grouping) {
            ([], Some(mark), None) => format!("number ('{mark}' is the decimal mark or groups thousands)"),
            ([], ..) => "integer".into(),
            (['.'], ..) => "decimal".into(),
            ([_], ..) => "decimal with comma".into(),
            _ => "decimal with point or comma".into(),
        };
        text.extend(grouping.map(|mark| format!(" (thousands '{mark}')")));
        text.extend(self.has_unit.then_some(" with a currency or percent sign"));
        text
    }
}

#[derive(Default)]
pub struct Tally {
    /// Types without variants, in the order first seen.
    simple: Vec<&'static str>,
    /// Numbers that are written as text.
    numbers: Numbers,
    dates: Forms,
    is_quoted: bool,
    /// `1.234` has decimals, unless other values of the column say that points group thousands.
    point_is_decimal: bool,
    integers: usize,
    /// How many of the integers read as a date like 20260314, as Unix seconds, and as milliseconds.
    like_times: [usize; 3],
}

/// Whether a cell is a number, a date, a truth value or a stand-in for nothing.
pub fn is_typed(cell: &str) -> bool {
    let is_code = !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
    is_code
        || is_among(&NULLS, cell)
        || is_among(&BOOLEANS[..2], cell)
        || Number::of(cell).is_some()
        || Form::of(cell).is_some()
}

fn is_among(words: &[&str], cell: &str) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

impl Tally {
    /// Where commas part the columns, the file comes from a locale with a decimal point.
    pub fn for_column(separator: Option<char>) -> Self {
        Self { point_is_decimal: separator == Some(','), ..Self::default() }
    }

    fn note(&mut self, kind: &'static str) {
        if !self.simple.contains(&kind) {
            self.simple.push(kind);
        }
    }

    fn note_integer(&mut self, number: i128) {
        let is_date = (1900..2100).contains(&(number / 10000))
            && (1..=12).contains(&(number / 100 % 100))
            && (1..=31).contains(&(number % 100));
        let likeness = [is_date, UNIX_SECONDS.contains(&number), UNIX_SECONDS.contains(&(number / 1000))];
        self.integers += 1;
        self.like_times.iter_mut().zip(likeness).for_each(|(count, is_like)| *count += usize::from(is_like));
    }

    pub fn add_value(&mut self, value: &Value) {
        match value {
            Value::Null => self.note("null"),
            Value::Boolean => self.note("boolean"),
            Value::Decimal => self.note("decimal"),
            Value::Integer(number) => {
                self.note("integer");
                self.note_integer(*number);
            }
            Value::Text(text) => {
                self.is_quoted = true;
                self.add_text(text.trim());
            }
            Value::Missing | Value::List(_) | Value::Object(_) => {}
        }
    }

    pub fn add_cell(&mut self, cell: &str) {
        match cell {
            _ if is_among(&NULLS, cell) => self.note("null"),
            _ if is_among(&BOOLEANS, cell) => self.note("boolean"),
            _ => self.add_text(cell),
        }
    }

    fn add_text(&mut self, text: &str) {
        if text.is_empty() {
            self.note("empty");
        } else if let Some(form) = Form::of(text) {
            self.dates.add(form);
        } else if let Some(number) = Number::of(text) {
            self.numbers.add(number);
            self.note_integer(text.parse().unwrap_or_default());
        } else {
            self.note("text");
        }
    }

    fn integer(&self) -> String {
        let hints =
            ["like %Y%m%d", "like Unix seconds", "like Unix milliseconds"].into_iter().zip(self.like_times);
        let mut hints = hints.filter(|(_, count)| *count == self.integers);
        hints.next().map_or("integer".into(), |(hint, _)| format!("integer ({hint})"))
    }

    pub fn types(&self) -> Vec<String> {
        let has = |kind| self.simple.contains(&kind);
        let mut types = self.dates.describe();
        if self.numbers.count > 0 && !(self.is_quoted && has("text")) {
            let number = Some(self.numbers.describe(self.point_is_decimal))
                .filter(|number| number != "integer")
                .unwrap_or_else(|| self.integer());
            types.push(if self.is_quoted { format!("{number} as text") } else { number });
        }
        types.extend((has("integer") && !has("decimal")).then(|| self.integer()));
        let rest = ["decimal", "boolean", "text", "null", "empty"].into_iter().filter(|kind| has(kind));
        types.extend(
            rest.filter(|kind| !(*kind == "empty" && self.is_quoted && has("text"))).map(str::to_owned),
        );
        types
    }
}
