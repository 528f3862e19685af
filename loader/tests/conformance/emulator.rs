//! What only the emulator promises.

use gpu_loader::device::Unit;

use crate::fixture::Fixture;
use crate::support::{Backend, Build, assert_mentions, stderr};

fn emulated(backend: &Backend, _release: u32) -> bool {
    backend.name == "emulator"
}

fn emulated_22(backend: &Backend, release: u32) -> bool {
    emulated(backend, release) && release == 22
}

crate::cases![
    a_fault_names_its_cause_and_its_function if emulated,
    results_are_instructions_and_repeat_exactly if emulated_22,
    it_is_suggested_but_never_chosen if emulated_22,
    another_target_is_told_how_to_build if emulated_22,
];

fn a_fault_names_its_cause_and_its_function(f: &Fixture) {
    let wild = stderr(&f.run("{cases} wild"));
    assert_mentions(&wild, &["a 4-byte write to unmapped memory at 0x8,", "_store_dword "]);
    assert!(!wild.contains("--stack-size"), "{wild}");
    assert_mentions(
        &stderr(&f.run("{cases} recurse 100")),
        &["stack overflow", " in recurse(int)"],
    );
    assert_mentions(&stderr(&f.run("--filter Traps {faulty}")), &["trap 2", " in traps()"]);
}

/// Even a row that runs out of budget, which it must at a precision of zero.
fn results_are_instructions_and_repeat_exactly(f: &Fixture) {
    let [first, second] = [1, 2].map(|_| {
        let options = "--json out.json --raw-samples raw.csv --precision 0 --budget 0.01";
        let table = f.expect(
            0,
            &format!("bench {{sin_benchmark}} --filter ^(Amd)?SinTwoPow30_1$ {options}"),
        );
        assert_mentions(&table, &["on the emulator", "Mean instructions", "did not settle"]);
        let files = [table, f.read("out.json"), f.read("raw.csv")].concat();
        assert!(!files.contains("cycles") && !files.contains("MHz"));
        f.results("out.json").runs.remove(0)
    });
    assert_eq!((first.unit, first.rows.len()), (Unit::Instructions, 2));
    assert_eq!(first.rows, second.rows);
    for row in first.rows {
        assert!((50.0..500.0).contains(&row.mean), "{row:?}");
        assert_eq!(row.samples.unwrap().clock_mhz, None);
    }
}

fn it_is_suggested_but_never_chosen(f: &Fixture) {
    if std::fs::exists("/dev/kfd").unwrap() {
        return println!("skipped: this machine has an AMD GPU");
    }
    let output = f.run("--device auto {lifetime_1}");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &[][..]));
    assert_mentions(&stderr(&output), &["--device emulator"]);
}

fn another_target_is_told_how_to_build(f: &Fixture) {
    let cubin = Build::new(f.release, &crate::support::nvidia().target).image("lifetime_1");
    let output = f.command("").arg(cubin).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&stderr(&output), &["built for sm_", "-DLIBC_GPU_TEST_ARCHITECTURE=gfx942"]);
}
