//! The emulator back end.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    io::{self, Write},
    ptr,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Error, Result, bail};
use emulator::{
    BlockOrder, Checking, Coverage, Followed, Footprint, Lacking, Outcome, Profile, Program, Ranges, Trace,
};
use hardware::{Chip, Dim3, texture::Sampler};
use module::Module;

use crate::{
    CouldNotRun, DeviceInfo, KernelAttributes, Launch, Stream, Unsupported,
    attributes::Attributes,
    device::{Device, Handle},
    emulated_streams::Timeline,
    host_memory::{Addresses, HostMemory, Kind},
    support,
    texture::{Texels, TextureObject, Textures, format::Channel},
};

/// One launch on the emulator, kept after [`Gpu::keep_launches`](crate::Gpu::keep_launches).
pub struct Launched {
    pub module: &'static Module,
    pub kernel: &'static str,
    pub grid: Dim3,
    pub block: Dim3,
    pub profile: Profile,
    pub printed: String,
    /// What its busiest block did, in the units of the emulator's timeout.
    pub most_work: u64,
    /// To memory other than a thread's own: by all threads, and by the one that made most.
    pub accesses: u64,
    pub busiest_thread_accesses: u64,
}

pub struct Emulated {
    info: DeviceInfo,
    device: RefCell<emulator::Device>,
    programs: RefCell<Vec<(&'static Module, Arc<Program>)>>,
    timeline: RefCell<Timeline>,
    profile: RefCell<Profile>,
    coverage: Cell<Coverage>,
    kept: RefCell<Option<Vec<Launched>>>,
    /// The kernels whose allowed races have been listed.
    listed: RefCell<HashSet<&'static str>>,
}

impl Default for Emulated {
    /// It answers as a Nano does, so that a launch sized from these figures is the one that a Nano would get.
    fn default() -> Self {
        let info = DeviceInfo {
            name: "Emulator".to_owned(),
            arch: Chip::NANO.arch,
            sm_count: 1,
            threads_per_sm: Chip::NANO.threads_per_sm,
            threads_per_block: Chip::THREADS_PER_BLOCK,
            registers_per_block: Chip::NANO.registers_per_block,
            shared_bytes_per_block: Chip::SHARED_BYTES_PER_BLOCK,
            clock_hz: None,
            has_watchdog: true,
            memory_bytes: emulator::Device::MEMORY_BYTES,
            rated_bandwidth: None,
            l2_bytes: 256 << 10,
            is_integrated: true,
            driver: None,
        };
        let mut device = emulator::Device::default();
        // As `Gpu::alloc` promises.
        device.settings.poison = u32::MAX;
        let (programs, timeline, profile, coverage, kept, listed) = Default::default();
        Emulated { info, device: device.into(), programs, timeline, profile, coverage, kept, listed }
    }
}

impl Emulated {
    pub fn take_profile(&self) -> Profile {
        self.profile.take()
    }

    pub fn set_block_order(&self, order: BlockOrder) {
        self.device.borrow_mut().settings.block_order = Some(order);
    }

    pub fn set_checking(&self, checking: Checking) {
        self.device.borrow_mut().settings.checking = checking;
    }

    pub fn set_sm_count(&self, sm_count: usize) {
        self.device.borrow_mut().settings.sm_count = sm_count;
    }

    pub fn chip_for(&self, module: &'static Module) -> Result<Chip> {
        let program = self.program(module)?;
        Ok(self.device.borrow().chip_for(&program))
    }

    pub fn peek(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        self.device.borrow().read(from, bytes)
    }

    pub fn follow(&self, followed: Followed) {
        self.device.borrow_mut().settings.follows = Some(followed);
    }

    pub fn take_traces(&self) -> Vec<Trace> {
        self.device.borrow_mut().take_traces()
    }

    pub fn take_coverage(&self) -> Coverage {
        self.coverage.take()
    }

    pub fn keep_launches(&self) -> Vec<Launched> {
        self.kept.replace(Some(Vec::new())).unwrap_or_default()
    }

