//! Reads the blocks of a function.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::lexer::{Line, Result};
use super::mnemonic::{FLAGS, Settings, lookup, parse_type};
use super::parser::Symbols;
use crate::{Block, Edge, FileId, Flags, Function, Inst, Op, Scalar, Slot, Span, Terminator, Type, Value, eval};

/// Names such as `v7` keep their number only below this, since all smaller numbers are allocated too.
const KEPT_NUMBERS: usize = 1 << 22;

pub struct Param<'t> {
    name: &'t str,
    inst: Inst,
    line: Line<'t>,
}

pub fn ty(line: &mut Line) -> Result<Type> {
    line.word("a type", parse_type)
}

pub fn params<'t>(line: &mut Line<'t>) -> Result<Vec<Param<'t>>> {
    line.bracketed(["(", ")"], |line| {
        let name = line.word("a name", Some)?;
        line.expect(":")?;
        let mut inst = Inst::new(Op::Param, ty(line)?, &[]);
        while let Some(flag) = lookup(&FLAGS, line.peek()) {
            inst.flags |= flag;
            line.take();
        }
        Ok(Param { name, inst, line: *line })
    })
}

/// What a line inside a function starts with.
enum Head<'t> {
    Label { name: &'t str, params: Vec<Param<'t>>, cold: bool, unroll: Option<u32> },
    Result(&'t str, Type),
    Nothing,
}

fn head<'t>(line: &mut Line<'t>) -> Result<Head<'t>> {
    let mut ahead = *line;
    let name = ahead.take();
    let defines = matches!(ahead.peek(), ":" | "(") || matches!(ahead.peek(), "cold" | "unroll") && name != "jump";
    if !defines {
        return Ok(Head::Nothing);
    }
    *line = ahead;
    let (params, cold) = (params(line)?, line.eat("cold"));
    let unroll = line.eat("unroll").then(|| line.number()).transpose()?;
    line.expect(":")?;
    if line.is_empty() {
        return Ok(Head::Label { name, params, cold, unroll });
    }
    let ty = ty(line)?;
    line.expect("=").map(|()| Head::Result(name, ty))
}

/// Gives each name an id: its own number after `prefix` if it has one, or else one of those from `first` that are left.
fn number<'t, Id: EntityRef>(
    names: &[(&'t str, Line)],
    prefix: char,
    first: usize,
) -> Result<(FxHashMap<&'t str, Id>, usize)> {
    let own = |name: &str| {
        let number: usize = name.strip_prefix(prefix)?.parse().ok()?;
        ((first..KEPT_NUMBERS).contains(&number) && name[1..] == number.to_string()).then_some(number)
    };
    let mut count = names.iter().filter_map(|(name, _)| own(name)).max().map_or(first, |last| last + 1);
    let mut ids = FxHashMap::default();
    for &(name, line) in names {
        let number = own(name).unwrap_or(count);
        count = count.max(number + 1);
        if ids.insert(name, Id::new(number)).is_some() {
            return Err(line.error(format!("`{name}` is defined twice")));
        }
    }
    Ok((ids, count))
}

pub fn read<'t>(function: &mut Function, params: &[Param<'t>], lines: &[Line<'t>], symbols: &Symbols) -> Result<()> {
    let (mut labels, mut names) = (Vec::new(), Vec::from_iter(params.iter().map(|param| (param.name, param.line))));
    for mut line in lines.iter().copied() {
        match head(&mut line)? {
            Head::Label { name, params, .. } => {
                labels.push((name, line));
                names.extend(params.iter().map(|param| (param.name, line)));
            }
            Head::Result(name, _) => names.push((name, line)),
            Head::Nothing => {}
        }
    }
    let ((values, value_count), (blocks, block_count)) = (number(&names, 'v', 0)?, number(&labels, 'b', 1)?);
    for _ in 0..value_count {
        function.values.push(Inst::new(Op::Param, Type::VOID, &[]));
    }
    for _ in 1..block_count {
        function.add_block();
    }
    let mut reader = Reader { function, symbols, values, blocks, slots: FxHashMap::default(), open: None };
    reader.start(Function::ENTRY, params);
    lines.iter().copied().try_for_each(|mut line| reader.line(&mut line).and_then(|()| line.end()))?;
    match (lines.last(), reader.open) {
        (Some(last), Some(_)) => Err(last.error("the last block does not end")),
        _ => Ok(()),
    }
}

fn lane(line: &mut Line, ty: Type) -> Result<u64> {
    let bits = line.word(&format!("a constant of type {}", ty.lane()), |word| match (word, ty.scalar) {
        _ if word.starts_with("0x") => u64::from_str_radix(&word[2..], 16).ok(),
        (_, Scalar::Bool) => word.parse::<bool>().ok().map(u64::from),
        (_, Scalar::F32) => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
        (_, Scalar::F16 | Scalar::F64) => word.parse().ok().map(|value| eval::from_f64(ty, value)),
        _ => word.parse::<i128>().ok().map(|value| value as u64),
    })?;
    Ok(bits & ty.ones())
}

