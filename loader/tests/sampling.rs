//! Warming up, stopping and the statistics of a row, on samples whose truth is known.

mod support;

use gpu_loader::results::statistics::Estimate;
use gpu_loader::results::{Stopped, Stopping};
use support::synthetic::{DEFAULTS, Synthetic, noise};

const QUICK: u64 = 10_000;
const SLOW: u64 = 5_000_000;

#[test]
fn every_figure_matches_the_samples() {
    for seed in 0..20 {
        let value = move |call: u64, block: u64, thread: u64| {
            900 + noise(1000, [seed, call << 16 | block << 8 | (thread / 8)])
        };
        let mut device = Synthetic::new(QUICK, |at| value(at.call, at.block, at.thread));
        device.blocks = 3;
        let row = device.row(&DEFAULTS);
        let samples = row.samples.as_ref().unwrap();

        let places =
            (0..samples.calls).flat_map(|call| (0..96).map(move |at| (call, at / 32, at % 32)));
        let mut all: Vec<u64> =
            places.clone().map(|(call, block, thread)| value(call, block, thread)).collect();
        all.sort();
        let (count, sum) = (all.len(), all.iter().sum::<u64>());
        let mean = sum as f64 / count as f64;
        assert_eq!(
            (row.count, samples.sum, row.min, row.max, row.mean),
            (count as u64, sum.into(), all[0], all[count - 1], mean)
        );
        let variance =
            all.iter().map(|&sample| (sample as f64 - mean).powi(2)).sum::<f64>() / count as f64;
        assert!((row.stddev - variance.sqrt()).abs() < 1e-6);
        for percent in [50, 90, 99] {
            assert_eq!(
                row.percentile(percent as f64),
                Some(all[(count * percent).div_ceil(100) - 1])
            );
        }
        let sum_where = |wanted: fn(u64, u64) -> bool| -> u128 {
            places
                .clone()
                .filter(|at| wanted(at.1, at.2))
                .map(|at| u128::from(value(at.0, at.1, at.2)))
                .sum()
        };
        assert_eq!(samples.by_thread[9].sum, sum_where(|_, thread| thread == 9));
        assert_eq!(samples.by_multiprocessor[1].1.sum, sum_where(|block, _| block == 1));
        assert!((samples.clock_mhz.unwrap() - 2000.0).abs() < 1e-6);
    }
}

#[test]
fn extreme_samples_keep_exact_figures() {
    let row = Synthetic::new(SLOW, |at| [0, u64::MAX][at.thread as usize % 2]).row(&DEFAULTS);
    assert_eq!(
        (row.min, row.max, row.samples.as_ref().unwrap().sum),
        (0, u64::MAX, 64 * u128::from(u64::MAX))
    );
    assert!(row.percentile(99.0).unwrap() > u64::MAX / 1000 * 999);
}

/// Were the 32 equal lanes counted as independent, about a quarter of the intervals would hold.
#[test]
fn intervals_hold_the_true_mean() {
    for call_cycles in [QUICK, SLOW] {
        let holds = |&seed: &u64| {
            let row =
                Synthetic::new(call_cycles, |at| 900 + noise(201, [seed, at.call])).row(&DEFAULTS);
            (row.mean - 1000.0).abs() <= row.samples.unwrap().margin.unwrap()
        };
        let held = (0..400).filter(holds).count();
        // A little under 95%, since a lucky narrow interval also ends the sampling.
        assert!(held >= 352, "{held} of 400");
    }
}

#[test]
fn noise_takes_more_samples_until_the_precision_is_reached() {
    let calls = [(1, 1.0), (400, 1.0), (400, 0.2)].map(|(spread, precision_percent)| {
        let mut device = Synthetic::new(QUICK, |at| 1000 + noise(spread, [7, at.call]));
        let row = device.row(&Stopping { precision_percent, ..DEFAULTS });
        let samples = row.samples.unwrap();
        assert_eq!(samples.stopped, Stopped::Settled);
        assert!(samples.margin.unwrap() <= row.mean * precision_percent / 100.0);
        samples.calls
    });
    assert!(calls[0] < calls[1] && calls[1] < calls[2], "{calls:?}");
}

