//! Passes in which each weight is read once for many tokens.

use day097::Precision;
use day098::{Decoder, passes::Product};
use gpu::{DeviceMut, DevicePtr, Launch, Unsupported, WARP_SIZE};
use harness::{Result, ensure};

use crate::{
    ampere::{self, BLOCK_OUTPUTS, QUARTERS, TILE_TOKENS},
    kernels::{self, BLOCK_SIZE, WARP_OUTPUTS, WARP_TOKENS},
};

pub fn eight_tokens(decoder: &mut Decoder) -> Result<()> {
    let pass = decoder.pass();
    let (model, batch) = pass.arguments();
    pass.run(|product, layer| {
        let (inputs, outputs) = (pass.prepare(product, layer)?, pass.linear(product).rows as usize);
        let grid =
            [outputs.div_ceil(BLOCK_SIZE / WARP_SIZE * WARP_OUTPUTS), (batch.rows as usize).div_ceil(WARP_TOKENS)];
        let (launch, model, batch) = (Launch::new(grid, BLOCK_SIZE), bytemuck::cast(model), bytemuck::cast(batch));
        // SAFETY: a pass keeps it in bounds, and the kernel guards the outputs and the tokens.
        unsafe { kernels::eight_tokens(pass.gpu, launch, model, batch, product as i32, layer, inputs) }
    })
}

pub fn tensor_cores(decoder: &mut Decoder) -> Result<()> {
    ensure!(decoder.precision() == Precision::Fp16, Unsupported("it needs weights in fp16".to_owned()));
    let pass = decoder.pass().overlapping();
    let (gpu, (model, batch)) = (pass.gpu, pass.arguments());
    gpu.require(80)?;
    // Attention's answers have room to spare, and are not needed from kContract until the next attention.
    let (rows, hidden, quarters) =
        (batch.rows as usize, DevicePtr::at(batch.hidden), DeviceMut::<f32>::at(batch.answers));
    let (model, batch) = (bytemuck::cast(model), bytemuck::cast(batch));
    let launch = |grid: [usize; 3]| Launch::new(grid, ampere::BLOCK_SIZE).overlapping();
    pass.run(|product, layer| {
        let (number, blocks) = (product as i32, (pass.linear(product).rows as usize).div_ceil(BLOCK_OUTPUTS));
        let (inputs, depth) =
            if product == Product::Contract { (hidden, QUARTERS) } else { (pass.inputs.cast().into(), 1) };
        let tiles = launch([blocks, rows.div_ceil(TILE_TOKENS), depth]);
        // SAFETY: a pass keeps them in bounds, the weights are halves, and the product guards its outputs and its tokens.
        unsafe {
            if product != Product::Contract {
                ampere::prepare_halves(
                    gpu,
                    launch([rows, 1, 1]),
                    model,
                    batch,
                    number,
                    layer,
                    quarters.cast(),
                    pass.inputs.cast(),
                )?;
            }
            ampere::tensor_cores(gpu, tiles, model, batch, number, layer, inputs, quarters.cast())
        }
    })
}
