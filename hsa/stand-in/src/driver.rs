//! The driver's state, and which part of it answers each request.

use std::collections::HashMap;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{LazyLock, Mutex};
use std::time::Instant;

use bytemuck::Pod;
use gpu_emulator::Gpu;

use crate::Errno;
use crate::events::Events;
use crate::ioctl::*;
use crate::machine::{MACHINE, Machine};
use crate::memory::Memory;
use crate::queue::Queue;

const MOST_QUEUES: u32 = 128;

pub struct Driver {
    /// It runs the kernels of all the machine's GPUs, which so share one address space.
    pub gpu: Gpu,
    pub memory: Memory,
    pub events: Events,
    /// After a memory fault or a reset, none of the process's queues runs again.
    pub evicted: AtomicBool,
    /// How many have been started.
    pub packets: AtomicU64,
    queues: Mutex<HashMap<u32, Queue>>,
    xnack: AtomicBool,
    started: Instant,
}

/// Later versions of a request add to the end of its argument.
fn view<T: Pod>(argument: &mut [u8]) -> &mut T {
    bytemuck::from_bytes_mut(&mut argument[..size_of::<T>()])
}

/// # Safety
///
/// `address` must be that of `count` values which nothing else is using.
unsafe fn array<'a, T>(address: u64, count: u32) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    unsafe {
        std::slice::from_raw_parts_mut(
            with_exposed_provenance_mut(address as usize),
            count as usize,
        )
    }
}

impl Driver {
    pub fn get() -> &'static Self {
        static DRIVER: LazyLock<Driver> = LazyLock::new(|| {
            let gpu = Gpu::default();
            Driver {
                memory: Memory::new(gpu.memory().clone()),
                gpu,
                events: Events::default(),
                evicted: AtomicBool::default(),
                packets: AtomicU64::default(),
                queues: Mutex::default(),
                xnack: AtomicBool::default(),
                started: Instant::now(),
            }
        });
        &DRIVER
    }

    /// # Safety
    ///
    /// The addresses in the argument must be what the real driver would require.
    pub unsafe fn control(&'static self, request: u8, argument: &mut [u8]) -> Result<(), Errno> {
        match request {
            GET_VERSION => *view(argument) = [1, MACHINE.minor_version],
            GET_PROCESS_APERTURES => {
                let GetApertures { apertures, count, .. } = view(argument);
                *count = (MACHINE.gpus.len() as u32).min(*count);
                // SAFETY: the caller gave room for at least this many.
                let list = unsafe { array(*apertures, *count) };
                list.iter_mut().enumerate().for_each(|(index, entry)| *entry = apertures_of(index));
            }
            GET_CLOCK_COUNTERS => {
                let (gpu, nanos) =
                    (self.gpu.steady_clock(), self.started.elapsed().as_nanos() as u64);
                *view(argument) =
                    ClockCounters { gpu, cpu: nanos, system: nanos, system_hz: 1_000_000_000 };
            }
            SET_XNACK_MODE => match view::<i32>(argument) {
                asked @ ..0 => *asked = self.xnack.load(Relaxed).into(),
                mode => self.xnack.store(*mode != 0, Relaxed),
            },
            // Claiming to write core dumps keeps the runtime from writing its own.
            RUNTIME_ENABLE => view::<RuntimeEnable>(argument).capabilities = 1 << 31,

            // SAFETY: the caller's promise.
            ALLOCATE_MEMORY => unsafe { self.memory.allocate(view(argument)) }?,
            AVAILABLE_MEMORY => *view(argument) = self.memory.available(),
            FREE_MEMORY => self.memory.free(*view(argument))?,
            // SAFETY: the caller's promise.
            MAP_MEMORY => unsafe { self.memory.map(view(argument)) }?,
            UNMAP_MEMORY => self.memory.unmap(view(argument))?,

            CREATE_EVENT => self.events.create(view(argument)),
            DESTROY_EVENT => self.events.destroy(*view(argument)),
            SET_EVENT => self.events.set(*view(argument)),
            WAIT_EVENTS => {
                let wait: &mut WaitEvents = view(argument);
                // SAFETY: the caller gave this many.
                let events = unsafe { array(wait.events, wait.count) };
                wait.timed_out =
                    (!self.events.wait(events, wait.for_all != 0, wait.timeout_ms)?).into();
            }

            CREATE_QUEUE => {
                let request: &mut CreateQueue = view(argument);
                let mut queues = self.queues.lock().unwrap();
                request.queue_id =
                    (0..MOST_QUEUES).find(|id| !queues.contains_key(id)).ok_or(libc::ENOMEM)?;
                let queue = Queue::start(self, request)?;
                queues.insert(request.queue_id, queue);
            }
            UPDATE_QUEUE => {
                let UpdateQueue { queue_id, percentage, .. } = *view(argument);
                if percentage == 0 {
                    self.queues.lock().unwrap().get(&queue_id).ok_or(libc::EINVAL)?.suspend();
                }
            }
            DESTROY_QUEUE => {
                let queue = self.queues.lock().unwrap().remove(view::<u32>(argument));
                queue.ok_or(libc::EINVAL)?.destroy();
            }

            // The emulator has no use for what these set.
            ACQUIRE_VM
            | SET_MEMORY_POLICY
            | SET_SCRATCH_BACKING_VA
            | SET_TRAP_HANDLER
            | SET_CU_MASK => {}
            _ => return Err(libc::EINVAL),
        }
        Ok(())
    }
}

fn apertures_of(index: usize) -> Apertures {
    let window = |start: u64| [start, start + u64::from(u32::MAX)];
    Apertures {
        lds: window(1 << 48),
        scratch: window(2 << 48),
        virtual_memory: [1 << 24, (1 << 47) - 1],
        gpu_id: Machine::gpu_id(index),
        pad: 0,
    }
}
