//! What reaches the GPU, also for processors that the emulator cannot run.

use std::ops::Range;
use std::path::Path;

use gpu_hsa::{DispatchPacket, KernelDescriptor};
use tempfile::NamedTempFile;

use crate::support::Build;
use crate::{RAN, bare, built, expect};

pub struct Dispatch {
    pub gpu_id: u32,
    packet: DispatchPacket,
    descriptor: KernelDescriptor,
    arguments: Vec<u8>,
}

/// What the stand-in saw of a run.
#[derive(Default)]
pub struct Log {
    pub dispatches: Vec<Dispatch>,
    fine_grained: Vec<Range<u64>>,
    /// The first words of each.
    copies: Vec<Vec<u64>>,
}

impl Log {
    #[track_caller]
    pub fn of(status: i32, words: &str, image: impl AsRef<Path>) -> Self {
        let file = NamedTempFile::new().unwrap();
        expect(status, &format!("STAND_IN_LOG={} {words}", file.path().display()), image);
        let mut log = Self::default();
        for line in std::fs::read_to_string(file).unwrap().lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["dispatch", gpu_id, packet, descriptor, arguments] => {
                    log.dispatches.push(Dispatch {
                        gpu_id: gpu_id.parse().unwrap(),
                        packet: bytemuck::pod_read_unaligned(&bytes(packet)),
                        descriptor: bytemuck::pod_read_unaligned(&bytes(descriptor)),
                        arguments: bytes(arguments),
                    })
                }
                ["map", "fine-grained", address, size] => {
                    let [address, size] = [address, size].map(|text| text.parse::<u64>().unwrap());
                    log.fine_grained.push(address..address + size);
                }
                ["copy", start] => log.copies.push(
                    bytes(start).as_chunks().0.iter().copied().map(u64::from_le_bytes).collect(),
                ),
                _ => {}
            }
        }
        log
    }

    /// The bytes that the RPC client's buffer has for each of its ports' packets.
    fn packet_bytes(&self, ports: u64) -> u64 {
        let client = self.copies.iter().rfind(|words| words.first() == Some(&ports)).unwrap();
        let buffer = self.fine_grained.iter().rfind(|block| block.contains(&client[1])).unwrap();
        assert!(client[1..5].iter().all(|pointer| buffer.contains(pointer)));
        (buffer.end - client[4]) / ports
    }
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// 8192 threads, which get the 4096 ports that a client can have.
const GRID: &str = "--blocks 32 --blocks-z 2 --threads 128";

fn assert_launch(log: &Log, lanes: u64) {
    let [begin, start, end] = &log.dispatches[..] else { panic!("not three kernels") };
    let packet = start.packet;
    assert_eq!((packet.header, packet.setup), (0x1502, 3));
    assert_eq!((packet.grid_size, packet.workgroup_size), ([4096, 1, 2], [128, 1, 1]));
    let hidden = &start.arguments[32..];
    assert_eq!(hidden[..18], [32, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 128, 0, 1, 0, 1, 0]);
    assert_eq!(hidden[64], 3);
    assert!(hidden[18..64].iter().chain(&hidden[65..]).all(|&byte| byte == 0));
    for alone in [begin, end] {
        assert_eq!((alone.packet.grid_size, alone.packet.setup), ([1; 3], 1));
    }
    assert_eq!((start.descriptor.lanes().into(), log.packet_bytes(4096)), (lanes, 64 * lanes));
}

#[test]
fn the_wave_size_is_the_kernels_and_not_the_agents() {
    for (options, lanes) in [("-mcpu=gfx1100", 32), ("-mcpu=gfx1100 -mwavefrontsize64", 64)] {
        let log = Log::of(0, &format!("STAND_IN_GPUS=gfx1100 {GRID} @"), bare(options));
        assert_launch(&log, lanes);
        assert!(log.dispatches[2].arguments.is_empty());
    }
}

#[test]
fn libc_and_the_harness_build_and_load_for_every_family() {
    for (target, lanes) in [("gfx90a", 64), ("gfx1030", 32), ("gfx1100", 32), ("gfx1201", 32)] {
        let image = Build::new(22, target).image("known_values");
        let log = Log::of(0, &format!("STAND_IN_GPUS={target} {GRID} --list @"), image);
        assert_eq!(log.packet_bytes(4096), 64 * lanes, "{target}");
        assert_eq!(log.dispatches.len(), 3, "_begin, the harness's list and _end");
    }
}

#[test]
fn only_a_dynamic_stack_gets_more_than_it_declares() {
    let launches = Log::of(0, "@ recurse 4", built("cases")).dispatches;
    assert!(launches[1].packet.private_segment_size > 16 << 10);
    for Dispatch { packet, descriptor, .. } in launches {
        let is_dynamic = descriptor.kernel_code_properties & 1 << 11 != 0;
        let least = descriptor.private_segment_fixed_size + if is_dynamic { 16 << 10 } else { 0 };
        assert!(packet.private_segment_size >= least);
    }
    let fixed = Log::of(RAN, "@", bare("-mcpu=gfx942")).dispatches;
    assert_eq!(
        fixed.iter().map(|launch| launch.packet.private_segment_size).collect::<Vec<_>>(),
        [0; 3]
    );
}
