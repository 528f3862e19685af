//! Many launches, in a row and at once: none may hang or fail, and nothing may build up.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::{Build, LOADER, nvidia, stdout};
use crate::timing::{command, cost};
use crate::warm::stop;
use crate::{Setting, verdict};

const AT_ONCE: usize = 32;

fn used_on_the_gpu() -> String {
    let query = ["--query-gpu=memory.used", "--format=csv,noheader", "--id=0"];
    stdout(&Command::new("nvidia-smi").args(query).output().unwrap()).trim().into()
}

/// Each leaves 1 MB of device memory behind.
fn leak(image: &Path, options: &str, runs: usize) {
    for _ in 0..runs {
        cost(&mut command(LOADER, &format!("--timeout 60 {options}"), image, "leak 1000000"));
    }
}

fn at_once(image: &Path, options: &str, how: &str) {
    let started = Instant::now();
    let start = |client: usize| {
        let options = format!("--timeout 60 {options}");
        let mut command = command(LOADER, &options, image, &format!("arguments client-{client}"));
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    let clients: Vec<_> = (0..AT_ONCE).map(start).collect();
    let outputs = clients.into_iter().map(|client| client.wait_with_output().unwrap());
    let right = outputs.enumerate().filter(|(client, output)| {
        output.status.success() && stdout(output).ends_with(&format!("\nclient-{client}\n"))
    });
    let right = right.count();
    let figure =
        format!("{right} gave their own output, in {:.2} s", started.elapsed().as_secs_f64());
    verdict(&format!("{AT_ONCE} {how} runs at once"), figure, "all", right == AT_ONCE);
}

/// LLVM 19's malloc goes through the host, so there a program can leak device memory.
fn leaking_image() -> std::path::PathBuf {
    Build::new(19, &nvidia().target).image("cases")
}

pub fn cold(_: &Setting) {
    let (image, before, started) = (leaking_image(), used_on_the_gpu(), Instant::now());
    leak(&image, "", 1000);
    let seconds = started.elapsed().as_secs_f64();
    at_once(&image, "", "cold");
    let after = used_on_the_gpu();
    let figure = format!("{seconds:.0} s; {before} on the GPU, then {after}");
    verdict("1,000 cold runs that each leak 1 MB", figure, "no growth", before == after);
}

pub fn warm(_: &Setting) {
    let image = leaking_image();
    let held_after = |runs: usize| {
        leak(&image, "--keep-warm", runs);
        let status = stdout(&Command::new(LOADER).arg("warm").output().unwrap());
        let server = Path::new("/proc").join(status.split(' ').nth(1).unwrap());
        let [files, threads] =
            ["fd", "task"].map(|what| fs::read_dir(server.join(what)).unwrap().count());
        let sizes = fs::read_to_string(server.join("statm")).unwrap();
        let resident_mib = sizes.split(' ').nth(1).unwrap().parse::<u64>().unwrap() / 256;
        let held = format!(
            "{}: {} on the GPU, {files} files, {threads} threads",
            server.display(),
            used_on_the_gpu()
        );
        println!("    after {runs} more, {held}, {resident_mib} MiB resident");
        (held, resident_mib)
    };
    let (before, after) = (held_after(100), held_after(9900));
    let met = before.0 == after.0 && after.1 <= before.1 + 8;
    verdict("10,000 warm runs that each leak 1 MB", String::new(), "no growth", met);
    at_once(&image, "--keep-warm", "warm");
    stop();
}
