//! How many blocks a multiprocessor holds.

use gpu_hsa::{GroupNeeds, Multiprocessor};
use gpu_loader::image::Image;

use crate::support::stdout;
use crate::{bare, compile, expect};

#[test]
fn occupancy_agrees_with_the_compilers() {
    let waves_per_simd =
        regex::Regex::new(r"(?s)_start.*?Occupancy \[waves/SIMD\]: (\d+)").unwrap();
    for (processor, most) in [
        ("gfx906", 10),
        ("gfx942", 8),
        ("gfx1010", 20),
        ("gfx1030", 16),
        ("gfx1100", 16),
        ("gfx1102", 16),
        ("gfx1201", 16),
    ] {
        for (register, wave) in [("v40", "no-"), ("v72", ""), ("v100", "no-"), ("s98", "")] {
            let wave = if processor.starts_with("gfx9") { "" } else { wave };
            let (path, remarks) = compile(&format!(
                "-mcpu={processor} -m{wave}wavefrontsize64 -DLAST_REGISTER=\"{register}\" \
                 -Rpass-analysis=kernel-resource-usage"
            ));
            let image = Image::parse(std::fs::read(path).unwrap()).unwrap();
            let (kernel, lanes) = (image.kernel("_start").unwrap(), image.target.lanes);
            let ours = Multiprocessor { processor, simds: 1, waves: most, lds_bytes: 1 << 16 }
                .resident_groups(GroupNeeds {
                    threads: lanes,
                    lanes,
                    vector_registers: kernel.registers,
                    scalar_registers: kernel.scalar_registers,
                    lds_bytes: 0,
                });
            let theirs = &waves_per_simd.captures(&remarks).unwrap()[1];
            assert_eq!(ours.to_string(), theirs, "{processor} {register} {lanes}");
        }
    }
}

/// The stand-in has 16 compute units. At 128 registers a lane, one of gfx942's holds 1024 threads,
/// but it takes both of a work-group processor's to hold them on gfx1030.
#[test]
fn a_multiprocessor_is_what_a_block_runs_on() {
    for (target, multiprocessors) in [("gfx942", "16"), ("gfx1030", "8")] {
        let image = bare(&format!("-mcpu={target} -DLAST_REGISTER=\"v127\""));
        let run = |words| stdout(&expect(0, &format!("STAND_IN_GPUS={target} {words}"), &image));
        let facts: serde_json::Value = serde_json::from_str(&run("inspect --json @")).unwrap();
        let start = &facts["kernels"][1]["occupancy"];
        let resident = ["best_block", "active_blocks"].map(|name| start[name].as_u64().unwrap());
        assert_eq!(resident, [1024, 1], "{target}");
        let listed = run("devices");
        let line = listed.lines().find(|line| line.contains("ROCr")).unwrap();
        assert!(line.split(' ').any(|word| word == multiprocessors), "{line}");
    }
}
