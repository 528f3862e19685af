//! Faults and exhaustion, each of which the runtime reports in its own way.

use crate::support::{Build, assert_mentions, stderr, stdout};
use crate::{bare, built, expect, expect_error};

#[test]
fn faults_are_named_under_old_and_new_kernel_drivers() {
    for version in [11, 13] {
        for (case, cause) in [
            ("trap", "in kernel _start: a trap"),
            ("wild", "in kernel _start: a memory fault in the page at 0x0: it is not mapped"),
        ] {
            let output = expect(1, &format!("STAND_IN_VERSION={version} @ {case}"), built("cases"));
            assert_eq!(stdout(&output), "last words\n");
            assert_mentions(&stderr(&output), &[cause]);
        }
    }
}

#[test]
fn a_stack_beyond_the_runtimes_limit_is_an_error() {
    expect(0, "--stack-size 127K @ recurse 4", built("cases"));
    let parts = ["cannot provide a stack of 131072 bytes", "lower --stack-size"];
    expect_error("--stack-size 128K @ recurse 4", built("cases"), &parts);
}

#[test]
fn malloc_returns_null_when_the_gpu_is_full() {
    for release in [19, 22] {
        let cases = Build::new(release, "gfx942").image("cases");
        expect(0, "STAND_IN_MEMORY_MIB=1024 @ leak 5000000", &cases);
        assert_eq!(stderr(&expect(1, "STAND_IN_MEMORY_MIB=1024 @ leak 2000000000", &cases)), "");
    }
}

#[test]
fn a_gpu_too_full_for_the_image_is_an_error() {
    expect_error("STAND_IN_MEMORY_MIB=1 @", built("cases"), &["out of memory"]);
}

#[test]
fn an_address_from_the_image_never_becomes_the_hosts() {
    let image = bare("-mcpu=gfx942 -DCLIENT_ADDRESS=0x1000");
    expect_error("@", image, &["552 bytes at 0x1000 are not the GPU's memory"]);
}

#[test]
fn a_truncated_image_never_reaches_the_runtime() {
    let image = bare("-mcpu=gfx942");
    let bytes = std::fs::read(&image).unwrap();
    std::fs::write(&image, &bytes[..bytes.len() / 2]).unwrap();
    expect_error("@", image, &["truncated"]);
}

#[test]
fn a_stripped_image_is_called_that() {
    expect_error("@", bare("-mcpu=gfx942 -Wl,--strip-all"), &["finds no symbol", "stripped"]);
}
