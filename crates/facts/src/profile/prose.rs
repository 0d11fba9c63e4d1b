//! Whether an edit of a document changes nothing but its layout.

use crate::path::extension;

#[derive(PartialEq)]
enum Piece<'a> {
    Word(&'a str),
    /// A line that can't be joined to the one before, with its indentation.
    Line(&'a str),
    Paragraph,
    Verbatim(&'a str),
}

pub fn differs_only_in_layout(path: &str, before: &str, after: &str) -> bool {
    let reflows = match &*extension(path).to_ascii_lowercase() {
        "md" | "mdx" => true,
        "txt" | "rst" | "adoc" => false,
        _ => return false,
    };
    !before.is_empty() && pieces(before, reflows) == pieces(after, reflows)
}

fn pieces(text: &str, reflows: bool) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut fence: Option<&str> = None;
    let mut joins = false;
    for (number, line) in text.trim_end().lines().enumerate() {
        let content = line.trim_start();
        let indent = &line[..line.len() - content.len()];
        let marker = ["```", "~~~", "----"].into_iter().find(|marker| content.starts_with(marker));
        let marker =
            marker.or((reflows && content == "---" && (number == 0 || fence.is_some())).then_some("---"));
        if fence.is_some()
            || marker.is_some()
            || (!content.is_empty() && (indent.len() >= 4 || indent.contains('\t')))
        {
            pieces.push(Piece::Verbatim(line));
            fence = if fence == marker { None } else { fence.or(marker) };
            joins = false;
        } else if content.is_empty() {
            if pieces.last().is_some_and(|last| *last != Piece::Paragraph) {
                pieces.push(Piece::Paragraph);
            }
            joins = false;
        } else {
            if !(joins && content.starts_with(char::is_alphabetic)) {
                pieces.push(Piece::Line(indent));
            }
            for (at, span) in content.split('`').enumerate() {
                match at % 2 {
                    0 => pieces.extend(span.split_whitespace().map(Piece::Word)),
                    _ => pieces.push(Piece::Verbatim(span)),
                }
            }
            joins = reflows && !content.starts_with(['#', '|', '<']) && !line.ends_with("  ");
        }
    }
    pieces
}
