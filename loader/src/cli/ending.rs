//! How the process ends, and what it says and suggests when that is by failure.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use gpu_loader::bench::HarnessError;
use gpu_loader::device::{DeviceError, EMULATED_ARCHITECTURE, MAX_AMD_STACK_BYTES, Selector};
use gpu_loader::image::{Target, Vendor};
use gpu_loader::program::{Halt, Outcome};
use gpu_loader::report::printable;
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGABRT, SIGPIPE};

use super::signals;

/// More than this many cut-short calls are only counted.
const CALLS_SHOWN: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Status(i32),
    /// As a host program would, so that a shell or `make` sees the cause.
    Signal(i32),
}

impl Ending {
    pub const SUCCESS: Self = Self::Status(0);
    pub const ERROR: Self = Self::Status(1);
    pub const TIMEOUT: Self = Self::Status(124);

    pub fn exit(self) -> ! {
        match self {
            Self::Status(status) => std::process::exit(status),
            Self::Signal(signal) => {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
                std::process::exit(128 + signal)
            }
        }
    }
}

#[derive(Debug)]
pub struct Failure {
    /// Empty where the usual thing is to say nothing.
    pub message: String,
    pub notes: Vec<String>,
    pub ending: Ending,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), notes: Vec::new(), ending: Ending::ERROR }
    }

    pub fn about(path: &Path, message: impl Display) -> Self {
        Self::new(format!("{}: {message}", path.display()))
    }

    pub fn quiet(ending: Ending) -> Self {
        Self { ending, ..Self::new("") }
    }

    pub fn of_stdout(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::quiet(Ending::Signal(SIGPIPE)),
            _ => Self::new(format!("cannot write to stdout: {error}")),
        }
    }

    pub fn of_device(
        path: &Path,
        error: &DeviceError,
        selector: Selector,
        target: &Target,
    ) -> Self {
        let rebuild = format!("-DLIBC_GPU_TEST_ARCHITECTURE={EMULATED_ARCHITECTURE}");
        let hint = match error {
            DeviceError::WrongArchitecture { .. } if selector == Selector::Emulator => {
                &format!("; build it for amdgcn-amd-amdhsa with {rebuild}")
            }
            DeviceError::NoDriver(_) | DeviceError::NoDevice(_) if target.vendor == Vendor::Amd => {
                match target.architecture.starts_with(EMULATED_ARCHITECTURE) {
                    true => "; --device emulator runs it on the CPU",
                    false => &format!(
                        "; --device emulator runs it on the CPU if it is built with {rebuild}"
                    ),
                }
            }
            DeviceError::NoRuntime(_) => "; install a recent ROCm, or set ROCM_PATH to its folder",
            DeviceError::Forbidden(_) => "; join the group that owns it, usually render",
            DeviceError::WrongArchitecture { .. } => {
                "; rebuild it with that LIBC_GPU_TEST_ARCHITECTURE"
            }
            _ => "",
        };
        Self::about(path, format!("{error}{hint}"))
    }

    /// `None` if the program ended by itself.
    pub fn of_outcome(
        path: &Path,
        vendor: Vendor,
        outcome: &Outcome,
        benchmark: Option<&str>,
    ) -> Option<Self> {
        let halt = outcome.result.as_ref().err()?;
        let mut place = String::new();
        if let Some(benchmark) = benchmark {
            place += &format!("in benchmark {benchmark}, ");
        }
        if let Some(kernel) = &outcome.kernel {
            place += &format!("in kernel {}: ", kernel.name);
        }
        let mut failure = Self::about(path, format!("{place}{halt}"));
        let notes = &mut failure.notes;
        match halt {
            Halt::OutputClosed => return Some(Self::quiet(Ending::Signal(SIGPIPE))),
            Halt::Abort => failure.ending = Ending::Signal(SIGABRT),
            Halt::Interrupted => failure.ending = Ending::Signal(signals::received()),
            Halt::TimedOut(_) => {
                failure.ending = Ending::TIMEOUT;
                let calls = &outcome.open_calls;
                notes.extend(calls.iter().take(CALLS_SHOWN).map(|call| format!("note: {call}")));
                if calls.len() > CALLS_SHOWN {
                    notes.push(format!("note: {} more calls were open", calls.len() - CALLS_SHOWN));
                }
                notes.push("hint: if it is slow rather than stuck, raise --timeout".into());
            }
            Halt::Device(
                DeviceError::Fault(_) | DeviceError::Diagnosed { stack_overflow: true, .. },
            ) => {
                let most = if vendor == Vendor::Amd { MAX_AMD_STACK_BYTES } else { u32::MAX };
                if let Some(kernel) =
                    outcome.kernel.as_ref().filter(|kernel| kernel.stack.open_ended)
                {
                    notes.push(format!(
                        "hint: {} may recurse, and each thread had {} bytes of stack; try --stack-size {}",
                        kernel.name,
                        outcome.stack_bytes,
                        outcome.stack_bytes.saturating_mul(4).clamp(16 << 10, most),
                    ));
                }
                if vendor == Vendor::Nvidia {
                    notes.push(
                        "hint: to find the place, run the same command under compute-sanitizer"
                            .into(),
                    );
                }
            }
            Halt::Device(DeviceError::Disconnected) => notes.push(
                "hint: the program was not run again; the next launch starts a new server".into(),
            ),
            Halt::Device(DeviceError::OutOfMemory(_)) => notes.push(
                "hint: stack is set aside for every thread that the GPU can hold; \
                 see what else is using its memory, or lower --stack-size"
                    .into(),
            ),
            Halt::Other(error) => match error.downcast_ref() {
                Some(HarnessError::OtherVersion) => {
                    failure.message += "; rebuild it with this version's GpuLoader.cmake"
                }
                Some(HarnessError::GpuShared) => {
                    let tool = if vendor == Vendor::Amd { "amd-smi process" } else { "nvidia-smi" };
                    notes.push(format!(
                        "hint: {tool} lists the programs; --device chooses another GPU"
                    ))
                }
                _ => {}
            },
            _ => {}
        }
        Some(failure)
    }

    /// A benchmark must also end with status 0, and not in the middle of a row.
    pub fn of_measuring(
        path: &Path,
        vendor: Vendor,
        outcome: &Outcome,
        benchmark: Option<&str>,
    ) -> Option<Self> {
        let Ok(status) = outcome.result else {
            return Self::of_outcome(path, vendor, outcome, benchmark);
        };
        let place = benchmark.map_or(String::new(), |name| format!(" in benchmark {name}"));
        let failure = Self::about(path, format!("the program ended with status {status}{place}"));
        match status {
            0 => benchmark.map(|_| failure),
            _ => Some(Self { ending: Ending::Status(status), ..failure }),
        }
    }

    pub fn report(&self, stderr: &mut impl Write) -> Ending {
        if !self.message.is_empty() {
            let notes: String =
                self.notes.iter().map(|note| format!("  {}\n", printable(note))).collect();
            // With stderr gone there is nowhere left to say so.
            let _ = stderr
                .write_all(format!("gpu-loader: {}\n{notes}", printable(&self.message)).as_bytes());
        }
        self.ending
    }
}

/// Prints at once, since only clap knows how its help and its errors should look.
impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        let _ = error.print();
        Self::quiet(if error.use_stderr() { Ending::ERROR } else { Ending::SUCCESS })
    }
}
