//! Has a C++ compiler hold our declarations against NVIDIA's `cuda.h`, which scripts/test installs.

use std::io::Write;
use std::process::{Command, Stdio};

use gpu_cuda::Status;

const INCLUDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../build/cuda/include");
const SYS: &str = include_str!("../src/sys.rs");

/// Reduces a C type to what a call depends on: its size, and what a pointer points to.
const SHAPES: &str = r#"
#include <cuda.h>
#include <type_traits>
#define QUOTED(name) #name
#define EXPANDED(name) QUOTED(name)
template <unsigned> struct Bytes;
template <class> struct To;
struct Opaque;
template <class T, class = void> struct Shape { using type = Opaque; };
template <class T> struct Shape<T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>> { using type = Bytes<sizeof(T)>; };
template <class T> struct Shape<T *> { using type = To<typename Shape<std::remove_cv_t<T>>::type>; };
template <class... A> auto shape(CUresult (*)(A...)) -> void (*)(typename Shape<A>::type *...);
using c_int = int; using c_uint = unsigned; using c_char = char; using c_void = void;
using u64 = unsigned long long; using usize = size_t; using Status = CUresult; using Handle = void *; using Uuid = CUuuid;
"#;

/// `*mut *const c_char` becomes `c_char**`.
fn c_type(rust: &str) -> String {
    rust.rsplit(' ').next().unwrap().to_string() + &"*".repeat(rust.matches('*').count())
}

/// Each `Name = value` of an enum, as the header's `PREFIX_NAME`.
fn enum_values(source: &str, name: &str, prefix: &str) -> Vec<(String, String)> {
    let body =
        source.split(&format!("pub enum {name} {{")).nth(1).unwrap().split('}').next().unwrap();
    let shout =
        |c: char| if c.is_uppercase() { format!("_{c}") } else { c.to_uppercase().to_string() };
    let variants =
        body.lines().filter_map(|line| line.trim().trim_end_matches(',').split_once(" = "));
    variants
        .map(|(name, value)| {
            (format!("{prefix}{}", name.chars().map(shout).collect::<String>()), value.into())
        })
        .collect()
}

#[test]
fn functions_and_constants_match_cuda_h() {
    let mut program = SHAPES.to_string();
    let functions = SYS
        .lines()
        .filter_map(|line| line.strip_prefix("    cu")?.strip_suffix(");")?.split_once('('));
    for (name, parameters) in functions {
        let parameters: Vec<_> = parameters.split(", ").map(c_type).collect();
        let ours = format!("(CUresult (*)({}))0", parameters.join(", "));
        // The header turns a name into its current version's, which is the symbol we need.
        program += &format!("static_assert(sizeof(EXPANDED(cu{name})) == sizeof(\"cu{name}\"));\n");
        program += &format!(
            "static_assert(std::is_same_v<decltype(shape(cu{name})), decltype(shape({ours}))>);\n"
        );
    }

    let constant = |line: &str, prefix: &str| {
        let (name, rest) = line.trim().strip_prefix("pub const ")?.split_once(':')?;
        let value: String =
            rest.split_once(" = ")?.1.chars().filter(char::is_ascii_digit).collect();
        let name = format!("{prefix}{name}").replace("ERROR_SUCCESS", "SUCCESS");
        (!value.is_empty())
            .then(|| (if name.contains("PARAM") { name + "_AS_INT" } else { name }, value))
    };
    let constants = [
        SYS.lines().filter_map(|line| constant(line, "")).collect(),
        include_str!("../src/error.rs")
            .lines()
            .filter_map(|line| constant(line, "CUDA_ERROR_"))
            .collect(),
        enum_values(include_str!("../src/driver.rs"), "Attribute", "CU_DEVICE_ATTRIBUTE"),
        enum_values(include_str!("../src/module.rs"), "FunctionAttribute", "CU_FUNC_ATTRIBUTE"),
    ];
    assert!(
        constants.iter().all(|group| !group.is_empty())
            && program.matches("EXPANDED(cu").count() > 30
    );
    for (name, value) in constants.concat() {
        program += &format!("static_assert({name} == {value});\n");
    }

    let mut compiler = Command::new("clang++-22");
    compiler
        .args(["-std=c++17", "-fsyntax-only", "-I", INCLUDE, "-xc++", "-"])
        .stdin(Stdio::piped());
    let mut child = compiler.spawn().expect("run scripts/test");
    child.stdin.take().unwrap().write_all(program.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_statuses_that_ruin_a_context_are_those_that_cuda_h_describes_so() {
    let header = std::fs::read_to_string(format!("{INCLUDE}/cuda.h")).unwrap();
    let statuses = header.split("enum cudaError_enum").nth(1).unwrap();
    let mut ruinous = 0;
    for entry in statuses.split("} CUresult").next().unwrap().split("/**").skip(1) {
        let (comment, definition) = entry.split_once("*/").unwrap();
        let value = definition.split(['=', ',']).nth(1).unwrap().trim().parse().unwrap();
        let signs = ["relaunched", "must be destroyed", "uncorrectable"];
        let words = comment.split_whitespace().filter(|word| *word != "*").collect::<Vec<_>>();
        let expected = signs.iter().any(|sign| words.join(" ").contains(sign));
        assert_eq!(Status(value).ruins_the_context(), expected, "{definition}");
        ruinous += u32::from(expected);
    }
    assert!(ruinous > 10);
}
