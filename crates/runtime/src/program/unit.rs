//! Translation units: from source or SPIR-V to IR.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use weft_ir::Module;
use weft_preprocess::{Extensions, FileSystem, Includes, Options};

use crate::cache;
use crate::float_mode::in_default_mode;
use crate::process::lock;

/// A quicker compilation is not worth a file in the cache.
const WORTH_CACHING: Duration = Duration::from_millis(2);

/// All that any release needs to make a unit's IR again. It is part of the binary format, so it never changes.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub options: String,
    pub content: Content,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
pub enum Content {
    Preprocessed(Vec<u8>),
    /// With the values of its specialisation constants, by id.
    SpirV(Vec<u8>, Vec<(u32, u64)>),
}

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub content: Content,
    pub module: Module,
    pub log: String,
}

/// A failure is its build log.
pub type Outcome<T> = Result<T, String>;

/// Adds what no option says.
pub fn for_device(options: Options, extensions: Extensions) -> Options {
    Options { extensions, checked: crate::check::is_on(), ..options }
}

impl Unit {
    pub fn parsed_options(&self) -> Outcome<Options> {
        Options::parse(&self.options).map_err(|error| format!("error: {error}\n"))
    }

    pub fn recompile(&self, extensions: Extensions) -> Outcome<Module> {
        let options =
            Options { definitions: Vec::new(), no_warnings: true, ..for_device(self.parsed_options()?, extensions) };
        let compiled = match &self.content {
            Content::Preprocessed(text) => compile_source(text, &options, &FileSystem::default()),
            Content::SpirV(bytes, constants) => compile_spirv(bytes, constants, &options),
        };
        compiled.map(|compiled| compiled.module)
    }
}

/// Each path that a compilation tried to read, with the hash of what it found there.
type Reads = Vec<(PathBuf, Option<[u8; 32]>)>;

fn fingerprint(read: &io::Result<Vec<u8>>) -> Option<[u8; 32]> {
    read.as_ref().ok().map(|bytes| blake3::hash(bytes).into())
}

struct Recorder<'a> {
    files: &'a FileSystem,
    reads: Mutex<Reads>,
}

impl Includes for Recorder<'_> {
    fn embedded(&self, name: &str) -> Option<&[u8]> {
        self.files.embedded(name)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let read = self.files.read(path);
        lock(&self.reads).push((path.into(), fingerprint(&read)));
        read
    }
}

/// Takes the result from the disk cache if no header that it read, or looked for in vain, has changed.
pub fn compile_source(source: &[u8], options: &Options, files: &FileSystem) -> Outcome<Compiled> {
    let key = postcard::to_stdvec(&("unit", blake3::hash(source).as_bytes(), options, &files.embedded)).ok();
    let cached = key.as_deref().and_then(cache::get);
    if let Some((reads, rest)) = cached.as_deref().and_then(|entry| postcard::take_from_bytes::<Reads>(entry).ok())
        && reads.iter().all(|(path, then)| fingerprint(&files.read(path)) == *then)
        && let Ok(compiled) = postcard::from_bytes(rest)
    {
        return Ok(compiled);
    }
    let (start, recorder) = (Instant::now(), Recorder { files, reads: Mutex::default() });
    let compiled = run_front_end(source, options, &recorder)?;
    if let Some(key) = key.filter(|_| start.elapsed() > WORTH_CACHING)
        && let Ok(entry) = postcard::to_stdvec(&(&*lock(&recorder.reads), &compiled))
    {
        cache::put(&key, &entry);
    }
    Ok(compiled)
}

fn run_front_end(source: &[u8], options: &Options, includes: &dyn Includes) -> Outcome<Compiled> {
    let mut compilation =
        in_default_mode(|| weft_front::compile("<source>", source, options, includes, weft_builtins::library()));
    let Some(module) = compilation.module.take() else { return Err(compilation.log) };
    Ok(Compiled { content: Content::Preprocessed(compilation.preprocessed().into()), module, log: compilation.log })
}

pub fn compile_spirv(bytes: &[u8], constants: &[(u32, u64)], options: &Options) -> Outcome<Compiled> {
    let module = in_default_mode(|| weft_spirv::translate(bytes, constants, options, weft_builtins::library()));
    let module = module.map_err(|error| format!("error: {error}\n"))?;
    Ok(Compiled { content: Content::SpirV(bytes.into(), constants.into()), module, log: String::new() })
}
