//! libc's ten benchmarks: how fast, how repeatable, and how close to upstream's figures.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use gpu_loader::bench::{Echo, TableReader};
use gpu_loader::results::{Results, Row, Run, Stopped};

use crate::support::LOADER;
use crate::timing::{Cost, command, cost, median};
use crate::{Setting, verdict};

pub const SUITE: &str = "benchmarks/gpu/src";

pub fn bench_runs(setting: &Setting, images: &[PathBuf], options: &str) -> (Cost, Vec<Run>) {
    let json = setting.scratch.path().join("results.json");
    let mut command = Command::new(LOADER);
    command.arg("bench").args(images).args(options.split_whitespace()).arg("--json").arg(&json);
    let cost = cost(command.stdout(Stdio::null()));
    (cost, Results::from_json(&fs::read(json).unwrap()).unwrap().runs)
}

fn bench(setting: &Setting, images: &[PathBuf], options: &str) -> (Cost, Vec<Row>) {
    let (cost, runs) = bench_runs(setting, images, options);
    (cost, runs.into_iter().flat_map(|run| run.rows).collect())
}

/// The benchmark's `LOADER_ARGS`.
fn loader_args(image: &std::path::Path) -> &'static str {
    if image.to_str().unwrap().contains("isalpha") { "" } else { "--threads 64" }
}

fn upstream(setting: &Setting) -> (f64, Vec<Row>) {
    let log = setting.scratch.path().join("upstream.txt");
    let file = File::create(&log).unwrap();
    let run = |image: &PathBuf| {
        cost(
            command(&setting.upstream, loader_args(image), image, "")
                .stdout(file.try_clone().unwrap()),
        )
        .seconds
    };
    let seconds = setting.stock.images(SUITE).iter().map(run).sum();
    let (mut reader, rows) = TableReader::new(io::sink(), Echo::Everything);
    reader.write_all(&fs::read(log).unwrap()).unwrap();
    (seconds, rows.try_iter().collect())
}

/// Each row's name, its two means, and their difference in percent.
fn differences<'a>(rows: &'a [Row], reference: &[Row]) -> Vec<(&'a str, f64, f64, f64)> {
    assert!(rows.iter().map(|row| &row.name).eq(reference.iter().map(|row| &row.name)));
    let pairs = rows.iter().zip(reference);
    pairs.map(|(a, b)| (&*a.name, a.mean, b.mean, 100.0 * (a.mean / b.mean - 1.0).abs())).collect()
}

/// The percentage of rows within `percent` or 1 cycle.
fn share_within(percent: f64, rows: &[Row], reference: &[Row]) -> f64 {
    let close = differences(rows, reference)
        .into_iter()
        .filter(|&(_, a, b, d)| d <= percent || (a - b).abs() <= 1.0);
    100.0 * close.count() as f64 / rows.len() as f64
}

fn list_beyond(percent: f64, rows: &[Row], reference: &[Row]) {
    for (name, a, b, difference) in differences(rows, reference) {
        if difference > percent && (a - b).abs() > 1.0 {
            println!("    {name}: {a:.1} against {b:.1}");
        }
    }
}

