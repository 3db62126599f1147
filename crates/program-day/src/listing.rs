//! A program's output, as a lesson keeps it.

use report::Section;

/// Of a longer output, this many lines are kept at each end.
const LINES_AT_EACH_END: usize = 40;
const LONGEST_LINE: usize = 400;

pub fn of(printed: &str, is_emulated: bool) -> Section {
    let mut lines: Vec<String> = printed.trim_end().lines().map(as_last_seen).collect();
    if lines.len() > 2 * LINES_AT_EACH_END + 1 {
        let middle = LINES_AT_EACH_END..lines.len() - LINES_AT_EACH_END;
        lines.splice(middle.clone(), [format!("[{} lines are left out]", middle.len())]);
    }
    let title = match (lines.is_empty(), is_emulated) {
        (true, _) => "The program printed nothing, and ended with status 0.",
        (false, true) => "The program printed this. Any times in it are the emulator's, and say nothing of a GPU.",
        (false, false) => "The program printed this.",
    };
    Section::Listing { title: title.to_owned(), text: lines.join("\n") }
}

/// What a terminal would have left of a line, without its colours.
fn as_last_seen(line: &str) -> String {
    let mut pieces = line.trim_end().rsplit('\r').next().unwrap_or_default().split("\x1b[");
    let first = pieces.next().unwrap_or_default();
    let after_codes = pieces.map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()).unwrap_or_default().1);
    let mut seen =
        [first].into_iter().chain(after_codes).flat_map(str::chars).filter(|&c| c == '\t' || !c.is_control());
    let kept: String = seen.by_ref().take(LONGEST_LINE).collect();
    if seen.next().is_some() { kept + " [...]" } else { kept }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(printed: &str) -> String {
        let Section::Listing { text, .. } = of(printed, false) else { panic!("it is no listing") };
        text
    }

    #[test]
    fn it_keeps_what_a_terminal_would_show() {
        assert_eq!(text("10%\r100%\r\n\x1b[1;32mPASSED\x1b[0m\ta\0b\n\n"), "100%\nPASSED\tab");
    }

    #[test]
    fn a_long_output_keeps_its_ends() {
        let kept = text(&(1..=1000).map(|number| format!("{number}\n")).collect::<String>());
        assert!(
            kept.starts_with("1\n") && kept.contains("40\n[920 lines are left out]\n961") && kept.ends_with("1000")
        );
        assert_eq!(text(&"é".repeat(401)), "é".repeat(400) + " [...]");
    }
}
