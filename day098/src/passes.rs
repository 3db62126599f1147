//! The launches of one pass.

use gpu::{DeviceMut, DevicePtr, Gpu, Launch, Scratch};
use harness::Result;
use primitives::HEAD_SIZE;

pub use crate::decoder::shares;
use crate::{
    Decoder,
    decoder::most_parts,
    kernels::{self, BLOCK_SIZE, Batch, CONTRACT, EXPAND, FROM_HEADS, Linear, Model, TO_LOGITS, TO_QKV},
};

/// On a small chip, this keeps any one block from running for long.
const MOST_ROWS_IN_A_BLOCK: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    ToQkv = TO_QKV as isize,
    FromHeads = FROM_HEADS as isize,
    Expand = EXPAND as isize,
    Contract = CONTRACT as isize,
    ToLogits = TO_LOGITS as isize,
}

/// A [`Decoder`]'s memory, whose lengths suit the model and whose tokens were checked. That keeps each kernel in bounds.
pub struct Pass<'a> {
    pub gpu: &'a Gpu,
    pub(crate) model: Model,
    pub(crate) batch: Batch,
    /// Room for a product's inputs: a row as wide as the stream's for each token.
    pub inputs: DeviceMut<f32>,
    pub(crate) wants_logits: bool,
    pub(crate) overlaps: bool,
    pub scratch: &'a mut Scratch,
}

impl Pass<'_> {
    /// The whole model. `multiply` queues one product of one layer.
    pub fn run(&self, multiply: impl Fn(Product, usize) -> Result<()>) -> Result<()> {
        self.embed()?;
        for layer in 0..self.model.layers as usize {
            multiply(Product::ToQkv, layer)?;
            self.attend(layer)?;
            multiply(Product::FromHeads, layer)?;
            multiply(Product::Expand, layer)?;
            multiply(Product::Contract, layer)?;
        }
        if self.wants_logits { multiply(Product::ToLogits, 0) } else { Ok(()) }
    }

    /// Attention and the fused products may then start early. The pass's first launch never does.
    pub fn overlapping(self) -> Self {
        Pass { overlaps: true, ..self }
    }

    pub fn arguments(&self) -> (Model, Batch) {
        (self.model, self.batch)
    }

    pub fn linear(&self, product: Product) -> Linear {
        let Model { to_qkv, from_heads, expand, contract, table, .. } = self.model;
        [to_qkv, from_heads, expand, contract, table][product as usize]
    }

    /// Gives a product's inputs in global memory, and queues the kernel that makes them if they need one.
    pub fn prepare(&self, product: Product, layer: usize) -> Result<DevicePtr<[f32; 4]>> {
        match product {
            Product::Contract => Ok(DevicePtr::at(self.batch.hidden)),
            Product::FromHeads if self.batch.most_parts == 1 => Ok(DevicePtr::at(self.batch.answers)),
            _ => {
                let (launch, inputs) = (Launch::new(self.batch.rows as usize, BLOCK_SIZE), self.inputs.cast());
                let layer = layer.min(self.model.layers as usize - 1);
                // SAFETY: a pass keeps it in bounds, and `inputs` has a row as wide as the stream's for each token.
                unsafe { kernels::prepare(self.gpu, launch, self.model, self.batch, product as i32, layer, inputs) }?;
                Ok(inputs.into())
            }
        }
    }

    /// Calls `alone` with each row in turn, as a batch of its own.
    pub fn row_by_row(&mut self, alone: impl Fn(&mut Pass) -> Result<()>) -> Result<()> {
        let (all, most_parts) = (self.batch, most_parts(self.gpu, 1, self.heads(), self.batch.capacity as usize));
        (0..all.rows as usize).try_for_each(|row| {
            let tokens = DevicePtr::<i32>::at(all.tokens).offset(row).address();
            let places = DevicePtr::<[i32; 2]>::at(all.places).offset(row).address();
            let logits = DevicePtr::<f32>::at(all.logits).offset(row * self.model.table.rows as usize).address();
            let batch = Batch { tokens, places, logits, rows: 1, most_parts, ..all };
            alone(&mut Pass { batch, scratch: self.scratch, ..*self })
        })
    }

    fn heads(&self) -> usize {
        self.model.width as usize / HEAD_SIZE
    }

    fn embed(&self) -> Result<()> {
        // SAFETY: a pass keeps it in bounds.
        unsafe { kernels::embed(self.gpu, Launch::new(self.batch.rows as usize, BLOCK_SIZE), self.model, self.batch) }
    }

    fn attend(&self, layer: usize) -> Result<()> {
        let grid = [self.heads(), self.batch.most_parts as usize, self.batch.rows as usize];
        // SAFETY: a pass keeps it in bounds.
        unsafe { kernels::attend(self.gpu, self.early(Launch::new(grid, BLOCK_SIZE)), self.model, self.batch, layer) }
    }

    fn early(&self, launch: Launch<'static>) -> Launch<'static> {
        if self.overlaps { launch.overlapping() } else { launch }
    }

    /// A layer's product is over too soon for a second block on an SM to help, but the logits' is not.
    fn launch_for(&self, product: Product) -> Launch<'static> {
        let blocks = shares(self.gpu) * if product == Product::ToLogits { 2 } else { 1 };
        Launch::new(blocks.max(self.linear(product).rows as usize / MOST_ROWS_IN_A_BLOCK), BLOCK_SIZE)
    }
}

pub fn epilogues(decoder: &mut Decoder) -> Result<()> {
    decoder.pass().row_by_row(|pass| {
        pass.run(|product, layer| {
            let (input, launch) = (pass.prepare(product, layer)?, pass.launch_for(product));
            // SAFETY: a pass keeps it in bounds, and this one has a single row.
            unsafe { kernels::multiply(pass.gpu, launch, pass.model, pass.batch, product as i32, layer, input) }
        })
    })
}

pub fn prologues(decoder: &mut Decoder) -> Result<()> {
    decoder.pass().row_by_row(fused)
}

pub fn overlapped(decoder: &mut Decoder) -> Result<()> {
    decoder.pass().overlapping().row_by_row(fused)
}

fn fused(pass: &mut Pass) -> Result<()> {
    pass.run(|product, layer| {
        let launch = pass.launch_for(product).shared_bytes(pass.linear(product).fours as usize * size_of::<[f32; 4]>());
        let kernel = match product {
            Product::ToQkv => kernels::to_qkv,
            Product::FromHeads => kernels::from_heads,
            Product::Expand => kernels::expand,
            Product::Contract => kernels::contract,
            Product::ToLogits => kernels::to_logits,
        };
        // SAFETY: a pass keeps it in bounds, this one has a single row, and the shared memory holds its input.
        unsafe { kernel(pass.gpu, pass.early(launch), pass.model, pass.batch, layer) }
    })
}
