//! Entry points, and what the host learns about them.

use weft_ir::{self as ir, Args, FuncId, Kernel, KernelParam, Linkage, ParamKind, Qualifiers, Space};

use super::Unit;
use super::places::Address;
use crate::tree::{Function, Variable};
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

impl<'a> Unit<'a> {
    pub(super) fn kernel(&mut self, function: &'a Function<'a>, non_uniform_groups: bool) {
        let variables = function.body.get().map_or(&[][..], |body| body.params);
        let params: Vec<KernelParam> = variables.iter().map(|param| describe(param)).collect();
        let mut entry = self.function_id(function);
        if params.iter().any(|param| matches!(param.kind, ParamKind::Bytes { .. })) {
            entry = self.entry_with_bytes(function, variables, &params);
        }
        let attributes = function.hints.get().attributes(non_uniform_groups);
        self.module.kernels.push(Kernel { name: function.name.into(), function: entry, params, attributes });
    }

    /// A second form of a kernel, which reads its vectors and structs where the host put them. Other kernels call
    /// the first form, like any function.
    fn entry_with_bytes(
        &mut self,
        function: &'a Function<'a>,
        variables: &[&'a Variable<'a>],
        params: &[KernelParam],
    ) -> FuncId {
        let types: Vec<ir::Type> = params.iter().map(|param| param.kind.ty()).collect();
        let id = self.module.functions.push(ir::Function::new(
            format!("{}.entry", function.name),
            Linkage::Internal,
            &types,
            &[],
        ));
        self.define(id, function, |lowerer| {
            for ((&variable, param), value) in
                variables.iter().zip(params).zip(Args::from_slice(lowerer.b.function.params()))
            {
                match param.kind {
                    ParamKind::Bytes { align, .. } => lowerer.bind_to_memory(variable, Address::new(value, align)),
                    _ => lowerer.bind(variable, &[value]),
                }
            }
        });
        id
    }
}
