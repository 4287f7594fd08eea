//! Runs a kernel's forms for a GPU on the interpreter, and has their PTX assembled.

use std::io::Write;
use std::process::Command;

use anyhow::{Result, ensure};
use weft_interp::{Memory, Settings};
use weft_ir::launch::{Facts, NdRange};
use weft_ir::storage::Storage;
use weft_ir::{Function, Module, Op, Space, Type, Value, verify};
use weft_simt::{Input, Lowered, Plan, Traits, printing};

use crate::arguments::{Argument, Arguments};
use crate::results::Results;

/// A wide load may read the rest of this many aligned bytes.
const RUN: usize = 16;

/// Plans of every kind. Those that do not suit a kernel are passed over.
pub fn forced_plans() -> [Plan; 9] {
    // A small copy of a histogram leaves some updates for the buffer itself.
    let table_bytes = |threads: Option<[u32; 2]>| threads.map_or(0, |[width, _]| 4 * width);
    let tuned = |items, apart, threads, groups| Plan {
        items,
        apart,
        threads,
        groups,
        table_bytes: table_bytes(threads),
        keeps_arrays: groups == 2,
        tuned: true,
    };
    [
        Plan::PLAIN,
        tuned([4, 1], false, Some([8, 1]), 1),
        tuned([2, 1], true, Some([4, 2]), 1),
        tuned([2, 2], false, None, 1),
        tuned([2, 2], true, None, 2),
        tuned([1, 1], false, Some([32, 1]), 1),
        tuned([8, 1], false, None, 2),
        tuned([4, 1], true, None, 4),
        tuned([1, 1], false, None, 2),
    ]
}

pub fn plan_name(plan: &Plan) -> String {
    let ([x, y], apart) = (plan.items, if plan.apart { ",apart" } else { "" });
    if plan.tuned { format!("{x},{y},{}{apart}", plan.groups) } else { "plain".into() }
}

pub fn traits(facts: Facts, range: &NdRange, arguments: &Arguments) -> Traits {
    let is_aligned = |argument: &Argument| !matches!(argument, Argument::Pointer { offset, .. } if offset % RUN != 0);
    let knows = facts.small_ids;
    let whole = range.global.map(|size| if knows { size.trailing_zeros() as u8 } else { 0 });
    Traits { facts, aligned: knows && arguments.each.iter().all(is_aligned), whole }
}

pub struct Form<'a> {
    source: &'a Module,
    storage: Storage,
    pub lowered: Lowered,
    most_threads: u32,
}

impl<'a> Form<'a> {
    /// Nothing if the plan does not suit the kernel, or a GPU cannot run it.
    pub fn new(source: &'a Module, traits: &Traits, plan: &Plan) -> Result<Option<Self>> {
        let storage = Storage::new(source, |id| source.globals[id].space != Space::Local);
        let mut module = source.clone();
        weft_simt::optimise(&mut module, &traits.facts, plan);
        let Ok(lowered) = weft_simt::lower(module, traits, plan, &storage.offsets) else { return Ok(None) };
        verify::module(&lowered.module)?;
        let most_threads = lowered.interface.most_threads(traits.facts.local_size);
        Ok(Some(Self { source, storage, lowered, most_threads }))
    }

