//! Lets a day's trials see each launch, and the buffers that it is given.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use anyhow::Result;
use module::Module;

use crate::{DeviceInfo, Gpu, Launch};

type Inspector = dyn Fn(&Gpu, Call<'_>) -> Result<()>;

#[derive(Default)]
pub(crate) struct Inspection {
    pub inspector: RefCell<Option<Rc<Inspector>>>,
    /// The bytes in each live buffer, by its address.
    pub buffers: RefCell<BTreeMap<u64, usize>>,
    pub pretended: OnceCell<DeviceInfo>,
}

/// A launch that has not been made yet.
#[non_exhaustive]
pub struct Call<'a> {
    /// The program's own, even where a substitute will run.
    pub module: &'static Module,
    pub kernel: &'static str,
    pub launch: Launch<'a>,
    pub arguments: &'a [&'a [u8]],
}

impl Gpu {
    /// Hands each later launch to `inspector`, which makes it with [`Gpu::launch_uninspected`].
    pub fn inspect_launches(&self, inspector: impl Fn(&Gpu, Call<'_>) -> Result<()> + 'static) {
        self.inspection().inspector.replace(Some(Rc::new(inspector)));
    }

    /// Makes launchers size their grids for a chip with this many SMs. Only the first call counts.
    pub fn pretend_to_have_sms(&self, sm_count: usize) {
        self.inspection().pretended.get_or_init(|| DeviceInfo { sm_count, ..self.device().info().clone() });
    }

    /// Where the buffer that holds this address starts.
    pub fn start_of_buffer(&self, address: u64) -> Option<u64> {
        let buffers = self.inspection().buffers.borrow();
        let (&start, &bytes) = buffers.range(..=address).next_back()?;
        (address - start < bytes as u64).then_some(start)
    }

    /// The contents of the buffer that starts at this address. Empty if none does.
    pub fn bytes_of_buffer(&self, start: u64) -> Result<Vec<u8>> {
        let Some(&len) = self.inspection().buffers.borrow().get(&start) else { return Ok(Vec::new()) };
        let mut bytes = vec![0; len];
        self.device().read(start, &mut bytes).map(|()| bytes)
    }
}
