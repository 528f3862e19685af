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

/// One conversion that C defines, its arguments, and what the host prints for it.
fn random_conversion(random: &mut Rng) -> (String, Vec<Value>, String) {
    let letter = random.choice("diuoxXbfffFeEgGaAcs".chars().collect::<Vec<_>>()).unwrap();
    let integer = "diuoxXb".contains(letter);
    let flags = if "cs".contains(letter) { "-" } else { "-+ #0" };
    let flags: String = flags.chars().filter(|_| random.u32(..4) == 0).collect();
    let length = if integer {
        random.choice(["", "", "hh", "h", "l", "ll", "j", "z", "t"]).unwrap()
    } else {
        ""
    };
    let (width, precision) = (
        random.i32(-30..30),
        if letter == 'c' {
            -1
        } else {
            {
                let most = if random.bool() { 8 } else { 70 };
                random.i32(-4..most)
            }
        },
    );
    let bits = (random.u64(..) as i64 >> random.u32(..64)) as u64;
    let value = match letter {
        'c' => Int(random.alphanumeric() as i32),
        's' => Text(random.choice(["", "a", "some longer text"]).unwrap()),
        _ if integer && !length.starts_with(['l', 'j', 'z', 't']) => Int(bits as i32),
        _ if integer => Long(bits),
        _ => {
            let special = random.choice([
                0.0,
                -0.0,
                0.5,
                2.5,
                f64::INFINITY,
                f64::NAN,
                -f64::NAN,
                5e-324,
                9.9999995,
            ]);
            let tie = random.i32(-9999..9999) as f64 / 64.0;
            Double(
                random
                    .clone()
                    .choice([
                        special.unwrap(),
                        tie,
                        f64::from_bits(random.u64(..)),
                        random.f64() * 1e4,
                    ])
                    .unwrap(),
            )
        }
    };

    let specifier = CString::new(format!("%{flags}*.*{length}{letter}")).unwrap();
    let mut buffer = [0u8; 1024];
    let (to, from) = (buffer.as_mut_ptr().cast(), specifier.as_ptr());
    // SAFETY: each value has the type that its specifier takes, and the size is the buffer's.
    let printed = unsafe {
        match value {
            Int(value) => libc::snprintf(to, 1024, from, width, precision, value),
            Long(value) => libc::snprintf(to, 1024, from, width, precision, value),
            Double(value) => libc::snprintf(to, 1024, from, width, precision, value),
            Text(text) => libc::snprintf(
                to,
                1024,
                from,
                width,
                precision,
                CString::new(text).unwrap().as_ptr(),
            ),
        }
    };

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
    (format, values, String::from_utf8(buffer[..printed as usize].into()).unwrap())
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
