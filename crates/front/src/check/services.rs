//! The built-ins that ask the device's runtime: `printf`, and those that launch blocks.

use weft_ir::{Op, Service, Space};
use weft_preprocess::{Loc, TokenKind};

use super::Checker;
use super::calls::Arguments;
use super::conversions::Purpose;
use crate::tree::{Ex, Function, Kind};
use crate::types::{Opaque, Qualified, Quals, Type};

/// The first requests of [`Service::DeviceQueue`], by their numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    /// \[queue, flags, range, wait count, wait list, event, kernel name, captures, local sizes…\]
    Enqueue,
    /// \[kernel name\]
    GroupSize,
    /// \[kernel name\]
    GroupSizeMultiple,
    /// \[kernel name, range\]
    SubGroupCount,
    /// \[kernel name, range\]
    SubGroupSize,
}

impl Request {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "enqueue_kernel" => Self::Enqueue,
            "get_kernel_work_group_size" => Self::GroupSize,
            "get_kernel_preferred_work_group_size_multiple" => Self::GroupSizeMultiple,
            "get_kernel_sub_group_count_for_ndrange" => Self::SubGroupCount,
            "get_kernel_max_sub_group_size_for_ndrange" => Self::SubGroupSize,
            _ => return None,
        })
    }
}

/// Stands in for the arguments of `printf`, to see whether a format would read past them or follow a number.
struct Rehearsal {
    /// For each word, whether it is a pointer.
    pointers: Vec<bool>,
    taken: usize,
}

impl weft_printf::Arguments for Rehearsal {
    fn word(&mut self) -> Option<u64> {
        self.taken += 1;
        self.pointers.get(self.taken - 1).map(|_| 1)
    }

    fn byte(&self, _: u64) -> Option<u8> {
        self.pointers[self.taken - 1].then_some(0)
    }
}

impl<'a> Checker<'a> {
    fn service(&mut self, service: Service, first: Ex<'a>, words: &[Ex<'a>], result: Type<'a>, loc: Loc) -> Ex<'a> {
        let pointer = self.pointer_to(Qualified::from(Type::ULONG).with(Quals::of(Space::Private)));
        let words = self.node(Kind::Words(self.list(words)), pointer, loc);
        let status = self.node(Kind::Op(Op::Service(service), self.list(&[first, words])), Type::LONG, loc);
        self.convert(status, result)
    }

    fn constant_text(&self) -> Type<'a> {
        self.pointer_to(Qualified::from(Type::CHAR).with(Quals { is_const: true, ..Quals::of(Space::Constant) }))
    }

    pub(super) fn printf(&mut self, format: Ex<'a>, args: &[Ex<'a>], loc: Loc) -> Ex<'a> {
        if let Some(arg) = args.iter().find(|arg| arg.ty.element().is_none() && arg.ty.pointee().is_none()) {
            let message = format!("`printf` prints scalars, vectors and pointers, but this is `{}`", arg.ty);
            return self.reject(arg.loc, message);
        }
        if let Kind::Address(array) = format.kind
            && let Kind::String(text) = array.kind
        {
            let words = |arg: &Ex| std::iter::repeat_n(arg.ty.pointee().is_some(), arg.ty.lanes().into());
            let mut rehearsal = Rehearsal { pointers: args.iter().flat_map(words).collect(), taken: 0 };
            let text = text.bytes.split(|&byte| byte == 0).next().unwrap_or_default();
            if let Err(fault) = weft_printf::format(text, &mut rehearsal, &mut Vec::new()) {
                self.diagnostics.warning(format.loc, fault.to_string()).note("this call prints nothing, and gives -1");
                let failure = self.literal(u32::MAX.into(), Type::INT, loc);
                return args.iter().rfold(failure, |rest, &arg| self.binary(TokenKind::Comma, arg, rest, loc));
            }
        }
        let format = self.coerce(format, self.constant_text(), Purpose::Argument(0, "printf"));
        self.service(Service::Printf, format, args, Type::INT, loc)
    }

    pub(super) fn launch(&mut self, request: Request, name: &'a str, args: &[Ex<'a>], loc: Loc) -> Ex<'a> {
        let Some(words) = self.launch_words(request, name, args, loc) else { return self.invalid(loc) };
        let result = if request == Request::Enqueue { Type::INT } else { Type::UINT };
        self.service(Service::DeviceQueue, self.literal(request as u64, Type::LONG, loc), &words, result, loc)
    }

    fn launch_words(&mut self, request: Request, name: &'a str, args: &[Ex<'a>], loc: Loc) -> Option<Arguments<'a>> {
        let (queue, range) = (Type::Opaque(Opaque::Queue), self.ndrange());
        let events = |is_const| {
            let quals = Quals { is_const, ..Quals::of(Space::Generic) };
            self.pointer_to(Qualified::from(Type::Opaque(Opaque::DeviceEvent)).with(quals))
        };
        let enqueue = [queue, Type::INT, range, Type::UINT, events(true), events(false)];
        let before_block = match request {
            Request::Enqueue if args.get(3).is_none_or(|arg| matches!(arg.ty, Type::Block(_))) => &enqueue[..3],
            Request::Enqueue => &enqueue[..],
            Request::GroupSize | Request::GroupSizeMultiple => &[],
            Request::SubGroupCount | Request::SubGroupSize => &[range],
        };
        let Some((&block, sizes)) = args.get(before_block.len()..).and_then(<[_]>::split_first) else {
            self.check_count(name, before_block.len() + 1, args.len(), loc, Loc::NONE);
            return None;
        };
        let function = self.launchable(block)?;
        let wanted = if request == Request::Enqueue { function.signature.get().params.len() } else { 0 };
        self.check_count(name, args.len() - sizes.len() + wanted, args.len(), loc, Loc::NONE).then_some(())?;
        let mut words: Arguments =
            (0..before_block.len()).map(|index| self.word(args, index, before_block[index], name)).collect();
        let kernel = self.node(Kind::KernelName(function), self.constant_text(), loc);
        if request != Request::Enqueue {
            words.insert(0, kernel);
            return Some(words);
        }
        words.resize(enqueue.len(), self.literal(0, Type::ULONG, loc));
        words.extend([kernel, block]);
        words.extend((args.len() - sizes.len()..args.len()).map(|index| self.word(args, index, Type::ULONG, name)));
        Some(words)
    }

    /// One of `args` as a `ty`, or its address if that is a struct.
    fn word(&mut self, args: &[Ex<'a>], index: usize, ty: Type<'a>, name: &str) -> Ex<'a> {
        match self.coerce(args[index], ty, Purpose::Argument(index, name)) {
            value if value.ty.is_aggregate() => self.address_as(value, ty.into()),
            value => value,
        }
    }

    /// The function of `block`, if it can run as a kernel.
    fn launchable(&mut self, block: Ex<'a>) -> Option<&'a Function<'a>> {
        let Type::Block(signature) = block.ty else {
            self.error(block.loc, format!("a block is needed here, but this is `{}`", block.ty));
            return None;
        };
        let is_local = |ty: Type| ty.pointee().is_some_and(|target| target.quals.space() == Space::Local);
        if !signature.returns.is_void() || !signature.params.iter().all(|param| is_local(param.ty.ty)) {
            self.error(block.loc, format!("a block of the type `{}` cannot be launched", block.ty))
                .help("it must return `void`, and take only `local` pointers; capture everything else");
            return None;
        }
        let function = self.block_function(block)?;
        if function.body.get()?.captures.size > u32::MAX.into() {
            self.error(block.loc, "this block captures too much to be launched").help("capture a pointer to a buffer");
            return None;
        }
        Some(function)
    }
}
