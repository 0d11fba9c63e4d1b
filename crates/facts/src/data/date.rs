//! Works out the `strftime` pattern of dates and times. A pattern holds only directives and punctuation.

use crate::words::listed;

const MONTHS: &str = "january february march april may june july august september october november december";
const SHORT_MONTHS: &str = "jan feb mar apr may jun jul aug sep sept oct nov dec";
const DAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const SHORT_DAYS: &str = "mon tue wed thu fri sat sun";
const ZONES: &str = "utc gmt cet cest bst est edt cst cdt mst mdt pst pdt ist jst";
/// Stand for the day and the month while their order is open.
const FIRST: &str = "%1";
const SECOND: &str = "%2";
const MAX_FORMS: usize = 4;

#[derive(PartialEq)]
pub struct Form {
    pattern: String,
    may_be_day_first: bool,
    may_be_month_first: bool,
}

/// Reads a value from the left, writing its pattern.
#[derive(Clone)]
struct Reader<'t> {
    rest: &'t str,
    pattern: String,
}

impl Reader<'_> {
    fn take(&mut self, length: usize, directive: &str) {
        self.rest = &self.rest[length..];
        self.pattern.push_str(directive);
    }

    fn number(&mut self, digits: [usize; 2], most: u32, directive: &str) -> Option<u32> {
        let length = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let number =
            self.rest[..length].parse().ok().filter(|&number| digits.contains(&length) && number <= most)?;
        self.take(length, directive);
        Some(number)
    }

    fn day(&mut self, directive: &str) -> Option<u32> {
        self.number([1, 2], 31, directive).filter(|&day| day > 0)
    }

    fn long_year(&mut self) -> Option<u32> {
        self.rest.starts_with(['1', '2', '9']).then(|| self.number([4, 4], 9999, "%Y"))?
    }

    fn year(&mut self) -> Option<u32> {
        self.long_year().or_else(|| self.number([2, 2], 99, "%y"))
    }

    fn mark(&mut self, marks: &[&'static str]) -> Option<&'static str> {
        let mark = marks.iter().find(|mark| self.rest.starts_with(**mark))?;
        self.take(mark.len(), mark);
        Some(mark)
    }

    fn name(&mut self, lists: &[(&str, &str)]) -> Option<()> {
        let length = self.rest.bytes().take_while(u8::is_ascii_alphabetic).count();
        let word =
            Some(&self.rest[..length]).filter(|word| (2..10).contains(&word.len()))?.to_ascii_lowercase();
        let (_, directive) = lists.iter().find(|(list, _)| listed(list, &word))?;
        self.take(length, directive);
        Some(())
    }

    fn month_name(&mut self) -> Option<()> {
        // "May" is both; the other values of its column decide.
        self.name(&[("may", "%3"), (SHORT_MONTHS, "%b"), (MONTHS, "%B")])
    }

    /// Runs `read`, and forgets what it did if it fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (rest, length) = (self.rest, self.pattern.len());
        let result = read(self);
        if result.is_none() {
            self.rest = rest;
            self.pattern.truncate(length);
        }
        result
    }

    fn year_first(&mut self) -> Option<()> {
        self.long_year()?;
        let mark = self.mark(&["-", "/", ".", "年"])?;
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        self.number([1, 2], 12, "%m").filter(|&month| month > 0)?;
        if self.rest.is_empty() {
            return (mark != "." && digits == 2).then_some(());
        }
        self.mark(&[if mark == "年" { "月" } else { mark }])?;
        self.day("%d")?;
        self.mark(&["日"]);
        Some(())
    }

    /// The two numbers before the year.
    fn year_last(&mut self) -> Option<(u32, u32)> {
        let length = self.rest.len();
        let first = self.day(FIRST)?;
        let mark = self.mark(&["/", "-", ". ", "."])?;
        let second = self.day(SECOND)?;
        self.mark(&[mark])?;
        let could_be_version = self.year()? < 100 && mark == "." && length - self.rest.len() < 8;
        (first.min(second) <= 12 && !could_be_version).then_some((first, second))
    }

    fn with_month_name(&mut self) -> Option<()> {
        let gaps = [", ", ". ", " ", "-", "/"];
        self.attempt(|it| it.name(&[(SHORT_DAYS, "%a"), (DAYS, "%A")]).and_then(|()| it.mark(&gaps)));
        let day_came_first = self.attempt(|it| it.day("%d").and_then(|_| it.mark(&gaps))).is_some();
        self.month_name()?;
        self.mark(&gaps)?;
        if !day_came_first {
            self.attempt(|it| it.day("%d").and_then(|_| it.mark(&gaps)));
        }
        self.year().map(drop)
    }

    fn time(&mut self) -> Option<()> {
        let hour = self.pattern.len();
        self.number([1, 2], 24, "%H")?;
        self.mark(&[":"])?;
        self.number([2, 2], 59, "%M")?;
        self.attempt(|it| it.mark(&[":"]).and_then(|_| it.number([2, 2], 60, "%S")));
        self.attempt(|it| {
            it.mark(&[".", ","])?;
            let digits = it.rest.bytes().take_while(u8::is_ascii_digit).count();
            (digits > 0).then(|| it.take(digits, "%f"))
        });
        let spaced = |it: &mut Self, lists| it.attempt(|it| (it.mark(&[" ", "\u{202f}"]), it.name(lists)).1);
        if spaced(self, &[("am pm", "%p")]).is_some() {
            self.pattern.replace_range(hour..hour + 2, "%I");
        }
        self.mark(&["Z"])
            .map(drop)
            .or_else(|| self.attempt(Self::offset))
            .or_else(|| spaced(self, &[(ZONES, "%Z")]));
        Some(())
    }

    fn offset(&mut self) -> Option<()> {
        self.mark(&[" "]);
        let digits = self.rest.strip_prefix(['+', '-'])?;
        let is_offset = matches!(digits.len(), 2 | 4 | 5)
            && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b':');
        is_offset.then(|| self.take(self.rest.len(), "%z"))
    }
}

