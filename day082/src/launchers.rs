//! The steps.

use gpu::{Gpu, Launch, MOST_ELEMENTS};
use harness::{Result, ensure};
use primitives::{
    gemm::{add_slices, cut_sums},
    matmul,
};

use crate::{
    Extents, Layer,
    kernels::{self, BLOCK_SIZE, STAGE_TERMS, TALL_THREADS},
    tiles::{Tile, tile_and_slices},
    winograd::{self, OUT_SIDE, PLACES, WINDOW},
};

/// Winograd's transforms cost more than they save on fewer channels or filters than this, or on fewer squares.
const FEWEST_FOR_WINOGRAD: usize = 48;

pub fn direct(gpu: &Gpu, Layer { extents, input, weights, out, .. }: &mut Layer) -> Result<()> {
    // SAFETY: a layer's buffers have these extents, and the kernel skips what lies outside an image.
    unsafe { kernels::direct(gpu, thread_for_each(out.len()), &*input, &*weights, out, extents.geometry()) }
}

pub fn im2col(gpu: &Gpu, Layer { extents, input, weights, out, scratch }: &mut Layer) -> Result<()> {
    let [pixels, filters, terms] = extents.product();
    let len = pixels.saturating_mul(terms);
    ensure!(len <= MOST_ELEMENTS, "the patches would hold {len} floats; try `--step implicit_gemm`");
    let ([patches], rest) = scratch.take_with_rest([len])?;
    // SAFETY: the input has these extents, `patches` holds pixels × terms floats, and the kernel guards both.
    unsafe { kernels::im2col(gpu, thread_for_each(len), &*input, &mut *patches, extents.geometry()) }?;
    let (patches, weights) = (patches.matrix([pixels, terms])?, weights.matrix([terms, filters])?);
    matmul(gpu, patches, weights, out.matrix_mut([pixels, filters])?, rest)
}

pub fn implicit_gemm(gpu: &Gpu, layer: &mut Layer) -> Result<()> {
    multiply_patches(gpu, layer, Tile::Tall, 1)
}

fn multiply_patches(gpu: &Gpu, layer: &mut Layer, tile: Tile, most_slices: usize) -> Result<()> {
    let Layer { extents, input, weights, out, scratch } = layer;
    let [pixels, filters, terms] = extents.product();
    if terms == 0 || out.is_empty() {
        return out.fill_bytes(0);
    }
    let kernel = match (tile, filters.is_multiple_of(4)) {
        (Tile::Tall, true) => kernels::implicit_gemm,
        (Tile::Tall, false) => kernels::implicit_gemm_unaligned,
        (Tile::Small, true) => kernels::small_tiles,
        (Tile::Small, false) => kernels::small_tiles_unaligned,
    };
    let (slices, slice_terms) = cut_sums(terms, most_slices, STAGE_TERMS);
    let launch = Launch::new([tile.count(pixels, filters), slices], TALL_THREADS);
    // SAFETY: a layer's buffers have these extents, the kernel guards every axis, and the filters suit this one.
    let multiply =
        |sums| unsafe { kernel(gpu, launch, input.ptr(), weights.ptr(), sums, extents.geometry(), slice_terms) };
    if slices == 1 {
        return multiply(out.ptr_mut());
    }
    let [sums] = scratch.take([slices * out.len()])?;
    multiply(sums.ptr_mut())?;
    add_slices(gpu, sums, out)
}

/// A layer that the method does not suit goes to [`implicit_gemm`].
pub fn winograd(gpu: &Gpu, layer: &mut Layer) -> Result<()> {
    if !suits_winograd(&layer.extents) {
        return implicit_gemm(gpu, layer);
    }
    let Layer { extents, input, weights, out, scratch } = layer;
    let (squares, Extents { channels, filters, .. }) = (squares(extents), *extents);
    let counts @ [input_count, weight_count, out_count] = [squares * channels, channels * filters, squares * filters];
    let [new_inputs, new_weights, products] = scratch.take(counts.map(|count| PLACES * count))?.map(|it| it.ptr_mut());
    let geometry = bytemuck::cast(extents.geometry());
    let multiplying = Launch::new([Tile::Tall.count(squares, filters), PLACES], TALL_THREADS);
    // SAFETY: a layer's buffers have these extents, each scratch array holds 36 matrices, and the kernels guard them.
    unsafe {
        winograd::transform_weights(gpu, thread_for_each(weight_count), &*weights, new_weights, weight_count)?;
        winograd::transform_inputs(gpu, thread_for_each(input_count), &*input, new_inputs, input_count, geometry)?;
        winograd::multiply_places(gpu, multiplying, new_inputs, new_weights, products, squares, filters, channels)?;
        winograd::transform_products(gpu, thread_for_each(out_count), products, out, out_count, geometry)
    }
}

/// Chooses a method by the layer's shape, as a library does.
pub fn any_shape(gpu: &Gpu, layer: &mut Layer) -> Result<()> {
    let (extents, [pixels, filters, terms]) = (layer.extents, layer.extents.product());
    if extents.window == 1 && extents.stride == 1 {
        // The input is its own matrix of patches.
        let (patches, weights) = (layer.input.matrix([pixels, terms])?, layer.weights.matrix([terms, filters])?);
        matmul(gpu, patches, weights, layer.out.matrix_mut([pixels, filters])?, &mut layer.scratch)
    } else if suits_winograd(&extents) && squares(&extents).min(extents.channels).min(filters) >= FEWEST_FOR_WINOGRAD {
        winograd(gpu, layer)
    } else {
        let (tile, slices) = tile_and_slices([pixels, filters, terms], gpu.info().sm_count);
        multiply_patches(gpu, layer, tile, slices)
    }
}

fn suits_winograd(extents: &Extents) -> bool {
    let (squares, &Extents { channels, filters, window, stride, .. }) = (squares(extents), extents);
    let fits = PLACES * (squares * channels.max(filters)).max(channels * filters) <= MOST_ELEMENTS;
    window == WINDOW && stride == 1 && filters.is_multiple_of(4) && fits
}

/// How many of Winograd's squares cover the images.
fn squares(extents: &Extents) -> usize {
    extents.images * extents.height.div_ceil(OUT_SIDE) * extents.width.div_ceil(OUT_SIDE)
}

fn thread_for_each(count: usize) -> Launch<'static> {
    Launch::new(count.div_ceil(BLOCK_SIZE), BLOCK_SIZE)
}
