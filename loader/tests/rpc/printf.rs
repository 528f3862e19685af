//! printf, held against the host's C library and against what libc's tests require.

use std::ffi::CString;

use fastrand::Rng;
use gpu_loader::rpc::RpcError;
use gpu_loader::rpc::printf::{ArgumentLayout, Format};

use crate::client::{Rig, op};

#[derive(Clone, Debug)]
enum Value {
    Int(i32),
    Long(u64),
    Double(f64),
    Text(&'static str),
}
use Value::*;

const LAYOUTS: [ArgumentLayout; 2] = [ArgumentLayout::Aligned, ArgumentLayout::Packed];

/// A string's device address is one more than its position among the values.
fn va_list(values: &[Value], layout: ArgumentLayout) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (value, address) in values.iter().zip(1u64..) {
        let word = match value {
            Int(value) => value.to_le_bytes().to_vec(),
            Long(value) => value.to_le_bytes().to_vec(),
            Double(value) => value.to_le_bytes().to_vec(),
            Text(_) => address.to_le_bytes().to_vec(),
        };
        if layout == ArgumentLayout::Aligned {
            bytes.resize(bytes.len().next_multiple_of(word.len()), 0xee);
        }
        bytes.extend(word);
    }
    bytes
}

fn string_at(values: &[Value], address: u64) -> &'static str {
    let Text(text) = values[address as usize - 1] else {
        panic!("{address} is no string's address")
    };
    text
}

fn render(format: &str, values: &[Value], layout: ArgumentLayout) -> String {
    let (parsed, arguments) = (Format::parse(format.as_bytes(), layout), va_list(values, layout));
    assert_eq!(parsed.argument_bytes(), arguments.len(), "{format}");
    let strings =
        parsed.string_addresses(&arguments).map(|address| string_at(values, address).as_bytes());
    let mut out = Vec::new();
    parsed.render(&arguments, strings, &mut out, 1 << 20).unwrap();
    String::from_utf8(out).unwrap()
}

fn random_double(random: &mut Rng) -> f64 {
    let special = [0.0, -0.0, 0.5, 2.5, f64::INFINITY, f64::NAN, -f64::NAN, 5e-324, 9.9999995];
    match random.u32(..4) {
        0 => random.choice(special).unwrap(),
        // Often a tie when rounded.
        1 => f64::from(random.i32(-9999..9999)) / 64.0,
        2 => f64::from_bits(random.u64(..)),
        _ => random.f64() * 1e4,
    }
}

/// A value for this conversion, and the length modifier that goes with it.
fn random_value(random: &mut Rng, letter: char) -> (Value, &'static str) {
    let bits = random.i64(..) >> random.u32(..64);
    match letter {
        'c' => (Int(random.alphanumeric() as i32), ""),
        's' => (Text(random.choice(["", "a", "some longer text"]).unwrap()), ""),
        _ if "fFeEgGaA".contains(letter) => (Double(random_double(random)), ""),
        _ if random.bool() => (Int(bits as i32), random.choice(["", "", "hh", "h"]).unwrap()),
        _ => (Long(bits as u64), random.choice(["l", "ll", "j", "z", "t", "q"]).unwrap()),
    }
}

/// # Safety
///
/// `specifier` must take a width, a precision and then a value of this type, and nothing more.
unsafe fn host_printf(specifier: &str, width: i32, precision: i32, value: &Value) -> String {
    const SIZE: usize = 1024;
    let (mut buffer, specifier) = ([0u8; SIZE], CString::new(specifier).unwrap());
    let (to, from) = (buffer.as_mut_ptr().cast(), specifier.as_ptr());
    // SAFETY: the size is the buffer's, and the caller vouches for the arguments.
    let length = unsafe {
        match *value {
            Int(value) => libc::snprintf(to, SIZE, from, width, precision, value),
            Long(value) => libc::snprintf(to, SIZE, from, width, precision, value),
            Double(value) => libc::snprintf(to, SIZE, from, width, precision, value),
            Text(text) => {
                let text = CString::new(text).unwrap();
                libc::snprintf(to, SIZE, from, width, precision, text.as_ptr())
            }
        }
    };
    String::from_utf8(buffer[..length as usize].into()).unwrap()
}

/// One conversion that the host defines, its arguments, and what the host prints for it.
fn random_conversion(random: &mut Rng) -> (String, Vec<Value>, String) {
    let letter = char::from(*random.choice(b"diuoxXbfffFeEgGaAcs").unwrap());
    let flags = if "cs".contains(letter) { "-" } else { "-+ #0" };
    let flags: String = flags.chars().filter(|_| random.u32(..4) == 0).collect();
    let (value, length) = random_value(random, letter);
    let width = random.i32(-30..30);
    let precision = match letter {
        'c' => -1,
        _ if random.bool() => random.i32(-4..8),
        _ => random.i32(-4..70),
    };
    let specifier = format!("%{flags}*.*{length}{letter}");
    // SAFETY: `random_value` chose the value's type to suit the letter and the length.
    let printed = unsafe { host_printf(&specifier, width, precision, &value) };

    let mut values = Vec::new();
    let mut count = |count: i32, prefix: &str| match count {
        1.. if random.bool() => format!("{prefix}{count}"),
        0 if random.bool() => prefix.into(),
        ..0 if prefix == "." && random.bool() => String::new(),
        _ => {
            values.push(Int(count));
            format!("{prefix}*")
        }
    };
    let format = format!("%{flags}{}{}{length}{letter}", count(width, ""), count(precision, "."));
    values.push(value);
    (format, values, printed)
}

