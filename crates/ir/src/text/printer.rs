//! Writes the text form.

use std::fmt::{self, Display, Formatter, from_fn};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::lexer::is_word;
use super::mnemonic::FLAGS;
use crate::{
    Block, Edge, Flags, FuncId, Function, Global, Inlining, Kernel, Linkage, Module, Op, ParamKind, Scalar, Span,
    Terminator, Type, Value, cfg, eval,
};

fn joined<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(place, item)| write!(f, "{}{item}", if place > 0 { ", " } else { "" }))
    })
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn symbol(name: &str) -> String {
    if !name.is_empty() && name.chars().all(is_word) { format!("@{name}") } else { format!("@{}", quoted(name)) }
}

fn flags(flags: Flags, separator: char) -> String {
    FLAGS.iter().filter(|(_, flag)| flags.contains(*flag)).map(|(name, _)| format!("{separator}{name}")).collect()
}

/// One lane of a constant, in a form that reads back to the same bits.
fn lane(ty: Type, bits: u64) -> String {
    match ty.scalar {
        Scalar::Bool => (bits != 0).to_string(),
        _ if ty.is_float() && eval::to_f64(ty, bits).is_nan() => format!("{bits:#x}"),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        Scalar::F16 | Scalar::F32 => format!("{:?}", eval::to_f64(ty, bits) as f32),
        _ if ty.signed(bits).unsigned_abs() < 1 << 20 => ty.signed(bits).to_string(),
        _ => format!("{bits:#x}"),
    }
}

/// How functions and variables are referred to. A name that is taken gets `#` and a number after it.
#[derive(Default)]
struct Symbols {
    functions: Vec<String>,
    globals: Vec<String>,
}

impl Symbols {
    fn new<'m>(module: &'m Module) -> Self {
        let mut taken = FxHashSet::default();
        let mut unique = |(number, name): (usize, &'m String)| match taken.insert(name) {
            true => symbol(name),
            false => symbol(&format!("{name}#{number}")),
        };
        let names = module.functions.values().map(|f| &f.name).chain(module.globals.values().map(|g| &g.name));
        let mut functions: Vec<_> = names.enumerate().map(&mut unique).collect();
        Self { globals: functions.split_off(module.functions.len()), functions }
    }
}

static NO_SYMBOLS: Symbols = Symbols { functions: Vec::new(), globals: Vec::new() };

fn named(names: &[String], id: impl EntityRef + Display) -> String {
    names.get(id.index()).cloned().unwrap_or_else(|| format!("@{id}"))
}

/// Writes a function, or parts of one, whose own ids are in range.
#[derive(Clone, Copy)]
pub(crate) struct Printer<'a> {
    function: &'a Function,
    symbols: &'a Symbols,
}

impl<'a> Printer<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, symbols: &NO_SYMBOLS }
    }

    fn operand(self, value: Value) -> impl Display {
        let ty = self.function[value].ty;
        from_fn(move |f| match self.function[value].op {
            Op::Const(bits) => write!(f, "{ty} {}", lane(ty, bits)),
            Op::Lanes(list) => write!(f, "{ty} [{}]", joined(self.function.lists[list].iter().map(|&b| lane(ty, b)))),
            Op::Undef => write!(f, "{ty} undef"),
            Op::Slot(slot) => write!(f, "${}", slot.index()),
            Op::Global(global) => f.write_str(&named(&self.symbols.globals, global)),
            _ => write!(f, "{value}"),
        })
    }

    /// The operands after a space, if there are any.
    fn operands(self, values: &'a [Value]) -> impl Display {
        let space = if values.is_empty() { "" } else { " " };
        from_fn(move |f| write!(f, "{space}{}", joined(values.iter().map(|&value| self.operand(value)))))
    }

    fn params(self, block: Block) -> impl Display {
        joined(self.function[block].params.iter().map(move |&param| {
            format!("{param}: {}{}", self.function[param].ty, flags(self.function[param].flags, ' '))
        }))
    }

    pub fn inst(self, value: Value) -> impl Display {
        let inst = &self.function[value];
        from_fn(move |f| {
            if !inst.ty.is_void() || matches!(inst.op, Op::Call(_)) {
                write!(f, "{value}: {} = ", inst.ty)?;
            }
            write!(f, "{}{}", inst.op, flags(inst.flags, '.'))?;
            match inst.op {
                Op::Call(callee) => write!(f, " {}", named(&self.symbols.functions, callee))?,
                Op::Shuffle(list) => write!(f, " [{}]", joined(self.function.lists[list].iter().map(|&n| n as i64)))?,
                _ => {}
            }
            self.operands(&inst.args).fmt(f)
        })
    }

    fn edge(self, edge: &'a Edge) -> impl Display {
        from_fn(move |f| match edge.args.is_empty() {
            true => write!(f, "{}", edge.to),
            false => write!(f, "{}({})", edge.to, joined(edge.args.iter().map(|&arg| self.operand(arg)))),
        })
    }

    pub fn terminator(self, block: Block) -> impl Display {
        from_fn(move |f| match &self.function[block].terminator {
            Terminator::Jump(edge) => write!(f, "jump {}", self.edge(edge)),
            Terminator::Branch(condition, [then, otherwise]) => {
                write!(f, "branch {}, {}, {}", self.operand(*condition), self.edge(then), self.edge(otherwise))
            }
            Terminator::Return(values) => write!(f, "return{}", self.operands(values)),
            Terminator::Unreachable => write!(f, "unreachable"),
        })
    }

    fn block(self, f: &mut Formatter, block: Block) -> fmt::Result {
        let data = &self.function[block];
        if block != Function::ENTRY {
            let params = if data.params.is_empty() { String::new() } else { format!("({})", self.params(block)) };
            let unroll = data.unroll.map_or_else(String::new, |copies| format!(" unroll {copies}"));
            writeln!(f, "{block}{params}{}{unroll}:", if data.cold { " cold" } else { "" })?;
        }
        let mut line = |text: &dyn Display, span: Span| match f.alternate() && span.is_known() {
            true => writeln!(f, "    {text} ! {} {} {}", span.file.index(), span.line, span.column),
            false => writeln!(f, "    {text}"),
        };
        data.insts.iter().try_for_each(|&value| line(&self.inst(value), self.function[value].span))?;
        line(&self.terminator(block), data.span)
    }

    fn definition(self, f: &mut Formatter, name: &str) -> fmt::Result {
        let function = self.function;
        let inlining = match function.inlining {
            Inlining::Free => "",
            Inlining::Always => " inline",
            Inlining::Never => " noinline",
        };
        write!(f, "fn {name} {}{inlining} ({})", function.linkage, self.params(Function::ENTRY))?;
        if !function.returns.is_empty() {
            write!(f, " -> {}", joined(function.returns.iter()))?;
        }
        if function.linkage == Linkage::Import {
            return writeln!(f);
        }
        writeln!(f, " {{")?;
        for (slot, data) in &function.slots {
            writeln!(f, "    slot ${} {} size {} align {}", slot.index(), quoted(&data.name), data.size, data.align)?;
        }
        cfg::reverse_postorder(function).into_iter().try_for_each(|block| self.block(f, block))?;
        writeln!(f, "}}")
    }
}

