//! `classes.txt`, which names the ids in masks.

use crate::imaging::mask::UNLABELLED;
use crate::labels::{Class, plain_name};
use crate::{Result, ensure, error};
use std::collections::HashMap;

pub const LEGEND_NAME: &str = "classes.txt";

pub type Legend = HashMap<u16, String>;

/// What data sets call the value that is no class.
const NO_CLASS: [&str; 7] = ["unlabelled", "unlabeled", "void", "ignore", "ignored", "unknown", "none"];

/// Lines of `ID NAME`. Text above the first of them is a title.
pub fn parse_legend(text: &str) -> Result<Legend> {
    let mut legend = Legend::new();
    for (number, line) in text.replace("\r\n", "\n").split(['\n', '\r']).map(str::trim).enumerate() {
        match legend_entry(line) {
            Some((id, name)) => {
                ensure!(legend.insert(id, name.to_owned()).is_none(), "line {}: {id} is named twice", number + 1)
            }
            None if legend.is_empty() || line.is_empty() || line.starts_with('#') => {}
            None => {
                return Err(error!("line {}: \"{line}\" is not a number and a name, as in \"3 water\"", number + 1));
            }
        }
    }
    ensure!(!legend.is_empty(), "no line is a number and a name, as in \"3 water\"");
    legend.retain(|&id, name| id != u16::from(UNLABELLED) || !NO_CLASS.contains(&plain_name(name).as_str()));
    Ok(legend)
}

/// Reads `3 water`, and also `3 = water`, `3;water;;` and `3,"water"`.
fn legend_entry(line: &str) -> Option<(u16, &str)> {
    const SEPARATORS: [char; 4] = [',', ';', ':', '='];
    let (id, rest) = line.split_at(line.find(|letter: char| letter.is_whitespace() || SEPARATORS.contains(&letter))?);
    let name = match rest.trim_start().split_once(char::is_whitespace) {
        _ if rest.starts_with(SEPARATORS) => rest[1..].trim_end_matches(&rest[..1]),
        Some(("," | ";" | ":" | "=" | "-" | "–", name)) => name,
        _ => rest,
    };
    let unquoted = name.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    Some((id.parse().ok()?, unquoted.unwrap_or(name).trim())).filter(|(_, name)| !name.is_empty())
}

pub fn write_legend(classes: &[Class]) -> String {
    classes.iter().map(|class| format!("{} {}\n", class.id, class.name.replace(['\r', '\n'], " "))).collect()
}
