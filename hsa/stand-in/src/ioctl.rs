//! The requests of `linux/kfd_ioctl.h` and their arguments, as far as they are answered.

use bytemuck::{Pod, Zeroable};

pub const GET_VERSION: u8 = 0x01;
pub const CREATE_QUEUE: u8 = 0x02;
pub const DESTROY_QUEUE: u8 = 0x03;
pub const SET_MEMORY_POLICY: u8 = 0x04;
pub const GET_CLOCK_COUNTERS: u8 = 0x05;
pub const UPDATE_QUEUE: u8 = 0x07;
pub const CREATE_EVENT: u8 = 0x08;
pub const DESTROY_EVENT: u8 = 0x09;
pub const SET_EVENT: u8 = 0x0a;
pub const WAIT_EVENTS: u8 = 0x0c;
pub const SET_SCRATCH_BACKING_VA: u8 = 0x11;
pub const SET_TRAP_HANDLER: u8 = 0x13;
pub const GET_PROCESS_APERTURES: u8 = 0x14;
pub const ACQUIRE_VM: u8 = 0x15;
pub const ALLOCATE_MEMORY: u8 = 0x16;
pub const FREE_MEMORY: u8 = 0x17;
pub const MAP_MEMORY: u8 = 0x18;
pub const UNMAP_MEMORY: u8 = 0x19;
pub const SET_CU_MASK: u8 = 0x1a;
pub const SET_XNACK_MODE: u8 = 0x21;
pub const AVAILABLE_MEMORY: u8 = 0x23;
pub const RUNTIME_ENABLE: u8 = 0x25;

macro_rules! arguments {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type),* }
    )*};
}

arguments! {
    CreateQueue {
        ring: u64,
        write_index: u64,
        read_index: u64,
        doorbell_offset: u64,
        ring_bytes: u32,
        gpu_id: u32,
        queue_type: u32,
        percentage: u32,
        priority: u32,
        queue_id: u32,
        end_of_pipe_buffer: [u64; 2],
        save_area: u64,
    }
    UpdateQueue { ring: u64, queue_id: u32, ring_bytes: u32, percentage: u32, priority: u32 }
    ClockCounters { gpu: u64, cpu: u64, system: u64, system_hz: u64 }
    GetApertures { apertures: u64, count: u32, pad: u32 }
    Apertures { lds: [u64; 2], scratch: [u64; 2], virtual_memory: [u64; 2], gpu_id: u32, pad: u32 }
    Allocate { address: u64, bytes: u64, handle: u64, offset: u64, gpu_id: u32, flags: u32 }
    Map { handle: u64, gpu_ids: u64, gpus: u32, succeeded: u32 }
    CreateEvent {
        page_offset: u64,
        trigger_data: u32,
        event_type: u32,
        auto_reset: u32,
        node_id: u32,
        event_id: u32,
        slot: u32,
    }
    WaitEvents { events: u64, count: u32, for_all: u32, timeout_ms: u32, timed_out: u32 }
    MemoryException {
        not_present: u32,
        read_only: u32,
        no_execute: u32,
        imprecise: u32,
        address: u64,
        gpu_id: u32,
        error_type: u32,
    }
    EventData { exception: MemoryException, extension: u64, event_id: u32, pad: u32 }
    RuntimeEnable { debug: u64, mode: u32, capabilities: u32 }
}
