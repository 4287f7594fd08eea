//! Runs machine code on buffers that show any access past their ends.

use anyhow::{Result, anyhow, ensure};
use memmap2::MmapMut;
use weft_cpu::Executable;
use weft_ir::launch::NdRange;

use crate::arguments::Arguments;
use crate::results::Results;

const PAGE: usize = 4096;
const GUARD: usize = 16 * PAGE;
const CANARY: u8 = 0xE7;

/// Which end of each buffer touches a guard. Only there are stray reads caught.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Start,
    /// A buffer holds whole elements, so they are aligned like this too.
    End,
}

struct Guarded {
    map: MmapMut,
    contents: std::ops::Range<usize>,
}

impl Guarded {
    fn new(bytes: &[u8], placement: Placement) -> Result<Self> {
        let room = bytes.len().next_multiple_of(PAGE);
        let mut map = MmapMut::map_anon(GUARD + room + GUARD)?;
        let start = GUARD + if placement == Placement::End { room - bytes.len() } else { 0 };
        map[GUARD..][..room].fill(CANARY);
        map[start..][..bytes.len()].copy_from_slice(bytes);
        for guard in [0, GUARD + room] {
            // SAFETY: these pages belong to the mapping, and nothing here reads them.
            let status = unsafe { libc::mprotect(map.as_mut_ptr().add(guard).cast(), GUARD, libc::PROT_NONE) };
            ensure!(status == 0, std::io::Error::last_os_error());
        }
        Ok(Self { map, contents: start..start + bytes.len() })
    }
}

/// The executable must have been made for facts that hold for `range` and `arguments`.
pub fn run(executable: &Executable, range: &NdRange, arguments: &Arguments, placement: Placement) -> Result<Results> {
    let buffers = arguments.objects.iter().map(|object| Guarded::new(&object.bytes, placement));
    let mut buffers = buffers.collect::<Result<Vec<_>>>()?;
    let addresses: Vec<u64> =
        buffers.iter_mut().map(|buffer| buffer.map[buffer.contents.clone()].as_mut_ptr() as u64).collect();
    let words: Vec<u64> = arguments.each.iter().map(|argument| argument.word(&addresses)).collect();
    // SAFETY: the words are those of live buffers, and the interpreter has found that the kernel stays within them.
    let printed = unsafe { executable.run(range, &words, 2) }.map_err(|failure| anyhow!(failure))?;
    let mut objects = Vec::new();
    for (Guarded { map, contents }, object) in buffers.iter().zip(&arguments.objects) {
        let mut around = map[GUARD..contents.start].iter().chain(&map[contents.end..map.len() - GUARD]);
        ensure!(around.all(|&byte| byte == CANARY), "memory beside `{}` was written", object.name);
        objects.push(map[contents.clone()].to_vec());
    }
    Ok(Results { objects, printed })
}
