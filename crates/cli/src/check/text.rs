//! The report for people.

use weft_journal::finding::{Finding, Site};
use weft_preprocess::excerpt::{self, Excerpt, printable};

use super::Summary;

pub fn render(summary: &Summary) -> String {
    let Summary { findings, notes, launches } = summary;
    let mut text: String = findings.iter().map(finding).chain(notes.iter().map(note)).collect();
    let notes = if notes.is_empty() { String::new() } else { format!(" and {}", counted(notes.len() as u64, "note")) };
    let launches = if *launches == 1 { "1 launch".into() } else { format!("{launches} launches") };
    text += &format!("weftcl check: {}{notes} in {launches}\n", counted(findings.len() as u64, "finding"));
    text
}

fn counted(count: u64, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

fn place(site: &Site) -> String {
    if site.line == 0 { "an unknown line".into() } else { format!("{}:{}", site.file, site.line) }
}

fn finding(finding: &Finding) -> String {
    let (shown, named): (Vec<_>, Vec<_>) = finding.sites.iter().partition(|site| !site.text.is_empty());
    let excerpts: Vec<_> = shown.into_iter().enumerate().map(|(index, site)| excerpt_of(site, index == 0)).collect();
    let mut facts = Vec::from_iter(finding.kernel.iter().map(|name| format!("kernel `{name}`")));
    facts.extend(finding.variable.iter().map(|name| format!("variable `{name}`")));
    facts.push(counted(finding.count, "time"));
    let named = named.into_iter().map(|site| format!("at {}: {}", place(site), site.label));
    let notes = named.chain([facts.join(", "), format!("help: {}", finding.fix)]).map(printable).collect();
    excerpt::render(true, Some(finding.kind.to_string()), printable(&finding.headline), &excerpts, notes)
}

fn excerpt_of(site: &Site, is_primary: bool) -> Excerpt<'_> {
    let Site { file, line, column, text, label } = site;
    let caret = match column {
        0 => text.len() - text.trim_start().len(),
        _ => *column as usize - 1,
    };
    Excerpt { file, line: *line, column: caret as u32 + 1, text: text.as_bytes(), caret, label, is_primary }
}

/// One line, since correct programs have them too.
fn note(note: &Finding) -> String {
    let mut line = format!("note[{}]: {}", note.kind, note.headline);
    line.extend(note.sites.first().map(|site| format!(", at {}", place(site))));
    if note.count > 1 {
        line += &format!(" ({} times)", note.count);
    }
    printable(line) + "\n"
}
