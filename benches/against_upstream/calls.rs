//! What the host side costs: calls a second, waiting, and starting.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::LOADER;
use crate::timing::{alternate, command, cost};
use crate::{Setting, verdict};

const GRID: (&str, u32) = ("--blocks 132 --threads 256", 132 * 256);
const ONE: (&str, u32) = ("", 1);

/// Loader 0 is upstream's, and 1 is ours.
fn workload(setting: &Setting, loader: usize, grid: &str, words: &str) -> Command {
    let loader = [&*setting.upstream, Path::new(LOADER)][loader];
    let mut command = command(loader, grid, &setting.ours.image("workloads"), words);
    command.stdin(File::open("/dev/zero").unwrap());
    command
}

pub fn throughput(setting: &Setting) {
    // Each loader's count of calls is set so that a run takes it about a second.
    let workloads = [
        ("printf", GRID, [4, 60], 10.0, &["/dev/null", "file", "pipe"][..]),
        ("puts", GRID, [250, 500], 2.0, &["/dev/null", "file", "pipe"]),
        ("fwrite-line", GRID, [150, 300], 2.0, &["/dev/null", "file", "pipe"]),
        ("printf", ONE, [30_000; 2], 1.0, &["file"]),
        ("puts", ONE, [80_000; 2], 1.0, &["file"]),
        ("fwrite-block", ONE, [3_000; 2], 1.0, &["file"]),
        ("fread-block", ONE, [1_500; 2], 1.0, &["/dev/null"]),
    ];
    let rounds = std::env::var("ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
    let start_up = [GRID, ONE].map(|(grid, _)| {
        alternate::<2>(3, |loader| cost(&mut workload(setting, loader, grid, "")).seconds)
    });
    for (name, (grid, threads), counts, target, sinks) in workloads {
        for &sink in sinks {
            let [upstream, ours] = alternate(rounds, |loader| {
                let mut command =
                    workload(setting, loader, grid, &format!("{name} {}", counts[loader]));
                match sink {
                    "file" => command.stdout(tempfile::tempfile_in(&setting.scratch).unwrap()),
                    "pipe" => command.stdout(Stdio::piped()),
                    _ => &mut command,
                };
                let seconds =
                    cost(&mut command).seconds - start_up[usize::from(threads == 1)][loader];
                f64::from(threads * counts[loader]) / seconds
            });
            let figure =
                format!("{ours:.0} a second against {upstream:.0}: {:.2}x", ours / upstream);
            let what = format!("{name} from {threads} threads to {sink}");
            verdict(&what, figure, &format!("{target}x"), ours / upstream >= target);
        }
    }
}

/// What limits `puts` from a whole grid: the rate of a call that is one round trip and no work.
pub fn ceiling(setting: &Setting) {
    let (grid, threads) = GRID;
    for name in ["feof", "puts"] {
        let seconds =
            |count| cost(&mut workload(setting, 1, grid, &format!("{name} {count}"))).seconds;
        let [idle, busy] = alternate(3, |which| seconds([0, 500][which]));
        println!("    {name}: {:.0} calls a second", f64::from(threads * 500) / (busy - idle));
    }
}

pub fn idle_cpu(setting: &Setting) {
    let [upstream, ours] = [0, 1].map(|loader| {
        let [short, long] = [0, 4000]
            .map(|ms| cost(&mut workload(setting, loader, "", &format!("spin-ticks {ms}"))));
        (long.cpu_seconds - short.cpu_seconds) / 4.0
    });
    verdict(
        "cores busy during a kernel that makes no calls",
        format!("{ours:.3} against {upstream:.2}"),
        "0.1",
        ours < 0.1,
    );
}

pub fn launch(setting: &Setting) {
    let [upstream, ours] =
        alternate(11, |loader| 1000.0 * cost(&mut workload(setting, loader, "", "")).seconds);
    let figure = format!("{ours:.0} ms against {upstream:.0} ms: {:.2}x", upstream / ours);
    verdict("launching an empty program", figure, "1.25x", upstream / ours >= 1.25);
}
