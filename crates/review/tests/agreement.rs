//! The two memory rules against the emulator's counts, line by line. `--nocapture` shows precision and recall.

mod support;

use std::{collections::BTreeMap, fmt::Write, fs, path::Path};

use cuda100_review::{Options, Report};
use emulator::{Counts, Device, Launch, Program};
use hardware::Dim3;
use module::Type;
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};
use support::{Score, root, try_review};

/// A kernel, with what to launch it with: an element count for each pointer, and a value for each integer.
struct Case {
    kernel: String,
    grid: Dim3,
    block: Dim3,
    arguments: Vec<usize>,
}

/// The scores of `uncoalesced-access` and `bank-conflict`.
fn compare(path: &Path, cases: &[Case]) -> [Score; 2] {
    let (text, scratch) = (fs::read_to_string(path).unwrap(), tempfile::tempdir().unwrap());
    let compiled = kernel_build::for_emulator(path, scratch.path(), &kernel_build::Options::default()).unwrap();
    let (mut device, kernels) = (Device::default(), compiled.description.kernels.clone());
    // SAFETY: both were just made by kernel-build, from one of our own files.
    let program = device
        .add_program(unsafe { Program::load(&fs::read(&compiled.library).unwrap(), compiled.description) }.unwrap());

    let (mut scores, mut reports, mut buffers) =
        ([Score::default(), Score::default()], BTreeMap::<Dim3, Report>::new(), BTreeMap::new());
    for case in cases {
        let parameters = &kernels.iter().find(|kernel| kernel.name == case.kernel).unwrap().parameters;
        let argument = |(position, (parameter, &number)): (usize, (&module::Parameter, &usize))| match &parameter.ty {
            Type::Pointer { to, .. } => {
                let bytes = number * to.bytes();
                let allocate = || {
                    device.alloc(bytes, to.bytes()).inspect(|&address| device.fill(address, 0, bytes).unwrap()).unwrap()
                };
                buffers.entry((position, bytes)).or_insert_with(allocate).to_le_bytes().to_vec()
            }
            _ => (number as i32).to_le_bytes().to_vec(),
        };
        let arguments: Vec<Vec<u8>> = parameters.iter().zip(&case.arguments).enumerate().map(argument).collect();
        let launch = Launch { grid: case.grid, block: case.block, shared_bytes: 0 };
        let outcome = device
            .launch(&program, &case.kernel, launch, &arguments.iter().map(Vec::as_slice).collect::<Vec<_>>())
            .unwrap();
        assert!(outcome.faults.list.is_empty(), "{}", outcome.faults.render(false));

        let options = Options { block: Some(case.block), ..Options::default() };
        let report = reports.entry(case.block).or_insert_with(|| try_review(&text, options).unwrap());
        for line in &outcome.profile.lines {
            let (number, counts) = (line.location.line, line.counts);
            let finds = |rule| {
                report
                    .findings
                    .iter()
                    .any(|it| it.rule == rule && it.line == number && it.kernel.as_ref() == Some(&case.kernel))
            };
            let label = || format!("{}: {}", case.kernel, text.lines().nth(number as usize - 1).unwrap().trim());
            if counts.global_requests() > 0 {
                scores[0].add(is_wasteful(&counts), finds("uncoalesced-access"), label);
            }
            if counts.shared_wavefronts() > 0 {
                scores[1].add(counts.bank_conflicts > 0, finds("bank-conflict"), label);
            }
        }
    }
    println!("{}\n  uncoalesced-access: {}\n  bank-conflict: {}", path.display(), scores[0], scores[1]);
    scores
}

/// The emulator adds up a line's loads and stores, so either may hide the other's waste. This takes each in turn to be
/// as good as any access is: a sector for each request, or else all that it fetched.
fn is_wasteful(counts: &Counts) -> bool {
    let sides = [
        (counts.global_load_sectors, counts.global_load_requests),
        (counts.global_store_sectors, counts.global_store_requests),
    ];
    let [(worse, requests), (better, _)] = if sides[0].0 >= sides[1].0 { sides } else { [sides[1], sides[0]] };
    let needed = counts.global_used_bytes.div_ceil(32);
    let is_broadcast = worse <= requests;
    !is_broadcast
        && (worse + better >= 2 * needed || worse >= 2 * needed.saturating_sub(better).max(needed / 2).max(requests))
}

