//! Entry points, and what the host learns about them.

use weft_ir::{self as ir, Args, FuncId, GlobalId, Kernel, KernelParam, Linkage, ParamKind, Qualifiers, Space};

use super::Unit;
use super::places::{Address, constant_data};
use crate::tree::{Captures, Function, Variable};
use crate::types::{Opaque, Qualified, Type};

fn param_kind(ty: Qualified) -> ParamKind {
    match ty.ty {
        Type::Scalar(scalar) | Type::Atomic(scalar) => ParamKind::Scalar(scalar.ir()),
        Type::Pointer(target) => ParamKind::Pointer(target.quals.space()),
        Type::Opaque(Opaque::Image(kind, access)) => ParamKind::Image(kind, access),
        Type::Opaque(Opaque::Sampler) => ParamKind::Sampler,
        Type::Opaque(Opaque::Queue) => ParamKind::Queue,
        Type::Pipe(_, access) => ParamKind::Pipe(access),
        ty => ParamKind::Bytes { size: ty.size().unwrap_or(0) as u32, align: ty.align() },
    }
}

fn describe(param: &Variable) -> KernelParam {
    let ty = param.ty.get();
    let mut qualifiers = Qualifiers::empty();
    if let Type::Pointer(target) = ty.ty {
        qualifiers.set(Qualifiers::CONST, target.quals.is_const || target.quals.space() == Space::Constant);
        qualifiers.set(Qualifiers::VOLATILE, target.quals.is_volatile);
        qualifiers.set(Qualifiers::RESTRICT, ty.quals.is_restrict);
    }
    KernelParam { name: param.name.into(), type_name: ty.written_name(), qualifiers, kind: param_kind(ty) }
}

fn describe_all(function: &Function) -> Vec<KernelParam> {
    function.body.get().iter().flat_map(|body| body.params).map(|param| describe(param)).collect()
}

impl<'a> Unit<'a> {
    pub(super) fn kernel(&mut self, function: &'a Function<'a>) {
        let params = describe_all(function);
        // Other kernels call it like any function. The host needs a second form if it passes bytes.
        let mut entry = self.function_id(function);
        if params.iter().any(|param| matches!(param.kind, ParamKind::Bytes { .. })) {
            entry = self.entry(format!("{}.entry", function.name), function, &params);
        }
        self.publish(function.name.into(), function, entry, params);
    }

    /// Makes a kernel that runs `block`, and gives the variable that holds its name. Its arguments are the block's
    /// captures, and then the block's own.
    pub(super) fn block_kernel(&mut self, block: &'a Function<'a>) -> GlobalId {
        if let Some(&name) = self.block_kernels.get(&std::ptr::from_ref(block)) {
            return name;
        }
        let name = format!("{}.{}", self.block_prefix, self.block_kernels.len());
        let text = constant_data("name", name.clone().into_bytes(), name.len() as u64 + 1, 1);
        let text = self.module.globals.push(text);
        self.block_kernels.insert(block, text);
        let Captures { size, align, .. } = block.body.get().expect("a block has a body").captures;
        let (type_name, qualifiers) = Default::default();
        let kind = ParamKind::Bytes { size: size as u32, align };
        let mut params = vec![KernelParam { name: "captures".into(), type_name, qualifiers, kind }];
        params.extend(describe_all(block));
        let entry = self.entry(name.clone(), block, &params);
        self.publish(name, block, entry, params);
        text
    }

    fn publish(&mut self, name: String, source: &Function, function: FuncId, params: Vec<KernelParam>) {
        let attributes = source.hints.get().attributes(self.non_uniform_groups);
        self.module.kernels.push(Kernel { name, function, params, attributes });
    }

    /// A form of `function` that reads its vectors, structs and captures where the launch put them.
    fn entry(&mut self, name: String, function: &'a Function<'a>, params: &[KernelParam]) -> FuncId {
        let types: Vec<ir::Type> = params.iter().map(|param| param.kind.ty()).collect();
        let id = self.module.functions.push(ir::Function::new(name, Linkage::Internal, &types, &[]));
        let body = function.body.get().expect("only definitions are kernels");
        self.define(id, function, |lowerer| {
            let mut incoming = params.iter().zip(Args::from_slice(lowerer.b.function.params()));
            if let Some((_, captures)) = function.traits.get().is_block.then(|| incoming.next()).flatten() {
                lowerer.bind_captures(body, captures);
            }
            for (&variable, (param, value)) in body.params.iter().zip(incoming) {
                match param.kind {
                    ParamKind::Bytes { align, .. } => lowerer.bind_to_memory(variable, Address::new(value, align)),
                    _ => lowerer.bind(variable, &[value]),
                }
            }
        });
        id
    }
}
