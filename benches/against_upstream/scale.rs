//! Large inputs beside small ones: time and memory should grow no faster than the input.

use std::process::Command;

use crate::support::LOADER;
use crate::timing::{alternate, command, cost};
use crate::{Setting, verdict};

/// `run` makes the command for each of two sizes.
fn growth(what: &str, sizes: [u32; 2], run: impl Fn(u32) -> Command) {
    let mut peaks = [0.0; 2];
    let [small, large] = alternate(3, |which| {
        let cost = cost(&mut run(sizes[which]));
        peaks[which] = cost.peak_mib;
        cost.seconds
    });
    let factor = f64::from(sizes[1] / sizes[0]);
    verdict(
        &format!("{} and {} {what}", sizes[0], sizes[1]),
        format!("{small:.3} and {large:.3} s; {:.0} and {:.0} MiB", peaks[0], peaks[1]),
        &format!("under {factor}x"),
        large <= factor * small && peaks[1] <= factor * peaks[0],
    );
}

pub fn scale(setting: &Setting) {
    let image = |name: &str, size: u32| setting.ours.image(&format!("scale.{name}_{size}"));
    for (how, loader, words) in [
        ("run by upstream", setting.upstream.to_str().unwrap(), ""),
        ("run", LOADER, ""),
        ("inspected", LOADER, "inspect"),
        ("run warm", LOADER, "--keep-warm"),
    ] {
        growth(&format!("MB of image, {how}"), [5, 50], |megabytes| {
            command(loader, words, &image("image", megabytes), "")
        });
    }
    crate::warm::stop();

    let json = format!("--json {}", setting.scratch.path().join("scale.json").display());
    for (how, words) in [("measured", &*json), ("listed", "--list")] {
        growth(&format!("benchmarks in a file, {how}"), [100, 1000], |rows| {
            command(LOADER, &format!("--threads 64 {words}"), &image("rows", rows), "")
        });
    }
    growth("blocks of isalnum_benchmark", [128, 2048], |blocks| {
        let options = format!("--threads 64 --blocks {blocks} {json}");
        command(LOADER, &options, &setting.ours.image("isalnum_benchmark"), "")
    });

    for words in ["--help", "devices", "calibrate"] {
        let [seconds] =
            alternate(5, |_| cost(&mut command(LOADER, "", words.as_ref(), "")).seconds);
        println!("    gpu-loader {words} takes {:.1} ms", 1e3 * seconds);
    }
}