#[test]
fn a_slow_and_very_noisy_benchmark_is_seldom_blamed_on_its_launches() {
    let stopped = |seed| {
        Synthetic::new(SLOW, |at| 600 + noise(801, [seed, at.call]))
            .row(&DEFAULTS)
            .samples
            .unwrap()
            .stopped
    };
    let settled = (0..200).filter(|&seed| stopped(seed) == Stopped::Settled).count();
    assert!(settled >= 170, "{settled} of 200");
}

#[test]
fn cold_calls_are_left_out_of_every_launch() {
    for call_cycles in [QUICK, SLOW] {
        let cold = |age: u64| [900, 700, 600].get(age as usize).copied().unwrap_or(500);
        let row = Synthetic::new(call_cycles, |at| cold(at.age)).row(&DEFAULTS);
        assert_eq!((row.min, row.max), (500, 500));
    }
}

#[test]
fn a_level_for_each_launch_widens_the_interval_and_ends_the_sampling() {
    let row =
        Synthetic::new(SLOW, |at| [332, 310, 299, 299][at.launch as usize % 4]).row(&DEFAULTS);
    let samples = row.samples.unwrap();
    assert_eq!((row.mean, samples.stopped, samples.calls), (310.0, Stopped::LaunchesDiffer, 4));
    assert!(samples.margin.unwrap() > 20.0);
}

#[test]
fn a_finished_benchmark_runs_on_for_the_next_but_never_twice_in_a_launch() {
    let mut first_calls = Vec::new();
    let rows = Synthetic::new(SLOW, |at| {
        if (at.benchmark, at.thread) == (0, 0) {
            first_calls.push(at.launch);
        }
        1000 + u64::from(at.benchmark) * noise(900, [5, at.call])
    })
    .sample(&["Steady", "Noisy"], &DEFAULTS)
    .0;
    let in_launch = |launch| first_calls.iter().filter(|&&at| at == launch).count();
    assert_eq!([0, 1, 2, 3].map(in_launch), [2, 1, 1, 1]);
    assert!((4..rows[1].samples.as_ref().unwrap().launches).all(|launch| in_launch(launch) > 0));
    assert!(in_launch(4) > 0);
}

#[test]
fn the_budget_ends_a_row_unless_more_samples_were_asked_for() {
    let mut device = Synthetic::new(SLOW, |at| noise(1000, [1, at.call]));
    let no_time = Stopping { budget_seconds: 0.0, ..DEFAULTS };
    let samples = device.row(&no_time).samples.unwrap();
    assert_eq!((samples.stopped, samples.margin), (Stopped::OutOfTime, None));
    assert!(device.row(&Stopping { min_samples: 100_000, ..no_time }).count >= 100_000);
}

#[test]
fn an_interrupted_run_keeps_its_rows_and_marks_the_unfinished() {
    let mut device =
        Synthetic::new(SLOW, |at| 1000 + u64::from(at.benchmark) * noise(900, [5, at.call]));
    device.fails_in_launch = Some(5);
    let (rows, result) = device.sample(&["Steady", "Noisy"], &DEFAULTS);
    let endings: Vec<_> = rows.iter().map(|row| row.samples.as_ref().unwrap().stopped).collect();
    assert_eq!((result.is_err(), endings), (true, vec![Stopped::Settled, Stopped::CutShort]));
}

#[test]
fn a_row_measured_while_the_clock_moved_is_flagged_and_kept() {
    let mut device = Synthetic::new(SLOW, |_| 1000);
    device.clock_hz = |benchmark, launch| if (benchmark, launch) == (1, 2) { 1.8e9 } else { 2e9 };
    let rows = device.sample(&["A", "B", "C"], &DEFAULTS).0;
    assert_eq!(rows.iter().map(|row| row.warnings()).collect::<Vec<_>>(), ["", "clock moved", ""]);
}

/// scipy.stats.t.ppf(0.975, 3) * scipy.stats.sem([332, 310, 299, 298])
#[test]
fn the_margin_matches_scipy() {
    let margin = Estimate::of(&[332.0, 310.0, 299.0, 298.0]).unwrap().margin();
    assert!((margin - 25.13847219).abs() < 1e-6, "{margin}");
}
