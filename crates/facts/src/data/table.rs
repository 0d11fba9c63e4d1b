//! Reads CSV and TSV as people and spreadsheets save them: any separator, with or without a title and a header.

use std::collections::{HashMap, HashSet};

use csv::StringRecord;
use gateguard_host::text;

use super::scalar::{self, Tally};
use super::shape::{Field, Shape};
use super::{DataShape, labels};

/// Where two split the rows equally well the earlier wins: commas also stand inside numbers.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const SNIFFED_ROWS: usize = 50;
const MAX_TITLE_ROWS: usize = 10;
const MAX_COLUMNS: usize = 1000;
/// What stands in a cell for want of a value, and so is no column's name.
const PLACEHOLDERS: [&str; 6] = ["unknown", "missing", "tbd", "pending", "never", "free"];

fn rows(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().map_while(Result::ok).filter(|row| filled(row) > 0)
}

fn cell(row: &StringRecord, column: usize) -> &str {
    // After "a, " the reader takes a quote for text; a spreadsheet's ="007" keeps a code's zeros.
    row.get(column).unwrap_or_default().trim().trim_start_matches("=\"").trim_matches(['"', '\'', '\0'])
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The commonest number, the greater on a tie, and how often it occurs.
fn mode(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(number, count)| (count, number)).unwrap_or_default()
}

/// The separator that gives the most rows of one width, if any gives more than one column.
fn separator_of(text: &str) -> Option<u8> {
    let agreement = |separator: u8| {
        let widths: Vec<usize> = rows(text, separator).take(SNIFFED_ROWS).map(|row| row.len()).collect();
        let (_, agreeing) = mode(widths.iter().copied().filter(|&width| width > 1));
        let is_one_column_of_decimals = separator == b','
            && widths.first() == Some(&1)
            && text.lines().skip(1).take(SNIFFED_ROWS).all(scalar::is_typed);
        (agreeing > 0 && 3 * agreeing >= widths.len() && !is_one_column_of_decimals)
            .then_some((agreeing, separator))
    };
    let present =
        SEPARATORS.into_iter().filter(|&separator| memchr::memchr(separator, text.as_bytes()).is_some());
    present
        .rev()
        .filter_map(agreement)
        .max_by_key(|(agreeing, _)| *agreeing)
        .map(|(_, separator)| separator)
        .or_else(|| is_spaced(text).then_some(b' '))
}

/// Spaces also part the words of one column of text, so they count only between numbers.
fn is_spaced(text: &str) -> bool {
    let rows: Vec<StringRecord> = rows(text, b' ').take(SNIFFED_ROWS).collect();
    let is_numeric = |row: &StringRecord| row.iter().filter(|cell| cell.parse::<f64>().is_ok()).count() > 2;
    rows.len() > 1 && rows[1..].iter().all(|row| row.len() == rows[0].len() && is_numeric(row))
}

pub fn describe(text: &str, data: &mut DataShape) {
    let declared = text
        .strip_prefix("sep=")
        .and_then(|rest| Some((rest.bytes().next().filter(|byte| SEPARATORS.contains(byte))?, &rest[1..])));
    let (separator, text) =
        declared.map_or_else(|| (separator_of(text), text), |(separator, rest)| (Some(separator), rest));
    data.separator = separator.map(char::from);
    data.notes.extend(declared.map(|_| "the first line declares the separator".into()));
    // With one column, any byte that text doesn't hold will do.
    let rows: Vec<StringRecord> = rows(text, separator.unwrap_or(0)).collect();
    let titles = title_rows(&rows);
    data.notes.extend((titles > 0).then(|| format!("{} before the table", text::count(titles, "line"))));
    let Some((first, rest)) = rows[titles..].split_first() else { return data.notes.push("empty".into()) };
    let last_filled =
        |row: &StringRecord| (0..row.len().min(MAX_COLUMNS)).rfind(|&column| !cell(row, column).is_empty());
    let width = rows[titles..].iter().filter_map(last_filled).max().map_or(0, |column| column + 1);

    let has_header = is_header(first, rest, width);
    let mut body = if has_header { rest } else { &rows[titles..] };
    data.notes.extend((!has_header).then(|| "no header recognised".into()));
    if let [second, records @ ..] = body
        && has_header
        && are_units(second, records)
    {
        data.notes.push("a line of units or descriptions follows the header".into());
        body = records;
    }
    if let [records @ .., last] = body
        && is_footer(last, records)
    {
        data.notes.push("the last line is a total or a note".into());
        body = records;
    }
    let field = |column: usize| {
        let mut tally = Tally::for_column(data.separator);
        body.iter().for_each(|row| tally.add_cell(cell(row, column)));
        let label = Some(cell(first, column)).filter(|label| has_header && is_shown(label));
        let name = label.map_or_else(|| format!("column {}", column + 1), str::to_owned);
        Field { name, optional: false, shape: Shape { types: tally.types(), ..Shape::default() } }
    };
    data.shape = Some(Shape {
        types: vec!["object".into()],
        fields: (0..width).map(field).collect(),
        ..Shape::default()
    });
}

