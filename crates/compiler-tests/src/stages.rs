//! The steps from source to results on the interpreter.

use anyhow::{Context, Result, anyhow};
use strum::{Display, EnumIter};
use weft_interp::{Memory, Settings};
use weft_ir::launch::{ArgFact, Facts, Machine, NdRange};
use weft_ir::{Flags, Module, ParamKind, link, verify};
use weft_preprocess::{NoIncludes, Options};

use crate::arguments::{Argument, Arguments};
use crate::case::Launch;
use crate::results::Results;

/// The last kernel of `source` with all that it reaches, not optimised.
pub fn translate(source: &str, options: &str) -> Result<Module> {
    let compilation = weft_front::compile(
        "test.cl",
        source.as_bytes(),
        &Options::parse(options)?,
        &NoIncludes,
        weft_builtins::library(),
    );
    let program = compilation.module.ok_or_else(|| anyhow!("{}", compilation.log))?;
    let mut module = link::extract(&program, program.kernels.last().context("there is no kernel")?).module;
    weft_builtins::link(&mut module)?;
    verify::module(&module)?;
    Ok(module)
}

/// Specialisation takes the liberties that fast math allows, once and in the same way for all forms.
pub fn with_fast_math_settled(module: &Module, machine: &Machine) -> Module {
    let mut settled = module.clone();
    let mut insts = module.functions.values().flat_map(|function| function.values.values());
    if insts.any(|inst| inst.flags.intersects(Flags::FAST_MATH | Flags::LOOSE)) {
        weft_opt::specialise(&mut settled, &Facts::default(), machine);
    }
    settled
}

pub fn interpret(module: &Module, range: &NdRange, arguments: &Arguments, settings: &Settings) -> Result<Results> {
    let mut memory = Memory::default();
    let addresses: Vec<u64> =
        arguments.objects.iter().map(|object| memory.add(&object.name, object.space, object.bytes.clone())).collect();
    let each = arguments.each.iter().map(|argument| match *argument {
        Argument::Local { bytes } => weft_interp::Argument::Local(bytes as u64),
        _ => weft_interp::Argument::Word(argument.word(&addresses)),
    });
    let outcome =
        weft_interp::run(module, &module.kernels[0], range, &each.collect::<Vec<_>>(), &mut memory, settings)?;
    Ok(Results {
        objects: addresses.iter().map(|&address| memory.bytes(address).to_vec()).collect(),
        printed: outcome.printed,
    })
}

impl Argument {
    /// What a device is passed, when the objects are at `addresses`.
    pub fn word(self, addresses: &[u64]) -> u64 {
        match self {
            Self::Bits(bits) => bits,
            Self::Pointer { object, offset } => addresses[object] + offset as u64,
            Self::Local { bytes } => bytes as u64,
        }
    }
}

/// How much the compiler is told about a launch.
#[derive(Clone, Copy, PartialEq, Display, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Knowledge {
    Nothing,
    /// The shape of the index space, and which buffers are apart.
    Shape,
    /// The values of arguments too.
    Values,
}

impl Knowledge {
    pub fn facts(self, module: &Module, launch: &Launch, arguments: &Arguments) -> Facts {
        if self == Self::Nothing {
            return Facts::default();
        }
        let NdRange { offset, global, local, .. } = launch.range;
        let points_into =
            |argument: &&Argument, wanted| matches!(argument, Argument::Pointer { object, .. } if *object == wanted);
        let fact = |(argument, kind): (&Argument, ParamKind)| match (*argument, kind) {
            (Argument::Bits(bits), _) if self == Self::Values => ArgFact::Bits(bits),
            (Argument::Pointer { object, .. }, ParamKind::Bytes { .. }) if self == Self::Values => {
                ArgFact::Leading(arguments.objects[object].bytes.clone())
            }
            (Argument::Pointer { object, .. }, _)
                if arguments.each.iter().filter(|other| points_into(other, object)).count() == 1 =>
            {
                ArgFact::Disjoint
            }
            (Argument::Local { .. }, _) => ArgFact::Disjoint,
            _ => ArgFact::Unknown,
        };
        Facts {
            local_size: (launch.has_local_size && launch.range.is_uniform()).then(|| local.map(|size| size as u32)),
            flat: [0, 1, 2].map(|dim| global[dim] == 1 && offset[dim] == 0),
            zero_offset: offset == [0; 3],
            small_ids: (0..3).all(|dim| offset[dim] + global[dim] <= Facts::SMALL_IDS),
            small_objects: true,
            exceeds_caches: false,
            few_items: false,
            likely_size: global.map(|size| size as u32),
            args: arguments
                .each
                .iter()
                .zip(module.kernels[0].params.iter().map(|param| param.kind))
                .map(fact)
                .collect(),
        }
    }
}
