//! Lists of classes, such as `classes.txt`, which name the values in masks.

use super::names;
use super::table::{self, from_text};
use crate::imaging::mask::{MaskValue, UNLABELLED};
use crate::labels::{Class, plain_name};
use crate::{Result, ensure, error};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

pub const LEGEND_NAME: &str = "classes.txt";
/// The exported list that has the colours too.
pub const COLOURED_LEGEND_NAME: &str = "legend.csv";
const COLOURED_HEADER: [&str; 3] = ["id", "name", "colour"];

/// What data sets call a value that is no class.
const NO_CLASS: [&str; 6] = ["unlabelled", "unlabeled", "not labelled", "not labeled", "ignore", "__ignore__"];
/// These too, but only of 255: a void in a weld is a class.
const NO_CLASS_OF_255: [&str; 4] = ["void", "ignored", "unknown", "none"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedValue {
    pub id: u16,
    pub name: String,
    pub colour: Option<[u8; 3]>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    /// In the order of the list.
    pub values: Vec<NamedValue>,
    /// Textonic wrote it, so it has all the classes, and what none of them covers is unlabelled.
    pub is_own: bool,
    /// Its ids are only the order of its lines.
    pub is_unnumbered: bool,
}

/// Whether the name promises a list of classes.
pub fn is_legend_name(path: &str) -> bool {
    let words = super::vocabulary::words(names::file_name(path));
    words.iter().any(|word| ["class", "label", "legend", "categor", "names"].iter().any(|stem| word.starts_with(stem)))
}

impl Legend {
    /// Reads lines of `ID NAME`, bare names, CVAT's `NAME:R,G,B::`, `NAME,R,G,B`, and the exported `legend.csv`.
    ///
    /// ```
    /// use textonic::exchange::legend::Legend;
    /// use textonic::imaging::mask::MaskValue;
    ///
    /// let legend = Legend::parse("Classes\n1 = dry grass\n255 void\n")?;
    /// assert_eq!(legend.get(MaskValue::Id(1)).unwrap().name, "dry grass");
    /// assert!(legend.is_no_class(MaskValue::Id(255)));
    /// # Ok::<(), textonic::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(values) = exported_values(text) {
            return Ok(Self { values, is_own: true, is_unnumbered: false });
        }
        let text = text.replace("\r\n", "\n");
        let lines = (1..).zip(text.split(['\n', '\r']).map(str::trim));
        let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).collect_vec();
        ensure!(!lines.is_empty(), "it names no class");
        let coloured = lines.iter().filter_map(|(_, line)| coloured_name(line)).collect_vec();
        // One line may be a header.
        if !coloured.is_empty() && coloured.len() + 1 >= lines.len() {
            return Ok(Self::in_order(coloured.into_iter().map(|(name, colour)| (name, Some(colour)))));
        }
        let Some(first) = lines.iter().position(|(_, line)| numbered_name(line).is_some()) else {
            // labelme counts from the line after this one.
            let names = lines.iter().map(|(_, line)| unquoted(line)).filter(|&name| name != "__ignore__");
            return Ok(Self::in_order(names.map(|name| (name, None))));
        };
        let mut values = Vec::new();
        let mut ids = HashSet::new();
        for (number, line) in &lines[first..] {
            let (id, name) = numbered_name(line)
                .ok_or_else(|| error!("line {number}: \"{line}\" is not a number and a name, as in \"3 water\""))?;
            ensure!(ids.insert(id), "line {number}: {id} is named twice");
            values.push(NamedValue { id, name: name.into(), colour: None });
        }
        Ok(Self { values, ..Self::default() })
    }

    fn in_order<'a>(names: impl Iterator<Item = (&'a str, Option<[u8; 3]>)>) -> Self {
        let values = (0..=u16::MAX).zip(names).map(|(id, (name, colour))| NamedValue { id, name: name.into(), colour });
        Self { values: values.collect(), is_own: false, is_unnumbered: true }
    }

    /// Adds what another list of the same data set says.
    pub fn join(&mut self, other: Self) -> Result<()> {
        if self.values.is_empty() || (other.is_own && !self.is_own) {
            *self = other;
            return Ok(());
        }
        // The exported text file is the exported table without its colours.
        if self.is_own && !other.is_own {
            return Ok(());
        }
        for new in other.values {
            let Some(known) = self.values.iter_mut().find(|known| known.id == new.id) else {
                self.values.push(new);
                continue;
            };
            ensure!(
                plain_name(&known.name) == plain_name(&new.name),
                "it calls {} \"{}\", and another list calls it \"{}\"",
                new.id,
                new.name,
                known.name
            );
            known.colour = known.colour.or(new.colour);
        }
        Ok(())
    }

    /// By its number or its colour. Transparency stands where other masks have 0.
    pub fn get(&self, value: MaskValue) -> Option<&NamedValue> {
        self.values.iter().find(|own| match value {
            MaskValue::Id(id) => own.id == id,
            MaskValue::Colour(colour) => own.colour == Some(colour),
            MaskValue::Transparent => own.id == 0 && !self.is_own,
        })
    }

    /// Whether the list says that the value is unlabelled.
    pub fn is_no_class(&self, value: MaskValue) -> bool {
        let Some(own) = self.get(value).filter(|_| !self.is_own) else { return false };
        let name = plain_name(&own.name);
        NO_CLASS.contains(&name.as_str())
            || (own.id == u16::from(UNLABELLED) && NO_CLASS_OF_255.contains(&name.as_str()))
    }

    /// By its name, or by that of the folder which an export gives it.
    pub fn named(&self, name: &str) -> Option<&NamedValue> {
        let folders = names::distinct(self.values.iter().map(|own| names::safe_part(&own.name)));
        let by_folder = folders.iter().position(|folder| folder == name).map(|at| &self.values[at]);
        by_folder.or_else(|| self.values.iter().find(|own| plain_name(&own.name) == plain_name(name)))
    }
}

