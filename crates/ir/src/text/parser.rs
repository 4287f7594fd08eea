//! Reads the items of a module.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::body::{self, ty};
use super::lexer::{self, Line, Result};
use super::mnemonic::parse_type;
use crate::{
    FuncId, Function, Global, GlobalId, Inlining, Kernel, KernelAttributes, KernelParam, Linkage, Module, ParamKind,
    Qualifiers, Relocation, Space, Type,
};

/// The functions and variables of a text, which may be used before their lines.
#[derive(Default)]
pub struct Symbols {
    functions: FxHashMap<String, FuncId>,
    globals: FxHashMap<String, (GlobalId, Space)>,
}

impl Symbols {
    fn declare(&mut self, mut line: Line) -> Result<()> {
        let keyword = line.take();
        if !matches!(keyword, "fn" | "var") || line.peek() != "@" {
            return Ok(());
        }
        let name = line.symbol()?;
        if self.functions.contains_key(&name) || self.globals.contains_key(&name) {
            return Err(line.error(format!("`@{name}` is defined twice")));
        }
        if keyword == "fn" {
            self.functions.insert(name, FuncId::new(self.functions.len()));
        } else {
            line.parse::<Linkage>("a linkage")?;
            self.globals.insert(name, (GlobalId::new(self.globals.len()), line.parse("an address space")?));
        }
        Ok(())
    }

    pub fn function(&self, line: &mut Line) -> Result<FuncId> {
        let name = line.symbol()?;
        self.functions.get(&name).copied().ok_or_else(|| line.error(format!("there is no function `@{name}`")))
    }

    pub fn global(&self, line: &mut Line) -> Result<(GlobalId, Space)> {
        let name = line.symbol()?;
        self.globals.get(&name).copied().ok_or_else(|| line.error(format!("there is no variable `@{name}`")))
    }
}

/// Reads what a module prints. The result is not verified, so that tests can describe broken modules too.
pub fn parse(text: &str) -> Result<Module> {
    let lines = lexer::lines(text);
    let mut symbols = Symbols::default();
    lines.iter().try_for_each(|&line| symbols.declare(line))?;
    let mut module = Module::default();
    let mut rest = lines.as_slice();
    while let Some(mut line) = rest.split_off_first().copied() {
        if line.eat("file") {
            module.files.push(line.string()?);
        } else if line.eat("var") {
            module.globals.push(global(&mut line, &symbols)?);
        } else if line.eat("fn") {
            module.functions.push(function(&mut line, &mut rest, &symbols)?);
        } else if line.eat("kernel") {
            module.kernels.push(kernel(&mut line, &mut rest, &symbols, &module)?);
        } else {
            return Err(line.expected("`file`, `var`, `fn` or `kernel`"));
        }
        line.end()?;
    }
    Ok(module)
}

/// Takes the lines up to a closing brace.
fn braced<'l, 't>(opening: &Line, rest: &mut &'l [Line<'t>]) -> Result<&'l [Line<'t>]> {
    let end = rest.iter().position(|line| line.peek() == "}").ok_or_else(|| opening.error("`{` is not closed"))?;
    let inside = &rest[..end];
    *rest = &rest[end + 1..];
    Ok(inside)
}

/// A symbol without the number that made it unique.
fn name(line: &mut Line) -> Result<String> {
    let symbol = line.symbol()?;
    Ok(match symbol.rsplit_once('#') {
        Some((name, number)) if number.parse::<u32>().is_ok() => name.into(),
        _ => symbol,
    })
}

fn global(line: &mut Line, symbols: &Symbols) -> Result<Global> {
    let (name, linkage, space) = (name(line)?, line.parse("a linkage")?, line.parse("an address space")?);
    let (size, align) = line.size_and_align()?;
    let digits = if line.eat("data") { line.string()? } else { String::new() };
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    let data: Option<_> = (0..digits.len()).step_by(2).map(byte).collect();
    let data = data.ok_or_else(|| line.error("data is written as pairs of hexadecimal digits"))?;
    let mut relocations = Vec::new();
    while line.eat("pointer") {
        relocations.push(Relocation { offset: line.number()?, target: symbols.global(line)?.0 });
    }
    Ok(Global { name, linkage, space, size, align, data, relocations })
}

fn function<'t>(line: &mut Line<'t>, rest: &mut &[Line<'t>], symbols: &Symbols) -> Result<Function> {
    let mut function = Function::new(name(line)?, line.parse("a linkage")?, &[], &[]);
    if line.eat("inline") {
        function.inlining = Inlining::Always;
    } else if line.eat("noinline") {
        function.inlining = Inlining::Never;
    }
    let params = body::params(line)?;
    if line.eat("->") {
        function.returns = line.list(&["{"], ty)?;
    }
    let lines = if line.eat("{") { braced(line, rest)? } else { &[] };
    body::read(&mut function, &params, lines, symbols)?;
    Ok(function)
}

fn kernel(line: &mut Line, rest: &mut &[Line], symbols: &Symbols, module: &Module) -> Result<Kernel> {
    let (name, function) = (line.string()?, symbols.function(line)?);
    let mut attributes = KernelAttributes::default();
    if line.eat("group") {
        attributes.required_group_size = Some([line.number()?, line.number()?, line.number()?]);
    }
    attributes.required_sub_group_size = line.eat("subgroup").then(|| line.number()).transpose()?;
    attributes.required_sub_groups = line.eat("subgroups").then(|| line.number()).transpose()?;
    while line.eat("maxoffset") {
        attributes.max_byte_offsets.insert(line.number()?, line.number()?);
    }
    attributes.non_uniform_groups = line.eat("nonuniform");
    if line.eat("attributes") {
        attributes.text = line.string()?;
    }
    let params = if line.eat("{") {
        braced(line, rest)?.iter().copied().map(kernel_param).collect::<Result<_>>()?
    } else {
        let defined = module.functions.get(function).ok_or_else(|| line.error("a kernel follows its function"))?;
        let param = |(place, ty): (usize, Type)| KernelParam {
            name: format!("arg{place}"),
            type_name: ty.to_string(),
            qualifiers: Qualifiers::empty(),
            kind: plain_kind(ty),
        };
        defined.param_types().into_iter().enumerate().map(param).collect()
    };
    Ok(Kernel { name, function, params, attributes })
}

fn plain_kind(ty: Type) -> ParamKind {
    ty.space().map_or(ParamKind::Scalar(ty), ParamKind::Pointer)
}

fn kernel_param(mut line: Line) -> Result<KernelParam> {
    let (name, type_name) = (line.string()?, line.string()?);
    let kind = match line.take() {
        "bytes" => ParamKind::Bytes { size: line.number()?, align: line.number()? },
        "sampler" => ParamKind::Sampler,
        "pipe" => ParamKind::Pipe(line.parse("an access qualifier")?),
        "queue" => ParamKind::Queue,
        word => match (word.parse(), parse_type(word)) {
            (Ok(image), _) => ParamKind::Image(image, line.parse("an access qualifier")?),
            (_, Some(ty)) => plain_kind(ty),
            _ => return Err(line.error(format!("`{word}` is no kind of parameter"))),
        },
    };
    let mut qualifiers = Qualifiers::empty();
    while !line.is_empty() {
        qualifiers |= line.word("a qualifier", |word| Qualifiers::from_name(&word.to_uppercase()))?;
    }
    Ok(KernelParam { name, type_name, qualifiers, kind })
}
