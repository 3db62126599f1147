//! What each kernel of arithmetic.cu must give.

use super::{
    exact::{self, NAN, Rounding, nearest, value},
    inputs::{self, Words},
};

pub type Results = [u64; 4];

pub struct Family {
    pub kernel: &'static str,
    pub inputs: fn() -> Vec<Words>,
    pub expected: Box<dyn Fn(Words) -> Results + Send + Sync>,
}

const ROUNDINGS: [Rounding; 4] = [Rounding::Nearest, Rounding::TowardZero, Rounding::Down, Rounding::Up];
const ONE: u64 = 0x3c00;

fn family(
    kernel: &'static str,
    inputs: fn() -> Vec<Words>,
    f: impl Fn(Words) -> Results + Send + Sync + 'static,
) -> Family {
    Family { kernel, inputs, expected: Box::new(f) }
}

fn low(word: u32) -> f64 {
    value(word as u16)
}

fn high(word: u32) -> f64 {
    low(word >> 16)
}

fn pair(low: impl Into<u64>, high: impl Into<u64>) -> u64 {
    low.into() & 0xffff | (high.into() & 0xffff) << 16
}

fn joined([a, b, _]: Words) -> u64 {
    u64::from(b) << 32 | u64::from(a)
}

/// `f` of the low halves, of the high halves, and of both at once.
fn lanewise(
    kernel: &'static str,
    inputs: fn() -> Vec<Words>,
    f: impl Fn([f64; 3]) -> u16 + Send + Sync + 'static,
) -> Family {
    family(kernel, inputs, move |words| {
        let [first, second] = [low, high].map(|half| f(words.map(half)));
        [first.into(), second.into(), pair(first, second), 0]
    })
}

fn unary(kernel: &'static str, f: fn(f64) -> f64) -> Family {
    lanewise(kernel, inputs::every_half, move |[x, ..]| nearest(f(x)))
}

/// An `f64` holds the sum or the product of two halves exactly.
fn binary(kernel: &'static str, f: fn(f64, f64) -> f64) -> Family {
    lanewise(kernel, inputs::two_halves, move |[x, y, _]| nearest(f(x, y)))
}

fn multiply_add(kernel: &'static str, then: fn(f64) -> f64) -> Family {
    lanewise(kernel, inputs::three_halves, move |[x, y, z]| nearest(then(value(exact::multiply_add(x, y, z)))))
}

fn saturated(x: f64) -> f64 {
    if x > 0.0 { x.min(1.0) } else { 0.0 }
}

/// NaN is passed over, and -0 is below +0.
fn least(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() { x.min(y) } else { std::cmp::min_by(x, y, f64::total_cmp) }
}

fn comparisons() -> impl Iterator<Item = Family> {
    type Relation = fn(&f64, &f64) -> bool;
    let relations: [Relation; 6] = [f64::eq, f64::ne, f64::lt, f64::le, f64::gt, f64::ge];
    let names = [["eq", "equ"], ["ne", "neu"], ["lt", "ltu"], ["le", "leu"], ["gt", "gtu"], ["ge", "geu"]];
    names.into_iter().zip(relations).flat_map(|([ordered, unordered], relation)| {
        [(ordered, false), (unordered, true)].map(|(kernel, if_nan)| {
            let holds = move |x: f64, y: f64| if x.is_nan() || y.is_nan() { if_nan } else { relation(&x, &y) };
            family(kernel, inputs::two_halves, move |[a, b, _]| {
                let [first, second] = [low, high].map(|half| u64::from(holds(half(a), half(b))));
                [first, second, pair(first * ONE, second * ONE), first & second]
            })
        })
    })
}

/// Rust's casts clamp as a GPU's do, and turn NaN into 0. A GPU's 64-bit ones turn it into 2^63.
macro_rules! integers {
    ($($name:literal: $type:ty),*) => {
        [$(
            family(concat!("to_", $name), inputs::every_low_half, |[a, ..]| match low(a) {
                x if x.is_nan() && <$type>::BITS == 64 => [1 << 63; 4],
                x => [x.round_ties_even(), x.trunc(), x.floor(), x.ceil()].map(|whole| whole as $type as u64),
            }),
            family(concat!("from_", $name), inputs::integers, |words| {
                ROUNDINGS.map(|rounding| exact::round(joined(words) as $type as f64, rounding).into())
            }),
        )*]
    };
}