impl Form {
    pub fn of(text: &str) -> Option<Self> {
        if !(4..=48).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let mut reader = Reader { rest: text, pattern: String::new() };
        let open_order = reader.attempt(Reader::year_last);
        if open_order.is_some()
            || reader
                .attempt(Reader::year_first)
                .or_else(|| reader.attempt(Reader::with_month_name))
                .is_some()
        {
            reader.attempt(|it| it.mark(&["T", ", ", " "]).and_then(|_| it.time()));
        } else {
            reader.time()?;
        }
        let (first, second) = open_order.unwrap_or_default();
        reader.rest.is_empty().then_some(Self {
            pattern: reader.pattern,
            may_be_day_first: second <= 12,
            may_be_month_first: first <= 12,
        })
    }

    fn describe(&self) -> String {
        let pattern = self.pattern.replace("%3", "%b");
        let with = |first, second| pattern.replace(FIRST, first).replace(SECOND, second);
        let (day_first, month_first) = (with("%d", "%m"), with("%m", "%d"));
        match (self.may_be_day_first, self.may_be_month_first) {
            _ if pattern.starts_with("%H") || pattern.starts_with("%I") => format!("time {pattern}"),
            _ if day_first == month_first => format!("date {pattern}"),
            (true, true) => format!("date {day_first} or {month_first} (day and month are ambiguous)"),
            (false, false) => format!("date {day_first} and {month_first} mixed"),
            (true, false) => format!("date {day_first}"),
            (false, true) => format!("date {month_first}"),
        }
    }
}

/// The forms found in one column.
#[derive(Default)]
pub struct Forms {
    forms: Vec<Form>,
    has_more: bool,
}

impl Forms {
    pub fn add(&mut self, form: Form) {
        let covers = |open: &str, settled: &str| {
            ["%b", "%B"].iter().any(|month| open.contains("%3") && open.replace("%3", month) == settled)
        };
        let count = self.forms.len();
        match self.forms.iter_mut().find(|known| {
            known.pattern == form.pattern
                || covers(&known.pattern, &form.pattern)
                || covers(&form.pattern, &known.pattern)
        }) {
            Some(known) => {
                known.may_be_day_first &= form.may_be_day_first;
                known.may_be_month_first &= form.may_be_month_first;
                if known.pattern.contains("%3") {
                    known.pattern = form.pattern;
                }
            }
            None if count < MAX_FORMS => self.forms.push(form),
            None => self.has_more = true,
        }
    }

    pub fn describe(&self) -> Vec<String> {
        self.forms.iter().map(Form::describe).chain(self.has_more.then(|| "other dates".into())).collect()
    }
}
