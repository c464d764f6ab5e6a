//! Callers' names in messages, and the known name nearest to a mistyped one.

use std::fmt::Write;

/// Longer text is cut short, in messages and in comparisons.
const LONGEST_NAME: usize = 80;

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_NAME)]
}

/// `text` in quotes, cut short if it is long.
pub fn quoted(text: &str) -> String {
    let start = shortened(text);
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// A count with its noun, such as "1 row" or "2 entries".
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}

/// Says that `name` is not `what` (such as "a column"), and which of `known` is most like it.
pub fn unknown<S: AsRef<str>>(name: &str, what: &str, known: impl Iterator<Item = S>) -> String {
    let wanted = shortened(name).to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = shortened(candidate).to_lowercase();
        // `weights` is nearer to `sample_weights` than its edit distance says.
        let nested = wanted.len() > 2 && candidate.contains(&wanted);
        strsim::normalized_levenshtein(&wanted, &candidate)
            + strsim::jaro_winkler(&wanted, &candidate)
            + f64::from(nested)
    };
    let nearest = known
        .map(|candidate| (likeness(candidate.as_ref()), candidate))
        .reduce(|best, next| if next.0 > best.0 { next } else { best });
    let mut message = format!("{} is not {what}", quoted(name));
    if let Some((_, nearest)) = nearest {
        let _ = write!(message, "; the nearest is {}", quoted(nearest.as_ref()));
    }
    message
}

/// The first name that occurs twice.
pub fn repeated(names: &[String]) -> Option<&str> {
    let mut seen = foldhash::HashSet::default();
    names.iter().map(String::as_str).find(|&name| !seen.insert(name))
}
