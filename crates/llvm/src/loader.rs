//! Puts an ELF object into executable memory.

use half::f16;
use memmap2::{Mmap, MmapMut};
use object::elf::RelocationType;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind};
use weft_ir::{Service, Type, eval};

use crate::Error;
use crate::native::{self, JUMP};

/// A jump to a function outside the object, then that function's address.
const STUB_BYTES: usize = 16;
/// Kernels read a little past the end of their tables.
const PADDING: usize = 256;

pub type Fault = Box<dyn std::error::Error>;

/// A word of the code that refers to another place. Both are offsets from the code's start.
pub struct Fixup {
    pub kind: RelocationType,
    pub at: i64,
    pub target: i64,
    is_stub: bool,
}

impl Fixup {
    /// Where the target's address is stored.
    pub fn address_slot(&self) -> Result<i64, Fault> {
        if self.is_stub { Ok(self.target + JUMP.len() as i64) } else { Err(self.unknown()) }
    }

    pub fn unknown(&self) -> Fault {
        format!("it has a relocation of type {:?}", self.kind).into()
    }
}

/// Callable machine code, which is unmapped when dropped.
pub struct Code {
    memory: Mmap,
    entry: usize,
}

impl Code {
    /// Loads what [`crate::object`] made. `service` gives the C function that answers each [`Service`].
    pub fn load(object: &[u8], service: impl Fn(Service) -> *const ()) -> Result<Self, Error> {
        Self::link(object, &|name| name.parse().ok().map(&service).or_else(|| library_function(name)))
            .map_err(|error| Error::Load(error.to_string()))
    }

    /// The address of the entry function.
    pub fn entry(&self) -> *const () {
        self.memory[self.entry..].as_ptr().cast()
    }

    /// The code and its constants.
    pub fn bytes(&self) -> &[u8] {
        &self.memory
    }

    fn link(object: &[u8], outside: &dyn Fn(&str) -> Option<*const ()>) -> Result<Self, Fault> {
        let file = ElfFile64::<Endianness>::parse(object)?;
        let loaded = || {
            use SectionKind::{ReadOnlyData, ReadOnlyString, Text};
            file.sections().filter(|section| matches!(section.kind(), Text | ReadOnlyData | ReadOnlyString))
        };
        let imports: Vec<_> = file.symbols().filter(ObjectSymbol::is_undefined).collect();
        let mut size = imports.len() * STUB_BYTES;
        let mut starts = vec![None; file.sections().count() + 1];
        for section in loaded() {
            size = size.next_multiple_of(section.align().max(1) as usize);
            starts[section.index().0] = Some(size);
            size += section.size() as usize;
        }
        let place = |symbol: &object::read::elf::ElfSymbol64<'_, '_>| match symbol.section_index() {
            Some(section) => Some(starts[section.0]? + symbol.address() as usize),
            None => Some(imports.iter().position(|import| import.index() == symbol.index())? * STUB_BYTES),
        };

        let mut memory = MmapMut::map_anon(size + PADDING)?;
        for (import, stub) in imports.iter().zip(memory.chunks_exact_mut(STUB_BYTES)) {
            let name = import.name()?;
            let address = outside(name).ok_or_else(|| format!("it calls the unknown function `{name}`"))?;
            stub.copy_from_slice([JUMP, (address as u64).to_le_bytes()].as_flattened());
        }
        for (section, &start) in loaded().zip(starts.iter().flatten()) {
            let content = section.data()?;
            memory[start..][..content.len()].copy_from_slice(content);
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    return Err("a relocation has no symbol".into());
                };
                let symbol = file.symbol_by_index(symbol)?;
                let target = place(&symbol).ok_or("a symbol is in a writable section")? as i64 + relocation.addend();
                let at = start + offset as usize;
                let fixup = Fixup { kind: r_type, at: at as i64, target, is_stub: symbol.is_undefined() };
                let word = memory[at..].first_chunk_mut().ok_or("a relocation is outside the code")?;
                *word = native::relocate(&fixup, u32::from_le_bytes(*word))?.to_le_bytes();
            }
        }
        let entry = file.symbols().find(|symbol| symbol.is_global() && symbol.is_definition());
        let entry = entry.as_ref().and_then(place).ok_or("it has no entry")?;
        native::publish(&memory);
        Ok(Self { memory: memory.make_exec()?, entry })
    }
}

/// The functions that LLVM calls where a processor lacks an instruction.
fn library_function(name: &str) -> Option<*const ()> {
    unsafe extern "C" {
        fn fmaf(a: f32, b: f32, c: f32) -> f32;
        fn fma(a: f64, b: f64, c: f64) -> f64;
    }
    // A half travels in the low bits of a float's register.
    extern "C" fn extend_half(half: f32) -> f32 {
        f16::from_bits(half.to_bits() as u16).to_f32()
    }
    extern "C" fn round_to_half(value: f32) -> f32 {
        f32::from_bits(eval::from_f64(Type::F16, value.into()) as u32)
    }
    Some(match name {
        "fmaf" => fmaf as _,
        "fma" => fma as _,
        "__extendhfsf2" => extend_half as _,
        "__truncsfhf2" => round_to_half as _,
        _ => return None,
    })
}