    /// Makes the PTX, and assembles it if `PTXAS` names NVIDIA's assembler.
    pub fn assemble(&self) -> Result<()> {
        let ptx = weft_llvm::ptx(&self.lowered.module, 90, &[self.most_threads])?;
        let Some(ptxas) = std::env::var_os("PTXAS") else { return Ok(()) };
        let mut file = tempfile::Builder::new().suffix(".ptx").tempfile()?;
        file.write_all(ptx.as_bytes())?;
        let output = Command::new(ptxas).args(["-arch=sm_90", "-O0", "-o", "/dev/null"]).arg(file.path()).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    pub fn interpret(&self, range: &NdRange, arguments: &Arguments, settings: &Settings) -> Result<Results> {
        let (Lowered { module, interface }, mut memory) = (&self.lowered, Memory::default());
        let padded = |bytes: &[u8]| [bytes, &vec![0; bytes.len().next_multiple_of(RUN) - bytes.len()]].concat();
        let addresses: Vec<u64> = arguments
            .objects
            .iter()
            .map(|object| memory.add(&object.name, object.space, padded(&object.bytes)))
            .collect();
        let variables = memory.add("variables", Space::Global, padded(&vec![0; self.storage.size as usize]));
        let address = |id| self.storage.offsets[id].map_or(0, |offset| variables + offset);
        self.storage.initialise(self.source, memory.bytes_mut(variables), address);
        let room = if interface.inputs.contains(&Input::Printed) { 1 << 20 } else { 8 };
        let printed = memory.add("printed", Space::Global, vec![0; room]);
        let argument = |input| match input {
            Input::Argument(index) => arguments.each[index].word(&addresses),
            Input::Piece(index, offset, ty) => {
                let Argument::Pointer { object, .. } = arguments.each[index] else { unreachable!("it has bytes") };
                word(&arguments.objects[object].bytes[offset as usize..][..ty.bytes() as usize])
            }
            Input::Printed => printed,
            _ => variables,
        };

        let mut module = module.clone();
        module.functions.values_mut().for_each(split_wide_accesses);
        let area = module.globals.values_mut().next_back().expect("local memory comes last");
        area.size = interface.block_bytes(|index| argument(Input::Argument(index)));
        let types = module.functions[module.kernels[0].function].param_types();
        for grid in interface.grids(range) {
            ensure!(grid.threads.iter().product::<u32>() <= self.most_threads, "{grid:?} has too many threads");
            let words = interface.words(range, &grid, argument).zip(&types);
            let words: Vec<_> = words.map(|(word, ty)| weft_interp::Argument::Word(word & ty.ones())).collect();
            let local = grid.threads.map(u64::from);
            let global = [0, 1, 2].map(|dim| local[dim] * u64::from(grid.blocks[dim]));
            let threads = NdRange { dims: 3, offset: [0; 3], global, local };
            weft_interp::run(&module, &module.kernels[0], &threads, &words, &mut memory, settings)?;
        }

        let mut objects = Vec::new();
        for (object, &address) in arguments.objects.iter().zip(&addresses) {
            let (own, beyond) = memory.bytes(address).split_at(object.bytes.len());
            ensure!(beyond.iter().all(|&byte| byte == 0), "memory beside `{}` was written", object.name);
            objects.push(own.to_vec());
        }
        let words: Vec<u64> = memory.bytes(printed).chunks(8).map(word).collect();
        let byte = |at: u64| memory.bytes(variables).get(at.wrapping_sub(variables) as usize).copied();
        Ok(Results { objects, printed: printing::text(&words[1..], byte) })
    }
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The interpreter has no vectors. The first lane of each keeps the alignment of the whole, so that this is checked.
fn split_wide_accesses(function: &mut Function) {
    let mut lanes = std::collections::HashMap::<Value, Vec<Value>>::new();
    weft_opt::rewrite(function, |builder, value| {
        let inst = builder.function[value].clone();
        let lane = |index: usize| builder.function.as_const(inst.args[index]).expect("lanes are constant") as usize;
        let of_lane = |memory, ty: Type, lane: usize| {
            if lane == 0 { memory } else { weft_ir::Memory::aligned(ty.bytes() as u16) }
        };
        match inst.op {
            Op::Extract => return Some(lanes[&inst.args[0]][lane(1)]),
            Op::Insert => {
                let mut all =
                    lanes.get(&inst.args[0]).cloned().unwrap_or_else(|| vec![inst.args[1]; inst.ty.lanes.into()]);
                all[lane(2)] = inst.args[1];
                lanes.insert(value, all);
            }
            Op::Load(memory) if inst.ty.is_vector() => {
                let (ty, mut all) = (inst.ty.lane(), Vec::new());
                for lane in 0..inst.ty.lanes.into() {
                    let pointer = builder.ptr_offset(inst.args[0], lane as i64 * i64::from(ty.bytes()));
                    all.push(builder.load(ty, pointer, of_lane(memory, ty, lane)));
                }
                lanes.insert(value, all);
            }
            Op::Store(memory) if builder.ty(inst.args[1]).is_vector() => {
                for (lane, &word) in lanes[&inst.args[1]].iter().enumerate() {
                    let ty = builder.ty(word);
                    let pointer = builder.ptr_offset(inst.args[0], lane as i64 * i64::from(ty.bytes()));
                    builder.store(pointer, word, of_lane(memory, ty, lane));
                }
            }
            _ => return None,
        }
        // Only instructions that are replaced too use it, and they know it by its old name.
        Some(builder.function.undef(Type::BOOL))
    });
}
