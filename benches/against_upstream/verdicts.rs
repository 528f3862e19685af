//! Whether default results are enough for `compare`, after patches that do nothing to a row and
//! patches that slow it a little.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gpu_loader::compare::{DEFAULT_MARGIN_PERCENT, Line, Verdict, between_runs};
use gpu_loader::results::Run;

use crate::rows::{bench_runs, percentage, share_verdict};
use crate::{Setting, verdict};

const FUNCTIONS: [&str; 5] = ["exp", "expf", "log", "logf", "sin"];
/// As benches/variants.cmake builds them. The last changes libc's function, and so its rows.
const IDLE_PATCHES: [&str; 6] = [
    "row_before",
    "table_before",
    "table_after",
    "stack_before",
    "registers_before",
    "special_case",
];
const REPEATS: usize = 4;

fn is_vendors(line: &Line) -> bool {
    line.name.starts_with("Nv")
}

/// In a process of its own, as ninja would.
fn measure(setting: &Setting, image: PathBuf) -> Vec<Run> {
    bench_runs(setting, &[image], "--threads 64").1
}

/// One function's benchmark before and after a patch, each measured anew.
fn compare(setting: &Setting, function: &str, patch: &str) -> Vec<Line> {
    let [old, new] = [format!("{function}_benchmark"), format!("patched.{function}.{patch}")]
        .map(|name| measure(setting, setting.ours.image(&name)));
    between_runs(&old, &new, DEFAULT_MARGIN_PERCENT).unwrap().lines
}

pub fn idle_patches(setting: &Setting) {
    let (mut untouched, mut wrong, mut comparisons) = (Vec::new(), 0, 0);
    for (function, patch) in FUNCTIONS.iter().flat_map(|f| IDLE_PATCHES.map(|patch| (f, patch))) {
        let mut lines = compare(setting, function, patch);
        lines.retain(|line| patch != "special_case" || is_vendors(line));
        let is_false = |line: &&Line| matches!(line.verdict, Verdict::Faster | Verdict::Slower);
        for line in lines.iter().filter(is_false) {
            println!("    {} after {patch}: {:.3}", line.name, line.ratio.unwrap());
        }
        wrong += usize::from(lines.iter().any(|line| is_false(&line)));
        comparisons += 1;
        untouched.extend(lines);
    }
    let what = "comparisons with a false verdict after an idle patch";
    verdict(what, format!("{wrong} of {comparisons}"), "1 in 20", 20 * wrong <= comparisons);
    let same = untouched.iter().filter(|line| line.verdict == Verdict::Same).count();
    share_verdict(
        "untouched rows that say same",
        percentage(same, untouched.len()),
        untouched.len(),
        90.0,
    );
    let moves = untouched.iter().map(|line| 100.0 * (line.ratio.unwrap() - 1.0).abs());
    println!("    the furthest of them moves by {:.1}%", moves.fold(0.0, f64::max));
}

/// A patch adds a fixed cost, which is another share of each row. Those rows count whose slowdown,
/// over all the repeats, is from 2.5% to 3.5%.
pub fn slowdowns(setting: &Setting) {
    let mut by_row = BTreeMap::<_, Vec<Line>>::new();
    for (function, patch) in FUNCTIONS.iter().flat_map(|f| ["slower_1", "slower_2"].map(|p| (f, p)))
    {
        for line in (0..REPEATS).flat_map(|_| compare(setting, function, patch)) {
            by_row.entry((line.name.clone(), patch)).or_default().push(line);
        }
    }
    let slowdown = |lines: &[Line]| {
        lines.iter().map(|line| line.ratio.unwrap() - 1.0).sum::<f64>() / REPEATS as f64
    };
    by_row.retain(|_, lines| (0.025..0.035).contains(&slowdown(lines)));
    let lines: Vec<_> = by_row.values().flatten().collect();
    let (caught, missed): (Vec<&Line>, _) =
        lines.iter().partition(|line| line.verdict == Verdict::Slower);
    for line in missed.iter().take(8) {
        println!("    {} is not caught at {:.3?}", line.name, line.interval.unwrap());
    }
    let what = format!("3% built into libc's function is caught, in {} rows", by_row.len());
    share_verdict(&what, percentage(caught.len(), lines.len()), lines.len(), 95.0);
}
