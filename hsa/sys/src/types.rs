use std::ffi::c_void;
use std::mem::offset_of;

use bytemuck::Zeroable;

/// A type's name and size, then each declared field's name, type and offset.
pub type Layout = (&'static str, usize, &'static [(&'static str, &'static str, usize)]);

macro_rules! types {
    (
        enums { $($enum:ident),* $(,)? }
        handles { $($handle:ident),* $(,)? }
        $($(#[$doc:meta])* struct $name:ident { $($field:ident: $type:ty),* $(,)? })*
    ) => {
        // Integers, because newer runtimes add values.
        $(pub type $enum = u32;)*
        types!(@structs [$($enum)*]
            $($handle { handle: u64 })*
            $($(#[$doc])* $name { $($field: $type),* })*);
    };
    (@structs [$($enum:ident)*] $($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Zeroable)]
            #[repr(C)]
            pub struct $name { $(pub $field: $type),* }
        )*

        pub const LAYOUTS: &[Layout] = &[
            $((stringify!($enum), size_of::<$enum>(), &[]),)*
            $((
                stringify!($name),
                size_of::<$name>(),
                &[$((stringify!($field), stringify!($type), offset_of!($name, $field))),*],
            ),)*
        ];
    };
}

types! {
    enums {
        hsa_agent_info_t,
        hsa_amd_event_type_t,
        hsa_amd_memory_pool_info_t,
        hsa_amd_pointer_type_t,
        hsa_default_float_rounding_mode_t,
        hsa_executable_symbol_info_t,
        hsa_isa_info_t,
        hsa_profile_t,
        hsa_signal_condition_t,
        hsa_status_t,
        hsa_system_info_t,
        hsa_wait_state_t,
    }
    handles {
        hsa_agent_t,
        hsa_amd_memory_pool_t,
        hsa_code_object_reader_t,
        hsa_executable_symbol_t,
        hsa_executable_t,
        hsa_isa_t,
        hsa_loaded_code_object_t,
        hsa_signal_t,
    }
    struct hsa_queue_t {
        r#type: u32,
        features: u32,
        base_address: *mut c_void,
        doorbell_signal: hsa_signal_t,
        size: u32,
        reserved1: u32,
        id: u64,
    }
    struct hsa_kernel_dispatch_packet_t {
        header: u16,
        setup: u16,
        workgroup_size_x: u16,
        workgroup_size_y: u16,
        workgroup_size_z: u16,
        reserved0: u16,
        grid_size_x: u32,
        grid_size_y: u32,
        grid_size_z: u32,
        private_segment_size: u32,
        group_segment_size: u32,
        kernel_object: u64,
        kernarg_address: *mut c_void,
        reserved2: u64,
        completion_signal: hsa_signal_t,
    }
    /// The runtime fills in no more than `size` bytes, so it may know of later fields.
    struct hsa_amd_pointer_info_t {
        size: u32,
        r#type: hsa_amd_pointer_type_t,
        agentBaseAddress: *mut c_void,
        hostBaseAddress: *mut c_void,
        sizeInBytes: usize,
        userData: *mut c_void,
        agentOwner: hsa_agent_t,
        global_flags: u32,
    }
    struct hsa_amd_profiling_dispatch_time_t {
        start: u64,
        end: u64,
    }
    struct hsa_amd_gpu_memory_fault_info_t {
        agent: hsa_agent_t,
        virtual_address: u64,
        fault_reason_mask: u32,
    }
    /// Of its union, only the member for `HSA_AMD_GPU_MEMORY_FAULT_EVENT` is declared.
    struct hsa_amd_event_t {
        event_type: hsa_amd_event_type_t,
        memory_fault: hsa_amd_gpu_memory_fault_info_t,
    }
}

pub type Visitor<T> = unsafe extern "C" fn(T, *mut c_void) -> hsa_status_t;
pub type QueueCallback = unsafe extern "C" fn(hsa_status_t, *mut hsa_queue_t, *mut c_void);
pub type hsa_amd_system_event_callback_t = Visitor<*const hsa_amd_event_t>;
pub type Allocator = Option<unsafe extern "C" fn(usize) -> *mut c_void>;