#[test]
fn random_formats_match_the_c_library() {
    let mut random = Rng::with_seed(2);
    for round in 0..30_000 {
        let (mut format, mut values, mut expected) = (String::new(), Vec::new(), String::new());
        for _ in 0..random.u32(1..4) {
            let (conversion, arguments, printed) = random_conversion(&mut random);
            format += &format!("{conversion}|%% ");
            values.extend(arguments);
            expected += &format!("{printed}|% ");
        }
        assert_eq!(render(&format, &values, LAYOUTS[round % 2]), expected, "{format} {values:?}");
    }
}

#[test]
fn what_c_leaves_open_follows_llvm() {
    let cases: &[(&str, &[Value], &str)] = &[
        ("%p %12p", &[Long(0), Long(0xbeef)], "(nullptr)       0xbeef"),
        ("%s|%s|%s", &[Text("a"), Long(0), Text("c")], "a|(null)|c"),
        ("%Lf %d", &[Double(1.5), Int(7)], "1.500000 7"),
        ("%qd %s", &[Long(1 << 40), Text("a")], "1099511627776 a"),
        ("%**d", &[Int(1)], "%**d"),
        ("%**d%6d", &[Int(1), Int(2)], "%**d     2"),
        ("%**.**f", &[Int(1)], "%**.**f"),
        ("%w8d %w64x %wf32u %wd", &[Int(255), Long(1 << 40), Int(7)], "-1 10000000000 7 %wd"),
        ("%m%n%d", &[Long(8), Int(5)], "%m5"),
        ("%1$d 100%", &[], "%1$d 100%"),
    ];
    for ((format, values, expected), layout) in
        cases.iter().flat_map(|case| LAYOUTS.map(|layout| (case, layout)))
    {
        assert_eq!(render(format, values, layout), *expected);
    }
}

#[test]
fn any_format_with_any_arguments_stays_within_its_limit() {
    let mut random = Rng::with_seed(3);
    let (mut refused, limit) = (0, 4096);
    for round in 0..60_000 {
        let text: Vec<u8> = (0..random.usize(..16))
            .map(|_| *random.choice(b"%%%%**..0199-+# 'hlLwfzdxsscpngaE$\xff").unwrap())
            .collect();
        let arguments: Vec<u8> = (0..random.usize(..40))
            .map(|_| random.choice([0, 0, 0, 1, 0x80, 0xff]).unwrap())
            .collect();
        let mut out = Vec::new();
        match Format::parse(&text, LAYOUTS[round % 2]).render(
            &arguments,
            [&b"text"[..]].into_iter(),
            &mut out,
            limit,
        ) {
            Ok(()) => assert!(out.len() <= limit),
            Err(RpcError::TooLarge) => refused += 1,
            Err(error) => panic!("{error}"),
        }
        assert!(out.len() <= 2 * limit);
    }
    assert!(refused > 100, "the limit was hardly tried");
}

#[test]
fn each_lane_has_its_own_format_and_strings() {
    let long = "a string that is longer than the fifty-six bytes of a blob's first packet";
    let lanes: [(&str, &[Value], &str); 4] = [
        ("%s\n", &[Text("one")], "one\n"),
        ("%s %d %s\n", &[Text(long), Int(2), Text("")], &format!("{long} 2 \n")),
        ("none\n", &[], "none\n"),
        ("%s %s\n", &[Long(0), Text("x")], "(null) x\n"),
    ];
    for (layout, first) in LAYOUTS.into_iter().zip([op::PRINTF, op::PACKED_PRINTF]) {
        for (variant, name) in (0..).zip(["stdout", "stderr", "file"]) {
            let mut rig = Rig::llvm22();
            let handle = rig.fopen("file", "w");
            let mut call = rig.open(3, 0b1001_0110, first + variant);
            if name == "file" {
                call.send(&mut rig, |_| vec![handle]);
            }
            call.send_blobs(&mut rig, &lanes.map(|(format, ..)| format!("{format}\0").into()));
            let lists = lanes.map(|(_, values, _)| va_list(values, layout));
            assert!(
                call.receive(&mut rig)
                    .iter()
                    .map(|slot| slot[0])
                    .eq(lists.iter().map(|list| list.len() as u64))
            );
            call.send_blobs(&mut rig, &lists);
            let results = loop {
                let slots = call.receive(&mut rig);
                if slots.iter().all(|slot| slot[1] == 0) {
                    break slots;
                }
                let fetch = |(slot, (_, values, _)): (&Vec<u64>, &(_, &[Value], _))| match slot[1] {
                    0 => Vec::new(),
                    address => format!("{}\0", string_at(values, address)).into(),
                };
                call.send_blobs(&mut rig, &slots.iter().zip(&lanes).map(fetch).collect::<Vec<_>>());
            };
            assert!(
                results.iter().map(|slot| slot[0]).eq(lanes.iter().map(|lane| lane.2.len() as u64))
            );
            rig.ask(op::FFLUSH, &[0]);
            assert_eq!(rig.file(name), lanes.map(|lane| lane.2).concat());
        }
    }
}
