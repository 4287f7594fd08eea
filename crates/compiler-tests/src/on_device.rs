//! Compares the interpreter with a device that is reached through the OpenCL API.
//!
//! That tests a whole implementation. If it is another one, it tests our front end too, which the interpreter shares
//! with all our compiled code.

use anyhow::{Context, Result};
use weft_interp::Settings;
use weft_ir::launch::Machine;
use weft_ir::{Kernel, Space};

use crate::arguments::{Argument, Arguments};
use crate::case::Case;
use crate::isolate::FORM;
use crate::opencl::Device;
use crate::stages;

/// A device may specialise a kernel once it has seen the same launch again.
const RUNS: usize = 3;

pub fn check(source: &str, device: &Device) -> Result<()> {
    println!("{FORM}source");
    let case = Case::parse(source)?;
    let module = stages::translate(&case.source, &case.options)?;
    let kernel = &module.kernels[0];
    if let Some(feature) = &case.needs {
        let probe = format!("#ifndef {feature}\nkernel void {}() {{}}\n#endif", kernel.name);
        if device.build(&probe, "-cl-std=CL3.0", kernel).is_ok() {
            return Ok(());
        }
    }
    let arguments = Arguments::given(&case, kernel)?;
    let expected = arguments.expected(&case)?;
    let source = with_offsets_added(source, kernel, &arguments)?;
    // Program-scope variables would carry one run's results into the next.
    let runs = if module.globals.values().any(|global| global.space == Space::Global) { 1 } else { RUNS };
    for launch in &case.launches {
        println!("{FORM}device");
        let built = device.build(&source, &case.options, kernel)?;
        let usual = Settings::default();
        let machine = Machine { sub_group_size: built.sub_group_size().unwrap_or(1), ..usual.machine };
        let interpret = |settings: Settings| {
            let settled = stages::with_fast_math_settled(&module, &settings.machine);
            stages::interpret(&settled, &launch.range, &arguments, &settings)
        };
        let reference = interpret(Settings { machine, ..usual })?;
        // The API does not tell what a device's estimates are. Results that rest on them have only the test's own word.
        let rough = interpret(Settings {
            machine: Machine { fine_estimates: true, special_functions: true, ..machine },
            recip_estimate: |x| 1.3 / x,
            rsqrt_estimate: |x| 1.3 / x.sqrt(),
            special_error: |x| 1.3 * x + 0.1,
            ..usual
        })?;
        for _ in 0..runs {
            let compare = || {
                let results = built.run(launch, &arguments)?;
                if !case.open {
                    results.meet(&arguments, &expected, case.tolerance)?;
                }
                if !case.open && rough.objects == reference.objects {
                    results.agree(&reference, &arguments, case.tolerance)?;
                }
                anyhow::Ok(())
            };
            compare().with_context(|| format!("with {}", launch.text))?;
        }
    }
    Ok(())
}

/// A sub-buffer can start only at a coarse alignment, so the kernel itself moves each pointer that is to start later.
fn with_offsets_added(source: &str, kernel: &Kernel, arguments: &Arguments) -> Result<String> {
    let moves = arguments.each.iter().zip(&kernel.params).filter_map(|(argument, param)| match argument {
        Argument::Pointer { offset: offset @ 1.., .. } => Some(format!(" {0} += {offset} / sizeof *{0};", param.name)),
        _ => None,
    });
    let moves: String = moves.collect();
    if moves.is_empty() {
        return Ok(source.into());
    }
    let head = source.rfind(&format!(" {}(", kernel.name));
    let body =
        head.and_then(|head| Some(head + source[head..].find('{')? + 1)).context("the kernel has no plain head")?;
    Ok([&source[..body], &moves, &source[body..]].concat())
}