    pub fn limit_work_per_block(&self, work: u64) {
        let limit = &mut self.device.borrow_mut().settings.work_per_block;
        *limit = work.min(*limit);
    }

    fn enqueue(&self, stream: Handle, what: String, footprint: Footprint) -> Result<()> {
        self.timeline.borrow_mut().enqueue(&self.device.borrow(), stream, what, footprint)
    }

    fn program(&self, module: &'static Module) -> Result<Arc<Program>> {
        let mut programs = self.programs.borrow_mut();
        if let Some((_, program)) = programs.iter().find(|(loaded, _)| ptr::eq(*loaded, module)) {
            return Ok(program.clone());
        }
        // SAFETY: a `Module` comes from kernel-build's bindings.
        let program = unsafe { Program::load_embedded(module) }
            .with_context(|| CouldNotRun(format!("loading {}", module.name)))?;
        let program = self.device.borrow_mut().add_program(program);
        programs.push((module, program.clone()));
        Ok(program)
    }
}

impl Device for Emulated {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(self.device.borrow().free_bytes())
    }

    fn alloc(&self, bytes: usize, element_bytes: usize) -> Result<u64> {
        self.device.borrow_mut().alloc(bytes, element_bytes)
    }

    fn free(&self, address: u64) {
        self.timeline.borrow_mut().use_default_stream();
        self.device.borrow_mut().free(address);
    }

    fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        self.timeline.borrow_mut().use_default_stream();
        self.device.borrow_mut().write(to, bytes)
    }

    fn read(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        self.timeline.borrow_mut().use_default_stream();
        self.peek(from, bytes)
    }

    fn fill(&self, to: u64, byte: u8, len: usize) -> Result<()> {
        self.timeline.borrow_mut().use_default_stream();
        self.device.borrow_mut().fill(to, byte, len)
    }

    fn copy(&self, to: u64, from: u64, len: usize) -> Result<()> {
        self.timeline.borrow_mut().use_default_stream();
        self.device.borrow_mut().copy(to, from, len)
    }

    fn variable(&self, module: &'static Module, name: &str) -> Result<u64> {
        support::on_emulator(module, None)?;
        self.program(module)?.variable_address(name)
    }

    unsafe fn launch(
        &self,
        module: &'static Module,
        kernel: &'static str,
        launch: Launch<'_>,
        arguments: &[&[u8]],
    ) -> Result<()> {
        let program = self.program(module)?;
        let shape = emulator::Launch { grid: launch.grid, block: launch.block, shared_bytes: launch.shared_bytes };
        let stream = launch.stream.map_or(0, Stream::raw);
        self.device.borrow_mut().settings.keeps_footprint = stream != 0;
        self.device.borrow_mut().settings.overlaps = launch.is_overlapping && !launch.is_cooperative;
        let outcome = self.device.borrow_mut().launch_as(&program, kernel, shape, launch.is_cooperative, arguments);
        let Outcome { faults, profile, printed, work, coverage, footprint, .. } = match outcome.map_err(Error::downcast)
        {
            Ok(outcome) => outcome,
            Err(Ok(Lacking(why))) => bail!(Unsupported(why)),
            Err(Err(error)) => return Err(error.context(CouldNotRun(format!("could not emulate `{kernel}`")))),
        };
        if let Some(kept) = &mut *self.kept.borrow_mut() {
            kept.push(Launched {
                module,
                kernel,
                grid: launch.grid,
                block: launch.block,
                profile: profile.clone(),
                printed,
                most_work: work.busiest_block,
                accesses: work.accesses,
                busiest_thread_accesses: work.busiest_thread_accesses,
            });
        } else {
            // Standard error keeps a kernel's printf out of `--format json`.
            let _ = io::stderr().write_all(printed.as_bytes());
        }
        if !faults.allowed.is_empty() && self.listed.borrow_mut().insert(kernel) {
            let _ = writeln!(io::stderr(), "{}", faults.list_allowed().join("\n"));
        }
        self.profile.borrow_mut().merge(profile);
        let mut total = self.coverage.get();
        total += coverage;
        self.coverage.set(total);
        if faults.list.is_empty() { self.enqueue(stream, format!("`{kernel}`"), footprint) } else { Err(faults.into()) }
    }

    fn wait_for_all(&self) -> Result<()> {
        self.wait_for_stream(0)
    }

    fn new_stream(&self) -> Result<Handle> {
        Ok(self.timeline.borrow_mut().new_stream())
    }

    fn drop_stream(&self, stream: Handle) {
        self.timeline.borrow_mut().drop_stream(stream);
    }

    fn wait_for_stream(&self, stream: Handle) -> Result<()> {
        self.timeline.borrow_mut().wait_for_stream(stream);
        Ok(())
    }

    fn order_after(&self, stream: Handle, event: Handle) -> Result<()> {
        self.timeline.borrow_mut().order_after(stream, event);
        Ok(())
    }

    fn new_event(&self) -> Result<Handle> {
        Ok(self.timeline.borrow_mut().new_handle())
    }

    fn drop_event(&self, event: Handle) {
        self.timeline.borrow_mut().drop_event(event);
    }

    fn record(&self, event: Handle, stream: Handle) -> Result<()> {
        self.timeline.borrow_mut().record(event, stream);
        Ok(())
    }

    fn elapsed(&self, _: Handle, _: Handle) -> Result<Duration> {
        bail!("the emulator's time says nothing about a GPU's; check `Gpu::is_emulated` before timing")
    }
}

