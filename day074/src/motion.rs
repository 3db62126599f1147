//! Moves bodies through time, and measures how well two methods keep their energy.

use std::f32::consts::TAU;

use gpu::{Gpu, Launch};
use harness::{Result, Table, ensure, worst_error};

use crate::{Launcher, Vectors, fast_root, kernels, kernels::BLOCK_SIZE, separation};

pub struct System {
    pub bodies: Vectors,
    pub velocities: Vectors,
    accelerations: Vectors,
    gravity: Launcher,
}

impl System {
    /// `gravity` is any of the day's steps.
    pub fn new(gpu: &Gpu, bodies: &[[f32; 4]], velocities: &[[f32; 4]], gravity: Launcher) -> Result<System> {
        let (bodies, velocities, accelerations) =
            (gpu.upload(bodies)?, gpu.upload(velocities)?, gpu.zeros(bodies.len())?);
        Ok(System { bodies, velocities, accelerations, gravity })
    }

    /// Euler's method: both the move and the change of velocity come from the start of the time step.
    pub fn euler(&mut self, gpu: &Gpu, dt: f32) -> Result<()> {
        (self.gravity)(gpu, &self.bodies, &mut self.accelerations)?;
        self.kick_and_drift(gpu, 0.0, dt)?;
        self.kick_and_drift(gpu, dt, 0.0)
    }

    /// Leapfrog: gravity is taken in the middle of the time step.
    pub fn leapfrog(&mut self, gpu: &Gpu, dt: f32) -> Result<()> {
        self.kick_and_drift(gpu, 0.0, dt / 2.0)?;
        (self.gravity)(gpu, &self.bodies, &mut self.accelerations)?;
        self.kick_and_drift(gpu, dt, dt / 2.0)
    }

    fn kick_and_drift(&mut self, gpu: &Gpu, kick: f32, drift: f32) -> Result<()> {
        let (n, System { bodies, velocities, accelerations, .. }) = (self.accelerations.len(), self);
        ensure!([bodies.len(), velocities.len()] == [n; 2], "each of the {n} bodies needs one velocity");
        let launch = Launch::new(n.div_ceil(BLOCK_SIZE), BLOCK_SIZE);
        // SAFETY: each buffer has n elements, and the kernel guards its index.
        unsafe { kernels::kick_and_drift(gpu, launch, bodies, velocities, &*accelerations, kick, drift, n) }
    }

    /// The energy of the bodies' motion, less what it would take to pull every pair apart.
    pub fn energy(&self) -> Result<f64> {
        let (bodies, velocities) = (self.bodies.download()?, self.velocities.download()?);
        let of_body = |(i, &body): (usize, &[f32; 4])| {
            let speed_squared: f64 = velocities[i].iter().map(|&part| f64::from(part).powi(2)).sum();
            let depth: f64 = bodies[..i].iter().map(|&other| f64::from(other[3]) / separation(body, other).1).sum();
            f64::from(body[3]) * (speed_squared / 2.0 - depth)
        };
        Ok(bodies.iter().enumerate().map(of_body).sum())
    }
}

/// Two bodies on an ellipse, which start at their farthest apart. It is so wide that the softening does not matter.
pub struct Orbit;

impl Orbit {
    pub const SEMI_MAJOR_AXIS: f32 = 100.0;
    pub const ECCENTRICITY: f32 = 0.5;

    /// By Kepler's third law, for a total mass of 1.
    pub fn period() -> f32 {
        TAU * Self::SEMI_MAJOR_AXIS.powf(1.5)
    }

    pub fn start(gpu: &Gpu, gravity: Launcher) -> Result<System> {
        let apart = Self::SEMI_MAJOR_AXIS * (1.0 + Self::ECCENTRICITY);
        let speed = ((1.0 - Self::ECCENTRICITY) / apart).sqrt();
        let bodies = [[-0.25 * apart, 0.0, 0.0, 0.75], [0.75 * apart, 0.0, 0.0, 0.25]];
        // The orbit is tilted, so that it uses all three axes.
        let velocities = [-0.25, 0.75].map(|share| [0.0, 0.6 * share * speed, 0.8 * share * speed, 0.0]);
        System::new(gpu, &bodies, &velocities, gravity)
    }
}

pub fn energy_drift(gpu: &Gpu) -> Result<Table> {
    const STEPS_PER_ORBIT: usize = 250;
    let title = format!("The worst error in the energy of two bodies so far, at {STEPS_PER_ORBIT} time steps an orbit");
    let mut table = Table::new(title, ["Method", "1 orbit", "2 orbits", "4 orbits"]);
    for (name, method) in [("Euler", System::euler as fn(&mut _, &_, _) -> _), ("Leapfrog", System::leapfrog)] {
        let mut system = Orbit::start(gpu, fast_root)?;
        let (energy, mut worst, mut row) = (system.energy()?, 0.0, vec![name.to_owned()]);
        for more_orbits in [1, 1, 2] {
            for _ in 0..more_orbits * STEPS_PER_ORBIT {
                method(&mut system, gpu, Orbit::period() / STEPS_PER_ORBIT as f32)?;
                worst = worst_error([worst, system.energy()? / energy - 1.0]);
            }
            row.push(format!("{:.2}%", 100.0 * worst));
        }
        table.row(row);
    }
    Ok(table)
}
