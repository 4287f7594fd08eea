//! Entry points, and what the host learns about them.

use spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute as Attribute, Op};
use weft_ir::{Kernel, KernelAttributes, KernelParam, ParamKind, Qualifiers, Space};

use crate::binary::{Id, Instruction};
use crate::types::{Kind, Ty, Type};
use crate::unit::Unit;
use crate::{Result, body, ensure, error};

impl Unit<'_> {
    pub fn kernel(&mut self, i: &mut Instruction) -> Result<()> {
        let (model, id, name) = (i.choice(ExecutionModel::from_u32)?, i.word()?, i.string()?);
        ensure!(model == ExecutionModel::Kernel, "`{name}` is a {model:?} shader, not a kernel");
        let mut function = self.function(id);
        // Producers list the functions that kernels enqueue too, though the host cannot give them their captures.
        if self.wrappers.is_exported(function) {
            return Ok(());
        }
        let declared = self.params.get(&id).ok_or_else(|| error!("the function of `{name}` is not defined"))?.clone();
        let params: Vec<_> = declared.iter().map(|(id, ty)| self.param(*id, ty)).collect::<Result<_>>()?;
        self.spend(params.iter().map(|param| 1 + param.name.len() as u64 / 64).sum())?;
        if params.iter().any(|param| matches!(param.kind, ParamKind::Bytes { .. })) {
            let entry = body::entry_with_bytes(self, &name, function, &declared, &params)?;
            function = self.module.functions.push(entry);
        }
        let mut attributes = self.attributes(id)?;
        for (index, &(id, _)) in declared.iter().enumerate() {
            attributes.max_byte_offsets.extend(self.max_byte_offset(id)?.map(|offset| (index, offset)));
        }
        self.module.kernels.push(Kernel { name, function, params, attributes });
        Ok(())
    }

    fn param(&self, id: Id, ty: &Ty) -> Result<KernelParam> {
        let (annotations, mut qualifiers) = (&self.annotations, Qualifiers::empty());
        let ty = if annotations.has_attribute(id, Attribute::ByVal) { self.target(ty)? } else { ty.clone() };
        let kind = match ty.kind {
            Kind::Pointer(space, _) => {
                let is_const = annotations.has_attribute(id, Attribute::NoWrite) || space == Space::Constant;
                let is_restrict =
                    annotations.has_attribute(id, Attribute::NoAlias) || annotations.has(id, Decoration::Restrict);
                qualifiers.set(Qualifiers::CONST, is_const);
                qualifiers.set(Qualifiers::RESTRICT, is_restrict);
                qualifiers.set(Qualifiers::VOLATILE, annotations.has(id, Decoration::Volatile));
                ParamKind::Pointer(space)
            }
            Kind::Lanes(lane, 1) => ParamKind::Scalar(lane),
            Kind::Image(kind, access) => ParamKind::Image(kind, access),
            Kind::Sampler => ParamKind::Sampler,
            Kind::Pipe(access) => ParamKind::Pipe(access),
            Kind::Queue => ParamKind::Queue,
            Kind::Lanes(..) | Kind::Struct(_) | Kind::Array(..) => {
                let size = ty.size.try_into().map_err(|_| error!("a parameter takes {} bytes", ty.size))?;
                ParamKind::Bytes { size, align: ty.align }
            }
            _ => return Err(error!("the host cannot pass parameter {}", annotations.name(id))),
        };
        let type_name = match self.target(&ty) {
            Ok(target) => format!("{}*", type_name(&target)),
            Err(_) => type_name(&ty),
        };
        Ok(KernelParam { name: annotations.names.get(&id).cloned().unwrap_or_default(), type_name, qualifiers, kind })
    }

    fn max_byte_offset(&self, id: Id) -> Result<Option<u64>> {
        match self.annotations.number(id, Decoration::MaxByteOffsetId) {
            Some(constant) => self.number(constant).map(Some),
            None => Ok(self.annotations.number(id, Decoration::MaxByteOffset).map(u64::from)),
        }
    }

    fn attributes(&self, id: Id) -> Result<KernelAttributes> {
        let mut attributes =
            KernelAttributes { non_uniform_groups: !self.options.uniform_work_group_size, ..Default::default() };
        for mut i in self.annotations.modes.get(&id).into_iter().flatten().copied() {
            let mode = i.choice(ExecutionMode::from_u32)?;
            let mut number = || match i.op {
                Op::ExecutionModeId => self.number(i.word()?).map(|number| number as u32),
                _ => i.word(),
            };
            match mode {
                ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => {
                    attributes.required_group_size = Some([number()?, number()?, number()?]);
                }
                ExecutionMode::SubgroupSize => attributes.required_sub_group_size = Some(number()?),
                ExecutionMode::SubgroupsPerWorkgroup | ExecutionMode::SubgroupsPerWorkgroupId => {
                    attributes.required_sub_groups = Some(number()?);
                }
                ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId | ExecutionMode::VecTypeHint => {}
                // No product and sum are ever contracted.
                ExecutionMode::ContractionOff => {}
                _ => return Err(error!("the execution mode {mode:?} is not supported")),
            }
        }
        Ok(attributes)
    }
}

/// SPIR-V keeps neither typedefs nor signs.
fn type_name(ty: &Type) -> String {
    match &ty.kind {
        Kind::Image(kind, _) => kind.to_string(),
        Kind::Sampler => "sampler_t".into(),
        Kind::Queue => "queue_t".into(),
        Kind::Struct(_) => "struct".into(),
        _ => ty.c_name(true).unwrap_or_else(|| "void".into()),
    }
}
