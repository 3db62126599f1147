//! Maps a Mach-O library, binds its pointers and runs its initialisers.

use std::{collections::HashMap, ffi::c_void, mem, ptr, slice};

use anyhow::{Context, Result, bail, ensure};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSegment, ObjectSymbol,
    read::macho::{Fixup, MachOFile64},
};

use crate::imports;

type File<'a> = MachOFile64<'a, LE>;

pub struct Image {
    /// By name, with the underscore that Mach-O puts before it.
    exports: HashMap<Vec<u8>, u64>,
}

impl Image {
    /// # Safety
    /// This runs the library's initialisers.
    pub unsafe fn load(bytes: &[u8]) -> Result<Image> {
        let file = File::parse(bytes)?;
        let len = file.segments().map(|segment| segment.address() + segment.size()).max().unwrap_or(0) as usize;
        let (writable, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
        // SAFETY: asks for fresh memory.
        let start = unsafe { libc::mmap(ptr::null_mut(), len, writable, flags, -1, 0) };
        ensure!(start != libc::MAP_FAILED, "there is no room for it");
        // SAFETY: that memory is `len` bytes long, and ours alone.
        let (memory, base) = (unsafe { slice::from_raw_parts_mut(start.cast::<u8>(), len) }, start as u64);
        for segment in file.segments() {
            let data = segment.data()?;
            memory[segment.address() as usize..][..data.len()].copy_from_slice(data);
        }

        let exported = file.symbols().filter(|symbol| symbol.is_global() && symbol.is_definition());
        let exports = exported.map(|symbol| Ok((symbol.name_bytes()?.to_vec(), base + symbol.address())));
        let image = Image { exports: exports.collect::<Result<_>>()? };
        for (offset, pointer) in image.pointers(&file, bytes, base)? {
            memory[offset as usize..][..size_of::<u64>()].copy_from_slice(&pointer.to_le_bytes());
        }
        for segment in file.segments().filter(|segment| segment.permissions().executable()) {
            let code = (base + segment.address()) as *mut c_void;
            // SAFETY: the segment lies inside the memory, at the start of a page.
            unsafe { libc::mprotect(code, segment.size() as usize, libc::PROT_READ | libc::PROT_EXEC) };
        }

        let initialisers = file.section_by_name("__init_offsets").map(|section| section.data()).transpose()?;
        for &offset in initialisers.unwrap_or_default().as_chunks().0 {
            // SAFETY: each is a function with no parameters, which the caller trusts.
            unsafe { mem::transmute::<u64, extern "C" fn()>(base + u64::from(u32::from_le_bytes(offset)))() };
        }
        Ok(image)
    }

    /// Where each of the library's pointers lies, and what it must hold.
    fn pointers(&self, file: &File<'_>, bytes: &[u8], base: u64) -> Result<Vec<(u64, u64)>> {
        let mut commands = file.macho_load_commands()?.flatten();
        let command = commands.find_map(|command| command.dyld_chained_fixups().ok()?);
        let fixups =
            command.context("it has no chained fixups; link it for macOS 12 or later")?.chained_fixups(LE, bytes)?;
        let mut targets = Vec::new();
        for import in fixups.imports(LE)? {
            let import = import?;
            let address = self.exports.get(import.name).copied().map_or_else(|| imports::resolve(import.name), Ok)?;
            targets.push(address.wrapping_add_signed(import.addend));
        }

        let mut pointers = Vec::new();
        for chains in fixups.segments(LE)? {
            let chains = chains?;
            let segment = file.segments().nth(chains.index() as usize).context("a fixup names no segment")?;
            for fixup in chains.fixups(LE, 0, segment.data()?) {
                let (offset, pointer) = match fixup? {
                    (offset, Fixup::Rebase(rebase)) => (offset, base + rebase.target_offset),
                    (offset, Fixup::Bind(bind)) => {
                        (offset, targets[bind.ordinal as usize].wrapping_add_signed(bind.addend.into()))
                    }
                    (_, other) => bail!("a fixup is of an unknown kind, {other:?}"),
                };
                pointers.push((segment.address() + offset, pointer));
            }
        }
        Ok(pointers)
    }

    pub fn export(&self, name: &[u8]) -> *mut c_void {
        self.exports.get(&[b"_", name].concat()).map_or(ptr::null_mut(), |&address| address as *mut c_void)
    }
}
