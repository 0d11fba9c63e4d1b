//! Leaves out the blocks that lie far from a change, because parsing them is most of a profile's cost.
//!
//! Blocks are found by their indentation, which can mislead. So abridged text may settle whether a change is
//! public or about data, but never that it is trivial.

use crate::language::Language;

/// Lists of exports, which decide what is public.
const KEPT_WHOLE: [&str; 4] = ["export {", "export default {", "export = {", "module.exports"];
/// Without such a block, the arms after it would dangle.
const HAS_MORE_ARMS: [&str; 5] = ["if", "else", "try", "catch", "}"];

/// `text`, less the blocks that both open and close in it.
pub fn without_blocks(language: Language, text: &str) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut kept = String::with_capacity(text.len());
    let (mut at, mut follows_gap) = (0, false);
    while let Some(&line) = lines.get(at) {
        let Some(end) = block_end(language, &lines, at) else {
            kept.push_str(line);
            // The first line may be only the end of one.
            follows_gap = at > 0 && (matches!(line.trim(), "" | "}") || line.trim_end().ends_with(';'));
            at += 1;
            continue;
        };
        let head = line.trim_start();
        let stands_alone =
            follows_gap && head.contains('(') && !HAS_MORE_ARMS.iter().any(|start| head.starts_with(start));
        at = end;
        match language {
            Language::Python if stands_alone => {}
            Language::Python => kept.extend([line.trim_end(), " pass\n\n"]),
            _ if stands_alone && lines[end].trim() == "}" => at += 1,
            _ => kept.push_str(line),
        }
        follows_gap = stands_alone || language == Language::Python;
    }
    kept
}

/// If line `at` opens a block, the next line that is indented no deeper.
fn block_end(language: Language, lines: &[&str], at: usize) -> Option<usize> {
    let head = lines[at].trim();
    let opens = match language {
        Language::Python => {
            head.ends_with(':') && (head.starts_with("def ") || head.starts_with("async def "))
        }
        Language::Shell | Language::PowerShell => false,
        _ => head.ends_with('{') && !KEPT_WHOLE.iter().any(|start| head.starts_with(start)),
    };
    if !opens {
        return None;
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_outside = |line: &&str| !line.trim().is_empty() && indent(line) <= indent(lines[at]);
    let end = at + 1 + lines[at + 1..].iter().position(is_outside)?;
    let is_paired = |quote: &&str| {
        lines[at..end].iter().map(|line| line.matches(quote).count()).sum::<usize>().is_multiple_of(2)
    };
    let (closes, quotes): (bool, &[&str]) = match language {
        Language::Python => (!lines[end].trim_start().starts_with(['#', ')']), &["\"\"\"", "'''"]),
        _ => (lines[end].trim_start().starts_with('}'), &["`"]),
    };
    (closes && quotes.iter().all(is_paired)).then_some(end)
}
