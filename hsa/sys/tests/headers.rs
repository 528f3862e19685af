//! Has a C++ compiler hold our declarations against ROCr's headers, which scripts/test installs.

use std::fs;
use std::process::Command;

use hsa_sys::{CONSTANTS, FUNCTIONS, LAYOUTS};

const PRELUDE: &str = "
#include <cstddef>
#include <hsa/hsa_ext_amd.h>
#include <type_traits>
using u16 = uint16_t; using u32 = uint32_t; using u64 = uint64_t; using i64 = int64_t; using usize = size_t;
using c_char = char; using c_int = int; using c_void = void;
template <class T> using Visitor = hsa_status_t (*)(T, void *);
using QueueCallback = void (*)(hsa_status_t, hsa_queue_t *, void *);
using Allocator = void *(*)(size_t);
";

fn c_type(rust: &str) -> String {
    match rust.split_once(char::is_whitespace) {
        Some(("*mut", pointee)) => c_type(pointee) + " *",
        Some(("*const", pointee)) => c_type(pointee) + " const *",
        _ => rust.replace("()", "void"),
    }
}

#[test]
fn every_constant_layout_and_function_matches() {
    let same = |theirs: &str, ours: &str| format!("std::is_same_v<decltype({theirs}), {ours}>");
    let mut claims: Vec<_> =
        CONSTANTS.iter().map(|(name, value)| format!("{name} == {value}u")).collect();
    for (name, size, fields) in LAYOUTS {
        claims.push(format!("sizeof({name}) == {size}"));
        for (field, rust, offset) in *fields {
            let field = field.trim_start_matches("r#");
            claims.push(format!("offsetof({name}, {field}) == {offset}"));
            claims.push(same(&format!("{name}::{field}"), &c_type(rust)));
        }
    }
    for (name, parameters, result) in FUNCTIONS {
        let parameters: Vec<_> = parameters.iter().copied().map(c_type).collect();
        claims.push(same(name, &format!("{}({})", c_type(result), parameters.join(", "))));
    }

    let claims: String = claims.iter().map(|claim| format!("static_assert({claim});\n")).collect();
    let source = concat!(env!("CARGO_TARGET_TMPDIR"), "/hsa_headers.cpp");
    fs::write(source, PRELUDE.to_string() + &claims).unwrap();
    let include = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/../../build/conda/rocr/include");
    let compiled = Command::new("clang++-22").args(["-fsyntax-only", include, source]).status();
    assert!(compiled.expect("run scripts/test").success());
}
