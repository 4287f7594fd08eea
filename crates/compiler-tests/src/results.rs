//! The results of a launch, and how two of them are compared.

use anyhow::{Result, ensure};

use crate::arguments::{Arguments, Object};

/// What a launch leaves behind.
pub struct Results {
    /// The contents of each of [`Arguments::objects`].
    pub objects: Vec<Vec<u8>>,
    pub printed: Vec<u8>,
}

impl Results {
    /// Compares with what [`Arguments::expected`] gives.
    pub fn meet(&self, arguments: &Arguments, expected: &[(usize, Vec<u8>)], tolerance: f64) -> Result<()> {
        expected
            .iter()
            .try_for_each(|(at, wanted)| compare(&arguments.objects[*at], &self.objects[*at], wanted, tolerance))
    }

    pub fn agree(&self, reference: &Self, arguments: &Arguments, tolerance: f64) -> Result<()> {
        for ((object, got), wanted) in arguments.objects.iter().zip(&self.objects).zip(&reference.objects) {
            compare(object, got, wanted, tolerance)?;
        }
        let (printed, wanted) = (sorted_lines(&self.printed), sorted_lines(&reference.printed));
        ensure!(printed == wanted, "the kernel printed {printed:?}, not {wanted:?}");
        Ok(())
    }
}

pub fn sorted_lines(text: &[u8]) -> Vec<String> {
    let mut lines: Vec<String> = String::from_utf8_lossy(text).lines().map(Into::into).collect();
    lines.sort();
    lines
}

fn compare(object: &Object, got: &[u8], wanted: &[u8], tolerance: f64) -> Result<()> {
    let Object { name, scalar, .. } = object;
    let pairs = scalar.decode(got).zip(scalar.decode(wanted)).enumerate();
    let wrong: Vec<_> = pairs.filter(|&(_, (got, wanted))| !scalar.agree(got, wanted, tolerance)).collect();
    let first = wrong.iter().take(6).map(|&(index, (got, wanted))| {
        format!("\n  {name}[{index}] is {}, not {}", scalar.show(got), scalar.show(wanted))
    });
    ensure!(wrong.is_empty(), "{} wrong values{}", wrong.len(), first.collect::<String>());
    Ok(())
}
