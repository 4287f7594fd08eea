//! The physical layout of a module: a header, and instructions made of words.
//!
//! The names and numbers come from the `spirv` crate. Its companion parser, `rspirv`, panics on damaged input.

use spirv::Op;

use crate::{Error, Result, ensure, error, support};

pub type Id = u32;

const HEADER_WORDS: usize = 5;

/// The words of a module with a sound header, in either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    let (chunks, rest) = bytes.as_chunks::<4>();
    let is_swapped = chunks.first() == Some(&spirv::MAGIC_NUMBER.to_be_bytes());
    let word = if is_swapped { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = chunks.iter().copied().map(word).collect();
    ensure!(words.first() == Some(&spirv::MAGIC_NUMBER), "it does not start with SPIR-V's magic number");
    ensure!(rest.is_empty() && words.len() > HEADER_WORDS, "it is cut short at {} bytes", bytes.len());
    let [_, major, minor, _] = words[1].to_be_bytes();
    ensure!(support::VERSIONS.contains(&(major.into(), minor.into())), "SPIR-V {major}.{minor} is not supported");
    Ok(words)
}

pub fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let (mut instructions, mut place) = (Vec::new(), HEADER_WORDS);
    while let Some(&first) = words.get(place) {
        let (end, opcode) = (place + (first >> 16) as usize, first & 0xFFFF);
        let operands =
            words.get(place + 1..end).ok_or_else(|| error!("the instruction at word {place} has a wrong length"))?;
        let op = Op::from_u32(opcode).ok_or_else(|| error!("the opcode {opcode} at word {place} is unknown"))?;
        instructions.push(Instruction { op, place, operands });
        place = end;
    }
    Ok(instructions)
}

/// An instruction, whose operands are taken from the front as they are read.
#[derive(Clone, Copy)]
pub struct Instruction<'w> {
    pub op: Op,
    place: usize,
    pub operands: &'w [u32],
}

impl Instruction<'_> {
    /// Runs `read` on a copy, and says in any error which instruction it was.
    pub fn with<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (op, place) = (self.op, self.place);
        read(&mut self).map_err(|Error(problem)| error!("Op{op:?} at word {place}: {problem}"))
    }

    pub fn optional(&mut self) -> Option<u32> {
        self.operands.split_off_first().copied()
    }

    pub fn word(&mut self) -> Result<u32> {
        self.optional().ok_or_else(|| error!("an operand is missing"))
    }

    /// A number of `bits` bits, which takes one or two words.
    pub fn number(&mut self, bits: u32) -> Result<u64> {
        let (low, high) = (self.word()?, if bits > 32 { self.word()? } else { 0 });
        Ok((u64::from(high) << 32 | u64::from(low)) & u64::MAX >> (64 - bits))
    }

    /// A value of one of the `spirv` crate's enums, given its `from_u32`.
    pub fn choice<T>(&mut self, meaning: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word()?;
        let kind = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        meaning(word).ok_or_else(|| error!("{word} is no {kind}"))
    }

    pub fn string(&mut self) -> Result<String> {
        let bytes: Vec<u8> = self.operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&b| b != 0).collect();
        self.operands = self.operands.get(bytes.len() / 4 + 1..).ok_or_else(|| error!("a string does not end"))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
