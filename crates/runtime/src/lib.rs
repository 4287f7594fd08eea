//! OpenCL's objects and their behaviour, apart from C types and from any particular device.

pub mod device;
