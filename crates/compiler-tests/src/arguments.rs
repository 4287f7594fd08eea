//! A test's arguments and expected values as bytes.

use anyhow::{Context, Result, bail, ensure};
use weft_interp::Settings;
use weft_ir::launch::NdRange;
use weft_ir::{Kernel, KernelParam, ParamKind, Space};

use crate::case::{Case, Statement, subscript};
use crate::number::Scalar;
use crate::stages;

/// A buffer, or the bytes of a vector or struct that is passed by value.
#[derive(Clone)]
pub struct Object {
    pub name: String,
    pub scalar: Scalar,
    pub space: Space,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    Bits(u64),
    Pointer { object: usize, offset: usize },
    Local { bytes: usize },
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub objects: Vec<Object>,
    /// One for each parameter.
    pub each: Vec<Argument>,
    /// The same parameters as a formula sees them.
    declarations: Vec<String>,
}

const NOISE: &str =
    "uint noise(uint x) { x = (x + 1) * 0x9e3779b9u; x = (x ^ x >> 15) * 0x85ebca6bu; return x ^ x >> 13; }";

fn element_type(param: &KernelParam, statement: &Statement) -> Result<Scalar> {
    let named = param.type_name.trim_end_matches('*').trim_end_matches(|c: char| c.is_ascii_digit()).parse().ok();
    statement.scalar.or(named).with_context(|| format!("say what `{}` is made of, as in `int {0} = 1`", param.name))
}

impl Arguments {
    pub fn given(case: &Case, kernel: &Kernel) -> Result<Self> {
        let is_param = |name: &str| kernel.params.iter().any(|param| param.name == name);
        if let Some(stray) = case.given.iter().chain(&case.expected).find(|statement| !is_param(&statement.name)) {
            bail!("`{}` has no parameter `{}`", kernel.name, stray.name);
        }
        let mut arguments = Self::default();
        for param in &kernel.params {
            arguments.add(case, param).with_context(|| format!("for the parameter `{}`", param.name))?;
        }
        Ok(arguments)
    }

    fn add(&mut self, case: &Case, param: &KernelParam) -> Result<()> {
        let name = &param.name;
        let zeros;
        let statement = match case.given.iter().find(|given| given.name == *name) {
            Some(given) => given,
            None => {
                let expected =
                    case.expected.iter().find(|expected| expected.name == *name).context("nothing is given")?;
                let count = expected.count.or(Some(expected.value.split_whitespace().count()));
                zeros = Statement { scalar: expected.scalar, name: name.clone(), count, value: "0".into() };
                &zeros
            }
        };
        let scalar = element_type(param, statement)?;
        let mut declaration = format!("global const {scalar} *{name}");
        let argument = match (param.kind, statement.value.strip_prefix('&')) {
            (ParamKind::Pointer(_), _) if statement.value == "null" => Argument::Bits(0),
            (ParamKind::Pointer(_), Some(element)) => {
                let (other, index) = subscript(element)?;
                Argument::Pointer { object: self.object(other)?, offset: index.unwrap_or(0) * scalar.size() }
            }
            (ParamKind::Pointer(Space::Local), _) => {
                Argument::Local { bytes: statement.count.context("local memory needs a size")? * scalar.size() }
            }
            (ParamKind::Scalar(_), _) => {
                declaration = format!("{scalar} {name}");
                Argument::Bits(scalar.parse(&statement.value).context("its value is not a number")?)
            }
            (ParamKind::Pointer(_) | ParamKind::Bytes { .. }, _) => {
                let bytes = Self::default().values(statement, scalar, "", "")?;
                if let ParamKind::Bytes { size, .. } = param.kind {
                    ensure!(bytes.len() == size as usize, "it takes {size} bytes, not {}", bytes.len());
                }
                let space = param.kind.ty().space().expect("it is passed as a pointer");
                self.objects.push(Object { name: name.clone(), scalar, space, bytes });
                Argument::Pointer { object: self.objects.len() - 1, offset: 0 }
            }
            (other, _) => bail!("tests cannot pass {other:?}"),
        };
        self.each.push(argument);
        self.declarations.push(declaration);
        Ok(())
    }

    fn object(&self, name: &str) -> Result<usize> {
        self.objects.iter().position(|object| object.name == name).with_context(|| format!("`{name}` is no buffer"))
    }

    /// The objects that the test states results for, with those results.
    pub fn expected(&self, case: &Case) -> Result<Vec<(usize, Vec<u8>)>> {
        let expected = case.expected.iter().map(|statement| {
            let index = self.object(&statement.name)?;
            let Object { name, scalar, bytes, .. } = &self.objects[index];
            let values = self.values(statement, *scalar, &case.source, &case.options)?;
            ensure!(values.len() == bytes.len(), "`{name}` is expected with another size than it is given");
            Ok((index, values))
        });
        expected.collect()
    }

    /// A list of numbers, repeated as far as needed, or a formula in `i` that may use these arguments and `source`.
    fn values(&self, statement: &Statement, scalar: Scalar, source: &str, options: &str) -> Result<Vec<u8>> {
        let Statement { value, count, .. } = statement;
        if let Some(list) = value.split_whitespace().map(|word| scalar.parse(word)).collect::<Option<Vec<u64>>>() {
            return Ok(scalar.encode(list.iter().copied().cycle().take(count.unwrap_or(list.len()))));
        }
        let count = count.with_context(|| format!("the formula `{value}` needs a count"))?;
        let parameters: String = self.declarations.iter().map(|declaration| format!("{declaration}, ")).collect();
        let source = format!(
            "{source}\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{NOISE}\nkernel void formula({parameters}global {scalar} *values_) {{\n\
             int i = get_global_id(0);\nvalues_[i] = ({value});\n}}"
        );
        let mut arguments = self.clone();
        arguments.each.push(Argument::Pointer { object: self.objects.len(), offset: 0 });
        let bytes = vec![0; count * scalar.size()];
        arguments.objects.push(Object { name: "values".into(), scalar, space: Space::Global, bytes });
        let range = NdRange { dims: 1, offset: [0; 3], global: [count as u64, 1, 1], local: [count as u64, 1, 1] };
        let mut results =
            stages::interpret(&stages::translate(&source, options)?, &range, &arguments, &Settings::default())?;
        Ok(results.objects.pop().expect("the values come last"))
    }
}