/// Rows at the top that are comments, or much emptier than the table's rows.
fn title_rows(rows: &[StringRecord]) -> usize {
    let (usual, _) = mode(rows.iter().take(SNIFFED_ROWS).map(filled));
    let (width, _) = mode(rows.iter().take(SNIFFED_ROWS).map(StringRecord::len));
    let is_title = |row: &&StringRecord| {
        let is_comment = cell(row, 0).starts_with('#') && (row.len() != width || width == 1);
        is_comment
            || (filled(row) == 1 && usual > 1 && !cell(row, 0).is_empty())
            || 2 * filled(row) < usual
            || (filled(row) == 2 && row.len() < width)
    };
    rows.iter().take(MAX_TITLE_ROWS.min(rows.len().saturating_sub(1))).take_while(is_title).count()
}

/// Text, and nothing else, over columns that otherwise hold numbers or dates.
fn are_units(second: &StringRecord, records: &[StringRecord]) -> bool {
    let is_typed_below =
        |column: &usize| records.iter().take(SNIFFED_ROWS).all(|row| scalar::is_typed(cell(row, *column)));
    let typed: Vec<&str> =
        (0..second.len()).filter(is_typed_below).map(|column| cell(second, column)).collect();
    records.len() > 1
        && typed.len() > 1
        && !typed.iter().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))
        && typed.iter().any(|cell| !cell.is_empty() && !scalar::is_typed(cell))
}

fn is_footer(last: &StringRecord, records: &[StringRecord]) -> bool {
    let label = last.iter().map(str::trim).find(|cell| !cell.is_empty()).unwrap_or_default().to_lowercase();
    let is_total =
        ["total", "totals", "grand total", "sum", "summe", "gesamt"].contains(&label.trim_end_matches(':'));
    let is_note = filled(last) == 1 && !scalar::is_typed(&label) && records.iter().all(|row| filled(row) > 2);
    !records.is_empty() && (is_total || is_note)
}

fn is_label(cell: &str) -> bool {
    labels::could_name_a_column(cell)
        && !scalar::is_typed(cell)
        && !PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// In a header, a name may carry a number. One that is a number, such as a year, is data all the same.
fn is_shown(cell: &str) -> bool {
    let without_digits = cell.replace(|c: char| c.is_ascii_digit(), "");
    is_label(cell)
        || (cell.len() <= without_digits.len() + 4 && !scalar::is_typed(cell) && is_label(&without_digits))
}

/// A column's first cell, and the cells below it that aren't empty.
struct Column<'t> {
    first: &'t str,
    below: Vec<&'t str>,
}

impl Column<'_> {
    fn is_typed_below(&self) -> bool {
        let typed = self.below.iter().filter(|cell| scalar::is_typed(cell) || cell.contains('@')).count();
        typed > 0 && 10 * typed >= 6 * self.below.len()
    }

    fn is_labelled(&self) -> bool {
        is_label(self.first) || (is_shown(self.first) && self.is_typed_below())
    }

    /// The first cell is written like all the others.
    fn blends_in(&self) -> bool {
        let style = |cell: &str| (cell.starts_with(char::is_uppercase), cell.contains(' '));
        !self.below.is_empty() && self.below.iter().all(|cell| style(cell) == style(self.first))
    }
}

/// Its cells would be printed, so a row counts as a header only on evidence, and any sign of data rules it out.
fn is_header(first: &StringRecord, body: &[StringRecord], width: usize) -> bool {
    // Files joined end to end repeat the whole header; a value recurs on its own.
    let sample = || body.iter().take(4 * SNIFFED_ROWS).filter(|row| *row != first || width == 1);
    let column = |at| Column {
        first: cell(first, at),
        below: sample().map(|row| cell(row, at)).filter(|cell| !cell.is_empty()).collect(),
    };
    let columns = (0..width).map(column).filter(|column| !column.first.is_empty());
    let (labelled, others): (Vec<Column>, Vec<Column>) = columns.partition(Column::is_labelled);
    let all = labelled.len();
    let known = labelled.iter().filter(|column| labels::is_well_known(column.first)).count();
    let typed = labelled.iter().filter(|column| column.is_typed_below()).count();
    let recurs = labelled.iter().any(|column| column.below.contains(&column.first));
    let distinct: HashSet<&str> = labelled.iter().map(|column| column.first).collect();
    let stands_out = labelled.iter().any(|column| !column.is_typed_below() && !column.blends_in());
    match typed {
        _ if (recurs && typed < 2) || 2 * distinct.len() <= all => false,
        _ if !others.is_empty() => {
            let are_periods = are_periods(others.iter().map(|column| column.first));
            known > 0 && (typed > others.len() || known.min(typed) == all || are_periods)
        }
        0 => 3 * known >= 2 * all || (2 * known >= all && stands_out),
        1 => known > 0 || stands_out || all == 1,
        _ => true,
    }
}

/// Rising years or dates, as head the columns of a pivot table.
fn are_periods<'c>(cells: impl Iterator<Item = &'c str>) -> bool {
    let cells: Vec<&str> = cells.collect();
    let is_period = |cell: &&str| {
        (cell.starts_with("19") || cell.starts_with("20")) && (cell.len() == 4 || cell.get(4..5) == Some("-"))
    };
    cells.len() > 2 && cells.iter().all(is_period) && cells.is_sorted_by(|a, b| a < b)
}