fn exported_values(text: &str) -> Option<Vec<NamedValue>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.headers().ok().filter(|header| header.iter().eq(COLOURED_HEADER))?;
    let value = |record: csv::Result<csv::StringRecord>| {
        let record = record.ok()?;
        let colour = Some(Class::parse_colour(&record[2])?);
        Some(NamedValue { id: record[0].parse().ok()?, name: from_text(&record[1]).into(), colour })
    };
    reader.records().map(value).collect()
}

/// Reads `sky:0,0,255::`, `sky,0,0,255` and `0 0 255 sky`.
fn coloured_name(line: &str) -> Option<(&str, [u8; 3])> {
    const SEPARATORS: [char; 5] = [',', ';', ':', ' ', '\t'];
    let mut rest = line.trim_end_matches(SEPARATORS);
    let mut colour = [0; 3];
    let is_name_last = rest.starts_with(|first: char| first.is_ascii_digit()) && !rest.contains(':');
    for channel in 0..3 {
        if is_name_last {
            let (level, after) = rest.split_once(SEPARATORS)?;
            colour[channel] = level.parse().ok()?;
            rest = after.trim_start_matches(SEPARATORS);
        } else {
            let (before, level) = rest.rsplit_once(SEPARATORS)?;
            colour[2 - channel] = level.parse().ok()?;
            rest = before.trim_end_matches(SEPARATORS);
        }
    }
    Some((unquoted(rest), colour))
}

/// Reads `3 water`, and also `3 = water`, `3;water;;` and `3,"water"`.
fn numbered_name(line: &str) -> Option<(u16, &str)> {
    const SEPARATORS: [char; 4] = [',', ';', ':', '='];
    let (id, rest) = line.split_at(line.find(|letter: char| letter.is_whitespace() || SEPARATORS.contains(&letter))?);
    let name = match rest.trim_start().split_once(char::is_whitespace) {
        _ if rest.starts_with(SEPARATORS) => rest[1..].trim_end_matches(&rest[..1]),
        Some(("," | ";" | ":" | "=" | "-" | "–", name)) => name,
        _ => rest,
    };
    let name = unquoted(name);
    if name.is_empty() { None } else { Some((id.parse().ok()?, name)) }
}

fn unquoted(name: &str) -> &str {
    name.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(name).trim()
}

pub fn write_legend(classes: &[Class]) -> String {
    classes.iter().map(|class| format!("{} {}\n", class.id, class.name.replace(['\r', '\n'], " "))).collect()
}

pub fn write_coloured_legend(classes: &[Class]) -> String {
    let rows = classes.iter().map(|class| [class.id.to_string(), class.name.clone(), class.hex()]);
    table::BYTE_ORDER_MARK.to_owned() + &table::csv([COLOURED_HEADER.map(String::from)].into_iter().chain(rows))
}
