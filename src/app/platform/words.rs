//! Numbers as text.

/// A number with its digits in groups of three.
pub fn grouped(number: impl ToString) -> String {
    let digits = number.to_string().into_bytes();
    itertools::join(digits.rchunks(3).rev().map(String::from_utf8_lossy), ",")
}

pub fn plural(noun: &str) -> String {
    let ending = if noun.ends_with("ch") || noun.ends_with("ss") { "es" } else { "s" };
    format!("{noun}{ending}")
}

/// "1 patch", "1,200 patches".
pub fn counted(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun}") } else { format!("{} {}", grouped(count), plural(noun)) }
}
