//! The manual's curl commands work against the real binary. They are read here, so curl is not needed.

use crate::service::Service;
use crate::support::{numbers, read};

/// The words of the first command in `text`, as a shell splits them, and the text after it.
fn first_command(text: &str) -> (Vec<String>, &str) {
    let (mut words, mut quote) = (vec![String::new()], None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if character == open => quote = None,
            (None, '\\') => drop(characters.next()),
            (None, '\n' | '|' | '>' | '#') => break,
            (None, ' ') => words.push(String::new()),
            _ => words.last_mut().unwrap().push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    (words, characters.as_str())
}

/// Sends what curl would, and returns the body of the 200.
fn run(service: &Service, words: &[String]) -> String {
    let (mut path, mut headers, mut body) = (None, Vec::new(), None);
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        match word.as_str() {
            "-s" | "-sS" => {}
            "-o" => drop(rest.next()),
            "-H" => headers.push(rest.next().unwrap().split_once(": ").unwrap()),
            "-d" | "--data-binary" => body = rest.next(),
            _ => path = Some(word.split_once("localhost:8080").expect("a flag that is known").1),
        }
    }
    let body = body.map(|text| match text.strip_prefix('@') {
        Some(file) => read(&format!("../{file}")),
        None => text.clone(),
    });
    let method = if body.is_some() { "POST" } else { "GET" };
    let reply = service.send(method, path.unwrap(), &headers, body.unwrap_or_default().as_bytes());
    assert_eq!(reply.status, 200, "{words:?}: {}", reply.body);
    reply.body
}

#[test]
fn every_request_is_answered_as_the_manual_says() {
    let service = Service::start(&[]);
    for page in ["docs/api", "docs/objective", "docs/tables", "docs/model", "README"] {
        let text = read(&format!("../{page}.md"));
        let commands: Vec<_> = text.split("\ncurl ").skip(1).map(first_command).collect();
        assert!(!commands.is_empty(), "{page} has no request");
        for (words, after) in commands {
            let reply = run(&service, &words);
            // A comment such as `# weights [0.19, 1.1]` gives a field to the digits that it shows.
            let claim =
                after.strip_prefix("# ").and_then(|rest| rest.lines().next()?.split_once(" ["));
            let Some((field, shown)) = claim else { continue };
            let found = numbers(&serde_json::from_str::<serde_json::Value>(&reply).unwrap()[field]);
            let shown: Vec<&str> = shown.split(']').next().unwrap().split(", ").collect();
            let digits = |text: &str| text.split_once('.').map_or(0, |(_, digits)| digits.len());
            let rounded = found.iter().zip(&shown).map(|(n, text)| format!("{n:.*}", digits(text)));
            assert_eq!(
                (rounded.collect::<Vec<_>>().join(", "), found.len()),
                (shown.join(", "), shown.len())
            );
        }
    }
}
