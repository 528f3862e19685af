//! A thread for each AQL queue, in the place of the GPU's packet processor.

use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use gpu_emulator::BadAccess;
use gpu_hsa::{DispatchPacket, KernelDescriptor};

use crate::Errno;
use crate::driver::Driver;
use crate::ioctl::{CreateQueue, MemoryException};
use crate::kernels::{self, Stop};
use crate::machine::MACHINE;

const QUEUE_TYPE_AQL: u32 = 2;
const PACKET_VENDOR: u16 = 0;
const PACKET_INVALID: u16 = 1;

// Fields of amd_queue_t, from its read index, which is all that the driver is told of.
const WAVE64_LANE_BYTES: u64 = 48;
const PROPERTIES: u64 = 52;
const INACTIVE_SIGNAL: u64 = 64;
const PROFILING: u32 = 1 << 3;
const USE_SCRATCH_ONCE: u32 = 1 << 4;

// Fields of amd_signal_t.
const VALUE: u64 = 8;
const EVENT_ID: u64 = 24;
const TIMESTAMPS: u64 = 32;

// Fields of the header of a queue's context save area.
const ERROR_VALUE_ADDRESS: u64 = 24;
const ERROR_EVENT_ID: u64 = 32;

// What the inactive signal asks of the runtime.
const WANTS_WAVE64_SCRATCH: i64 = 1;
const WANTS_WAVE32_SCRATCH: i64 = 1024;
const RETURNS_SCRATCH: i64 = 512;

pub struct Queue {
    stop: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Queue {
    pub fn start(driver: &'static Driver, request: &mut CreateQueue) -> Result<Self, Errno> {
        if request.queue_type != QUEUE_TYPE_AQL {
            return Err(libc::EINVAL);
        }
        request.doorbell_offset = driver.memory.new_doorbell(request.gpu_id, request.queue_id);
        let stop = Arc::<AtomicBool>::default();
        let processor = Processor { driver, queue: *request, stop: stop.clone() };
        Ok(Self { stop, thread: thread::spawn(move || processor.run()) })
    }

    /// The runtime only does this after an error, so there is no resuming.
    pub fn suspend(&self) {
        self.stop.store(true, Relaxed);
    }

    pub fn destroy(self) {
        self.suspend();
        self.thread.join().expect("the queue's thread");
    }
}

struct Processor {
    driver: &'static Driver,
    queue: CreateQueue,
    stop: Arc<AtomicBool>,
}

impl Processor {
    fn run(&self) {
        if let Err(stop) = (0..).try_for_each(|index| self.process(index)) {
            self.report(stop).expect("the queue's own memory");
        }
    }

    fn process(&self, index: u64) -> Result<(), Stop> {
        let CreateQueue { ring, ring_bytes, doorbell_offset, read_index, gpu_id, .. } = self.queue;
        self.wait_until(|| Ok(self.driver.memory.doorbell(doorbell_offset) >= index as i64))?;
        // Here a doorbell for a later packet, or for one that is not finished, is an error.
        let slot = ring + index * size_of::<DispatchPacket>() as u64 % u64::from(ring_bytes);
        let rung = self.driver.memory.doorbell(doorbell_offset) as u64;
        if rung >= self.load(self.queue.write_index)? {
            return Err(Stop::BadPacket);
        }
        let packet: DispatchPacket = self.load(slot)?;
        if MACHINE.packets_before_reset == Some(self.driver.packets.fetch_add(1, Relaxed)) {
            return Err(Stop::Reset);
        }

        let gpu = &self.driver.gpu;
        let mut times = [gpu.steady_clock(); 2];
        if packet.is_kernel_dispatch() {
            self.get_scratch(&packet)?;
            times[0] = gpu.steady_clock();
            kernels::run(self.driver, gpu_id, &packet, &self.stop)?;
            times[1] = gpu.steady_clock();
        } else if packet.header & 0xff != PACKET_VENDOR {
            // The runtime's vendor packets flush caches, which the emulator does not have.
            return Err(Stop::BadPacket);
        }

        // The slot is spoilt, to catch a producer that reads it back.
        self.store(slot, DispatchPacket { header: PACKET_INVALID, ..Zeroable::zeroed() })?;
        self.store(read_index, index + 1)?;
        let properties: u32 = self.load(read_index + PROPERTIES)?;
        if packet.completion_signal != 0 {
            if properties & PROFILING != 0 {
                self.store(packet.completion_signal + TIMESTAMPS, times)?;
            }
            self.signal(packet.completion_signal, |value| value - 1)?;
        }
        if properties & USE_SCRATCH_ONCE != 0 {
            self.ask_runtime(RETURNS_SCRATCH)?;
            self.wait_until(|| {
                Ok(self.load::<u32>(read_index + PROPERTIES)? & USE_SCRATCH_ONCE == 0)
            })?;
        }
        Ok(())
    }

