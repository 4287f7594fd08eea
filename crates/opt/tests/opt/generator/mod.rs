//! Random, well-defined IR, biased towards the shapes that rules and passes look for.

mod expressions;
mod statements;

use fastrand::Rng;
use strum::IntoEnumIterator;
use weft_ir::variables::{Variable, Variables};
use weft_ir::{
    BinaryOp, Block, Builder, Function, Global, GlobalId, Inlining, Kernel, KernelParam, Linkage, Memory, Module,
    ParamKind, Query, Space, Type, Value,
};

/// The bytes of each buffer that belong to one work-item.
pub const SHARE: i64 = 128;
pub const SLOT_SIZE: i64 = 32;
const INTEGERS: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64];
const GENERIC: Type = Type::ptr(Space::Generic);
const HELPER_PARAMS: [Type; 5] = [GENERIC, GENERIC, Type::I32, Type::I64, Type::ptr(Space::Constant)];

/// A module whose kernel takes two buffers, an `i32`, an `i64`, and a struct by value.
pub fn module(seed: u64) -> Module {
    let (mut rng, mut module) = (Rng::with_seed(seed), Module::default());
    module.globals.push(Global {
        name: "table".into(),
        linkage: Linkage::Internal,
        space: Space::Constant,
        size: 2 * SLOT_SIZE as u64,
        align: 8,
        data: (0..SLOT_SIZE + 8).map(|_| rng.u8(..)).collect(),
        relocations: Vec::new(),
    });
    module.functions.push(mixer());
    for index in 0..rng.usize(0..4) {
        let mut helper = Function::new(format!("helper{index}"), Linkage::Internal, &HELPER_PARAMS, &[Type::I32]);
        Generator::fill(&mut helper, &mut rng, index);
        helper.inlining = if rng.bool() { Inlining::Never } else { Inlining::Free };
        module.functions.push(helper);
    }
    let kinds = [Space::Global; 2]
        .map(ParamKind::Pointer)
        .into_iter()
        .chain([Type::I32, Type::I64].map(ParamKind::Scalar))
        .chain([ParamKind::Bytes { size: SLOT_SIZE as u32, align: 8 }]);
    let param = |kind| KernelParam { name: "p".into(), type_name: "t".into(), qualifiers: Default::default(), kind };
    let params: Vec<KernelParam> = kinds.map(param).collect();
    let types: Vec<Type> = params.iter().map(|param| param.kind.ty()).collect();
    let mut body = Function::new("k", Linkage::Export, &types, &[]);
    Generator::fill(&mut body, &mut rng, module.functions.len() - 1);
    let function = module.functions.push(body);
    module.kernels.push(Kernel { name: "k".into(), function, params, attributes: Default::default() });
    module
}

/// The first function, which is pure although it uses memory of its own. The helpers follow it.
fn mixer() -> Function {
    let text = "fn @mixer internal (x: i32) -> i32 {
        slot $0 \"word\" size 4 align 4
        store.a4 $0, x
        low: i32 = and x, i32 3
        index: i64 = zext low
        at: private* = ptradd $0, index
        byte: i8 = load.a1 at
        mixed: i32 = sext byte
        return mixed
    }";
    weft_ir::text::parse(text).unwrap().functions.values().next().unwrap().clone()
}

struct Generator<'a> {
    builder: Builder<'a>,
    rng: &'a mut Rng,
    variables: Variables,
    assignable: Vec<(Variable, Type)>,
    counters: Vec<Variable>,
    /// Values of the current block, to use again.
    recent: Vec<Value>,
    /// Each has at least `SLOT_SIZE` bytes.
    objects: Vec<Value>,
    cursor: Variable,
    table: Value,
    exits: Vec<Block>,
    helpers: usize,
}

impl<'a> Generator<'a> {
    fn fill(function: &'a mut Function, rng: &'a mut Rng, helpers: usize) {
        let (params, is_kernel) = (function.params().to_vec(), function.returns.is_empty());
        let mut variables = Variables::default();
        let cursor = variables.declare(function.undef(GENERIC));
        let mut builder = Builder::new(function, Function::ENTRY);
        let table = if rng.bool() { params[4] } else { builder.global(GlobalId::default(), Space::Constant) };
        let (assignable, counters, recent, objects, exits) = Default::default();
        let mut this =
            Self { builder, rng, variables, assignable, counters, recent, objects, cursor, table, exits, helpers };
        let id = this.builder.query(Query::GlobalId, 0);
        let own = this.builder.binary_with(BinaryOp::Mul, id, if is_kernel { SHARE } else { 0 });
        this.objects = params[..2].iter().map(|&buffer| this.builder.ptr_add(buffer, own)).collect();
        for _ in 0..2 {
            let slot = this.builder.function.add_slot("", SLOT_SIZE as u64, 8);
            let address = this.builder.function.slot_address(slot);
            this.builder.copy_memory(address, this.rng.bool().then_some(this.objects[0]), SLOT_SIZE as u64, 4);
            this.objects.push(address);
        }
        this.move_cursor();
        this.recent = vec![id, params[2], params[3]];
        for ty in INTEGERS {
            let source = this.recent[this.rng.usize(0..3)];
            let first = this.builder.resize(source, ty, this.rng.bool());
            let variable = this.declare(first);
            this.assignable.push((variable, ty));
        }
        this.statements(if is_kernel { 3 } else { 1 });
        let result = this.integer(Type::I32, 2);
        if !is_kernel {
            this.builder.ret(&[result]);
        } else {
            for (index, (variable, _)) in (8..).zip(this.assignable.clone()) {
                let (value, pointer) = (this.read(variable), this.builder.ptr_offset(this.objects[0], 8 * index));
                this.builder.store(pointer, value, Memory::aligned(1));
            }
            this.builder.ret(&[]);
        }
        this.variables.finish(this.builder.function);
    }

    fn is_kernel(&self) -> bool {
        self.builder.function.returns.is_empty()
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn any<T: IntoEnumIterator + Copy>(&mut self, wanted: impl Fn(&T) -> bool) -> T {
        self.pick(&T::iter().filter(wanted).collect::<Vec<_>>())
    }

    fn declare(&mut self, first: Value) -> Variable {
        let variable = self.variables.declare(self.builder.function.undef(self.builder.ty(first)));
        self.write(variable, first);
        variable
    }

    fn read(&mut self, variable: Variable) -> Value {
        self.variables.read(self.builder.function, self.builder.block, variable)
    }

    fn write(&mut self, variable: Variable, value: Value) {
        self.variables.write(self.builder.block, variable, value);
    }

    fn enter(&mut self, block: Block) {
        self.builder.block = block;
        self.recent.clear();
    }

    fn blocks<const N: usize>(&mut self) -> [Block; N] {
        [(); N].map(|()| self.builder.function.add_block())
    }
}
