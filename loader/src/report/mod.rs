//! Results as text. Nothing here opens a file.

mod comparison;
mod detail;
mod raw_samples;
mod table;

pub use comparison::comparison_table;
pub use raw_samples::{RawSamples, SampleOrigin};
pub use table::{Details, table};

/// Text from an image or a file, with anything that could steer a terminal spelled out.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

/// Text for a CSV cell that no spreadsheet takes for a formula.
fn inert(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// Lines of cells in columns. The first column is flush left, as are those from `left_from`.
pub fn columns(lines: &[Vec<String>], left_from: usize) -> Vec<String> {
    let mut widths = vec![0; lines.iter().map(Vec::len).max().unwrap_or(0)];
    for line in lines {
        widths
            .iter_mut()
            .zip(line)
            .for_each(|(width, cell)| *width = cell.chars().count().max(*width));
    }
    let lay_out = |line: &Vec<String>| {
        let cells = line.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if column == 0 || column >= left_from {
                format!("{cell:width$}")
            } else {
                format!("{cell:>width$}")
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };
    lines.iter().map(lay_out).collect()
}
