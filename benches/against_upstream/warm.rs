//! `--keep-warm`: how much sooner things start, and that nothing builds up.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::{LOADER, stdout};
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

/// LLVM 19's malloc goes through the host, so there a program can leak device memory.
pub fn soak(_: &Setting) {
    let image = crate::support::Build::new(19, &crate::support::nvidia().target).image("cases");
    let run = |runs: usize| {
        for _ in 0..runs {
            cost(&mut command(LOADER, "--keep-warm", &image, "leak 1000000"));
        }
        let status = stdout(&Command::new(LOADER).arg("warm").output().unwrap());
        let server = status.split(' ').nth(1).unwrap().to_string();
        let query = ["--query-gpu=memory.used", "--format=csv,noheader", "--id=0"];
        let on_device = stdout(&Command::new("nvidia-smi").args(query).output().unwrap());
        let count = |what: &str| fs::read_dir(format!("/proc/{server}/{what}")).unwrap().count();
        let pages: u64 = fs::read_to_string(format!("/proc/{server}/statm"))
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .parse()
            .unwrap();
        (
            format!(
                "process {server}: {} on the GPU, {} files, {} threads",
                on_device.trim(),
                count("fd"),
                count("task")
            ),
            pages / 256,
        )
    };
    let (before, after) = (run(100), run(9900));
    stop();
    println!(
        "    after 100: {}, {} MiB resident\n    after 10000: {}, {} MiB resident",
        before.0, before.1, after.0, after.1
    );
    verdict(
        "10,000 warm runs that each leak 1 MB",
        String::new(),
        "no growth",
        before.0 == after.0 && after.1 <= before.1 + 8,
    );
}
