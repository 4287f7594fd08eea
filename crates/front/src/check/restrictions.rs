//! Where OpenCL C forbids a type that C would allow.

use weft_ir::Space;
use weft_preprocess::{Loc, Version};

use super::Checker;
use crate::records::{Field, is_unportable};
use crate::tree::Ex;
use crate::types::{Opaque, Param, Qualified, Scalar, Signature, Type};

const NO_FUNCTION_POINTERS: &str = "function pointers are not allowed in OpenCL C";
const CALL_DIRECTLY: &str = "call functions by name, and choose between them with `if` or `switch`";

/// What to call the values of a type that cannot live in memory, and where they may stand instead.
fn handle(ty: Type) -> Option<(&'static str, &'static str)> {
    Some(match ty {
        Type::Opaque(Opaque::Image(..)) => ("an image", "pass each image as an argument of its own"),
        Type::Opaque(Opaque::Sampler) => ("a sampler", "pass each sampler as an argument, or declare it as a constant"),
        Type::Pipe(..) => ("a pipe", "pass each pipe as an argument of its own"),
        Type::Block(_) => ("a block", "keep each block in a variable of its own"),
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    /// Reports a broken rule, and gives false.
    pub(super) fn forbid(&mut self, loc: Loc, message: impl Into<String>, help: impl Into<String>) -> bool {
        self.error(loc, message).help(help);
        false
    }

    /// Whether `ty` is neither a function nor a handle. `place` is where it would stand, such as "in an array".
    fn check_storable(&mut self, ty: Type<'a>, place: &str, loc: Loc) -> bool {
        match handle(ty) {
            Some((what, help)) => self.forbid(loc, format!("{what} cannot be {place}"), help),
            None if matches!(ty, Type::Function(_)) => self.forbid(loc, NO_FUNCTION_POINTERS, CALL_DIRECTLY),
            None => true,
        }
    }

    /// Whether the size of `ty` is known. `what` has that type.
    pub(super) fn check_complete(&mut self, ty: Type<'a>, what: impl std::fmt::Display, loc: Loc) -> bool {
        if ty.size().is_none() {
            self.error(loc, format!("{what} has the type `{ty}`, whose size is not known"));
        }
        ty.size().is_some()
    }

    pub(super) fn function_as_value(&mut self, name: &str, loc: Loc) -> Ex<'a> {
        self.error(loc, NO_FUNCTION_POINTERS)
            .note(format!("`{name}` is a function, and can only be called"))
            .help(CALL_DIRECTLY);
        self.invalid(loc)
    }

    pub fn forbid_variadic(&mut self, loc: Loc) {
        self.forbid(
            loc,
            "variadic functions are not allowed in OpenCL C",
            "take a fixed list of parameters, or use a variadic macro",
        );
    }

    pub fn forbid_bit_field(&mut self, loc: Loc) {
        self.forbid(loc, "bit-fields are not allowed in OpenCL C", "use a whole integer, with shifts and masks");
    }

    pub(super) fn check_half(&mut self, ty: Type<'a>, loc: Loc) {
        if !self.computes_halves && matches!(ty.innermost(), Type::Scalar(Scalar::Half)) {
            let help = "add `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`, or use `vload_half` and `vstore_half`";
            self.forbid(loc, "`half` is only a storage format until its extension is enabled", help);
        }
    }

    pub(super) fn check_pointer_target(&mut self, target: Type<'a>, loc: Loc) -> bool {
        self.check_storable(target, "behind a pointer", loc)
    }

    pub(super) fn check_array_element(&mut self, element: Type<'a>, loc: Loc) -> bool {
        self.check_storable(element, "in an array", loc)
            && self.check_complete(element, "an element of this array", loc)
    }

    pub(super) fn check_member(&mut self, ty: Qualified<'a>, loc: Loc) -> bool {
        match (ty.ty.innermost(), ty.quals.space) {
            (Type::Opaque(Opaque::Event), _) => self.forbid(
                loc,
                "an `event_t` cannot be in a struct or union",
                "keep it in a variable or an array of its own",
            ),
            (_, Some(space)) => {
                self.forbid(loc, format!("a member cannot be `{space}`"), "give the address space to the whole struct")
            }
            _ => self.check_storable(ty.ty, "in a struct or union", loc),
        }
    }

    pub(super) fn result_type(&mut self, ty: Qualified<'a>, loc: Loc) -> Type<'a> {
        self.check_half(ty.ty, loc);
        let is_valid = match (ty.ty, ty.quals.space) {
            (Type::Array(_), _) => {
                self.forbid(loc, "a function cannot return an array", "wrap it in a struct, or take a pointer")
            }
            (_, Some(space)) if space != Space::Private => {
                self.forbid(loc, format!("a function's result cannot be `{space}`"), "remove the address space")
            }
            _ => self.check_storable(ty.ty, "a function's result", loc),
        };
        if is_valid { ty.ty } else { Type::Error }
    }

    pub(super) fn check_parameter(&mut self, ty: Qualified<'a>, loc: Loc) -> bool {
        self.check_half(ty.ty, loc);
        match (ty.ty, ty.quals.space) {
            (Type::Function(_) | Type::Block(_), _) => self.check_storable(ty.ty, "a parameter", loc),
            (Type::Void, _) => self.forbid(loc, "a parameter cannot be `void`", "`(void)` alone means no parameters"),
            (_, Some(space)) if space != Space::Private => {
                let help = match handle(ty.ty) {
                    Some(_) => "remove the address space".into(),
                    None => format!("pass a pointer to it, as in `{space} {} *`, or remove the address space", ty.ty),
                };
                self.forbid(loc, format!("a parameter is always `private`, but this one is `{space}`"), help)
            }
            _ => true,
        }
    }

    /// Whether a variable of type `ty` may live in its address space. It is `lasting` if it outlives any call.
    pub(super) fn check_variable_type(&mut self, ty: Qualified<'a>, is_lasting: bool, loc: Loc) -> bool {
        let space = ty.quals.space;
        self.check_half(ty.ty, loc);
        match ty.ty.innermost() {
            Type::Opaque(Opaque::Image(..)) | Type::Pipe(..) => self.check_storable(ty.ty, "a variable", loc),
            Type::Opaque(Opaque::Sampler) if matches!(space, Some(Space::Global | Space::Local)) => self.forbid(
                loc,
                "a sampler cannot be `global` or `local`",
                "declare it as `constant sampler_t` or `const sampler_t`",
            ),
            Type::Opaque(Opaque::Sampler) if is_lasting && !ty.quals.is_read_only() => self.forbid(
                loc,
                "a sampler at program scope must be constant",
                "declare it as `constant sampler_t` or `const sampler_t`",
            ),
            Type::Opaque(opaque @ (Opaque::Event | Opaque::DeviceEvent | Opaque::ReserveId)) if is_lasting => {
                let message = format!("a variable of type `{}` cannot be at program scope", opaque.name());
                self.forbid(loc, message, "declare it inside the function that uses it")
            }
            Type::Opaque(Opaque::Event) if space.is_some_and(|space| space != Space::Private) => {
                self.forbid(loc, "an `event_t` can only be `private`", "remove the address space")
            }
            _ => true,
        }
    }

    pub(super) fn check_kernel(&mut self, name: &str, signature: &Signature<'a>, loc: Loc) {
        if !matches!(signature.returns, Type::Void | Type::Error) {
            let message = format!("a kernel must return `void`, but `{name}` returns `{}`", signature.returns);
            self.forbid(loc, message, "write the result through a `global` pointer");
        }
        signature.params.iter().for_each(|param| self.check_kernel_argument(param));
    }

    fn check_kernel_argument(&mut self, param: &Param<'a>) {
        const FIXED_SIZE: &str = "its size on the device is unknown to the host; use `int`, `uint`, `long` or `ulong`";
        let is_old = self.options.version < Version::Cl20;
        let (ty, loc) = (param.ty, param.loc);
        let inside = |checker: &mut Self, field: &Field, what: String, help: &str| {
            let message = format!("a kernel argument cannot hold {what}, but `{}` does", ty.ty);
            checker.error(loc, message).label(field.loc, "this member").help(help);
        };
        match ty.ty {
            Type::Pointer(target) if matches!(target.quals.space(), Space::Private | Space::Generic) => {
                let message = "a kernel's pointer argument must point to `global`, `constant` or `local` memory";
                let pointer = Qualified { quals: crate::types::Quals::of(Space::Global).with(target.quals), ..*target };
                self.forbid(
                    loc,
                    message,
                    format!("for a buffer, write `{}`", Type::Pointer(self.arena.alloc(pointer))),
                );
            }
            Type::Pointer(target) if is_old && target.ty.pointee().is_some() => {
                let message = "a kernel argument cannot be a pointer to a pointer before OpenCL C 2.0";
                self.forbid(loc, message, "pass one flat buffer with offsets, or build with `-cl-std=CL2.0` or later");
            }
            Type::Opaque(opaque @ (Opaque::Event | Opaque::DeviceEvent | Opaque::ReserveId)) => {
                let message = format!("a kernel argument cannot have the type `{}`", opaque.name());
                self.forbid(loc, message, "the host cannot make one; declare it inside the kernel");
            }
            Type::Record(record) if let Some(layout) = record.layout() => {
                if let Some(field) = layout.unportable {
                    let element = std::iter::successors(Some(field.ty), |ty| match ty.ty {
                        Type::Array(array) => Some(array.element),
                        _ => None,
                    });
                    inside(
                        self,
                        field,
                        format!("a `{}`", element.last().unwrap_or(field.ty).written_name()),
                        FIXED_SIZE,
                    );
                } else if let Some(field) = layout.pointer.filter(|_| is_old) {
                    let help = "pass the pointer as an argument of its own, or build with `-cl-std=CL2.0` or later";
                    inside(self, field, "a pointer before OpenCL C 2.0".into(), help);
                } else if layout.size > u32::MAX.into() {
                    let message = format!("`{}` is too large for a kernel argument, which must be under 4 GiB", ty.ty);
                    self.forbid(loc, message, "pass it in a buffer");
                }
            }
            _ if is_unportable(ty) => {
                self.forbid(loc, format!("a kernel argument cannot have the type `{}`", ty.written_name()), FIXED_SIZE);
            }
            _ => {}
        }
    }
}
