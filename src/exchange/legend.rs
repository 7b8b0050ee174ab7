//! `classes.txt`, which names the ids in masks.

use crate::imaging::mask::UNLABELLED;
use crate::labels::{Class, plain_name};
use crate::{Result, ensure, error};
use std::collections::HashMap;

pub const LEGEND_NAME: &str = "classes.txt";

/// The name of each id.
pub type Legend = HashMap<u16, String>;

/// What data sets call the value that is no class.
const NO_CLASS: [&str; 7] = ["unlabelled", "unlabeled", "void", "ignore", "ignored", "unknown", "none"];

/// Lines of `ID NAME`. Text above the first of them is a title.
///
/// ```
/// let legend = textonic::exchange::legend::parse_legend("Classes\n1 = dry grass\n255 void\n")?;
/// assert_eq!(legend, [(1, "dry grass".to_owned())].into());
/// # Ok::<(), textonic::Error>(())
/// ```
pub fn parse_legend(text: &str) -> Result<Legend> {
    let mut legend = Legend::new();
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r']).map(str::trim)) {
        match legend_entry(line) {
            Some((id, name)) => {
                let earlier = legend.insert(id, name.to_owned());
                ensure!(earlier.is_none(), "line {number}: {id} is named twice");
            }
            None if legend.is_empty() || line.is_empty() || line.starts_with('#') => {}
            None => {
                return Err(error!("line {number}: \"{line}\" is not a number and a name, as in \"3 water\""));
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
    let name = unquoted.unwrap_or(name).trim();
    if name.is_empty() { None } else { Some((id.parse().ok()?, name)) }
}

pub fn write_legend(classes: &[Class]) -> String {
    classes.iter().map(|class| format!("{} {}\n", class.id, class.name.replace(['\r', '\n'], " "))).collect()
}