/// The emulator's memory is the host's already.
impl HostMemory for Emulated {
    fn alloc_host(&self, _: Kind, bytes: usize, element_bytes: usize) -> Result<Addresses> {
        let address = self.alloc(bytes, element_bytes)?;
        // The host's writes go unseen, so all of it must count as written.
        self.fill(address, 0xff, bytes)?;
        Ok(Addresses { host: address as *mut u8, device: address })
    }

    fn free_host(&self, _: Kind, addresses: Addresses) {
        self.free(addresses.device);
    }

    fn prefetch(&self, _: u64, _: usize) -> Result<()> {
        Ok(())
    }

    unsafe fn queue_write(&self, to: u64, from: &[u8], stream: Handle) -> Result<()> {
        self.device.borrow_mut().write(to, from)?;
        self.enqueue(
            stream,
            "an upload".into(),
            Footprint { writes: Ranges::at(to, from.len()), ..Footprint::default() },
        )
    }

    unsafe fn queue_read(&self, from: u64, to: &mut [u8], stream: Handle) -> Result<()> {
        self.device.borrow().read(from, to)?;
        self.enqueue(
            stream,
            "a download".into(),
            Footprint { reads: Ranges::at(from, to.len()), ..Footprint::default() },
        )
    }
}

impl Textures for Emulated {
    fn new_texture(&self, texels: Texels<'_>, sampler: Sampler) -> Result<TextureObject> {
        let values = match texels.channel {
            Channel::Byte => texels.bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect(),
            Channel::Float => bytemuck::pod_collect_to_vec(texels.bytes),
        };
        let texture = emulator::Texture::plane(texels.size, texels.channels, values, sampler);
        Ok(TextureObject { handle: self.device.borrow_mut().add_texture(texture)?, array: 0 })
    }

    fn drop_texture(&self, object: TextureObject) {
        self.device.borrow_mut().free_texture(object.handle);
    }
}

const NO_REGISTERS: &str = "the emulator knows nothing of registers; check `Gpu::is_emulated` before asking";

impl Attributes for Emulated {
    fn attributes(&self, _: &'static Module, _: &'static str) -> Result<KernelAttributes> {
        bail!(NO_REGISTERS)
    }

    fn blocks_per_sm(&self, _: &'static Module, _: &'static str, _: usize, _: usize) -> Result<usize> {
        bail!(NO_REGISTERS)
    }
}
