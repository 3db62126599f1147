//! Three words for each case, as `Operands` in arithmetic.cu has them.

use harness::Source;

use super::exact::{INFINITY, value};

pub type Words = [u32; 3];

/// Zero, the subnormals' ends, the least normal, a tie's worth beside 1, the largest, infinity and two NaNs.
const SPECIAL: [u16; 12] = [0, 1, 0x3ff, 0x400, 0x1000, 0x3bff, 0x3c00, 0x3c01, 0x7bff, INFINITY, 0x7c01, 0x7e00];
const SEEDED: usize = 4096;

fn in_pairs(cases: &[[u16; 3]]) -> Vec<Words> {
    let join = |two: &[[u16; 3]]| [0, 1, 2].map(|at| u32::from(two[0][at]) | u32::from(two[1][at]) << 16);
    cases.chunks_exact(2).map(join).collect()
}

/// Every half, two to a word.
pub fn every_half() -> Vec<Words> {
    in_pairs(&(0..=u16::MAX).map(|half| [half, 0, 0]).collect::<Vec<_>>())
}

/// Every half, in the low end of a word.
pub fn every_low_half() -> Vec<Words> {
    (0..1 << 16).map(|half| [half, 0, 0]).collect()
}

fn specials() -> impl Iterator<Item = u16> {
    SPECIAL.into_iter().flat_map(|half| [half, half | 0x8000])
}

/// Random bits, then halves near 1, whose sums cancel and tie.
fn seeded() -> impl Iterator<Item = [u16; 3]> {
    let mut source = Source::new(47);
    (0..SEEDED).map(move |case| {
        [(); 3].map(|()| source.word() as u16).map(|it| if case < SEEDED / 2 { it } else { (it & 0x8fff) + 0x3400 })
    })
}

pub fn two_halves() -> Vec<Words> {
    let special = specials().flat_map(|x| specials().map(move |y| [x, y, 0]));
    in_pairs(&special.chain(seeded()).collect::<Vec<_>>())
}

/// The last are products on a tie, and a least subnormal to break it, which a sum in `f32` would lose.
pub fn three_halves() -> Vec<Words> {
    let special = specials().flat_map(|x| specials().flat_map(move |y| specials().map(move |z| [x, y, z])));
    let ties = (0..256).flat_map(|at| [0x0001, 0x8001].map(|least| [0x4e00, 0x3c01 + 2 * at, least]));
    in_pairs(&special.chain(seeded()).chain(ties).collect::<Vec<_>>())
}

/// Halves and the ties between them, and numbers that no half is near.
fn boundaries() -> impl Iterator<Item = f64> {
    let halves = specials().chain(seeded().take(SEEDED / 4).map(|it| it[0]));
    let far = [65_520.0, 65_536.0, 1e30, 1e-30, 1e-42].into_iter().flat_map(|size| [size, -size]);
    halves.flat_map(|half| [value(half), (value(half) + value(half ^ 1)) / 2.0]).chain(far)
}

pub fn floats() -> Vec<Words> {
    let near = boundaries().map(|it| it as f32).flat_map(|it| [it.next_down(), it, it.next_up()]);
    near.map(|it| [it.to_bits(), (-it).to_bits(), 0]).collect()
}

fn split(bits: u64) -> Words {
    [bits as u32, (bits >> 32) as u32, 0]
}

pub fn doubles() -> Vec<Words> {
    let near = boundaries().flat_map(|it| [it.next_down(), it, it.next_up()]).map(f64::to_bits);
    near.chain([0x7ff0_0000_0000_0001, 0xfff5_5555_5555_5555, u64::MAX]).map(split).collect()
}

/// Of either sign and every length, most of them within a half's range.
pub fn integers() -> Vec<Words> {
    let mut source = Source::new(47);
    let edges = [65_504, 65_505, 65_519, 65_520, 65_535, 65_536, i64::MAX].into_iter().flat_map(|it| [it, -it]);
    let seeded = (0..SEEDED).map(|case| {
        let full = i64::from(source.word()) << 32 | i64::from(source.word());
        full >> if case % 2 == 0 { 47 + source.below(6) } else { source.below(64) }
    });
    edges.chain(seeded).map(|it| split(it as u64)).collect()
}

/// Two whole warps, each lane with its own number in its words.
pub fn lanes() -> Vec<Words> {
    (0..64).map(|lane| [lane * 0x1_0001, lane + 0x3c00_0000, !lane]).collect()
}
