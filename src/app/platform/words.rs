//! Numbers as text.

/// A number with its digits in groups of three.
pub fn grouped(number: impl ToString) -> String {
    let digits = number.to_string().into_bytes();
    itertools::join(digits.rchunks(3).rev().map(String::from_utf8_lossy), ",")
}

/// A value that is not negative, with that many decimals and its whole part in groups.
pub fn decimal(value: f64, decimals: usize) -> String {
    let text = format!("{:.decimals$}", value.abs());
    let (whole, rest) = text.split_at(text.find('.').unwrap_or(text.len()));
    grouped(whole) + rest
}

/// "a", "a and b", "a, b and c".
pub fn listed(mut names: Vec<String>) -> String {
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

pub fn plural(noun: &str) -> String {
    let ending = if noun.ends_with("ch") || noun.ends_with("ss") { "es" } else { "s" };
    format!("{noun}{ending}")
}

/// "1 patch", "1,200 patches".
pub fn counted(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun}") } else { format!("{} {}", grouped(count), plural(noun)) }
}

/// An estimate of time, no finer than it can be known: "about 15 s", "about 4 min".
pub fn roughly(seconds: f64) -> String {
    match seconds {
        ..55.0 => format!("about {} s", 5 * (seconds / 5.0).ceil().max(1.0) as u32),
        ..5400.0 => format!("about {} min", (seconds / 60.0).round() as u32),
        _ => format!("about {} hours", (seconds / 3600.0).round() as u32),
    }
}
