//! Built-in functions that no list of overloads can describe.

use weft_ir::{Access, Op, Space};
use weft_preprocess::{Extension, Loc};

use super::Checker;
use super::calls::Arguments;
use super::clang_builtins::Builtin;
use super::conversions::encloses;
use super::intrinsics::Intrinsic;
use super::services::Request;
use crate::tree::{Ex, Kind};
use crate::types::{Qualified, Quals, Type};

#[derive(Clone, Copy)]
pub enum Special<'a> {
    /// `as_type`
    Reinterpret(Type<'a>),
    /// `convert_typeN`, with the name of the scalar conversion.
    Convert(Type<'a>, &'a str),
    Printf,
    /// `to_global` and its kin.
    ToSpace(Space),
    /// `read_pipe` or `write_pipe`.
    Packet,
    /// `enqueue_kernel`, or a query about the launch of a block.
    Launch(Request),
    Clang(Builtin<'a>),
    Intrinsic(Intrinsic),
}

pub fn find<'a>(name: &'a str, checker: &mut Checker<'a>) -> Option<Special<'a>> {
    if let Some(ty) = name.strip_prefix("as_") {
        let sized = ["size_t", "uintptr_t", "ptrdiff_t", "intptr_t"].iter().position(|&sized| sized == ty);
        return Type::named(ty).or(sized.map(|index| [Type::ULONG, Type::LONG][index / 2])).map(Special::Reinterpret);
    }
    if let Some(rest) = name.strip_prefix("convert_") {
        let (ty, suffix) = rest.split_at(rest.find('_').unwrap_or(rest.len()));
        let ty = Type::named(ty)?;
        let plain = match ty {
            Type::Vector(scalar, _) => checker.arena.alloc_str(&["convert_", scalar.name(), suffix].concat()),
            _ => name,
        };
        return (!checker.builtins(plain).is_empty()).then_some(Special::Convert(ty, plain));
    }
    let has_generic = checker.default_space() == Space::Generic;
    Some(match name {
        "printf" => Special::Printf,
        "to_global" if has_generic => Special::ToSpace(Space::Global),
        "to_local" if has_generic => Special::ToSpace(Space::Local),
        "to_private" if has_generic => Special::ToSpace(Space::Private),
        "read_pipe" | "write_pipe" if checker.has(Extension::__opencl_c_pipes) => Special::Packet,
        _ if let Some(request) = Request::named(name) => {
            checker.has(Extension::__opencl_c_device_enqueue).then_some(Special::Launch(request))?
        }
        _ if let Some(name) = name.strip_prefix("__builtin_") => Special::Clang(Builtin::named(name, checker.library)?),
        _ => Special::Intrinsic(Intrinsic::named(name.strip_prefix("__weft_").filter(|_| checker.is_library())?)?),
    })
}

impl<'a> Checker<'a> {
    pub(super) fn special_call(&mut self, special: Special<'a>, name: &'a str, args: &[Ex<'a>], loc: Loc) -> Ex<'a> {
        let wanted = match special {
            Special::Reinterpret(_) | Special::Convert(..) | Special::ToSpace(_) => 1,
            Special::Printf => args.len().max(1),
            Special::Packet if args.len() != 4 => 2,
            Special::Clang(builtin) => builtin.arguments().unwrap_or(args.len()),
            _ => args.len(),
        };
        if !self.check_count(name, wanted, args.len(), loc, Loc::NONE) {
            return self.invalid(loc);
        }
        match special {
            Special::Reinterpret(ty) => self.reinterpret(args[0], ty, loc),
            Special::Convert(ty, _) if args[0].ty.lanes() != ty.lanes() => {
                let help = match args[0].ty.element().zip(ty.element()) {
                    Some((_, scalar)) => format!("use `convert_{}`", Type::lanes_of(scalar, args[0].ty.lanes())),
                    None => "it converts scalars and vectors".into(),
                };
                self.reject_with(
                    loc,
                    format!("`{name}` cannot convert `{}`: the numbers of elements differ", args[0].ty),
                    help,
                )
            }
            Special::Convert(_, plain) => self.call_by_name(plain, &[], args, loc),
            Special::Printf => self.printf(args[0], &args[1..], loc),
            Special::ToSpace(space) => self.narrow(name, args[0], space, loc),
            Special::Packet => self.packet(name, args, loc),
            Special::Launch(request) => self.launch(request, name, args, loc),
            Special::Clang(builtin) => self.call_clang_builtin(builtin, name, args, loc),
            Special::Intrinsic(intrinsic) => self.intrinsic(intrinsic, name, args, loc),
        }
    }

    fn narrow(&mut self, name: &str, pointer: Ex<'a>, space: Space, loc: Loc) -> Ex<'a> {
        let Some(&target) = pointer.ty.pointee().filter(|target| encloses(Space::Generic, target.quals.space())) else {
            return self.reject(loc, format!("`{name}` needs a generic pointer, but gets `{}`", pointer.ty));
        };
        let [generic, named] = [Space::Generic, space]
            .map(|space| self.pointer_to(Qualified { quals: Quals::of(space).with(target.quals), ..target }));
        let pointer = self.convert(pointer, generic);
        self.with_temporary(pointer, |checker, pointer| {
            let is_there = checker.node(Kind::Op(Op::InSpace(space), checker.list(&[pointer])), Type::BOOL, loc);
            let (there, null) = (checker.convert(pointer, named), checker.literal(0, named, loc));
            checker.node(Kind::Conditional(is_there, there, null), named, loc)
        })
    }

    /// The library's `read_pipe` and `write_pipe` also take the packet's size and alignment.
    fn packet(&mut self, name: &'a str, args: &[Ex<'a>], loc: Loc) -> Ex<'a> {
        let (pipe, pointer) = (args[0], args[args.len() - 1]);
        let Type::Pipe(packet, access) = pipe.ty else {
            return self.reject(pipe.loc, format!("argument 1 of `{name}` must be a pipe, but is `{}`", pipe.ty));
        };
        let wanted = if name == "read_pipe" { Access::ReadOnly } else { Access::WriteOnly };
        if access != wanted {
            return self.reject(pipe.loc, format!("`{name}` needs a `{wanted}` pipe, but this one is `{access}`"));
        }
        if !pointer.ty.pointee().is_some_and(|target| target.ty.is_compatible(packet.ty)) {
            return self.reject(
                pointer.loc,
                format!("this pipe holds `{}`, but the packet is behind `{}`", packet.ty, pointer.ty),
            );
        }
        let facts =
            [packet.ty.size().unwrap_or(0), packet.align().into()].map(|fact| self.literal(fact, Type::UINT, loc));
        let args: Arguments = args.iter().copied().chain(facts).collect();
        self.call_by_name(name, &[], &args, loc)
    }
}
