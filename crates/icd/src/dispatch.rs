//! How the loader finds entry points: the dispatch table that every handle points to, and the lookup by name.

use std::ffi::c_char;
use std::mem::offset_of;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use weft_runtime::Platform;

use crate::ffi::{Handle, In, Out};

type Address = *const ();

const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<Address>();

#[repr(transparent)]
struct Table([Address; ENTRIES]);

// SAFETY: it only holds the addresses of functions.
unsafe impl Sync for Table {}

/// Sets an entry of the table, at the place that the Khronos header gives its name.
macro_rules! place {
    ($table:ident, $name:ident, $function:expr) => {
        $table[offset_of!(cl_icd_dispatch, $name) / size_of::<Address>()] = $function as Address
    };
}

macro_rules! entry_points {
    (
        in_table { $($module:ident: $($name:ident)*;)* }
        by_name_only { $($other_module:ident: $($other:ident)*;)* }
    ) => {
        const fn place_entry_points(table: &mut [Address; ENTRIES]) {
            $($(place!(table, $name, crate::$module::$name);)*)*
        }

        fn entry_point(name: &str) -> Option<Address> {
            match name {
                $($(stringify!($name) => Some(crate::$module::$name as Address),)*)*
                $($(stringify!($other) => Some(crate::$other_module::$other as Address),)*)*
                _ => None,
            }
        }
    };
}

entry_points! {
    in_table {
        buffer: clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clEnqueueMapBuffer clEnqueueReadBuffer
            clEnqueueReadBufferRect clEnqueueWriteBuffer clEnqueueWriteBufferRect clEnqueueCopyBuffer
            clEnqueueCopyBufferRect clEnqueueFillBuffer;
        context: clCreateContext clCreateContextFromType clGetContextInfo clSetContextDestructorCallback clRetainContext
            clReleaseContext;
        device: clGetDeviceIDs clRetainDevice clReleaseDevice clCreateSubDevices clGetDeviceAndHostTimer clGetHostTimer;
        device_queries: clGetDeviceInfo;
        event: clWaitForEvents clCreateUserEvent clSetUserEventStatus clSetEventCallback clGetEventInfo
            clGetEventProfilingInfo clRetainEvent clReleaseEvent;
        image: clCreateImageWithProperties clCreateImage clCreateImage2D clCreateImage3D clGetSupportedImageFormats
            clGetImageInfo;
        image_commands: clEnqueueMapImage clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage
            clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueFillImage;
        kernel: clCreateKernel clCreateKernelsInProgram clCloneKernel clSetKernelArg clSetKernelArgSVMPointer
            clSetKernelExecInfo clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo clGetKernelSubGroupInfo
            clRetainKernel clReleaseKernel;
        launch: clEnqueueNDRangeKernel clEnqueueTask clGetKernelSuggestedLocalWorkSize clEnqueueNativeKernel;
        memory: clSetMemObjectDestructorCallback clGetMemObjectInfo clEnqueueUnmapMemObject clEnqueueMigrateMemObjects
            clCreatePipe clGetPipeInfo clRetainMemObject clReleaseMemObject;
        platform: clGetPlatformIDs clGetPlatformInfo clUnloadPlatformCompiler clUnloadCompiler;
        program: clCreateProgramWithSource clCreateProgramWithIL clCreateProgramWithBinary
            clCreateProgramWithBuiltInKernels clSetProgramReleaseCallback clSetProgramSpecializationConstant
            clBuildProgram clCompileProgram clLinkProgram clGetProgramInfo clGetProgramBuildInfo clRetainProgram
            clReleaseProgram;
        queue: clCreateCommandQueue clCreateCommandQueueWithProperties clSetDefaultDeviceCommandQueue
            clGetCommandQueueInfo clSetCommandQueueProperty clFlush clFinish clEnqueueMarkerWithWaitList
            clEnqueueBarrierWithWaitList clEnqueueMarker clEnqueueBarrier clEnqueueWaitForEvents clRetainCommandQueue
            clReleaseCommandQueue;
        sampler: clCreateSampler clCreateSamplerWithProperties clGetSamplerInfo clRetainSampler clReleaseSampler;
        svm: clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMap clEnqueueSVMUnmap
            clEnqueueSVMMigrateMem clEnqueueSVMMemFill;
        dispatch: clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform;
    }
    by_name_only {
        buffer: clCommandCopyBufferKHR clCommandCopyBufferRectKHR clCommandFillBufferKHR;
        command_buffer: clCreateCommandBufferKHR clFinalizeCommandBufferKHR clEnqueueCommandBufferKHR
            clGetCommandBufferInfoKHR clCommandNDRangeKernelKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR
            clCommandBarrierWithWaitListKHR;
        image: clGetImageRequirementsInfoEXT;
        image_commands: clCommandCopyImageKHR clCommandCopyImageToBufferKHR clCommandCopyBufferToImageKHR
            clCommandFillImageKHR;
        inspection: clInspectProgramWEFTCL;
        kernel: clSetKernelArgDevicePointerEXT;
        mutable_dispatch: clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR;
        platform: clIcdGetPlatformIDsKHR;
        semaphore: clCreateSemaphoreWithPropertiesKHR clEnqueueSignalSemaphoresKHR clEnqueueWaitSemaphoresKHR
            clGetSemaphoreInfoKHR clGetSemaphoreHandleForTypeKHR clRetainSemaphoreKHR clReleaseSemaphoreKHR;
        svm: clCommandSVMMemcpyKHR clCommandSVMMemFillKHR;
    }
}

