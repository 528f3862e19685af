use std::ffi::{c_char, c_int, c_void};

use libloading::Library;

use crate::OpenError;
use crate::types::*;

macro_rules! api {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        /// The runtime's entry points.
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Api {
            pub(crate) fn resolve(library: &'static Library) -> Result<Self, OpenError> {
                Ok(Self {$(
                    // SAFETY: the type is the one that the headers give this symbol.
                    $name: *unsafe { library.get(stringify!($name)) }
                        .map_err(|_| OpenError::TooOld(stringify!($name)))?,
                )*})
            }
        }

        /// Each function's name, parameters and result.
        pub const FUNCTIONS: &[(&str, &[&str], &str)] =
            &[$((stringify!($name), &[$(stringify!($parameter)),*], stringify!($result))),*];
    };
}

api! {
    hsa_init() -> hsa_status_t;
    hsa_status_string(hsa_status_t, *mut *const c_char) -> hsa_status_t;
    hsa_system_get_info(hsa_system_info_t, *mut c_void) -> hsa_status_t;
    hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t, *mut c_void) -> hsa_status_t;

    hsa_iterate_agents(Visitor<hsa_agent_t>, *mut c_void) -> hsa_status_t;
    hsa_agent_get_info(hsa_agent_t, hsa_agent_info_t, *mut c_void) -> hsa_status_t;
    hsa_agent_iterate_isas(hsa_agent_t, Visitor<hsa_isa_t>, *mut c_void) -> hsa_status_t;
    hsa_isa_get_info_alt(hsa_isa_t, hsa_isa_info_t, *mut c_void) -> hsa_status_t;

    hsa_amd_agent_iterate_memory_pools(hsa_agent_t, Visitor<hsa_amd_memory_pool_t>, *mut c_void) -> hsa_status_t;
    hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t, hsa_amd_memory_pool_info_t, *mut c_void) -> hsa_status_t;
    hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t, usize, u32, *mut *mut c_void) -> hsa_status_t;
    hsa_amd_memory_pool_free(*mut c_void) -> hsa_status_t;
    hsa_amd_agents_allow_access(u32, *const hsa_agent_t, *const u32, *const c_void) -> hsa_status_t;
    hsa_amd_memory_lock_to_pool(*mut c_void, usize, *mut hsa_agent_t, c_int, hsa_amd_memory_pool_t, u32, *mut *mut c_void) -> hsa_status_t;
    hsa_amd_memory_unlock(*mut c_void) -> hsa_status_t;
    hsa_amd_pointer_info(*const c_void, *mut hsa_amd_pointer_info_t, Allocator, *mut u32, *mut *mut hsa_agent_t) -> hsa_status_t;
    hsa_memory_copy(*mut c_void, *const c_void, usize) -> hsa_status_t;

    hsa_code_object_reader_create_from_memory(*const c_void, usize, *mut hsa_code_object_reader_t) -> hsa_status_t;
    hsa_code_object_reader_destroy(hsa_code_object_reader_t) -> hsa_status_t;
    hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t, *const c_char, *mut hsa_executable_t) -> hsa_status_t;
    hsa_executable_load_agent_code_object(hsa_executable_t, hsa_agent_t, hsa_code_object_reader_t, *const c_char, *mut hsa_loaded_code_object_t) -> hsa_status_t;
    hsa_executable_freeze(hsa_executable_t, *const c_char) -> hsa_status_t;
    hsa_executable_destroy(hsa_executable_t) -> hsa_status_t;
    hsa_executable_get_symbol_by_name(hsa_executable_t, *const c_char, *const hsa_agent_t, *mut hsa_executable_symbol_t) -> hsa_status_t;
    hsa_executable_symbol_get_info(hsa_executable_symbol_t, hsa_executable_symbol_info_t, *mut c_void) -> hsa_status_t;

    hsa_signal_create(i64, u32, *const hsa_agent_t, *mut hsa_signal_t) -> hsa_status_t;
    hsa_signal_destroy(hsa_signal_t) -> hsa_status_t;
    hsa_signal_store_screlease(hsa_signal_t, i64) -> ();
    hsa_signal_wait_scacquire(hsa_signal_t, hsa_signal_condition_t, i64, u64, hsa_wait_state_t) -> i64;

    hsa_queue_create(hsa_agent_t, u32, u32, QueueCallback, *mut c_void, u32, u32, *mut *mut hsa_queue_t) -> hsa_status_t;
    hsa_queue_inactivate(*mut hsa_queue_t) -> hsa_status_t;
    hsa_queue_destroy(*mut hsa_queue_t) -> hsa_status_t;
    hsa_queue_add_write_index_relaxed(*const hsa_queue_t, u64) -> u64;
    hsa_queue_load_read_index_scacquire(*const hsa_queue_t) -> u64;
    hsa_amd_profiling_set_profiler_enabled(*mut hsa_queue_t, c_int) -> hsa_status_t;
    hsa_amd_profiling_get_dispatch_time(hsa_agent_t, hsa_signal_t, *mut hsa_amd_profiling_dispatch_time_t) -> hsa_status_t;
}
