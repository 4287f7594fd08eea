//! The platform.

use std::sync::{Arc, LazyLock};

use opencl_sys::*;
use weft_preprocess::{Extension, Extensions};
use weft_runtime::capabilities::VERSION;
use weft_runtime::{Platform, ensure, handle};

use crate::dispatch;
use crate::entry::{call, call_alone};
use crate::ffi::{Handle, Out};
use crate::info::*;

pub const NAME: &str = "WeftCL";
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");
pub const PROFILE: &str = "FULL_PROFILE";

/// Every use of the library starts here.
pub static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| {
    // The library has its own copy of `std`, so this is not the application's hook. Panics are reported as errors.
    std::panic::set_hook(Box::new(|panic| weft_runtime::error::log(format_args!("{panic}"))));
    handle::set_dispatch_table(dispatch::table());
    Platform::new(weft_cpu::device, weft_cuda::devices)
});

/// Null stands for our platform too.
pub fn or_default(platform: Handle<Platform>) -> Handle<Platform> {
    if platform.0 == 0 { Handle::of(&PLATFORM) } else { platform }
}

pub fn version() -> Value {
    text(format!("OpenCL {}.{} {NAME} {RELEASE}", VERSION.0, VERSION.1))
}

pub fn numeric_version() -> Value {
    uint(make_version(VERSION.0, VERSION.1, 0))
}

pub fn extension_names(extensions: Extensions) -> Value {
    text(extensions.iter().filter(|it| !it.is_feature()).map(Extension::name).collect::<Vec<_>>().join(" "))
}

/// The extensions, or else the features of OpenCL C, with their versions.
pub fn with_versions(extensions: Extensions, features: bool) -> Value {
    // The second edition of the loader's interface is optional, and we offer the first.
    let version = |it: Extension| if it == Extension::cl_khr_icd { (1, 0, 0) } else { it.version() };
    versioned(extensions.iter().filter(|it| it.is_feature() == features).map(|it| (it.name(), version(it))))
}

pub extern "C" fn clGetPlatformIDs(room: cl_uint, platforms: Out<Handle<Platform>>, count: Out<cl_uint>) -> cl_int {
    call_alone(|| {
        ensure!(
            !platforms.is_null() || !count.is_null(),
            CL_INVALID_VALUE,
            "platforms and num_platforms are both null"
        );
        platforms.fill(room, &[Handle::of(&PLATFORM)], count)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> cl_int {
    clGetPlatformIDs(room, platforms, count)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: cl_platform_info,
    room: usize,
    value: Out<u8>,
    size_out: Out<usize>,
) -> cl_int {
    let extensions = weft_runtime::capabilities::common_extensions();
    Reply(room, value, size_out).query(or_default(platform), |_| {
        Ok(match name {
            CL_PLATFORM_PROFILE => text(PROFILE),
            CL_PLATFORM_VERSION => version(),
            CL_PLATFORM_NUMERIC_VERSION => numeric_version(),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => text(NAME),
            CL_PLATFORM_EXTENSIONS => extension_names(extensions),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => with_versions(extensions, false),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => ulong(1),
            CL_PLATFORM_ICD_SUFFIX_KHR => text("WEFT"),
            CL_PLATFORM_SEMAPHORE_TYPES_KHR => uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
            _ => return Err(unknown(name)),
        })
    })
}

pub extern "C" fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> cl_int {
    call(platform, |_| Ok(()))
}

pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}
