//! Files, held against the host's C library.

use std::ffi::CString;
use std::fs;

use crate::client::{FAILED, Rig, op};

/// libc's `ftell`, which sends the opcode of `fseek` and only the stream.
fn broken_ftell(rig: &mut Rig, handle: u64) -> u64 {
    rig.ask(op::FSEEK, &[handle])
}

#[test]
fn random_use_of_a_file_matches_the_c_library() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut rig = Rig::llvm22();
        let mut text = |most| -> Vec<u8> {
            (0..random.usize(..most)).map(|_| *random.choice(b"abcdefg\n").unwrap()).collect()
        };
        let (start, writes) = (text(300), [text(20), text(200), text(70_000)]);
        let [ours, theirs] = ["ours", "theirs"].map(|name| rig.folder.path().join(name));
        [&ours, &theirs].into_iter().for_each(|path| fs::write(path, &start).unwrap());
        let mode = ["r", "w", "a", "r+", "w+b", "a+"][seed as usize % 6];
        let handle = rig.fopen("ours", mode);
        let [path, c_mode] =
            [theirs.to_str().unwrap(), mode].map(|text| CString::new(text).unwrap());

        // SAFETY: the stream is open until the end of the block, and each buffer has the size given.
        unsafe {
            let file = libc::fopen(path.as_ptr(), c_mode.as_ptr());
            let mut was_writing = false;
            for step in 0..40 {
                let (action, size) = (random.u32(..8), random.usize(1..150));
                // C requires a seek between reading and writing.
                if action < 4 && std::mem::replace(&mut was_writing, action == 0) != (action == 0) {
                    assert_eq!(rig.ask(op::FSEEK, &[handle, 0, 1]), libc::fseek(file, 0, 1) as u64);
                }
                let mut buffer = vec![0u8; size];
                let place = format!("seed {seed}, mode {mode}, step {step}, action {action}");
                match action {
                    0 => {
                        let bytes = random.choice(&writes).unwrap();
                        let written = libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), file);
                        assert_eq!(
                            rig.tell(op::WRITE_STREAM, &[handle], &[bytes]),
                            written as u64,
                            "{place}"
                        );
                    }
                    1 => {
                        let length = libc::fread(buffer.as_mut_ptr().cast(), 1, size, file);
                        assert_eq!(
                            rig.read(op::READ, handle, size as u64),
                            buffer[..length],
                            "{place}"
                        );
                    }
                    2 => {
                        let line = libc::fgets(buffer.as_mut_ptr().cast(), size as i32, file);
                        let length = if line.is_null() { 0 } else { libc::strlen(line) + 1 };
                        assert_eq!(
                            rig.read(op::FGETS, handle, size as u64),
                            buffer[..length],
                            "{place}"
                        );
                    }
                    3 => {
                        let byte = libc::fgetc(file);
                        rig.read(op::READ, handle, 1);
                        assert_eq!(
                            rig.ask(op::UNGETC, &[byte as u64, handle]),
                            libc::ungetc(byte, file) as u64,
                            "{place}"
                        );
                    }
                    4 => {
                        let (offset, whence) = (random.i64(-100..300), random.i32(0..3));
                        let expected = libc::fseek(file, offset, whence) as u64;
                        assert_eq!(
                            rig.ask(op::FSEEK, &[handle, offset as u64, whence as u64]),
                            expected,
                            "{place}"
                        );
                    }
                    5 => {
                        libc::clearerr(file);
                        rig.ask(op::CLEARERR, &[handle]);
                    }
                    6 => assert_eq!(
                        rig.ask(op::FTELL, &[handle]),
                        libc::ftell(file) as u64,
                        "{place}"
                    ),
                    _ => {
                        assert_eq!(
                            rig.ask(op::FEOF, &[handle]) != 0,
                            libc::feof(file) != 0,
                            "{place}"
                        );
                        assert_eq!(
                            rig.ask(op::FERROR, &[handle]) != 0,
                            libc::ferror(file) != 0,
                            "{place}"
                        );
                    }
                }
                assert_eq!(broken_ftell(&mut rig, handle), libc::ftell(file) as u64, "{place}");
            }
            assert_eq!(rig.ask(op::CLOSE, &[handle]), libc::fclose(file) as u64);
        }
        assert!(fs::read(ours).unwrap() == fs::read(theirs).unwrap(), "seed {seed}");
    }
}

#[test]
fn opening_fails_as_fopen_does() {
    let mut rig = Rig::llvm22();
    assert_ne!(rig.fopen("new", "wx"), 0);
    for (name, mode) in [("new", "wx"), ("missing", "r"), ("", "r"), ("new", "z"), ("new", "")] {
        assert_eq!(rig.fopen(name, mode), 0, "{name:?} {mode:?}");
    }
}

#[test]
fn an_unknown_or_closed_handle_is_an_error_and_no_more() {
    let mut rig = Rig::llvm22();
    let closed = rig.fopen("file", "w+");
    assert_eq!(rig.ask(op::CLOSE, &[closed]), 0);
    assert_ne!(rig.fopen("file", "w+"), closed);
    for handle in [closed, 0x7f00_0000_1000] {
        for number in [op::CLOSE, op::FFLUSH, op::FTELL] {
            assert_eq!(rig.ask(number, &[handle]), FAILED);
        }
        assert_eq!(rig.ask(op::FSEEK, &[handle, 0, 0]), FAILED);
        assert_eq!(rig.tell(op::WRITE_STREAM, &[handle], &[b"text"]), 0);
        assert_eq!(rig.read(op::READ, handle, 10), b"");
    }
    assert!(rig.stop().is_none());
}

#[test]
fn a_seek_with_a_bad_origin_is_not_taken_for_ftell() {
    let mut rig = Rig::llvm22();
    let handle = rig.fopen("file", "w");
    assert_eq!(rig.ask(op::FSEEK, &[handle, 0, 7]), FAILED);
}

#[test]
fn ftell_is_recognised_whatever_line_fgets_left_in_the_packet() {
    for (byte, length) in [0, 1, 0xff].into_iter().flat_map(|b| (1..140).map(move |n| (b, n))) {
        let mut rig = Rig::llvm22();
        fs::write(rig.folder.path().join("file"), vec![byte; length]).unwrap();
        let handle = rig.fopen("file", "r");
        rig.read(op::FGETS, handle, 200);
        assert_eq!(broken_ftell(&mut rig, handle), length as u64, "after bytes of {byte}");
    }
}

#[test]
fn a_full_disk_reaches_the_program() {
    let mut rig = Rig::llvm22();
    let handle = rig.fopen("/dev/full", "w");
    rig.tell(op::WRITE_STREAM, &[handle], &[b"text"]);
    assert_eq!(rig.ask(op::FFLUSH, &[handle]), FAILED);
    assert_eq!(rig.ask(op::FERROR, &[handle]), 1);
}
