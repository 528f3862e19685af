//! Compiled C++ gives the same bits on the emulator as on the host.

use fastrand::Rng;

use crate::support::{CLANGS, Program, compile, line, to_bytes, to_words, tool};

const SOURCE: &str = include_str!("kernels/arithmetic.cpp");
const OPTIONS: [&str; 3] = ["-fwrapv", "-ffp-contract=off", "-w"];
const SAMPLES: u32 = 1 << 14;
/// A block for each sample is slower.
const SCALAR_SAMPLES: u32 = 1 << 9;

/// Random bits, often with the patterns where arithmetic has its edges.
fn bits(rng: &mut Rng, width: u32) -> u64 {
    let value = match rng.u8(..8) {
        0 => 0,
        1 => u64::MAX,
        2 => 1 << rng.u32(..width),
        3 => u64::MAX << rng.u32(..width),
        4 => rng.u64(..) >> rng.u32(..64),
        _ => rng.u64(..),
    };
    value & u64::MAX >> (64 - width)
}

fn operand(rng: &mut Rng, case: &str) -> u64 {
    let (width, fraction_bits) = match &case[..3] {
        "f16" => (16, 10),
        "f32" => (32, 23),
        "f64" => (64, 52),
        _ => (case[1..3].parse().unwrap_or(8), 0),
    };
    let mut element = || match fraction_bits {
        0 => bits(rng, width),
        _ => {
            let exponent = bits(rng, width - 1 - fraction_bits) << fraction_bits;
            u64::from(rng.bool()) << (width - 1) | exponent | bits(rng, fraction_bits)
        }
    };
    (0..64).step_by(width as usize).fold(0, |word, shift| word | element() << shift)
}

fn cases() -> Vec<String> {
    let symbols = tool("llvm-nm-22", &["-j", "-"], &compile("clang-22", SOURCE, &OPTIONS));
    let symbols = String::from_utf8(symbols).unwrap();
    symbols.lines().filter_map(|name| name.strip_suffix("_threads.kd")).map(str::to_owned).collect()
}

#[test]
fn results_match_the_hosts() {
    let reference = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let arguments = ["-O1", "-xc++", "-", "-lm", "-o", reference.to_str().unwrap()];
    let source = [include_str!("kernels/prelude.h"), SOURCE].concat();
    tool("clang-22", &[&arguments[..], &OPTIONS].concat(), source.as_bytes());
    let programs = CLANGS.map(|clang| (clang, Program::new(clang, SOURCE, &OPTIONS)));

    let (cases, mut rng, mut wrong) = (cases(), Rng::with_seed(942), Vec::new());
    assert!(cases.len() > 100);
    for case in cases {
        let samples: Vec<_> = (0..4 * SAMPLES).map(|_| operand(&mut rng, &case)).collect();
        let expected = to_words(&tool(&reference, &[&case], &to_bytes(&samples)));
        assert_eq!(expected.len(), samples.len());
        let runs = [
            ("threads", line(SAMPLES / 64, 64), SAMPLES),
            ("blocks", line(SCALAR_SAMPLES, 1), SCALAR_SAMPLES),
        ];
        for ((clang, program), (form, grid, count)) in
            programs.iter().flat_map(|program| runs.map(|run| (program, run)))
        {
            let got = program.run(&format!("{case}_{form}"), grid, &samples[..4 * count as usize]);
            let mut pairs = got.chunks(4).zip(expected.chunks(4));
            if let Some((got, expected)) = pairs.find(|(got, expected)| got != expected) {
                wrong.push(format!("{case}_{form} by {clang}: {got:x?}, not {:x}", expected[3]));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
