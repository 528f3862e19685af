//! Reading real images, held against other readers of the same files.

mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use gpu_loader::bench::Kind;
use gpu_loader::image::{Abi, Image, ImageError, Kernel, RpcAbi, Target, Vendor};
use regex::Regex;
use support::{Build, emulator, nvidia, root, stdout};

fn read(path: PathBuf) -> Image {
    Image::parse(fs::read(&path).unwrap())
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn all_images(release: u32, target: &str) -> Vec<PathBuf> {
    let build = Build::new(release, target);
    let images = [build.images("benchmarks"), build.images("test/integration")].concat();
    assert!(images.len() > 10, "run scripts/test");
    images
}

#[test]
fn each_release_is_told_from_the_image_alone() {
    for backend in [nvidia(), emulator()] {
        let vendor = if backend.target.starts_with("sm_") { Vendor::Nvidia } else { Vendor::Amd };
        let target = Target { vendor, architecture: backend.target, lanes: backend.lanes as u32 };
        for &release in backend.releases {
            let image = read(Build::new(release, &target.architecture).image("lifetime_3"));
            assert_eq!(image.target, target);
            let Abi { rpc, end_takes_status, constructors, destructors, .. } = image.abi;
            let expected = match release {
                19 => RpcAbi::LLVM_19,
                20..=22 => RpcAbi::LLVM_20,
                _ => RpcAbi::LLVM_23,
            };
            assert_eq!((rpc, end_takes_status), (Some(expected), release < 22));
            let has_kernels = [&constructors, &destructors].map(|them| them.kernel.is_some());
            assert_eq!(has_kernels, [release >= 23; 2]);
            let priorities: Vec<_> =
                constructors.entries.iter().filter_map(|name| name.rsplit('_').next()).collect();
            let on_nvidia = ["101", "200", "1000", "2000"];
            assert_eq!(priorities, if vendor == Vendor::Nvidia { &on_nvidia[..] } else { &[] });
        }
    }
}

#[test]
fn a_stripped_amd_image_has_the_same_abi() {
    for &release in emulator().releases {
        let path = Build::new(release, &emulator().target).image("lifetime_3");
        let stripped = Command::new("llvm-strip-22").arg(&path).args(["-o", "-"]).output();
        let (whole, stripped) = (read(path), Image::parse(stripped.unwrap().stdout).unwrap());
        assert!(stripped.bytes().len() < whole.bytes().len());
        assert_eq!(stripped.abi, whole.abi, "LLVM {release}");
    }
}

#[test]
fn an_init_kernel_in_an_llvm_22_image_is_not_launched() {
    let image = read(Build::stock(22, &nvidia().target).image("sin_benchmark"));
    assert!(image.kernel("nvptx$device$init").is_ok());
    assert_eq!(image.abi.constructors.kernel, None);
}

#[test]
fn a_constructors_large_frame_counts_towards_the_stack() {
    for (release, kernel) in [(19, "_begin"), (22, "_begin"), (23, "nvptx$device$init")] {
        let stack = read(Build::new(release, &nvidia().target).image("lifetime_3"))
            .kernel(kernel)
            .unwrap()
            .stack;
        assert!((6000..7000).contains(&stack.bytes), "LLVM {release}: {stack:?}");
    }
}

#[test]
fn benchmarks_are_recognised_and_keep_their_loader_args() {
    for &release in nvidia().releases {
        let (ours, stock) =
            (Build::new(release, &nvidia().target), Build::stock(release, &nvidia().target));
        for (path, kind, arguments) in [
            (ours.image("isalnum_benchmark"), Some(Kind::Harness), Some("--threads 64")),
            (ours.image("isalpha_benchmark"), Some(Kind::Harness), Some("")),
            (stock.image("isalnum_benchmark"), Some(Kind::Stock), None),
            (ours.image("cases"), None, None),
        ] {
            let image = read(path);
            assert_eq!((Kind::of(&image), image.loader_args.as_deref()), (kind, arguments));
        }
    }
}

#[test]
fn nvidia_resources_agree_with_cuobjdump() {
    let usage =
        Regex::new(r"Function (\S+):\s+REG:(\d+) STACK:(\w+) SHARED:(\d+) LOCAL:\d+ CONSTANT\[0\]")
            .unwrap();
    for path in nvidia().releases.iter().flat_map(|&release| all_images(release, &nvidia().target))
    {
        let dump = stdout(
            &Command::new(root().join("build/cuda/bin/cuobjdump"))
                .arg("-res-usage")
                .arg(&path)
                .output()
                .unwrap(),
        );
        let mut theirs: Vec<_> =
            usage.captures_iter(&dump).map(|found| found.extract::<4>().1.join(" ")).collect();
        let describe = |kernel: Kernel| {
            let stack = if kernel.stack.open_ended {
                "UNKNOWN".into()
            } else {
                kernel.stack.bytes.to_string()
            };
            format!("{} {} {stack} {}", kernel.name, kernel.registers, kernel.shared_bytes)
        };
        let mut ours: Vec<_> = read(path.clone()).kernels.into_iter().map(describe).collect();
        ours.sort();
        theirs.sort();
        assert_eq!(ours, theirs, "{}", path.display());
    }
}

#[test]
fn symbols_agree_with_goblin() {
    for path in [
        all_images(19, &nvidia().target),
        all_images(23, &nvidia().target),
        all_images(22, "gfx942"),
    ]
    .concat()
    {
        let image = read(path);
        let elf = goblin::elf::Elf::parse(image.bytes()).unwrap();
        let symbols: Vec<_> =
            elf.syms.iter().map(|symbol| (&elf.strtab[symbol.st_name], symbol)).collect();
        let client = symbols
            .iter()
            .find(|(name, _)| ["__llvm_rpc_client", "__llvm_libc_rpc_client"].contains(name));
        let expected =
            image.abi.rpc.map(|rpc| (rpc.symbol, if rpc.indirect { 8 } else { rpc.client_bytes }));
        assert_eq!(client.map(|(name, symbol)| (*name, symbol.st_size)), expected);
        let count =
            |wanted: fn(&str) -> bool| symbols.iter().filter(|(name, _)| wanted(name)).count();
        match image.target.vendor {
            Vendor::Amd => assert_eq!(count(|name| name.ends_with(".kd")), image.kernels.len()),
            Vendor::Nvidia => {
                assert_eq!(
                    count(|name| name.starts_with("__fini_array_object_")),
                    image.abi.destructors.entries.len()
                )
            }
        }
    }
}

#[test]
fn an_unknown_client_is_refused_with_its_size() {
    let mut bytes = fs::read(Build::new(22, &nvidia().target).image("workloads")).unwrap();
    let elf = goblin::elf::Elf::parse(&bytes).unwrap();
    let index = elf
        .syms
        .iter()
        .position(|symbol| &elf.strtab[symbol.st_name] == "__llvm_rpc_client")
        .unwrap();
    let table =
        elf.section_headers.iter().find(|section| section.sh_type == 2).unwrap().sh_offset as usize;
    bytes[table + 24 * index + 16..][..8].copy_from_slice(&560u64.to_le_bytes());
    let error = Image::parse(bytes).err().unwrap().to_string();
    support::assert_mentions(&error, &["unknown RPC layout", "__llvm_rpc_client has 560 bytes"]);
}

#[test]
fn damaged_images_are_refused_or_read_but_never_panic() {
    let mut random = fastrand::Rng::with_seed(4);
    for target in [&*nvidia().target, "gfx942"] {
        let whole = fs::read(Build::new(22, target).image("lifetime_1")).unwrap();
        for _ in 0..200 {
            let cut = Image::parse(whole[..random.usize(4..whole.len())].into());
            assert!(matches!(cut, Err(ImageError::Truncated(_))));
        }
        // Code is never looked at, so aim at everything else.
        let elf = goblin::elf::Elf::parse(&whole).unwrap();
        let tables = elf.section_headers.iter().filter(|section| !section.is_executable());
        let mut targets: Vec<_> = tables
            .filter_map(|section| section.file_range())
            .filter(|range| !range.is_empty())
            .collect();
        targets.extend([0..64, elf.header.e_shoff as usize..whole.len()]);
        let mut refused = 0;
        for _ in 0..4000 {
            let mut bytes = whole.clone();
            for _ in 0..random.u32(1..12) {
                let range = random.choice(&targets).unwrap().clone();
                bytes[random.usize(range)] =
                    random.clone().choice([0, 0xff, random.u8(..)]).unwrap();
            }
            refused += u32::from(Image::parse(bytes).is_err());
        }
        assert!((100..3900).contains(&refused), "{refused} refused");
    }
}

#[test]
fn the_committed_calibration_programs_are_of_todays_sources() {
    let mut check = Command::new("sha256sum");
    let output = check
        .args(["-c", "loader/calibration/sources.sha256"])
        .current_dir(root())
        .output()
        .unwrap();
    assert!(output.status.success(), "run scripts/build-calibration:\n{}", stdout(&output));
}