fn span(line: &mut Line) -> Result<Span> {
    if !line.eat("!") {
        return Ok(Span::default());
    }
    Ok(Span { file: FileId::new(line.number::<u16>()?.into()), line: line.number()?, column: line.number()? })
}

struct Reader<'a, 't> {
    function: &'a mut Function,
    symbols: &'a Symbols,
    values: FxHashMap<&'t str, Value>,
    blocks: FxHashMap<&'t str, Block>,
    slots: FxHashMap<&'t str, Slot>,
    /// The block that has begun and not ended.
    open: Option<Block>,
}

impl<'t> Reader<'_, 't> {
    fn start(&mut self, block: Block, params: &[Param]) {
        for param in params {
            let value = self.values[param.name];
            self.function[value] = param.inst.clone();
            self.function[block].params.push(value);
        }
        self.open = Some(block);
    }

    fn line(&mut self, line: &mut Line<'t>) -> Result<()> {
        match (head(line)?, self.open) {
            (Head::Label { name, params, cold, unroll }, None) => {
                let data = &mut self.function[self.blocks[name]];
                (data.cold, data.unroll) = (cold, unroll);
                self.start(self.blocks[name], &params);
            }
            (Head::Label { .. }, Some(_)) => return Err(line.error("the block before this one does not end")),
            (_, None) => return Err(line.error("expected a label")),
            (Head::Result(name, ty), Some(block)) => {
                let (value, inst) = (self.values[name], self.inst(line, ty)?);
                self.function[value] = inst;
                self.function[block].insts.push(value);
            }
            (Head::Nothing, _) if line.eat("slot") => {
                let (key, name, (size, align)) = (line.take(), line.string()?, line.size_and_align()?);
                self.slots.insert(key, self.function.add_slot(&name, size, align));
            }
            (Head::Nothing, Some(block)) => match self.terminator(line)? {
                Some(terminator) => {
                    (self.function[block].terminator, self.function[block].span) = (terminator, span(line)?);
                    self.open = None;
                }
                None => {
                    let inst = self.inst(line, Type::VOID)?;
                    self.function.append(block, inst);
                }
            },
        }
        Ok(())
    }

    fn inst(&mut self, line: &mut Line, ty: Type) -> Result<Inst> {
        let mnemonic = line.word("an operation", Some)?;
        let (name, mut settings) = Settings::split(mnemonic);
        let op = match name {
            "call" => Some(Op::Call(self.symbols.function(line)?)),
            "shuffle" => {
                let lanes = line.bracketed(["[", "]"], |line| lane(line, Type::I64))?;
                Some(Op::Shuffle(self.function.list(&lanes)))
            }
            _ => settings.op(name, ty),
        };
        let (op, flags): (Op, Flags) =
            op.zip(settings.flags()).ok_or_else(|| line.error(format!("`{mnemonic}` is no operation")))?;
        let args = line.list(&["!"], |line| self.operand(line))?.into();
        Ok(Inst { op, ty, flags, args, span: span(line)? })
    }

    fn terminator(&mut self, line: &mut Line) -> Result<Option<Terminator>> {
        Ok(if line.eat("jump") {
            Some(Terminator::Jump(self.edge(line)?))
        } else if line.eat("branch") {
            let condition = self.operand(line)?;
            let mut edge = || line.expect(",").and_then(|()| self.edge(line));
            Some(Terminator::Branch(condition, [edge()?, edge()?]))
        } else if line.eat("return") {
            Some(Terminator::Return(line.list(&["!"], |line| self.operand(line))?.into()))
        } else {
            line.eat("unreachable").then_some(Terminator::Unreachable)
        })
    }

    fn edge(&mut self, line: &mut Line) -> Result<Edge> {
        let to = line.word("a label", |name| self.blocks.get(name).copied())?;
        Ok(Edge { to, args: line.bracketed(["(", ")"], |line| self.operand(line))?.into() })
    }

    fn operand(&mut self, line: &mut Line) -> Result<Value> {
        if line.peek() == "@" {
            let (global, space) = self.symbols.global(line)?;
            return Ok(self.function.constant(Op::Global(global), Type::ptr(space)));
        }
        if let Ok(slot) = line.word("a slot", |name| self.slots.get(name).copied()) {
            return Ok(self.function.slot_address(slot));
        }
        let Ok(ty) = ty(line) else { return line.word("a value", |name| self.values.get(name).copied()) };
        let op = if line.eat("undef") {
            Op::Undef
        } else if line.peek() == "[" {
            Op::Lanes(self.function.list(&line.bracketed(["[", "]"], |line| lane(line, ty))?))
        } else {
            Op::Const(lane(line, ty)?)
        };
        Ok(self.function.constant(op, ty))
    }
}
