//! `--keep-warm`: how much sooner things start.

use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::LOADER;
use crate::timing::{alternate, command, cost, median};
use crate::{Setting, verdict};

pub fn stop() {
    cost(Command::new(LOADER).args(["warm", "stop"]).stdout(Stdio::null()));
}

pub fn launch(setting: &Setting) {
    let image = setting.ours.image("workloads");
    // Upstream first, while no server holds the driver open for it.
    let [upstream] =
        alternate(5, |_| cost(&mut command(&setting.upstream, "", &image, "")).seconds);
    let [ours] = alternate(101, |_| cost(&mut command(LOADER, "--keep-warm", &image, "")).seconds);
    stop();
    let figure =
        format!("{:.1} ms against {:.0} ms: {:.0}x", 1e3 * ours, 1e3 * upstream, upstream / ours);
    verdict("launching an empty program, kept warm", figure, "20x", upstream / ours >= 20.0);
}

/// Only the tests that have been built take part. With `EVERY=N`, the slow comparison with
/// upstream takes every Nth of them.
pub fn hermetic(setting: &Setting) {
    let run_all = |loader: &str, every: usize| -> Vec<(f64, bool)> {
        let tests = setting
            .ours
            .test_commands(loader)
            .into_iter()
            .filter(|(name, _)| !name.starts_with("integration"));
        let run = |(_, line): (String, String)| {
            let started = Instant::now();
            let passed = Command::new("sh").args(["-c", &line]).output().unwrap().status.success();
            (started.elapsed().as_secs_f64(), passed)
        };
        tests.step_by(every).map(run).collect()
    };
    let ours = run_all(&format!("{LOADER} --keep-warm"), 1);
    stop();
    if ours.is_empty() {
        return println!(
            "skipped: the hermetic tests are not built; scripts/bench hermetic builds them"
        );
    }
    let (passed, seconds) =
        (ours.iter().filter(|test| test.1).count(), ours.iter().map(|test| test.0).sum::<f64>());
    println!("    kept warm, {passed} of {} hermetic tests pass, in {seconds:.1} s", ours.len());
    let every = std::env::var("EVERY").map_or(1, |every| every.parse().unwrap());
    let ours: Vec<_> = ours.into_iter().step_by(every).collect();
    let upstream = run_all(setting.upstream.to_str().unwrap(), every);
    let same = ours.iter().map(|test| test.1).eq(upstream.iter().map(|test| test.1));
    let passed = [&ours, &upstream].map(|tests| tests.iter().filter(|test| test.1).count());
    verdict(
        "hermetic tests that pass",
        format!("{} of {}, against {}", passed[0], ours.len(), passed[1]),
        "the same",
        same,
    );

    let times =
        [ours, upstream].map(|tests| tests.into_iter().map(|test| test.0).collect::<Vec<_>>());
    let [ours, upstream] = times.clone().map(|times| 1e3 * median(times));
    let figure = format!("{ours:.1} ms against {upstream:.0} ms: {:.0}x", upstream / ours);
    verdict("the median one, kept warm", figure, "20x", upstream / ours >= 20.0);
    let [ours, upstream] = times.map(|times| times.iter().sum::<f64>());
    let figure = format!("{ours:.1} s against {upstream:.0} s: {:.1}x", upstream / ours);
    verdict("all of them, one after another", figure, "8x", upstream / ours >= 8.0);
}