/// Those that CUDA 10.2 defines as CUDA 12 does.
pub fn portable() -> Vec<Family> {
    let float_bits = |x: f64| if x.is_nan() { 0x7fff_ffff } else { u64::from((x as f32).to_bits()) };
    let float = |word: u32| f64::from(f32::from_bits(word));
    let mut all = vec![
        unary("absolute", f64::abs),
        unary("toward_zero", f64::trunc),
        unary("upward", f64::ceil),
        unary("downward", f64::floor),
        unary("nearest", f64::round_ties_even),
        family("to_float", inputs::every_half, move |[a, ..]| [low(a), high(a), low(a), high(a)].map(float_bits)),
        family("classify", inputs::every_half, |[a, ..]| {
            let [first, second] = [low(a), high(a)].map(|x| u64::from(x.is_nan()));
            let infinite = if high(a).is_infinite() { high(a).signum() as i64 } else { 0 };
            [first, infinite as u64, pair(first * ONE, second * ONE), 0]
        }),
        family("from_float", inputs::floats, move |[a, ..]| ROUNDINGS.map(|it| exact::round(float(a), it).into())),
        family("from_floats", inputs::floats, move |[a, b, _]| {
            let [x, y] = [a, b].map(float).map(nearest);
            [x.into(), pair(y, y), pair(x, y), pair(x, y)]
        }),
        binary("add", |x, y| x + y),
        binary("subtract", |x, y| x - y),
        binary("multiply", |x, y| x * y),
        lanewise("divide", inputs::two_halves, |[x, y, _]| exact::divide(x, y)),
        binary("add_sat", |x, y| saturated(x + y)),
        binary("subtract_sat", |x, y| saturated(x - y)),
        binary("multiply_sat", |x, y| saturated(x * y)),
        multiply_add("multiply_add", |x| x),
        multiply_add("multiply_add_sat", saturated),
        family("operators", inputs::two_halves, |[a, b, _]| {
            let both = |f: fn(f64, f64) -> u16| pair(f(low(a), low(b)), f(high(a), high(b)));
            let [sum, difference] = [low(a) + low(b), high(a) - high(b)].map(nearest);
            [sum.into(), difference.into(), both(|x, y| nearest(x * y)), both(exact::divide)]
        }),
        family("regroup", inputs::two_halves, |[a, b, _]| {
            [pair(a, b), pair(a >> 16, b >> 16), pair(a >> 16, a), pair(a >> 16, b)]
        }),
        family("repeat", inputs::two_halves, |[a, b, _]| {
            [pair(a, a), pair(a >> 16, a >> 16), pair(b, b), (b >> 16).into()]
        }),
        family("shuffle", inputs::lanes, |[a, b, c]| {
            let below = if b % 32 < 30 { b + 2 } else { b };
            [a ^ 0x1_0001, (a >> 16 & !31) + 3, below, c].map(u64::from)
        }),
    ];
    all.extend(integers!("short": i16, "ushort": u16, "int": i32, "uint": u32, "ll": i64, "ull": u64));
    all.extend(comparisons());
    all
}

/// The logarithms, powers, sine and cosine are rounded from Rust's in `f64`.
pub fn since_cuda_12() -> Vec<Family> {
    vec![
        unary("negate", |x| -x),
        lanewise("root", inputs::every_half, |[x, ..]| exact::root(x)),
        unary("inverse_root", |x| x.sqrt().recip()),
        lanewise("inverse", inputs::every_half, |[x, ..]| exact::divide(1.0, x)),
        unary("log_e", f64::ln),
        unary("log_2", f64::log2),
        unary("log_10", f64::log10),
        unary("exp_e", f64::exp),
        unary("exp_2", f64::exp2),
        unary("exp_10", |x| 10f64.powf(x)),
        unary("sine", f64::sin),
        unary("cosine", f64::cos),
        binary("least", least),
        binary("greatest", |x, y| -least(-x, -y)),
        binary("least_or_nan", |x, y| if x.is_nan() || y.is_nan() { value(NAN) } else { least(x, y) }),
        binary("greatest_or_nan", |x, y| if x.is_nan() || y.is_nan() { value(NAN) } else { -least(-x, -y) }),
        multiply_add("multiply_add_relu", |x| if x <= 0.0 { 0.0 } else { x }),
        family("from_double", inputs::doubles, |words| match f64::from_bits(joined(words)) {
            // This alone keeps a NaN's sign, and the top of its fraction.
            x if x.is_nan() => [x.to_bits() >> 63 << 15 | 0x7e00 | x.to_bits() >> 42 & 0x3ff, 0, 0, 0],
            x => [nearest(x).into(), 0, 0, 0],
        }),
        family("casts", inputs::every_low_half, |[a, ..]| {
            [low(a) as i32 as u64, (low(a) as u8).into(), (low(a) != 0.0).into(), nearest((a as i16).into()).into()]
        }),
        family("relations", inputs::two_halves, |[a, b, _]| {
            let [x, y] = [a, b].map(|word| [low(word), high(word)]);
            [x[0] != y[0], x[1] <= y[1], x == y, x[0] > y[0] && x[1] > y[1]].map(u64::from)
        }),
    ]
}
