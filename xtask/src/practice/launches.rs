//! Tells a learner how the day's launcher starts their kernel, since they cannot choose.

use judge::{Geometry, Surveyed};

/// How a kernel is launched.
pub struct Launches {
    pub kernel: String,
    /// Its largest launch in the day's ordinary trials, which is the likeliest to show every axis.
    example: Geometry,
    /// Its blocks have several rows and its grid never has, which few would expect.
    has_a_flat_grid: bool,
}

impl Launches {
    /// None if no trial launches it.
    pub fn of(file: &str, kernel: &str, trials: &[&Surveyed]) -> Option<Launches> {
        let all = || trials.iter().filter_map(|it| Some((it.is_extra, &it.use_of(file, kernel)?.largest)));
        let axes = |it: &Geometry| it.grid.iter().filter(|&&blocks| blocks > 1).count();
        let (_, example) = all().max_by_key(|(is_extra, it)| (!is_extra, axes(it), it.warps()))?;
        let has_a_flat_grid = example.block[1] > 1 && all().all(|(_, it)| it.grid[1..] == [1, 1]);
        Some(Launches { kernel: kernel.to_owned(), example: example.clone(), has_a_flat_grid })
    }

    pub fn example(&self) -> Vec<String> {
        self.describe(&self.example)
    }

    /// A sentence or two about one of the kernel's launches.
    pub fn describe(&self, Geometry { grid, block, shared_bytes, sizes }: &Geometry) -> Vec<String> {
        let sizes: Vec<String> = sizes.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let when = if sizes.is_empty() { String::new() } else { format!(" when {}", sizes.join(", ")) };
        let [grid, block] = [grid, block].map(|[x, y, z]| format!("({x}, {y}, {z})"));
        let mut sentences = vec![format!("`{}` gets gridDim = {grid} and blockDim = {block}{when}.", self.kernel)];
        if self.has_a_flat_grid {
            sentences.push("The grid is 1D: blockIdx.x counts all the blocks, and blockIdx.y is always 0.".to_owned());
        }
        if *shared_bytes > 0 {
            sentences.push(format!("Its `extern __shared__` array has {shared_bytes} bytes."));
        }
        sentences
    }
}
