//! Tests of the IR through its public interface.

mod eval;
mod graphs;
mod text;
mod variables;
mod verify;

use weft_ir::{Block, EntityRef, Function, Linkage, Module, Terminator, Type};

/// Parses a module that must be sound.
fn module(text: &str) -> Module {
    let module = weft_ir::text::parse(text).unwrap();
    weft_ir::verify::module(&module).unwrap();
    module
}

/// A function of empty blocks with random edges, irreducible cycles among them. Branches test its one parameter.
fn random_graph(rng: &mut fastrand::Rng) -> Function {
    let mut function = Function::new("graph", Linkage::Internal, &[Type::BOOL], &[]);
    let (count, condition) = (rng.usize(2..12), function.params()[0]);
    for _ in 1..count {
        function.add_block();
    }
    for block in function.blocks.keys() {
        let (kind, mut edge) = (rng.u8(..8), || Block::new(rng.usize(1..count)).into());
        function[block].terminator = match kind {
            0 => Terminator::Return(Default::default()),
            1..4 => Terminator::Jump(edge()),
            _ => Terminator::Branch(condition, [edge(), edge()]),
        };
    }
    function
}
