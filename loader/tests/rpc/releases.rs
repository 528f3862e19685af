//! Opcodes and layouts, held against what the compiler makes of each release's own headers.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use gpu_loader::image::RpcAbi;
use gpu_loader::rpc::Layout;
use gpu_loader::rpc::Opcode::{self, *};
use regex::Regex;

use crate::support::{emulator, root, stderr, stdout};

/// By libc's names, less their prefix.
const OPCODES: [(&str, Opcode); 34] = [
    ("NOOP", Noop),
    ("EXIT", Exit),
    ("WRITE_TO_STDOUT", WriteStdout),
    ("WRITE_TO_STDERR", WriteStderr),
    ("WRITE_TO_STREAM", WriteStream),
    ("WRITE_TO_STDOUT_NEWLINE", WriteLine),
    ("READ_FROM_STREAM", Read),
    ("READ_FGETS", Fgets),
    ("OPEN_FILE", Open),
    ("CLOSE_FILE", Close),
    ("MALLOC", Malloc),
    ("FREE", Free),
    ("HOST_CALL", HostCall),
    ("ABORT", Abort),
    ("FEOF", Feof),
    ("FERROR", Ferror),
    ("CLEARERR", Clearerr),
    ("FSEEK", Fseek),
    ("FTELL", Ftell),
    ("FFLUSH", Fflush),
    ("UNGETC", Ungetc),
    ("PRINTF_TO_STDOUT", PrintfStdout),
    ("PRINTF_TO_STDERR", PrintfStderr),
    ("PRINTF_TO_STREAM", PrintfStream),
    ("PRINTF_TO_STDOUT_PACKED", PackedPrintfStdout),
    ("PRINTF_TO_STDERR_PACKED", PackedPrintfStderr),
    ("PRINTF_TO_STREAM_PACKED", PackedPrintfStream),
    ("REMOVE", Remove),
    ("RENAME", Rename),
    ("SYSTEM", System),
    ("TEST_NOOP", Noop),
    ("TEST_INCREMENT", TestIncrement),
    ("TEST_INTERFACE", TestInterface),
    ("TEST_STREAM", TestStream),
];

/// Where a release keeps its RPC, below `libc/`.
struct Release {
    number: u32,
    abi: RpcAbi,
    client_header: &'static str,
    opcode_headers: &'static [&'static str],
    namespace: &'static str,
}

fn releases() -> impl Iterator<Item = Release> {
    const TESTS: &str = "include/llvm-libc-types/test_rpc_opcodes_t.h";
    emulator().releases.iter().map(|&number| match number {
        19 => Release {
            number,
            abi: RpcAbi::LLVM_19,
            client_header: "src/__support/RPC/rpc.h",
            opcode_headers: &["include/llvm-libc-types/rpc_opcodes_t.h", TESTS],
            namespace: "LIBC_NAMESPACE::rpc",
        },
        _ => Release {
            number,
            abi: if number < 23 { RpcAbi::LLVM_20 } else { RpcAbi::LLVM_23 },
            client_header: "shared/rpc.h",
            opcode_headers: match number {
                ..22 => &["shared/rpc_opcodes.h", TESTS],
                _ => &["shared/rpc_opcodes.h"],
            },
            namespace: "rpc",
        },
    })
}

impl Release {
    fn libc(&self) -> PathBuf {
        root().join(format!("build/llvm-{}/libc", self.number))
    }

    /// The values of C++ expressions, on the host.
    fn evaluate(&self, expressions: &[impl Display]) -> Vec<u64> {
        let headers = self.opcode_headers.iter().chain([&self.client_header]);
        let mut source: String = headers.map(|name| format!("#include \"{name}\"\n")).collect();
        source += &format!("#include <stddef.h>\nusing namespace {};\n", self.namespace);
        source += "int main() {\n";
        source.extend(
            expressions.iter().map(|e| format!("__builtin_printf(\"%lu \", 0ul + {e});\n")),
        );
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("probe.cpp"), source + "}\n").unwrap();

        let mut compiler = Command::new("clang++-22");
        compiler.args(["-fno-access-control", "-DLIBC_NAMESPACE=__llvm_libc", "probe.cpp", "-I"]);
        let built =
            compiler.arg(self.libc()).current_dir(&folder).output().expect("run scripts/test");
        assert!(built.status.success(), "{}", stderr(&built));
        let printed = stdout(&Command::new(folder.path().join("a.out")).output().unwrap());
        let values: Vec<_> = printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_eq!(values.len(), expressions.len());
        values
    }
}

#[test]
fn every_opcode_of_every_release_is_known_by_its_number() {
    let (known, member) = (HashMap::from(OPCODES), Regex::new(r"(?m)^  (?:LIBC|RPC)_\w+").unwrap());
    for release in releases() {
        let read = |name| fs::read_to_string(release.libc().join(name)).expect("run scripts/test");
        let headers: String = release.opcode_headers.iter().map(read).collect();
        let names = member.find_iter(&headers).map(|name| name.as_str().trim());
        let names: Vec<_> = names.filter(|name| !name.ends_with("_LAST")).collect();
        assert!(names.len() >= 32, "{names:?}");
        for (name, word) in names.iter().zip(release.evaluate(&names)) {
            let expected = known.get(name.split_once('_').unwrap().1);
            let decoded = Opcode::decode(word as u32, &release.abi);
            let agree = decoded.is_some() && decoded.as_ref() == expected;
            assert!(agree, "LLVM {}'s {name} is taken for {decoded:?}", release.number);
        }
    }
}

#[test]
fn the_client_object_has_each_releases_layout() {
    for release in releases() {
        let figures = release.evaluate(&[
            "sizeof(Client)",
            "MAX_PORT_COUNT",
            "sizeof(Header::opcode)",
            "offsetof(Header, opcode)",
            "sizeof(Header)",
            "sizeof(Buffer)",
            "offsetof(Client, process.port_count)",
            "offsetof(Client, process.inbox)",
            "offsetof(Client, process.outbox)",
            "offsetof(Client, process.header)",
            "offsetof(Client, process.packet)",
            "offsetof(Client, process.lock)",
        ]);
        let [client_bytes, ports, opcode_bytes, opcode_at, header_bytes, slot_bytes, fields @ ..] =
            <[u64; 12]>::try_from(figures).unwrap();
        assert_eq!((opcode_bytes, opcode_at), (if release.abi.short_opcodes { 2 } else { 4 }, 8));

        let layout = Layout::new(release.abi, 64, u64::MAX);
        let client = layout.client(0);
        assert_eq!(client.len() as u64, client_bytes);
        let [port_count, inbox, outbox, headers, packets, _] =
            fields.map(|at| u64::from_le_bytes(*client[at as usize..].first_chunk().unwrap()));
        assert_eq!(
            [port_count, outbox - inbox, headers - outbox, packets - headers],
            [ports, 4 * ports, 4 * ports, header_bytes * ports],
            "LLVM {}",
            release.number
        );
        assert_eq!(layout.bytes() as u64 - packets, 64 * slot_bytes * ports);
        assert!(client[fields[5] as usize..].iter().all(|&locks| locks == 0));
    }
}