/// Without its module, a function calls `@f0` and refers to `@g0`.
impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Printer::new(self).definition(f, &symbol(&self.name))
    }
}

fn global(f: &mut Formatter, name: &str, global: &Global, symbols: &Symbols) -> fmt::Result {
    write!(f, "var {name} {} {} size {} align {}", global.linkage, global.space, global.size, global.align)?;
    if !global.data.is_empty() {
        write!(f, " data \"{}\"", from_fn(|f| global.data.iter().try_for_each(|byte| write!(f, "{byte:02x}"))))?;
    }
    for relocation in &global.relocations {
        write!(f, " pointer {} {}", relocation.offset, named(&symbols.globals, relocation.target))?;
    }
    writeln!(f)
}

fn kernel(f: &mut Formatter, kernel: &Kernel, symbols: &Symbols) -> fmt::Result {
    write!(f, "kernel {} {}", quoted(&kernel.name), named(&symbols.functions, kernel.function))?;
    let attributes = &kernel.attributes;
    if let Some([x, y, z]) = attributes.required_group_size {
        write!(f, " group {x} {y} {z}")?;
    }
    if let Some(size) = attributes.required_sub_group_size {
        write!(f, " subgroup {size}")?;
    }
    if let Some(count) = attributes.required_sub_groups {
        write!(f, " subgroups {count}")?;
    }
    attributes.max_byte_offsets.iter().try_for_each(|(index, offset)| write!(f, " maxoffset {index} {offset}"))?;
    if attributes.non_uniform_groups {
        write!(f, " nonuniform")?;
    }
    if !attributes.text.is_empty() {
        write!(f, " attributes {}", quoted(&attributes.text))?;
    }
    writeln!(f, " {{")?;
    for param in &kernel.params {
        write!(f, "    {} {} ", quoted(&param.name), quoted(&param.type_name))?;
        match param.kind {
            ParamKind::Scalar(_) | ParamKind::Pointer(_) => write!(f, "{}", param.kind.ty())?,
            ParamKind::Bytes { size, align } => write!(f, "bytes {size} {align}")?,
            ParamKind::Image(kind, access) => write!(f, "{kind} {access}")?,
            ParamKind::Sampler => write!(f, "sampler")?,
            ParamKind::Pipe(access) => write!(f, "pipe {access}")?,
            ParamKind::Queue => write!(f, "queue")?,
        }
        param.qualifiers.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))?;
        writeln!(f)?;
    }
    writeln!(f, "}}")
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let symbols = &Symbols::new(self);
        if f.alternate() {
            self.files.values().try_for_each(|file| writeln!(f, "file {}", quoted(file)))?;
        }
        self.globals.values().zip(&symbols.globals).try_for_each(|(data, name)| global(f, name, data, symbols))?;
        for (id, function) in &self.functions {
            if id != FuncId::default() || !self.globals.is_empty() {
                writeln!(f)?;
            }
            Printer { function, symbols }.definition(f, &symbols.functions[id.index()])?;
        }
        self.kernels.iter().try_for_each(|data| writeln!(f).and_then(|()| kernel(f, data, symbols)))
    }
}