pub fn speed_and_accuracy(setting: &Setting) {
    let images = setting.ours.images(SUITE);
    // Upstream's stopping rule takes it a different time on each run.
    let (mut runs, mut upstream_runs) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        upstream_runs.push(upstream(setting));
        runs.extend((0..2).map(|_| bench(setting, &images, "")));
    }
    let upstream_times: Vec<_> = upstream_runs.iter().map(|run| run.0).collect();
    println!("    upstream takes {upstream_times:.1?} s");
    let (upstream_seconds, upstream_rows) = (median(upstream_times), &upstream_runs[0].1);
    let first = &runs[0].1;

    let speed = |what: &str, seconds: f64, target: f64| {
        let ratio = upstream_seconds / seconds;
        let figure = format!("{seconds:.2} s against {upstream_seconds:.1} s: {ratio:.1}x");
        verdict(what, figure, &format!("{target}x"), ratio >= target)
    };
    let seconds = median(runs.iter().map(|(cost, _)| cost.seconds).collect());
    speed(&format!("{} images, {} rows, by bench", images.len(), first.len()), seconds, 10.0);
    let as_ninja = |keep_warm: &str| {
        let json = setting.scratch.path().join("one.json");
        let one = |image: &PathBuf| {
            let options = format!("{} {keep_warm} --json {}", loader_args(image), json.display());
            let seconds = cost(&mut command(LOADER, &options, image, "")).seconds;
            (seconds, Results::from_json(&fs::read(&json).unwrap()).unwrap().runs.remove(0).rows)
        };
        let (seconds, rows): (Vec<_>, Vec<_>) = images.iter().map(one).unzip();
        (seconds.iter().sum(), rows.concat())
    };
    let rounds = [(); 3].map(|()| {
        let both = [as_ninja(""), as_ninja("--keep-warm")];
        crate::warm::stop();
        both
    });
    let [cold_seconds, warm_seconds] =
        [0, 1].map(|which| median(rounds.iter().map(|round| round[which].0).collect()));
    speed("the same, one process an image", cold_seconds, 5.0);
    speed("the same, with --keep-warm, its start included", warm_seconds, 12.0);
    let [[(_, cold), (_, warm)], [(_, cold_again), _], _] = &rounds;
    for (what, rows) in [("the same again", cold_again), ("bench", first), ("--keep-warm", warm)] {
        let [one, two] = [1.0, 2.0].map(|percent| share_within(percent, rows, cold));
        println!(
            "    rows by {what} within 1% of one process an image: {one:.1}%; within 2%: {two:.1}%"
        );
        list_beyond(2.0, rows, cold);
    }

    let shares: Vec<_> =
        runs.windows(2).map(|pair| share_within(1.0, &pair[0].1, &pair[1].1)).collect();
    let least = shares.iter().copied().fold(100.0, f64::min);
    verdict(
        "rows within 1% or 1 cycle of the run before",
        format!("{shares:.1?} %"),
        "97%",
        least >= 97.0,
    );
    for reason in [Stopped::LaunchesDiffer, Stopped::OutOfTime] {
        let rows = first.iter().filter(|row| row.samples.as_ref().unwrap().stopped == reason);
        println!("    {} rows {}", rows.count(), reason.warning());
    }

    let middle =
        median(differences(first, upstream_rows).iter().map(|difference| difference.3).collect());
    verdict(
        "median difference from upstream's means",
        format!("{middle:.2}%"),
        "1%",
        middle <= 1.0,
    );
    let share = share_within(5.0, first, upstream_rows);
    verdict("rows within 5% of upstream's", format!("{share:.1}%"), "90%", share >= 90.0);
    list_beyond(10.0, first, upstream_rows);
}

/// Defaults against a grid given as one block, which has the GPU to itself whatever the
/// defaults do. The memory benchmark shows that company would have been noticed.
pub fn isolation(setting: &Setting) {
    let images = setting.ours.images(SUITE);
    let (default, alone) = (bench(setting, &images, "").1, bench(setting, &images, "--blocks 1").1);
    let share = share_within(2.0, &default, &alone);
    verdict(
        "rows within 2% or 1 cycle of an otherwise idle GPU",
        format!("{share:.1}%"),
        "100%",
        share == 100.0,
    );
    list_beyond(2.0, &default, &alone);

    let image = [setting.ours.image("memory_benchmark")];
    let [default, alone, crowded] =
        ["", "--blocks 1", "--blocks 128"].map(|grid| bench(setting, &image, grid).1[0].mean);
    let figure = format!("{default:.0} by default, {alone:.0} alone, {crowded:.0} crowded");
    let met = (default / alone - 1.0).abs() <= 0.02 && crowded > 1.1 * alone;
    verdict("cycles of a memory-bound benchmark", figure, "2%", met);
}

pub fn memory(setting: &Setting) {
    let image = [setting.ours.image("isalnum_benchmark")];
    let [few, many] = [1_000_000, 100_000_000].map(|samples| {
        let options =
            format!("--filter ^IsAlnum$ --threads 256 --blocks 16 --min-samples {samples}");
        let (cost, rows) = bench(setting, &image, &options);
        assert!(rows[0].count >= samples);
        cost
    });
    let figure =
        format!("{:.1} MiB, then {:.1} MiB in {:.1} s", few.peak_mib, many.peak_mib, many.seconds);
    verdict(
        "host memory for 1, then 100 million samples",
        figure,
        "no growth",
        many.peak_mib < few.peak_mib + 2.0,
    );
}