#[test]
fn on_the_kernels_whose_counts_a_gpu_confirmed() {
    let folder = root().join("crates/conformance/kernels");
    let case = |row: &str| {
        let cells: Vec<&str> = row.split('\t').collect();
        let arguments = cells[3].split(' ').map(|word| word.parse().unwrap()).collect();
        Case {
            kernel: cells[0].to_owned(),
            grid: cells[1].parse().unwrap(),
            block: cells[2].parse().unwrap(),
            arguments,
        }
    };
    let cases: Vec<Case> = fs::read_to_string(folder.join("counts.tsv")).unwrap().lines().skip(1).map(case).collect();
    for score in compare(&folder.join("counts.cu"), &cases) {
        assert!(score.agreed_positive >= 4 && score.false_alarms.is_empty() && score.misses.is_empty(), "{score}");
    }
}

const SHARED_ELEMENTS: usize = 2048;

struct Generator {
    random: Xoshiro256PlusPlus,
    text: String,
}

impl Generator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.next_u64() as usize % options.len()]
    }

    /// One index, written in one of the ways that people write them.
    fn index(&mut self, coefficients: &[&str]) -> String {
        let [a, b] = [(); 2].map(|()| self.pick(coefficients));
        let (step, offset) = (self.pick(&[0, 1, 32]), self.pick(&[0, 0, 1, 5, 32]));
        let x = self.pick(&["x", "x", "x", "threadIdx.x", "(blockDim.x - 1 - x)", "at.x"]);
        match self.pick(&[0, 1, 2]) {
            0 => format!("{x} * {a} + y * {b} + j * {step} + {offset}"),
            1 => format!("AFFINE({x}, {a}, y, {b}) + j * {step} + {offset}"),
            _ => format!("affine({x}, {a}, affine(y, {b}, {offset})) + {step} * j"),
        }
    }

    /// Only loads follow the index, since threads that stored to one place would race.
    fn kernel(&mut self, name: &str) -> Case {
        let ty = self.pick(&["float", "float", "float", "char", "short", "double", "float2", "float4"]);
        let block: Dim3 = self.pick(&[[32, 1], [128, 1], [32, 4], [16, 8], [8, 8]]).into();
        let global = self.index(&["0", "1", "1", "1", "1", "2", "3", "kFour", "16", "33", "n", "n"]);
        let shared = self.index(&["0", "1", "1", "2", "3", "kFour", "8", "16", "17", "32", "33"]);
        let guard = self.pick(&["true", "true", "x < n", "x < 24"]);
        let _ = write!(
            self.text,
            "extern \"C\" __global__ void {name}(const {ty}* in, int n) {{
  __shared__ {ty} s[{SHARED_ELEMENTS}];
  const int x = threadIdx.x, y = threadIdx.y;
  const Point at = {{x, y}};
  clear(s);
  for (int j = 0; j < 2; ++j) {{
    if (!({guard})) continue;
    const {ty} a = in[{global}];
    const {ty} b = s[({shared}) % {SHARED_ELEMENTS}];
    use(a, b);
  }}
}}\n"
        );
        Case { kernel: name.to_owned(), grid: 1.into(), block, arguments: vec![1 << 17, 512] }
    }
}

#[test]
fn on_seeded_random_affine_kernels() {
    let text = format!(
        "#define AFFINE(x, a, y, b) ((x) * (a) + (y) * (b))
constexpr int kFour = 4;
struct Point {{ int x, y; }};
__device__ int affine(int x, int a, int rest) {{ return a * x + rest; }}
template <class T> __device__ void use(const T&, const T&) {{}}
template <class T> __device__ void clear(T* s) {{
  for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < {SHARED_ELEMENTS}; i += blockDim.x * blockDim.y) s[i] = T();
  __syncthreads();
}}\n"
    );
    let mut generator = Generator { random: Xoshiro256PlusPlus::seed_from_u64(8), text };
    let cases: Vec<Case> = (0..300).map(|number| generator.kernel(&format!("k{number}"))).collect();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("random.cu"), generator.text).unwrap();
    for score in compare(&folder.path().join("random.cu"), &cases) {
        // The counts cannot tell a broadcast to a few rows, or an offset start, which the rule leaves alone.
        assert!(score.false_alarms.is_empty() && 15 * score.misses.len() < score.agreed_positive, "{score}");
    }
}
