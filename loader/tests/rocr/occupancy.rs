//! How many blocks a compute unit holds.

use gpu_hsa::{ComputeUnit, GroupNeeds};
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
            let ours = ComputeUnit { processor, simds: 1, waves: most, lds_bytes: 1 << 16 }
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

/// Four SIMDs with 512 registers each hold four waves of 128: one block of 1024 threads.
#[test]
fn the_compute_unit_is_the_agents() {
    let image = bare("-mcpu=gfx942 -DLAST_REGISTER=\"v127\"");
    let facts: serde_json::Value =
        serde_json::from_str(&stdout(&expect(0, "inspect --json @", image))).unwrap();
    let start = &facts["kernels"][1]["occupancy"];
    let resident = ["best_block", "active_blocks"].map(|name| start[name].as_u64().unwrap());
    assert_eq!(resident[0] * resident[1], 1024);
}