    fn get_scratch(&self, packet: &DispatchPacket) -> Result<(), Stop> {
        let lanes = self.load::<KernelDescriptor>(packet.kernel_object)?.lanes();
        let granted: u32 = self.load(self.queue.read_index + WAVE64_LANE_BYTES)?;
        match lanes {
            _ if packet.private_segment_size.div_ceil(64 / lanes) <= granted => Ok(()),
            32 => self.ask_runtime(WANTS_WAVE32_SCRATCH),
            _ => self.ask_runtime(WANTS_WAVE64_SCRATCH),
        }
    }

    fn ask_runtime(&self, code: i64) -> Result<(), Stop> {
        let signal = self.load(self.queue.read_index + INACTIVE_SIGNAL)?;
        // A queue that is being destroyed has another value there, which must not be lost.
        self.signal(signal, |value| if value == 0 { code } else { value })?;
        self.wait_until(|| Ok(self.load::<i64>(signal + VALUE)? == 0))
    }

    fn report(&self, stop: Stop) -> Result<(), BadAccess> {
        // An exception code, and the older bit of the inactive signal.
        let (exception, older) = match stop {
            Stop::Asked => return Ok(()),
            Stop::Reset => {
                self.driver.evicted.store(true, Relaxed);
                self.driver.events.raise_reset(self.queue.gpu_id);
                return Ok(());
            }
            Stop::Trap => (2, 1 << 31),
            Stop::IllegalInstruction => (4, 1 << 30),
            Stop::Memory(_) => (5, 0),
            Stop::OutsideAperture => (6, 1 << 29),
            Stop::BadPacket => (20, 1 << 5),
        };
        if MACHINE.has_exception_signals() {
            let value = self.load(self.queue.save_area + ERROR_VALUE_ADDRESS)?;
            self.store(value, 1u64 << (exception - 1))?;
            self.driver.events.set(self.load(self.queue.save_area + ERROR_EVENT_ID)?);
        } else {
            self.signal(self.load(self.queue.read_index + INACTIVE_SIGNAL)?, |value| {
                value | older
            })?;
        }
        if let Stop::Memory(access) = stop {
            self.driver.evicted.store(true, Relaxed);
            self.driver.events.raise_memory_fault(page_fault(access, self.queue.gpu_id));
        }
        Ok(())
    }

    fn signal(&self, signal: u64, change: impl Fn(i64) -> i64) -> Result<(), BadAccess> {
        // Once the value changes, the signal may be gone.
        let event_id = self.load(signal + EVENT_ID)?;
        // SAFETY: the load has shown that the signal is mapped, and the runtime keeps it so.
        let value =
            unsafe { AtomicI64::from_ptr(with_exposed_provenance_mut((signal + VALUE) as usize)) };
        let _ = value.fetch_update(SeqCst, SeqCst, |value| Some(change(value)));
        self.driver.events.set(event_id);
        Ok(())
    }

    fn wait_until(&self, done: impl Fn() -> Result<bool, BadAccess>) -> Result<(), Stop> {
        let started = Instant::now();
        while !self.stop.load(Relaxed) && !self.driver.evicted.load(Relaxed) {
            if done()? {
                return Ok(());
            }
            thread::sleep((started.elapsed() / 8).min(Duration::from_millis(2)));
        }
        Err(Stop::Asked)
    }

    fn load<T: Pod>(&self, address: u64) -> Result<T, BadAccess> {
        kernels::load(&self.driver.gpu, address)
    }

    fn store<T: Pod>(&self, address: u64, value: T) -> Result<(), BadAccess> {
        self.driver.gpu.memory().write(address, bytemuck::bytes_of(&value))
    }
}

fn page_fault(access: BadAccess, gpu_id: u32) -> MemoryException {
    let none = MemoryException { gpu_id, ..Zeroable::zeroed() };
    let (address, exception) = match access {
        BadAccess::Read { address, .. } | BadAccess::Write { address, .. } => {
            (address, MemoryException { not_present: 1, ..none })
        }
        BadAccess::ReadOnly { address, .. } => (address, MemoryException { read_only: 1, ..none }),
        BadAccess::Execute { address } => (address, MemoryException { no_execute: 1, ..none }),
    };
    MemoryException { address: address & !0xfff, ..exception }
}
