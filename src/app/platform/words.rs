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

/// An estimate of time, no finer than it can be known: "about 15 s", "about 4 min".
pub fn roughly(seconds: f64) -> String {
    match seconds {
        ..55.0 => format!("about {} s", 5 * (seconds / 5.0).ceil().max(1.0) as u32),
        ..5400.0 => format!("about {} min", (seconds / 60.0).round() as u32),
        _ => format!("about {} hours", (seconds / 3600.0).round() as u32),
    }
}
