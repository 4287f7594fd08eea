//! A module made ready to run.

use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::Loops;
use weft_ir::{
    EntityRef, FuncId, Function, GlobalId, Kernel, Linkage, Module, Op, PrimaryMap, Slot, Space, Type, Value,
};

use crate::{Argument, FaultKind, Memory};

pub struct Program<'a> {
    pub module: &'a Module,
    pub routines: PrimaryMap<FuncId, Routine<'a>>,
    pub entry: FuncId,
    pub arguments: Vec<u64>,
    /// The addresses of the objects that each work-group gets afresh.
    pub locals: Vec<u64>,
}

pub struct Routine<'a> {
    pub function: &'a Function,
    pub cfg: Cfg,
    pub loops: Loops,
    /// By value: the bits of each constant that is the same in every call.
    pub constants: Vec<u64>,
    pub undefined: Vec<Value>,
    pub slots: Vec<(Value, Slot)>,
    /// For each instruction of each block.
    pub shortcuts: Vec<Vec<Option<Shortcut>>>,
}

/// Scalar arithmetic or a load, which most instructions are, with all that it takes to run it.
pub struct Shortcut {
    pub op: Op,
    pub ty: Type,
    pub operand_type: Type,
    pub result: usize,
    /// The first fills the places after `count`.
    pub operands: [usize; 3],
    pub count: usize,
}

impl Shortcut {
    fn new(function: &Function, value: Value) -> Option<Self> {
        let (inst, result) = (&function[value], value.index());
        let (op, ty, &first) = (inst.op, inst.ty, inst.args.first()?);
        let operand_type = function[first].ty;
        let operands = [0, 1, 2].map(|at| inst.args.get(at).unwrap_or(&first).index());
        let is_common = matches!(
            op,
            Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Cast(_) | Op::PtrAdd | Op::Load(_)
        );
        (is_common && !ty.is_vector()).then_some(Self {
            op,
            ty,
            operand_type,
            result,
            operands,
            count: inst.args.len(),
        })
    }
}

impl<'a> Program<'a> {
    pub fn load(
        module: &'a Module,
        kernel: &Kernel,
        arguments: &[Argument],
        memory: &mut Memory,
    ) -> Result<Self, FaultKind> {
        let mut addresses: PrimaryMap<GlobalId, u64> = PrimaryMap::new();
        for global in module.globals.values() {
            if global.linkage == Linkage::Import {
                return Err(FaultKind::Undefined(global.name.clone()));
            }
            let mut bytes = global.data.clone();
            bytes.resize(global.size as usize, 0);
            addresses.push(memory.add(&global.name, global.space, bytes));
        }
        let mut locals = Vec::new();
        for (id, global) in &module.globals {
            for relocation in &global.relocations {
                let word = memory.bytes_mut(addresses[id])[relocation.offset as usize..].first_chunk_mut();
                let word = word.expect("a relocation lies within its variable");
                *word = u64::from_le_bytes(*word).wrapping_add(addresses[relocation.target]).to_le_bytes();
            }
            if global.space == Space::Local {
                locals.push(addresses[id]);
            }
        }
        let arguments = arguments.iter().zip(&kernel.params).map(|(argument, param)| match *argument {
            Argument::Word(word) => word,
            Argument::Local(size) => *locals.push_mut(memory.add(&param.name, Space::Local, vec![0; size as usize])),
        });
        let arguments = arguments.collect();
        let routines = module.functions.values().map(|function| Routine::new(function, &addresses)).collect();
        Ok(Self { module, routines, entry: kernel.function, arguments, locals })
    }
}

impl<'a> Routine<'a> {
    fn new(function: &'a Function, addresses: &PrimaryMap<GlobalId, u64>) -> Self {
        let (mut undefined, mut slots) = (Vec::new(), Vec::new());
        let mut constants = Vec::with_capacity(function.values.len());
        for (value, inst) in &function.values {
            constants.push(match inst.op {
                Op::Const(bits) => bits,
                Op::Global(id) => addresses[id],
                _ => 0,
            });
            match inst.op {
                Op::Undef => undefined.push(value),
                Op::Slot(slot) if function.slots.is_valid(slot) => slots.push((value, slot)),
                _ => {}
            }
        }
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let of_block = |insts: &[Value]| insts.iter().map(|&value| Shortcut::new(function, value)).collect();
        let mut shortcuts: Vec<_> = function.blocks.keys().map(|_| Vec::new()).collect();
        cfg.order().iter().for_each(|&block| shortcuts[block.index()] = of_block(&function[block].insts));
        Self { function, cfg, loops, constants, undefined, slots, shortcuts }
    }
}
