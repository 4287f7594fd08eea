//! `weftcl build`

use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use opencl_sys::{CL_DEVICE_TYPE_DEFAULT, CL_PROGRAM_BUILD_LOG};
use weft_ir::report::Question;

use crate::driver::{Driver, Input};
use crate::report;

const SPIRV_MAGIC: u32 = 0x0723_0203;

#[derive(clap::Args)]
#[command(
    after_help = "The other options of clBuildProgram work too: -cl-std=CL3.0, -cl-fast-relaxed-math, -w, -Werror…"
)]
pub struct Request {
    /// OpenCL C source or a SPIR-V module
    file: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Ir)]
    emit: Emit,
    #[command(flatten)]
    report: report::Request,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,
    /// Undefine a macro, after all definitions
    #[arg(short = 'U', value_name = "NAME")]
    removals: Vec<String>,
    /// Search a folder for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    folders: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// WeftCL's intermediate representation
    Ir,
    /// The assembly of every kernel
    Asm,
    /// The PTX of every kernel, for NVIDIA GPUs
    Ptx,
    /// A program binary, for clCreateProgramWithBinary
    Binary,
}

/// Removes the compiler's switches, which the driver checks. Clap would read `-cl-std` as a run of short options.
pub fn take_switches(args: &mut Vec<OsString>) -> Vec<String> {
    let is_switch =
        |word: &str| ["-cl-", "-W", "-O"].iter().any(|start| word.starts_with(start)) || matches!(word, "-w" | "-g");
    let end = args.iter().position(|word| word == "--").unwrap_or(args.len());
    let switches = args.extract_if(..end, |word| word.to_str().is_some_and(is_switch));
    switches.map(|word| word.to_string_lossy().into_owned()).collect()
}

impl Request {
    /// As in C, headers beside the file come first.
    fn options(&self, switches: &[String]) -> String {
        let beside = Path::new(".").join(&self.file).with_file_name("").to_string_lossy().into_owned();
        let valued = [("-I", &vec![beside]), ("-I", &self.folders), ("-D", &self.definitions), ("-U", &self.removals)];
        let words =
            valued.iter().flat_map(|(option, values)| values.iter().map(move |value| format!("{option}{value}")));
        // A report quotes the lines of source, which this keeps.
        let words = words.chain(self.report.is_wanted.then(|| "-g".into()));
        let quoted = words.chain(switches.iter().cloned()).map(|word| format!("\"{}\"", word.replace('"', "\\\"")));
        quoted.collect::<Vec<_>>().join(" ")
    }

    fn input(&self) -> Result<Input> {
        let bytes = fs::read(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        if bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) || bytes.starts_with(&SPIRV_MAGIC.to_be_bytes()) {
            return Ok(Input::SpirV(bytes));
        }
        // OpenCL has no other way to tell the compiler a source's name.
        let name = self.file.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
        let source = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        Ok(Input::Source([format!("#line 1 \"{name}\"\n").as_bytes(), source].concat()))
    }

    fn check_output(&self) -> Result<()> {
        let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        match &self.output {
            Some(output) => {
                let is_input = identity(output).is_some_and(|file| Some(file) == identity(&self.file));
                ensure!(!is_input, "the output would overwrite the input, {}", self.file.display());
            }
            None => {
                ensure!(self.emit != Emit::Binary || !io::stdout().is_terminal(), "name a file for the binary with -o")
            }
        }
        Ok(())
    }
}

pub fn build(request: &Request, switches: &[String]) -> Result<ExitCode> {
    let input = request.input()?;
    request.check_output()?;
    let program = Driver::load()?.devices(CL_DEVICE_TYPE_DEFAULT)?[0].program(&input)?;
    let built = program.build(&request.options(switches))?;
    let log = program.text(CL_PROGRAM_BUILD_LOG)?;
    if !log.is_empty() {
        eprintln!("{}", log.trim_end());
    }
    if !built {
        return Ok(ExitCode::FAILURE);
    }
    let product = match request.emit {
        _ if request.report.is_wanted => report::report(&program, &request.report)?.into_bytes(),
        Emit::Ir => program.inspect(&Question::Ir)?,
        Emit::Asm => program.inspect(&Question::Assembly)?,
        Emit::Ptx => program.inspect(&Question::Ptx)?,
        Emit::Binary => program.binary()?,
    };
    match &request.output {
        Some(path) => fs::write(path, product).with_context(|| format!("cannot write {}", path.display()))?,
        None => io::stdout().write_all(&product).and_then(|()| io::stdout().flush())?,
    }
    Ok(ExitCode::SUCCESS)
}
