//! The table that ends each image's run. It holds colour codes, for the caller to keep or strip.

use anstyle::{AnsiColor, Style};

use super::{columns, comparison_table, detail, printable};
use crate::compare::{self, DEFAULT_MARGIN_PERCENT};
use crate::device::Unit;
use crate::results::{Row, Run};

const HEADING: Style = AnsiColor::Green.on_default().bold();
pub const TITLES: Style = Style::new().bold();
const SPARK_CELLS: u64 = 16;
const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// What to show below the table.
#[derive(Clone, Copy, Default)]
pub struct Details {
    pub histogram: bool,
    pub per_thread: bool,
}

pub fn table(run: &Run, details: Details) -> String {
    let mut text = String::new();
    for rows in run.rows.chunk_by(|a, b| a.suite == b.suite) {
        let mean = format!("Mean {}", run.unit.name());
        let titles = [
            "Benchmark",
            &mean,
            "±95%",
            "Min",
            "p50",
            "p90",
            "p99",
            "Max",
            "Samples",
            "Threads",
            "Min to max",
        ];
        let cells: Vec<_> =
            [titles.map(String::from).into()].into_iter().chain(rows.iter().map(cells)).collect();
        let lines = columns(&cells, titles.len() - 1);
        text += &format!(
            "{HEADING}{}{HEADING:#}{}\n",
            printable(&rows[0].suite),
            conditions(run, rows)
        );
        text += &format!("{TITLES}{}{TITLES:#}\n{}\n\n", lines[0], lines[1..].join("\n"));
        for row in rows {
            if details.histogram {
                text += &detail::histogram(row, run.unit);
            }
            if details.per_thread {
                text += &detail::per_thread(row, run.image.lanes);
            }
        }
    }
    let pairs = compare::within_run(run, DEFAULT_MARGIN_PERCENT);
    if !pairs.lines.is_empty() {
        text += &(comparison_table(&pairs) + "\n");
    }
    text
}

fn conditions(run: &Run, rows: &[Row]) -> String {
    let mut text = format!(" on {}", printable(&run.device.name));
    let mut clocks: Vec<_> =
        rows.iter().filter_map(|row| row.samples.as_ref()?.clock_mhz).collect();
    clocks.sort_by(f64::total_cmp);
    if let Some(median) = clocks.get(clocks.len() / 2).filter(|_| run.unit == Unit::Cycles) {
        text += &format!(" at {median:.0} MHz");
    }
    match run.blocks() {
        1 => text,
        blocks => format!("{text}, {blocks} blocks"),
    }
}

fn cells(row: &Row) -> Vec<String> {
    let missing = || "-".to_string();
    let percentile =
        |percent| row.percentile(percent).map_or_else(missing, |value| value.to_string());
    let margin = row.samples.as_ref().and_then(|samples| samples.margin);
    let shape = match &row.samples {
        None => "no histogram".into(),
        Some(samples) => {
            let spark = sparkline(&samples.histogram.bins(row.min, row.max, SPARK_CELLS).1);
            let note = row.warnings();
            format!("{spark:0$}  {note}", SPARK_CELLS as usize)
        }
    };
    vec![
        printable(&row.name),
        format!("{:.1}", row.mean),
        margin.map_or_else(missing, |margin| format!("{margin:.1}")),
        row.min.to_string(),
        percentile(50.0),
        percentile(90.0),
        percentile(99.0),
        row.max.to_string(),
        row.count.to_string(),
        row.threads.to_string(),
        shape,
    ]
}

/// A bin with any sample at all gets a mark.
fn sparkline(counts: &[u64]) -> String {
    let tallest = counts.iter().copied().max().unwrap_or(0).max(1) as f64;
    counts.iter().map(|&count| BARS[(count as f64 / tallest * 8.0).ceil() as usize]).collect()
}
