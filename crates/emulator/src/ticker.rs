//! Says on standard error how far a long launch has come.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

const ERASE_LINE: &str = "\r\x1b[2K";
/// A terminal redraws one line, and a log gets few.
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(200);
const BETWEEN_LINES: Duration = Duration::from_secs(20);

pub struct Ticker<'a> {
    kernel: &'a str,
    blocks: usize,
    started: Instant,
    due: Instant,
    is_on_screen: bool,
}

impl<'a> Ticker<'a> {
    pub fn new(kernel: &'a str, blocks: usize) -> Ticker<'a> {
        let started = Instant::now();
        Ticker { kernel, blocks, started, due: started + Duration::from_secs(2), is_on_screen: false }
    }

    pub fn tick(&mut self, done: usize) {
        let now = Instant::now();
        if now < self.due {
            return;
        }
        let text = format!("Running `{}`: block {} of {}", self.kernel, done.min(self.blocks), self.blocks);
        self.is_on_screen = io::stderr().is_terminal();
        if self.is_on_screen {
            let _ = write!(io::stderr(), "{ERASE_LINE}{text}");
        } else if now - self.started > BETWEEN_LINES {
            let _ = writeln!(io::stderr(), "{text}");
        }
        self.due = now + if self.is_on_screen { BETWEEN_DRAWINGS } else { BETWEEN_LINES };
    }
}

impl Drop for Ticker<'_> {
    fn drop(&mut self) {
        if self.is_on_screen {
            let _ = io::stderr().write_all(ERASE_LINE.as_bytes());
        }
    }
}
