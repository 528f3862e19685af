//! The command line, as far as it goes without running anything.

mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Output};

use support::{Build, LOADER, assert_mentions, nvidia, root, stderr, stdout};
use tempfile::TempDir;

/// A folder that holds `program` and `benchmark`.
fn folder() -> TempDir {
    let (folder, build) = (TempDir::new().unwrap(), Build::new(22, &nvidia().target));
    fs::copy(build.image("workloads"), folder.path().join("program")).unwrap();
    fs::copy(build.image("isalpha_benchmark"), folder.path().join("benchmark")).unwrap();
    folder
}

fn run_as(loader: impl AsRef<Path>, folder: &TempDir, words: &str) -> Output {
    // With shared locks, one test's benchmark would say that it waits for another's.
    let (mut command, locks) = (Command::new(loader.as_ref()), TempDir::new().unwrap());
    command
        .env("XDG_RUNTIME_DIR", locks.path())
        .args(words.split_whitespace())
        .current_dir(folder)
        .env("CUDA_VISIBLE_DEVICES", "")
        .output()
        .unwrap()
}

/// The one line that a failing command prints.
#[track_caller]
fn refusal(folder: &TempDir, words: &str) -> String {
    let output = run_as(LOADER, folder, words);
    let message = stderr(&output);
    assert_eq!(
        (output.status.code(), &*stdout(&output), message.lines().count()),
        (Some(1), "", 1),
        "{message}"
    );
    message
}

#[test]
fn a_bad_file_gets_one_line_with_its_name_and_the_cause() {
    let folder = folder();
    let program = fs::read(folder.path().join("program")).unwrap();
    let mut object = program.clone();
    object[16] = 1;
    for (name, bytes, cause) in [
        ("empty", &b""[..], "the file is empty"),
        ("header", &program[..20], "truncated"),
        ("half", &program[..program.len() / 2], "truncated"),
        ("host", &fs::read("/bin/sh").unwrap(), "a host ("),
        ("bitcode", b"BC\xc0\xde5\x14\0\0", "LLVM bitcode"),
        ("object", &object, "an object file"),
        ("script", b"#!/bin/sh\n", "no ELF header"),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
        assert_mentions(&refusal(&folder, name), &[&format!("gpu-loader: {name}: "), cause]);
    }
    fs::File::options()
        .write(true)
        .open(folder.path().join("half"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    for (name, cause) in [
        ("missing", "No such file"),
        (".", "Is a directory"),
        ("/dev/zero", "no ELF header"),
        ("half", "limit of 1024 MiB"),
    ] {
        assert_mentions(&refusal(&folder, name), &[&format!("gpu-loader: {name}: "), cause]);
    }
}

#[test]
fn a_missing_driver_or_device_gets_one_line() {
    let cause = if nvidia().present { "there is no NVIDIA GPU" } else { "the NVIDIA driver" };
    assert_mentions(&refusal(&folder(), "program"), &["program: ", cause]);
}

#[test]
fn the_toolkits_stub_is_told_from_a_driver() {
    let folder = folder();
    let stub = root().join("build/cuda/lib64/stubs/libcuda.so");
    symlink(stub, folder.path().join("libcuda.so.1")).unwrap();
    let mut command = Command::new(LOADER);
    command.arg("program").current_dir(&folder).env("LD_LIBRARY_PATH", folder.path());
    assert_mentions(&stderr(&command.output().unwrap()), &["toolkit's stub", "LD_LIBRARY_PATH"]);
}

#[test]
fn options_are_taken_in_every_spelling_of_llvms() {
    let folder = folder();
    fs::write(folder.path().join("plain"), "--threads 2\n'--blocks-y' \"0\"").unwrap();
    fs::write(folder.path().join("windows"), "\u{feff}-threads\r\n2\r\n@plain\r\n").unwrap();
    for (words, empty) in [
        ("-threads=0", "threads in x"),
        ("-threads 0", "threads in x"),
        ("--threads-x=0x0", "threads in x"),
        ("--threads 0 --threads 0b10 -threads-z 00", "threads in z"),
        ("-print-resource-usage -no-parallelism=false -blocks-x 0 --", "blocks in x"),
        ("--print-resource-usage=1 --kernel _end -blocks-z=0", "blocks in z"),
        ("@plain", "blocks in y"),
        ("@windows", "blocks in y"),
    ] {
        assert_mentions(
            &refusal(&folder, &format!("{words} program --threads 1 --nonsense")),
            &[&format!("0 {empty}")],
        );
    }
    fs::write(folder.path().join("loop"), "@loop").unwrap();
    assert_mentions(
        &refusal(&folder, "@loop program"),
        &["loop: the response file includes itself"],
    );
}

#[test]
fn bad_options_end_with_status_1_and_help_with_0() {
    let folder = folder();
    for words in [
        "",
        "--nonsense program",
        "--threads -1 program",
        "--threads 4294967296 program",
        "--timeout nan program",
        "bench --filter ( x",
    ] {
        let output = run_as(LOADER, &folder, words);
        assert_eq!((output.status.code(), &*stdout(&output)), (Some(1), ""), "{words}");
    }
    for (words, text) in [
        ("-h", "--threads"),
        ("-help", "--threads"),
        ("-version", "gpu-loader 0."),
        ("bench --help", "--json"),
    ] {
        let output = run_as(LOADER, &folder, words);
        assert!(output.status.success());
        assert_mentions(&stdout(&output), &[text]);
    }
}

#[test]
fn under_upstreams_names_there_are_no_commands() {
    let folder = folder();
    for name in ["amdhsa-loader", "nvptx-loader", "llvm-gpu-loader"] {
        let link = folder.path().join(name);
        symlink(LOADER, &link).unwrap();
        assert_mentions(
            &stderr(&run_as(&link, &folder, "bench program")),
            &["bench: No such file"],
        );
        assert_mentions(
            &stderr(&run_as(&link, &folder, "--threads 0 program")),
            &["0 threads in x"],
        );
    }
}

#[test]
fn a_bad_output_path_fails_before_measuring_and_nothing_is_lost() {
    let folder = folder();
    fs::write(folder.path().join("old.json"), "kept").unwrap();
    fs::write(folder.path().join("old.csv"), "kept").unwrap();
    let before = fs::read(folder.path().join("program")).unwrap();
    for (words, cause) in [
        ("bench benchmark --json missing/out.json", "cannot write missing/out.json"),
        ("--json . benchmark", "it is a folder"),
        ("--results-dir program/out benchmark", "program/out"),
        ("bench --json program benchmark", "it is an executable"),
        ("bench --raw-samples program benchmark", "it is an executable"),
        ("bench --json old.json program", "not a benchmark"),
        ("bench --json old.json --raw-samples old.csv benchmark", "NVIDIA"),
    ] {
        assert_mentions(&refusal(&folder, words), &[cause]);
    }
    assert_eq!(fs::read(folder.path().join("program")).unwrap(), before);
    for name in ["old.json", "old.csv"] {
        assert_eq!(fs::read(folder.path().join(name)).unwrap(), b"kept");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

#[test]
fn a_stock_image_is_not_asked_for_what_it_gets_wrong() {
    let folder = folder();
    fs::copy(
        Build::stock(22, &nvidia().target).image("isalpha_benchmark"),
        folder.path().join("stock"),
    )
    .unwrap();
    assert_mentions(
        &refusal(&folder, "bench --blocks 2 stock"),
        &["more than one block", "GpuLoader.cmake"],
    );
    assert_mentions(&refusal(&folder, "--raw-samples out.csv stock"), &["no raw samples"]);
}
