//! What a test file states about itself, in comments. docs/kernel-tests.md describes the lines.

use anyhow::{Context, Result, bail, ensure};
use weft_ir::launch::NdRange;

use crate::number::Scalar;

#[derive(Default)]
pub struct Case {
    pub source: String,
    pub options: String,
    pub launches: Vec<Launch>,
    pub given: Vec<Statement>,
    pub expected: Vec<Statement>,
    /// Forms to run whether or not it is their turn.
    pub always: Vec<String>,
    /// A macro that names an optional feature. A device that lacks it is not asked.
    pub needs: Option<String>,
    pub printed: Vec<String>,
    pub tolerance: f64,
    /// The results are not defined, so the launch need only end.
    pub open: bool,
}

pub struct Launch {
    pub text: String,
    pub range: NdRange,
    pub has_local_size: bool,
}

/// `[type] name[[count]] [= value]`
pub struct Statement {
    pub scalar: Option<Scalar>,
    pub name: String,
    pub count: Option<usize>,
    pub value: String,
}

impl Case {
    pub fn parse(source: &str) -> Result<Self> {
        let mut case = Self { source: source.into(), ..Self::default() };
        for line in source.lines() {
            if let Some((key, text)) = line.strip_prefix("// ").and_then(|comment| comment.split_once(": ")) {
                case.read(key, text).with_context(|| format!("in the line `{line}`"))?;
            }
        }
        ensure!(!case.launches.is_empty(), "the test has no `// launch:` line");
        Ok(case)
    }

    fn read(&mut self, key: &str, text: &str) -> Result<()> {
        let statements = || text.split(';').map(Statement::parse).collect::<Result<Vec<_>>>();
        match key {
            "options" => self.options = text.into(),
            "launch" => self.launches.push(Launch::parse(text)?),
            "given" => self.given.extend(statements()?),
            "expect" => self.expected.extend(statements()?),
            "always" => self.always.push(text.into()),
            "needs" => self.needs = Some(text.into()),
            "prints" => self.printed.push(text.into()),
            "tolerance" => self.tolerance = text.parse()?,
            "open" => self.open = true,
            _ => ensure!(!key.bytes().all(|c| c.is_ascii_lowercase()), "`{key}` means nothing in a test"),
        }
        Ok(())
    }
}

impl Launch {
    fn parse(text: &str) -> Result<Self> {
        let mut range = NdRange { dims: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
        for part in text.split(',') {
            let (key, sizes) =
                part.trim().split_once(' ').context("expected a word and sizes, such as `global 8x4`")?;
            let field = match key {
                "global" => &mut range.global,
                "local" => &mut range.local,
                "offset" => &mut range.offset,
                _ => bail!("`{key}` is not `global`, `local` or `offset`"),
            };
            for (dim, size) in sizes.split('x').enumerate() {
                *field.get_mut(dim).context("there are at most three dimensions")? = size.parse()?;
                range.dims = range.dims.max(dim as u32 + 1);
            }
        }
        let has_local_size = text.contains("local");
        range.local = if has_local_size { range.local } else { range.global };
        Ok(Self { text: text.into(), range, has_local_size })
    }
}

impl Statement {
    fn parse(text: &str) -> Result<Self> {
        let (head, value) = text.split_once('=').unwrap_or((text, "0"));
        let (scalar, place) = match head.trim().split_once(' ') {
            Some((scalar, place)) => (Some(scalar.parse().with_context(|| format!("`{scalar}` is no type"))?), place),
            None => (None, head.trim()),
        };
        let (name, count) = subscript(place)?;
        Ok(Self { scalar, name: name.into(), count, value: value.trim().into() })
    }
}

/// Splits `name[number]`, where the brackets are optional.
pub fn subscript(text: &str) -> Result<(&str, Option<usize>)> {
    Ok(match text.split_once('[') {
        Some((name, rest)) => (name, Some(rest.trim_end_matches(']').parse()?)),
        None => (text, None),
    })
}