/// Extension functions that became core under the same name without its suffix.
const PROMOTED: [&str; 4] = [
    "clCreateCommandQueueWithPropertiesKHR",
    "clCreateProgramWithILKHR",
    "clGetKernelSubGroupInfoKHR",
    "clGetKernelSuggestedLocalWorkSizeKHR",
];

/// The loader calls an entry without checking it, so those of the graphics-sharing calls, which we lack, refuse.
/// A C caller removes its own arguments, so one function serves for all that return a code.
extern "C" fn refuse() -> cl_int {
    CL_INVALID_OPERATION
}

/// Refuses a call that returns an object, and gives its code through the argument that follows these.
macro_rules! refusal {
    ($($unused:tt)*) => {{
        extern "C" fn refuse_object($($unused: usize,)* code: Out<cl_int>) -> usize {
            code.set(CL_INVALID_CONTEXT);
            0
        }
        refuse_object
    }};
}

static TABLE: Table = {
    let mut table = [refuse as Address; ENTRIES];
    place_entry_points(&mut table);
    place!(table, clGetKernelSubGroupInfoKHR, crate::kernel::clGetKernelSubGroupInfo);
    place!(table, clCreateEventFromGLsyncKHR, refusal!(_ _));
    place!(table, clCreateFromGLBuffer, refusal!(_ _ _));
    place!(table, clCreateFromGLRenderbuffer, refusal!(_ _ _));
    place!(table, clCreateEventFromEGLSyncKHR, refusal!(_ _ _));
    place!(table, clCreateFromGLTexture, refusal!(_ _ _ _ _));
    place!(table, clCreateFromGLTexture2D, refusal!(_ _ _ _ _));
    place!(table, clCreateFromGLTexture3D, refusal!(_ _ _ _ _));
    place!(table, clCreateFromEGLImageKHR, refusal!(_ _ _ _ _));
    Table(table)
};

pub fn table() -> usize {
    std::ptr::from_ref(&TABLE).expose_provenance()
}

/// Core functions are found too, so that a program can use the library without a loader.
#[unsafe(no_mangle)]
pub extern "C" fn clGetExtensionFunctionAddress(name: In<c_char>) -> Address {
    let name = name.text().unwrap_or_default();
    let name = name.strip_suffix("KHR").filter(|_| PROMOTED.contains(&&*name)).unwrap_or(&name);
    entry_point(name).unwrap_or(std::ptr::null())
}

extern "C" fn clGetExtensionFunctionAddressForPlatform(platform: Handle<Platform>, name: In<c_char>) -> Address {
    platform.get().map_or(std::ptr::null(), |_| clGetExtensionFunctionAddress(name))
}
