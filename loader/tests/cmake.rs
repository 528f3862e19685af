//! GpuLoader.cmake in real libc builds, up to the loader's command line.

mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use support::{Build, assert_mentions, nvidia, root, stderr, stdout};

/// The command lines that `ninja TARGET` would give the loader.
fn loader_commands(build: &Build, target: &str) -> Vec<String> {
    let output = Command::new("ninja")
        .arg("-C")
        .arg(&build.0)
        .args(["-t", "commands", target])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    let launcher = format!("{}/gpu-loader-launcher ", build.0.display());
    let arguments =
        |line: &str| Some(line.split_once(&launcher)?.1.replace(build.0.to_str().unwrap(), ""));
    stdout(&output).lines().filter_map(arguments).collect()
}

#[test]
fn every_benchmark_target_runs_through_the_loader_with_its_arguments() {
    for (release, count) in [(19, 2), (22, 10), (23, 10)] {
        let build = Build::new(release, &nvidia().target);
        let image = |name| {
            format!(
                "/libc/benchmarks/gpu/src/ctype/libc.benchmarks.gpu.src.ctype.{name}_benchmark.__build__"
            )
        };
        let mut suite = loader_commands(&build, "libc-gpu-ctype-benchmarks");
        suite.sort();
        assert_eq!(suite, [format!("--threads 64 {}", image("isalnum")), image("isalpha")]);
        let all = loader_commands(&build, "gpu-benchmark");
        assert_eq!(all.iter().filter(|command| command.contains("/gpu/src/")).count(), count);
    }
}

#[test]
fn lit_is_given_the_loader_on_llvm_23() {
    let site = Build::new(23, &nvidia().target).0.join("libc/test/lit.site.cfg.py");
    let text = fs::read_to_string(site).unwrap();
    let line =
        text.lines().find(|line| line.starts_with("config.libc_crosscompiling_emulator")).unwrap();
    assert_mentions(line, &["gpu-loader-launcher"]);
}

#[test]
fn an_installed_copy_builds_a_benchmark_from_anywhere() {
    let folder = tempfile::Builder::new().prefix("with space ").tempdir().unwrap();
    let install = || {
        Command::new(support::LOADER)
            .args(["install", "--upstream-names", "first"])
            .current_dir(&folder)
            .output()
            .unwrap()
    };
    assert!(install().status.success());
    let printed = stdout(&install());
    assert_eq!(
        printed,
        format!(
            "-DCMAKE_PROJECT_INCLUDE={}/first/share/gpu-loader/cmake/GpuLoader.cmake\n",
            folder.path().display()
        )
    );
    let prefix = folder.path().join("moved");
    fs::rename(folder.path().join("first"), &prefix).unwrap();
    for (name, text) in [
        ("man/man1/gpu-loader-compare.1", "margin"),
        ("bash-completion/completions/gpu-loader", "--keep-warm"),
    ] {
        assert_mentions(&fs::read_to_string(prefix.join("share").join(name)).unwrap(), &[text]);
    }
    assert!(
        Command::new(prefix.join("bin/nvptx-loader"))
            .arg("--version")
            .output()
            .unwrap()
            .status
            .success()
    );

    // The settings of a real build, but for what GpuLoader.cmake brings.
    let cache = fs::read_to_string(Build::new(22, "gfx942").0.join("CMakeCache.txt")).unwrap();
    let is_given = |line: &&str| {
        [
            "LLVM_",
            "LIBC_TARGET_TRIPLE",
            "CMAKE_C_COMPILER",
            "CMAKE_CXX_COMPILER",
            "CMAKE_TRY",
            "CMAKE_BUILD_TYPE",
            "Python3_EXE",
        ]
        .iter()
        .any(|start| line.starts_with(start))
            && !line.contains(":INTERNAL")
    };
    let mut cmake = Command::new("cmake");
    cmake
        .args([
            "-G",
            "Ninja",
            "-B",
            "out",
            "-DGPU_LOADER_DEVICE=emulator",
            "-DGPU_LOADER_BASELINE=old",
            "-S",
        ])
        .arg(root().join("build/llvm-22/runtimes"));
    cmake
        .args(cache.lines().filter(is_given).map(|line| format!("-D{line}")))
        .arg(printed.trim_end().replace("/first/", "/moved/"));
    let output = cmake.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    let ninja = |words: &[&str]| {
        Command::new("ninja").args(words).current_dir(folder.path().join("out")).output().unwrap()
    };
    let output = ninja(&["libc.benchmarks.gpu.src.math.logf_benchmark"]);
    assert!(output.status.success(), "{}", stdout(&output));
    assert_mentions(&stdout(&output), &["LogfNormal_128", "Mean instructions"]);
    assert!(
        folder
            .path()
            .join("out/gpu-benchmark-results/libc.benchmarks.gpu.src.math.logf_benchmark.json")
            .exists()
    );
    let commands = stdout(&ninja(&["-t", "commands", "gpu-benchmark"]));
    assert_mentions(
        commands.lines().last().unwrap(),
        &["/moved/bin/gpu-loader", "compare", "/old", "gpu-benchmark-results"],
    );
}

/// A project with only the file by which GpuLoader.cmake knows libc, and a loader that
/// prints what it was given.
#[test]
fn the_launcher_passes_on_awkward_paths_as_text() {
    let folder = tempfile::Builder::new().prefix("a b'$(c) ").tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (name, text) in [
        (
            "runtimes/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(Runtimes NONE)\n",
        ),
        ("libc/cmake/modules/prepare_libc_gpu_build.cmake", ""),
        ("loader", "#!/bin/sh\nprintf '%s\\n' \"$GPU_LOADER_RESULTS_DIR\" \"$@\"\n"),
    ] {
        fs::create_dir_all(path(name).parent().unwrap()).unwrap();
        fs::write(path(name), text).unwrap();
    }
    fs::set_permissions(path("loader"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut cmake = Command::new("cmake");
    cmake.args(["-G", "Ninja", "-S", "runtimes", "-B", "out"]).current_dir(&folder);
    cmake.arg(format!("-DCMAKE_PROJECT_INCLUDE={}/cmake/GpuLoader.cmake", root().display()));
    let output = cmake
        .arg(format!("-DGPU_LOADER_EXECUTABLE={}", path("loader").display()))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", stderr(&output));

    let mut launcher = Command::new(path("out/gpu-loader-launcher"));
    let expected = format!("{}\nx y\n\n", path("out/gpu-benchmark-results").display());
    assert_eq!(stdout(&launcher.args(["x y", ""]).output().unwrap()), expected);
    assert_eq!(
        stdout(&launcher.env("GPU_LOADER_RESULTS_DIR", "mine").output().unwrap()),
        "mine\nx y\n\n"
    );
}
