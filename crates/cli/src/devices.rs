//! `weftcl devices`

use std::io::{self, Write};

use anyhow::Result;
use opencl_sys::*;

use crate::driver::Driver;

pub fn list() -> Result<()> {
    let mut out = io::stdout().lock();
    for (index, device) in Driver::load()?.devices(CL_DEVICE_TYPE_ALL)?.into_iter().enumerate() {
        let kind = if device.number(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_GPU != 0 { "GPU" } else { "CPU" };
        let gibibytes = device.number(CL_DEVICE_GLOBAL_MEM_SIZE)? as f64 / f64::from(1 << 30);
        writeln!(out, "{index}: {} ({kind})", device.text(CL_DEVICE_NAME)?)?;
        writeln!(out, "   version        {}", device.text(CL_DEVICE_VERSION)?)?;
        writeln!(out, "   compute units  {}", device.number(CL_DEVICE_MAX_COMPUTE_UNITS)?)?;
        writeln!(out, "   memory         {gibibytes:.1} GiB")?;
    }
    Ok(())
}
