//! Whether default results are enough for `compare`: false alarms, and a planted slowdown.

use gpu_loader::compare::{DEFAULT_MARGIN_PERCENT, Verdict, between_runs};
use gpu_loader::results::Run;

use crate::suite::{SUITE, bench_runs};
use crate::{Setting, verdict};

const COMPARISONS: usize = 20;

/// A row as it would be if it took 3% longer.
fn slow_down(run: &mut Run, at: usize) {
    let row = &mut run.rows[at];
    row.mean *= 1.03;
    row.samples
        .iter_mut()
        .flat_map(|samples| &mut samples.turns.0)
        .flatten()
        .for_each(|mean| *mean *= 1.03);
}

pub fn compare(setting: &Setting) {
    let measure = |images: &[_]| bench_runs(setting, images, "--threads 64").1;
    let images = setting.ours.images(SUITE);
    let runs: Vec<_> = (0..=COMPARISONS).map(|_| measure(&images)).collect();
    let compare =
        |old: &[Run], new: &[Run]| between_runs(old, new, DEFAULT_MARGIN_PERCENT).unwrap();
    let unchanged: Vec<_> = runs.windows(2).map(|pair| compare(&pair[0], &pair[1])).collect();

    let lines = || unchanged.iter().flat_map(|comparison| &comparison.lines);
    let mut moves: Vec<_> = lines().map(|line| 100.0 * (line.ratio.unwrap() - 1.0).abs()).collect();
    moves.sort_by(f64::total_cmp);
    let spread =
        (moves.iter().map(|percent| percent * percent).sum::<f64>() / moves.len() as f64).sqrt();
    let [p50, p95, p99, most] =
        [50, 95, 99, 100].map(|percent| moves[(moves.len() - 1) * percent / 100]);
    println!(
        "    a row moves between runs by {spread:.3}% rms; p50 {p50:.3}%, p95 {p95:.3}%, p99 {p99:.2}%, most {most:.2}%"
    );
    let alarms =
        unchanged.iter().filter(|comparison| comparison.count(Verdict::Slower) > 0).count();
    verdict(
        "comparisons of the same suite with a regression",
        format!("{alarms} of {COMPARISONS}"),
        "1",
        alarms <= 1,
    );
    let shares =
        unchanged.iter().map(|c| 100.0 * c.count(Verdict::Same) as f64 / c.lines.len() as f64);
    let (mean, least) =
        (shares.clone().sum::<f64>() / COMPARISONS as f64, shares.fold(100.0, f64::min));
    verdict(
        "rows that say same",
        format!("{mean:.1}%, and {least:.1}% at the least"),
        "95%",
        mean >= 95.0,
    );

    // A real one, among all the rows of the suite.
    let found = runs.windows(2).filter(|pair| {
        let [old, new] =
            [(0, "busy_wait_benchmark"), (1, "busy_wait_slowed")].map(|(side, name)| {
                [pair[side].clone(), measure(&[setting.ours.image(name)])].concat()
            });
        compare(&old, &new).lines.last().unwrap().verdict == Verdict::Slower
    });
    let found = found.count();
    verdict(
        "a wait made 3% longer is caught",
        format!("{found} of {COMPARISONS}"),
        "19",
        found >= 19,
    );

    let (mut caught, mut planted) = (0, 0);
    for pair in runs.windows(2).step_by(4) {
        let places = pair[1]
            .iter()
            .enumerate()
            .flat_map(|(image, run)| (0..run.rows.len()).map(move |row| (image, row)));
        for (line, (image, row)) in places.enumerate() {
            let mut new = pair[1].clone();
            slow_down(&mut new[image], row);
            caught += usize::from(compare(&pair[0], &new).lines[line].verdict == Verdict::Slower);
            planted += 1;
        }
    }
    let share = 100.0 * caught as f64 / f64::from(planted);
    verdict(
        "each of libc's rows in turn, scaled by 3%, is caught",
        format!("{share:.1}% of {planted}"),
        "95%",
        share >= 95.0,
    );
}
