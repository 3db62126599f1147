//! Where in its host code a program is. Addresses are cheap to keep, and become lines only for a report.

use std::{
    collections::{BTreeMap, HashMap},
    ffi::{CStr, OsStr},
    fs, mem,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    sync::Arc,
};

use anyhow::Result;
use emulator::Mark;
use gimli::{EndianSlice, LittleEndian};
use module::Source;
use object::{Object, ObjectSection};

const MOST_FRAMES: usize = 24;

/// The addresses that the calls in progress will return to, innermost first.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Trace(Arc<[u64]>);

impl Trace {
    pub fn here() -> Trace {
        Trace::starting_at(&[])
    }

    pub fn starting_at(innermost: &[u64]) -> Trace {
        let mut frames = [0u64; MOST_FRAMES];
        // SAFETY: the buffer holds that many pointers.
        let len = unsafe { libc::backtrace(frames.as_mut_ptr().cast(), MOST_FRAMES as _) };
        Trace(innermost.iter().chain(&frames[..len as usize]).copied().collect())
    }
}

type Lines = addr2line::Context<EndianSlice<'static, LittleEndian>>;

pub struct Locator {
    library: PathBuf,
    debug_file: PathBuf,
    sources: BTreeMap<PathBuf, String>,
    lines: Option<Lines>,
    known: HashMap<Trace, Vec<(PathBuf, u32)>>,
}

impl Locator {
    pub fn new(library: PathBuf, debug_file: PathBuf, sources: BTreeMap<PathBuf, String>) -> Locator {
        Locator { library, debug_file, sources, lines: None, known: HashMap::new() }
    }

    /// The user's own lines on the way to a call, innermost first.
    pub fn lines(&mut self, trace: &Trace) -> &[(PathBuf, u32)] {
        if !self.known.contains_key(trace) {
            let found = self.look_up(trace).unwrap_or_default();
            self.known.insert(trace.clone(), found);
        }
        &self.known[trace]
    }

    /// The innermost of those lines.
    pub fn place(&mut self, trace: &Trace) -> crate::Place {
        let (path, line) = self.lines(trace).first()?.clone();
        Some((self.sources[&path].clone(), line))
    }

    /// Marks the line that is `depth` calls out from the innermost.
    pub fn mark(&mut self, trace: &Trace, depth: usize, label: String) -> Option<Mark> {
        let (path, line) = self.lines(trace).get(depth)?.clone();
        let text = String::from_utf8_lossy(&fs::read(&path).ok()?).trim_start_matches('\u{feff}').to_owned();
        Some(Mark { source: Source { path: self.sources[&path].clone(), text }, line, label })
    }

    pub fn is_in_program(&self, address: u64) -> bool {
        self.offset(address).is_some()
    }

    fn offset(&self, address: u64) -> Option<u64> {
        // SAFETY: dladdr takes any address, and on success gives a name that lives as long as its library.
        let (name, base) = unsafe {
            let mut found: libc::Dl_info = mem::zeroed();
            if libc::dladdr(address as *const _, &mut found) == 0 || found.dli_fname.is_null() {
                return None;
            }
            (CStr::from_ptr(found.dli_fname), found.dli_fbase as u64)
        };
        let name = std::path::Path::new(OsStr::from_bytes(name.to_bytes()));
        (name.file_name() == self.library.file_name()).then(|| address - base)
    }

    fn look_up(&mut self, trace: &Trace) -> Result<Vec<(PathBuf, u32)>> {
        let offsets: Vec<u64> = trace.0.iter().filter_map(|&address| self.offset(address)).collect();
        let lines = match &mut self.lines {
            Some(lines) => lines,
            empty => empty.insert(read_lines(fs::read(&self.debug_file)?.leak())?),
        };
        let mut found = Vec::new();
        for offset in offsets {
            let mut inlined = lines.find_frames(offset.saturating_sub(1)).skip_all_loads()?;
            while let Some(frame) = inlined.next()? {
                let place = frame.location.and_then(|at| Some((fs::canonicalize(at.file?).ok()?, at.line?)));
                found.extend(place.filter(|place| self.sources.contains_key(&place.0) && !found.contains(place)));
            }
        }
        Ok(found)
    }
}

fn read_lines(bytes: &'static [u8]) -> Result<Lines> {
    let file = object::File::parse(bytes)?;
    let dwarf = gimli::Dwarf::load(|section| {
        let bytes = file.section_by_name(section.name()).map(|section| section.data()).transpose()?;
        anyhow::Ok(EndianSlice::new(bytes.unwrap_or_default(), LittleEndian))
    })?;
    Ok(Lines::from_dwarf(dwarf)?)
}
