//! `snippets.toml`, as each editor wants it.

use anyhow::{Context, Result};
use serde_json::{Map, json};
use toml_edit::{DocumentMut, Item};

/// Vim's name for each language, and VS Code's.
pub const LANGUAGES: [(&str, &str); 2] = [("cuda", "cuda-cpp"), ("rust", "rust")];

struct Snippet {
    trigger: String,
    description: String,
    body: String,
}

fn load(language: &str) -> Result<Vec<Snippet>> {
    let source: DocumentMut = include_str!("snippets.toml").parse()?;
    let read = |(trigger, fields): (&str, &Item)| {
        let [description, body] = ["description", "body"].map(|key| fields.get(key)?.as_str().map(String::from));
        Some(Snippet { trigger: trigger.to_owned(), description: description?, body: body? })
    };
    let snippets = source[language].as_table().and_then(|table| table.iter().map(read).collect());
    snippets.context("every snippet in snippets.toml needs a description and a body")
}

fn extends(language: &str) -> &'static str {
    if language == "cuda" { "extends cpp\n" } else { "" }
}

pub fn for_ultisnips(language: &str) -> Result<String> {
    // The user's own snippets have priority 0 and win. Those of the vim-snippets collection have -50.
    let mut text = format!("priority -10\n{}", extends(language));
    for Snippet { trigger, description, body } in load(language)? {
        // `w` lets a trigger follow a bracket or an operator.
        text += &format!("\nsnippet {trigger} \"{description}\" w\n{body}\nendsnippet\n");
    }
    Ok(text)
}

/// SnipMate takes a blank line after a body for a part of it.
pub fn for_snipmate(language: &str) -> Result<String> {
    let mut text = extends(language).to_owned();
    for Snippet { trigger, description, body } in load(language)? {
        text += &format!("snippet {trigger} {description}\n\t{}\n", body.replace('\n', "\n\t"));
    }
    Ok(text)
}

pub fn for_vs_code() -> Result<String> {
    let mut all = Map::new();
    for (language, scope) in LANGUAGES {
        for Snippet { trigger, description, body } in load(language)? {
            let lines: Vec<&str> = body.lines().collect();
            all.insert(description, json!({ "scope": scope, "prefix": trigger, "body": lines }));
        }
    }
    Ok(serde_json::to_string_pretty(&all)? + "\n")
}
