//! The translation of one module, instruction by instruction.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{AddressingModel, BuiltIn, Op};
use weft_front::Library;
use weft_ir::{FileId, FuncId, Function, Linkage, Module, verify};
use weft_preprocess::Options;

use crate::annotations::Annotations;
use crate::binary::{Id, Instruction};
use crate::constants::Constant;
use crate::types::Ty;
use crate::wrappers::Wrappers;
use crate::{Result, body, ensure, error, support};

/// The scalars that a module may expand to: this many, and some for each of its words.
const BASE_BUDGET: u64 = 1 << 21;
const BUDGET_PER_WORD: u64 = 16;

pub struct Unit<'a> {
    pub annotations: Annotations<'a>,
    pub options: &'a Options,
    /// The values that the host gave to specialisation constants.
    pub chosen: FxHashMap<u32, u64>,
    pub module: Module,
    pub wrappers: Wrappers,
    pub types: FxHashMap<Id, Ty>,
    pub has_packed_structs: bool,
    /// A variable is the constant that points to it.
    pub constants: FxHashMap<Id, Rc<Constant>>,
    pub built_ins: FxHashMap<Id, (BuiltIn, Ty)>,
    /// For each imported set of instructions, whether it is the standard one. The others have no effect.
    pub sets: FxHashMap<Id, bool>,
    /// The ids and types of each defined function's parameters.
    pub params: FxHashMap<Id, Vec<(Id, Ty)>>,
    /// The functions that are defined or called.
    functions: FxHashMap<Id, FuncId>,
    declarations: FxHashMap<Id, Function>,
    files: FxHashMap<Id, FileId>,
    budget: u64,
}

impl<'a> Unit<'a> {
    pub fn new(annotations: Annotations<'a>, chosen: &[(u32, u64)], options: &'a Options, words: &[u32]) -> Self {
        Self {
            annotations,
            options,
            chosen: chosen.iter().copied().collect(),
            module: Module::default(),
            wrappers: Wrappers::new(FxBuildHasher.hash_one(words)),
            types: FxHashMap::default(),
            has_packed_structs: false,
            constants: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            sets: FxHashMap::default(),
            params: FxHashMap::default(),
            functions: FxHashMap::default(),
            declarations: FxHashMap::default(),
            files: FxHashMap::default(),
            budget: BASE_BUDGET + BUDGET_PER_WORD * words.len() as u64,
        }
    }

    /// Accounts for work that one instruction can ask for without limit.
    pub fn spend(&mut self, scalars: u64) -> Result<()> {
        let too_large = || error!("the module expands past {BASE_BUDGET} scalars plus {BUDGET_PER_WORD} for each word");
        self.budget = self.budget.checked_sub(scalars).ok_or_else(too_large)?;
        Ok(())
    }

    /// The name and linkage of a function or variable. One long name can be given to many.
    pub fn symbol(&mut self, id: Id) -> Result<(String, Linkage)> {
        let symbol = self.annotations.symbol(id)?;
        self.spend(symbol.0.len() as u64 / 64).map(|()| symbol)
    }

    /// The place of a function, which may be defined later.
    pub fn function(&mut self, id: Id) -> FuncId {
        let placeholder = || Function::new("", Linkage::Import, &[], &[]);
        *self.functions.entry(id).or_insert_with(|| self.module.functions.push(placeholder()))
    }

    pub fn file(&mut self, id: Id) -> FileId {
        let name = || self.annotations.strings.get(&id).cloned().unwrap_or_default();
        *self.files.entry(id).or_insert_with(|| self.module.files.push(name()))
    }

    pub fn read(&mut self, mut instructions: &[Instruction]) -> Result<()> {
        ensure!(instructions.iter().any(|i| i.op == Op::MemoryModel), "the module has no OpMemoryModel");
        while let Some(first) = instructions.split_off_first() {
            if first.op != Op::Function {
                first.with(|i| self.declaration(i))?;
                continue;
            }
            let end = instructions.iter().position(|i| i.op == Op::FunctionEnd);
            let end = first.with(|_| end.ok_or_else(|| error!("the function does not end")))?;
            let (id, function) = body::translate(self, *first, &instructions[..end])?;
            if function.linkage == Linkage::Import {
                self.declarations.insert(id, function);
            } else {
                let place = self.function(id);
                self.module.functions[place] = function;
            }
            instructions = &instructions[end + 1..];
        }
        self.annotations.entry_points.clone().into_iter().try_for_each(|entry| entry.with(|i| self.kernel(i)))
    }

    fn declaration(&mut self, i: &mut Instruction) -> Result<()> {
        use Op::*;
        let device = self.options.extensions;
        match i.op {
            Capability => {
                let capability = i.choice(spirv::Capability::from_u32)?;
                let is_known = support::capabilities(device).any(|known| known == capability as u32);
                ensure!(is_known, "the device lacks the capability {capability:?}");
            }
            Extension => {
                let name = i.string()?;
                let is_known = support::extensions(device).any(|known| known == name);
                ensure!(is_known || name == "SPV_KHR_non_semantic_info", "the device lacks the extension {name}");
            }
            ExtInstImport => {
                let (id, name) = (i.word()?, i.string()?);
                let is_known = support::INSTRUCTION_SETS.contains(&&*name) || name.starts_with("NonSemantic.");
                ensure!(is_known, "the instruction set {name} is not supported");
                self.sets.insert(id, name == support::STANDARD_SET);
            }
            MemoryModel => {
                let models = (i.choice(AddressingModel::from_u32)?, i.choice(spirv::MemoryModel::from_u32)?);
                let (addressing, memory) = models;
                let fits = models == (AddressingModel::Physical64, spirv::MemoryModel::OpenCL);
                ensure!(fits, "the module is for {addressing:?} {memory:?}, and the device needs Physical64 OpenCL");
            }
            Constant
            | ConstantTrue
            | ConstantFalse
            | ConstantNull
            | ConstantComposite
            | ConstantSampler
            | Undef
            | SpecConstant
            | SpecConstantTrue
            | SpecConstantFalse
            | SpecConstantComposite
            | SpecConstantOp
            | Variable => self.define_constant(i)?,
            // These are among the annotations, or are debug information.
            EntryPoint | ExecutionMode | ExecutionModeId | Name | String | Decorate | DecorateId | DecorationGroup
            | GroupDecorate => {}
            MemberName | MemberDecorate | GroupMemberDecorate | DecorateString | MemberDecorateString => {}
            Nop | Source | SourceContinued | SourceExtension | ModuleProcessed | Line | NoLine | ExtInst => {}
            _ => ensure!(self.define_type(i)?, "it is not supported outside a function"),
        }
        Ok(())
    }

    pub fn finish(mut self, library: Library) -> Result<Module> {
        for (id, &place) in self.functions.iter().filter(|(id, _)| !self.params.contains_key(id)) {
            self.module.functions[place] =
                self.declarations.remove(id).ok_or_else(|| error!("%{id} is no function"))?;
        }
        verify::module(&self.module).map_err(|problem| error!("the module is not valid {problem}"))?;
        self.wrappers.define(&mut self.module, self.options, library)?;
        Ok(self.module)
    }
}
