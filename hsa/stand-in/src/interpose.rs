//! The functions of the C library and of libdrm that ROCr reaches the driver through.
//!
//! Those that C declares as variadic are defined with their last argument spelled out, which
//! Linux's calling conventions pass in the same way.

#![allow(clippy::missing_safety_doc, reason = "each has the contract of the one that it replaces")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulong, c_void};
use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::ffi::OsStringExt;

use crate::driver::Driver;
use crate::machine::MACHINE;
use crate::{Errno, topology};

/// gpu-loader knows by the first word that its counter counts instructions.
const NAME: &CStr = c"Emulated GPU under a stand-in driver";

/// Calls the definition that this library hides.
macro_rules! hidden {
    ($name:literal($($argument:ident: $type:ty),*) -> $result:ty) => {{
        type Function = unsafe extern "C" fn($($type),*) -> $result;
        // SAFETY: that is the function's type, and the arguments are our caller's.
        unsafe {
            let found = libc::dlsym(libc::RTLD_NEXT, $name.as_ptr());
            std::mem::transmute::<*mut c_void, Function>(found)($($argument),*)
        }
    }};
}

pub fn memory_file() -> File {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"stand-in".as_ptr(), libc::MFD_CLOEXEC) };
    assert!(descriptor >= 0, "{}", std::io::Error::last_os_error());
    // SAFETY: the descriptor is new.
    unsafe { File::from_raw_fd(descriptor) }
}

fn returned(result: Result<c_int, Errno>) -> c_int {
    result.unwrap_or_else(|errno| {
        // SAFETY: it is this thread's errno.
        unsafe { *libc::__errno_location() = errno };
        -1
    })
}

/// # Safety
///
/// `path` must be null, or a C string that lasts for `'a`.
unsafe fn text<'a>(path: *const c_char) -> &'a str {
    // SAFETY: the caller's promise.
    if path.is_null() { "" } else { unsafe { CStr::from_ptr(path) }.to_str().unwrap_or("") }
}

/// `None` for a path that is not the driver's.
fn open_ours(path: &str) -> Option<c_int> {
    let file = if let Some(path) = path.strip_prefix(topology::ROOT) {
        topology::file(path).ok_or(libc::ENOENT).map(|contents| {
            let mut file = memory_file();
            file.write_all(contents.as_bytes()).and_then(|()| file.rewind()).expect("memory");
            file
        })
    } else if path != "/dev/kfd" && !path.starts_with("/dev/dri/renderD") {
        return None;
    } else if MACHINE.missing.as_deref() == Some(path) {
        Err(libc::ENOENT)
    } else if MACHINE.forbidden.as_deref() == Some(path) {
        Err(libc::EACCES)
    } else {
        Ok(Driver::get().memory.open())
    };
    Some(returned(file.map(File::into_raw_fd)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the arguments are our caller's.
    unsafe { open64(path, flags, mode) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the path is our caller's.
    open_ours(unsafe { text(path) }).unwrap_or_else(
        || hidden!(c"open64"(path: *const c_char, flags: c_int, mode: c_uint) -> c_int),
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fopen(path: *const c_char, mode: *const c_char) -> *mut libc::FILE {
    // SAFETY: the path is our caller's.
    match open_ours(unsafe { text(path) }) {
        None => hidden!(c"fopen"(path: *const c_char, mode: *const c_char) -> *mut libc::FILE),
        Some(-1) => std::ptr::null_mut(),
        // SAFETY: the descriptor is new, and the mode is our caller's.
        Some(descriptor) => unsafe { libc::fdopen(descriptor, mode) },
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn opendir(path: *const c_char) -> *mut libc::DIR {
    // SAFETY: the path is our caller's.
    let is_nodes = unsafe { text(path) }.strip_prefix(topology::ROOT) == Some("nodes");
    let folder = is_nodes.then(|| topology::nodes_folder().into_os_string().into_vec());
    let folder = folder.and_then(|folder| CString::new(folder).ok());
    let path = folder.as_deref().map_or(path, CStr::as_ptr);
    hidden!(c"opendir"(path: *const c_char) -> *mut libc::DIR)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ioctl(descriptor: c_int, request: c_ulong, argument: *mut u8) -> c_int {
    let (number, kind, size) =
        (request as u8, (request >> 8) as u8, request as usize >> 16 & 0x3fff);
    if kind != b'K' || size == 0 {
        return hidden!(c"ioctl"(descriptor: c_int, request: c_ulong, argument: *mut u8) -> c_int);
    }
    // SAFETY: a request carries the size of its argument, whose pointers are our caller's.
    let result =
        unsafe { Driver::get().control(number, std::slice::from_raw_parts_mut(argument, size)) };
    returned(result.map(|()| 0))
}

#[unsafe(no_mangle)]
pub extern "C" fn drmOpenRender(_minor: c_int) -> c_int {
    Driver::get().memory.open().into_raw_fd()
}

/// A device's handle is a descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_device_initialize(
    _descriptor: c_int,
    major: &mut u32,
    minor: &mut u32,
    device: &mut usize,
) -> c_int {
    (*major, *minor, *device) = (3, 57, drmOpenRender(0) as usize);
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_device_deinitialize(device: usize) -> c_int {
    // SAFETY: the descriptor is the device's own.
    unsafe { libc::close(device as c_int) }
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_device_get_fd(device: usize) -> c_int {
    device as c_int
}

#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_get_marketing_name(_device: usize) -> *const c_char {
    NAME.as_ptr()
}

/// The start of `amdgpu_gpu_info`.
#[repr(C)]
pub struct GpuInfo {
    identity_and_shape: [u32; 18],
    gpu_counter_khz: u32,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_query_gpu_info(_device: usize, info: *mut GpuInfo) -> c_int {
    let gpu_counter_khz = (MACHINE.claimed_clock_hz / 1000) as u32;
    // SAFETY: the caller gives room for the whole structure.
    unsafe { info.write(GpuInfo { identity_and_shape: [0; 18], gpu_counter_khz }) };
    0
}
