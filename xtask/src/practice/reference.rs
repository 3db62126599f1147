//! A day's own answer, as the one text that its exercises are cut from.

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;

use super::outline::{Function, Outline};
use crate::text_file;

#[derive(Default)]
pub struct Reference {
    pub text: String,
    /// For each line of the text, its number in the `.cu`. None for a line from a header.
    origins: Vec<Option<u32>>,
    /// The names that the lesson quotes. In a header, those are the day's idea, and the rest are its tools.
    quoted: BTreeSet<String>,
}

impl Reference {
    /// The `.cu`, with the day's own headers written out in it if there is anything to write in them.
    pub fn read(folder: &Path, file: &str, lesson: &str, kernel_lines: &[u32]) -> Result<Reference> {
        let (source, quoted) = (text_file::read(&folder.join(file))?, quoted_names(lesson).map(String::from).collect());
        let mut whole = Reference { quoted, ..Reference::default() };
        whole.append(&source, folder, &mut BTreeSet::new())?;
        if whole.tasks(&Outline::of(&whole.text)?, kernel_lines).iter().any(|task| whole.is_from_a_header(task)) {
            return Ok(whole);
        }
        Ok(Reference { origins: (1..).map(Some).take(source.lines().count()).collect(), text: source, ..whole })
    }

    /// What there is to write for the kernels on these lines of the `.cu`. `outline` is that of this text.
    pub fn tasks<'o, 'a>(&self, outline: &'o Outline<'a>, kernel_lines: &[u32]) -> Vec<&'o Function<'a>> {
        let is_a_kernels = |(_, origin): &(u32, &Option<u32>)| origin.is_some_and(|it| kernel_lines.contains(&it));
        let lines: Vec<u32> = (1..).zip(&self.origins).filter(is_a_kernels).map(|(line, _)| line).collect();
        outline.tasks(&lines, |function| {
            let is_the_idea = !self.is_from_a_header(function) || self.quoted.contains(function.outermost_name());
            is_the_idea && !function.statements.is_empty()
        })
    }

    fn is_from_a_header(&self, function: &Function<'_>) -> bool {
        self.origins[function.line as usize - 1].is_none()
    }

    /// `included` is empty only while the `.cu` itself is begun.
    fn append(&mut self, source: &str, folder: &Path, included: &mut BTreeSet<String>) -> Result<()> {
        let is_header = !included.is_empty();
        for (number, line) in (1..).zip(source.lines()).filter(|(_, line)| line.trim() != "#pragma once") {
            let header = line.strip_prefix("#include \"").and_then(|rest| Some(rest.split_once('"')?.0));
            match header.filter(|name| !name.contains('/') && folder.join(name).is_file()) {
                Some(name) if included.insert(name.to_owned()) => {
                    self.append(&(text_file::read(&folder.join(name))? + "\n"), folder, included)?;
                }
                Some(_) => {}
                None if line.is_empty() && self.text.ends_with("\n\n") => {}
                None => {
                    self.text.extend([line, "\n"]);
                    self.origins.push((!is_header).then_some(number));
                }
            }
        }
        Ok(())
    }
}

/// The functions and structs that a passage's `generated: code` markers name.
pub fn quoted_names(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.lines().filter_map(|line| line.strip_prefix("<!-- generated: code ")?.split(' ').nth(1))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_header_is_written_out_only_where_the_lesson_quotes_it() {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("a.cu", "#include \"b.cuh\"\n#include \"c.cuh\"\n__global__ void kernel(int* x) { *x = idea(); }\n"),
            ("b.cuh", "#pragma once\n#include \"c.cuh\"\n__device__ int idea() { return tool(); }\n"),
            ("c.cuh", "#pragma once\n__device__ int tool() { return 1; }\n"),
        ];
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let read = |lesson| Reference::read(folder.path(), "a.cu", lesson, &[3]).unwrap();
        assert_eq!(read("<!-- generated: code src/a.cu kernel -->").text, files[0].1);

        let whole = read("<!-- generated: code src/b.cuh idea -->");
        let outline = Outline::of(&whole.text).unwrap();
        assert_eq!(Vec::from_iter(whole.tasks(&outline, &[3]).iter().map(|task| &task.name)), ["idea", "kernel"]);
        assert!(whole.text.matches("int tool()").count() == 1 && !whole.text.contains('#'), "{}", whole.text);
    }
}
