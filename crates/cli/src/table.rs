//! Columns of text, and the figures in them.

use std::fmt::Write;

/// Rows under a heading. A column whose title ends in a space is aligned to the left.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(titles: &[&str]) -> Self {
        Self(vec![titles.iter().map(|title| printable(title)).collect()])
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0.push(cells.into_iter().map(|cell| printable(&cell)).collect());
    }

    /// Adds it and an empty line to `out`, unless it has no rows. A column with no cell is left out.
    pub fn write(&self, out: &mut String) {
        let [titles, rows @ ..] = &self.0[..] else { return };
        let width = |row: &Vec<String>, column: usize| row.get(column).map_or(0, |cell| cell.trim().chars().count());
        let widths = (0..titles.len()).filter(|&column| rows.iter().any(|row| width(row, column) > 0));
        let widths: Vec<_> =
            widths.map(|at| (at, self.0.iter().fold(0, |most, row| width(row, at).max(most)))).collect();
        for row in self.0.iter().filter(|_| !rows.is_empty()) {
            let mut line = String::new();
            for &(column, width) in &widths {
                let cell = row.get(column).map_or("", |cell| cell.trim());
                let _ = match titles[column].ends_with(' ') {
                    true => write!(line, "{cell:<width$}  "),
                    false => write!(line, "{cell:>width$}  "),
                };
            }
            *out += line.trim_end();
            out.push('\n');
        }
        *out += if rows.is_empty() { "" } else { "\n" };
    }
}

/// `text` with nothing in it that a terminal would obey, and one column for each character.
pub fn printable(text: &str) -> String {
    weft_preprocess::excerpt::printable(text).replace('\t', " ")
}

/// Three digits of `value` in the largest unit that leaves one before the point. Each unit is `step` of the last.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= step - 0.5 && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    let decimals = match value {
        _ if unit == 0 || value >= 99.95 => 0,
        9.995.. => 1,
        _ => 2,
    };
    format!("{value:.decimals$} {}", units[unit])
}

pub fn time(nanos: u64) -> String {
    scaled(nanos as f64, 1000.0, &["ns", "µs", "ms", "s"])
}

pub fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

pub fn bandwidth(bytes: u64, nanos: u64) -> String {
    scaled(bytes as f64 * 1e9 / nanos.max(1) as f64, 1000.0, &["B/s", "kB/s", "MB/s", "GB/s"])
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}
