//! The machine that is pretended, as the environment describes it.

use std::fmt::Arguments;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::{env, fmt::Debug, str::FromStr};

pub struct Machine {
    /// Their processors' names.
    pub gpus: Vec<String>,
    /// A device file that does not exist.
    pub missing: Option<String>,
    /// A device file that the user may not open.
    pub forbidden: Option<String>,
    /// Before 13, a queue's errors share a signal with its requests for scratch memory.
    pub minor_version: u32,
    pub device_bytes: u64,
    /// What the GPU claims for its steady clock, whose real rate is the emulator's.
    pub claimed_clock_hz: u64,
    /// How many packets complete, over all queues, before the GPU hangs and is reset.
    pub packets_before_reset: Option<u64>,
    log: Option<File>,
}

pub static MACHINE: LazyLock<Machine> = LazyLock::new(|| {
    let gpus = setting("STAND_IN_GPUS").unwrap_or(gpu_emulator::TARGET.to_string());
    Machine {
        gpus: gpus.split_terminator(',').map(String::from).collect(),
        missing: setting("STAND_IN_MISSING"),
        forbidden: setting("STAND_IN_FORBIDDEN"),
        minor_version: setting("STAND_IN_VERSION").unwrap_or(13),
        device_bytes: setting::<u64>("STAND_IN_MEMORY_MIB").unwrap_or(64 << 10) << 20,
        claimed_clock_hz: setting("STAND_IN_CLOCK_HZ").unwrap_or(gpu_emulator::STEADY_CLOCK_HZ),
        packets_before_reset: setting("STAND_IN_RESET_AFTER"),
        log: setting::<String>("STAND_IN_LOG").map(|path| File::create(path).expect("the log")),
    }
});

fn setting<T: FromStr<Err: Debug>>(name: &str) -> Option<T> {
    env::var(name).ok().map(|text| text.parse().expect(name))
}

impl Machine {
    /// A GPU's `gpu_id`, by its place in the list.
    pub fn gpu_id(index: usize) -> u32 {
        1000 + index as u32
    }

    pub fn processor(&self, gpu_id: u32) -> &str {
        &self.gpus[(gpu_id - Self::gpu_id(0)) as usize]
    }

    pub fn has_exception_signals(&self) -> bool {
        self.minor_version >= 13
    }

    pub fn log(&self, line: Arguments) {
        if let Some(mut log) = self.log.as_ref() {
            log.write_all(format!("{line}\n").as_bytes()).expect("the log");
        }
    }
}
