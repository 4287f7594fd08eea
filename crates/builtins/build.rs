//! Compiles the library's OpenCL C to tables: the overloads of each name, the IR of each function, and the sizes of
//! the convergent ones.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io, mem};

use weft_front::library::{Signatures, SourceFile};
use weft_front::{Library, Table};
use weft_ir::link::{self, Linker};
use weft_ir::{FuncId, Function, Linkage, Module, calls, verify};
use weft_preprocess::FileSystem;

const SOURCES: &str = "cl";

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed={SOURCES}");
    build().map_or_else(|error| (eprintln!("{error}"), ExitCode::FAILURE).1, |()| ExitCode::SUCCESS)
}

fn build() -> Outcome<()> {
    let mut signatures = Signatures::default();
    let files = all(units(Path::new(SOURCES))?.iter().map(|path| {
        let source = format!("#include \"{SOURCES}/prelude.h\"\n#include \"{}\"\n", path.display());
        let name = path.strip_prefix(SOURCES).unwrap_or(path).with_extension("");
        SourceFile::read(&name.to_string_lossy(), source.as_bytes(), &FileSystem::default(), &mut signatures)
    }))?;
    let overloads = signatures.table();
    let modules = all(files.into_iter().map(|file| file.compile(Library(Table::new(&overloads)))))?;
    let mut library = link::link(&modules)?;
    verify::module(&library)?;
    weft_opt::optimise_library(&mut library);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("overloads"), overloads)?;
    fs::write(out.join("convergent"), Table::build(&convergent(&library)))?;
    Ok(fs::write(out.join("functions"), Table::build(&split(library)?))?)
}

/// The `.cl` files under `folder`, in the same order on every machine.
fn units(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => found.extend(units(&path)?),
            path if path.extension().is_some_and(|extension| extension == "cl") => found.push(path),
            _ => {}
        }
    }
    found.sort();
    Ok(found)
}

/// Every result, or else every log.
fn all<T>(results: impl Iterator<Item = Result<T, String>>) -> Result<Vec<T>, String> {
    let mut logs = String::new();
    let values = results.filter_map(|result| result.map_err(|log| logs += &log).ok()).collect();
    if logs.is_empty() { Ok(values) } else { Err(logs) }
}

/// The flattened size of each convergent function.
fn convergent(library: &Module) -> BTreeMap<String, Vec<u8>> {
    let sizes = calls::flattened_sizes(library, library.functions.keys(), |_| None);
    let entry = |(id, function): (FuncId, &Function)| Some((function.name.clone(), sizes[id]?.to_le_bytes().into()));
    library.functions.iter().filter_map(entry).collect()
}

/// A module for each function, which starts with that function and imports all that it calls.
fn split(mut library: Module) -> Outcome<BTreeMap<String, Vec<u8>>> {
    let declare = |function: &mut Function| {
        let declaration = Function::new(&function.name, Linkage::Import, &function.param_types(), &function.returns);
        mem::replace(function, declaration)
    };
    let definitions: Vec<_> = library.functions.iter_mut().map(|(id, function)| (id, declare(function))).collect();
    let mut modules = BTreeMap::new();
    for (id, mut definition) in definitions {
        definition.linkage = Linkage::Shared;
        library.functions[id] = definition;
        let mut module = Module::default();
        Linker::new(&mut module).add_function(&library, id)?;
        modules.insert(declare(&mut library.functions[id]).name, module.to_bytes());
    }
    Ok(modules)
}
