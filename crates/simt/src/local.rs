//! A block's local memory: one area with the variables first, and then the arguments.

use weft_ir::storage::Storage;
use weft_ir::{BinaryOp, EntitySet, Global, Linkage, Module, Op, Space, Type};
use weft_opt::analysis::structure::uses;

use crate::Input;
use crate::environment::substitute;

/// Aligns local variables for wide accesses, and makes room in each for the `groups` of a block.
pub fn replicate(module: &mut Module, groups: u32) {
    for global in module.globals.values_mut().filter(|global| global.space == Space::Local) {
        if global.size >= 16 {
            global.align = global.align.max(16);
        }
        global.size = global.size.next_multiple_of(global.align.into()) * u64::from(groups);
    }
}

/// Replaces local variables and arguments by places in one new variable, and gives the bytes of the former.
pub fn lay_out(module: &mut Module, inputs: &mut Vec<Input>) -> u64 {
    let mut used = EntitySet::new();
    for function in module.functions.values() {
        for value in weft_ir::cfg::reverse_postorder(function).into_iter().flat_map(|block| uses(function, block)) {
            if let Op::Global(id) = function[value].op {
                used.insert(id);
            }
        }
    }
    let storage = Storage::new(module, |id| used.contains(id) && module.globals[id].space == Space::Local);
    let size = storage.size.next_multiple_of(16);
    let area = module.globals.push(Global {
        name: "local memory".into(),
        linkage: Linkage::Internal,
        space: Space::Local,
        size,
        align: storage.align.max(128) as u32,
        data: Vec::new(),
        relocations: Vec::new(),
    });
    for (id, function) in &mut module.functions {
        let arguments = if id == module.kernels[0].function { inputs.clone() } else { Vec::new() };
        let params = function.params().to_vec();
        substitute(function, inputs, |place, value| {
            let inst = Some(&place.builder.function[value]).filter(|inst| inst.ty.space() == Some(Space::Local))?;
            let offset = match inst.op {
                Op::Global(variable) => place.builder.int(Type::I64, storage.offsets[variable]? as i64),
                _ => {
                    let &Input::Argument(index) = arguments.get(params.iter().position(|&param| param == value)?)?
                    else {
                        return None;
                    };
                    let units = place.input(Input::LocalStart(index), Type::I32);
                    let units = place.builder.resize(units, Type::I64, false);
                    place.builder.binary_with(BinaryOp::Shl, units, 4)
                }
            };
            let start = place.builder.global(area, Space::Local);
            Some(place.builder.ptr_add(start, offset))
        });
    }
    size
}
