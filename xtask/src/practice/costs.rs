//! Whether a right answer also has the step's idea, as the emulator's counts show it.

use emulator::Counts;
use hardware::traffic::SECTOR_BYTES;
use report::{Table, units};

/// A step is about a count when an earlier step has this many times as much of it.
const GAIN: f64 = 1.3;
/// The limit on any other count, as a multiple of the reference's. It leaves room for every sensible answer.
const LOOSE: f64 = 3.0;
/// How much more wasteful than the reference each request may be, on average.
const WASTE: f64 = 1.25;

struct Measure {
    name: &'static str,
    count: fn(&Counts) -> u64,
    /// The limit where the step is about it.
    tight: f64,
    /// What the count would be if no request wasted anything.
    ideal: Option<fn(&Counts) -> u64>,
    advice: &'static str,
}

const MEASURES: [Measure; 7] = [
    Measure {
        name: "global sectors",
        count: Counts::global_sectors,
        tight: 1.25,
        ideal: Some(|counts| counts.global_used_bytes.div_ceil(SECTOR_BYTES)),
        advice: "Coalesce: give neighbouring lanes neighbouring addresses, and fetch nothing twice.",
    },
    Measure {
        name: "shared wavefronts",
        count: Counts::shared_wavefronts,
        tight: 1.5,
        ideal: Some(|counts| counts.shared_wavefronts() - counts.bank_conflicts),
        advice: "Avoid bank conflicts, keep the working lanes together, and hold in registers what a thread reuses.",
    },
    Measure {
        name: "global requests",
        count: Counts::global_requests,
        tight: 1.5,
        ideal: None,
        advice: "Make each request do more: use every lane, move wider values, and keep what is loaded.",
    },
    Measure {
        name: "constant reads",
        count: |counts| counts.constant_addresses,
        tight: 1.5,
        ideal: Some(|counts| counts.constant_requests),
        advice: "Have all the lanes of a warp read the same constant at once.",
    },
    Measure {
        name: "global atomics",
        count: |counts| counts.global_atomics,
        tight: 2.0,
        ideal: None,
        advice: "Combine values within the warp or the block, and let one thread make the atomic.",
    },
    Measure {
        name: "shared atomics",
        count: |counts| counts.shared_atomics,
        tight: 2.0,
        ideal: None,
        advice: "Combine values within the thread or the warp first.",
    },
    Measure {
        name: "barriers",
        count: |counts| counts.barriers,
        tight: 2.0,
        ideal: None,
        advice: "Keep only the barriers that prevent a hazard, and do more between them.",
    },
];

/// What an exercise's kernels may cost over its trials.
pub struct Budget {
    reference: Counts,
    /// For each measure that the step is about, the limit as a multiple of the reference.
    tight: [Option<f64>; MEASURES.len()],
}

/// How a right answer falls short.
pub struct Excess {
    pub summary: String,
    pub table: Table,
}

impl Budget {
    /// `comparisons` has the counts of each earlier step, with this one's for the same work.
    pub fn new(reference: Counts, comparisons: &[[Counts; 2]]) -> Budget {
        let tight = MEASURES.each_ref().map(|measure| {
            let gains = comparisons.iter().map(|pair| ratio((measure.count)(&pair[0]), (measure.count)(&pair[1])));
            // Never more than half way back to the earlier step, or that step would pass for this one.
            gains.reduce(f64::max).filter(|&gain| gain >= GAIN).map(|gain| gain.sqrt().min(measure.tight))
        });
        Budget { reference, tight }
    }

    pub fn excess(&self, learner: &Counts) -> Option<Excess> {
        let mut table = Table::new("Over all the trials", ["", "Yours", "Reference", "Allowed", ""]);
        let mut summary = None;
        for (measure, tight) in MEASURES.iter().zip(self.tight) {
            let [theirs, ours] = [learner, &self.reference].map(measure.count);
            let Some(allowed) = self.allowed(measure, tight, learner) else { continue };
            let mark = if theirs > allowed { "too many" } else { "" };
            let [yours, reference, limit] = [theirs, ours, allowed].map(units::grouped);
            if theirs > allowed {
                summary.get_or_insert(format!("{yours} {}, against the reference's {reference}", measure.name));
                table.note(measure.advice);
            }
            if theirs + ours > 0 {
                table.row([measure.name.to_owned(), yours, reference, limit, mark.to_owned()]);
            }
        }
        summary.map(|summary| Excess { summary, table })
    }

    /// None where there is no limit: an answer may use a kind of memory that the reference has no use for.
    fn allowed(&self, measure: &Measure, tight: Option<f64>, learner: &Counts) -> Option<u64> {
        let reference = (measure.count)(&self.reference);
        let in_all = tight.or((reference > 0).then_some(LOOSE)).map(|factor| factor * reference as f64);
        let by_waste = measure.ideal.filter(|ideal| ideal(learner) > 0).map(|ideal| {
            let needed = if reference > 0 { ratio(reference, ideal(&self.reference)) } else { 1.0 };
            // Doing less than the reference leaves room to waste more.
            WASTE * (needed * ideal(learner) as f64).max(reference as f64)
        });
        in_all.into_iter().chain(by_waste).reduce(f64::min).map(|limit| limit.ceil() as u64)
    }
}

fn ratio(count: u64, other: u64) -> f64 {
    count as f64 / other.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Loads that each want 128 bytes.
    fn loads(requests: u64, sectors_each: u64) -> Counts {
        let (global_load_sectors, global_used_bytes) = (requests * sectors_each, requests * 128);
        Counts { global_load_requests: requests, global_load_sectors, global_used_bytes, ..Counts::default() }
    }

    #[test]
    fn waste_is_refused_where_a_second_read_is_not() {
        let budget = Budget::new(loads(100, 4), &[]);
        assert!(budget.excess(&loads(200, 4)).is_none() && budget.excess(&loads(100, 5)).is_none());
        assert!(budget.excess(&loads(100, 8)).unwrap().summary.starts_with("800 global sectors"));
        assert!(budget.excess(&loads(400, 4)).is_some());
    }

    #[test]
    fn a_step_must_keep_its_gain_over_an_earlier_one() {
        for earlier in [133, 200, 3200] {
            let budget = Budget::new(loads(100, 4), &[[loads(earlier, 4), loads(100, 4)]]);
            assert!(budget.excess(&loads(110, 4)).is_none() && budget.excess(&loads(133, 4)).is_some());
        }
    }

    #[test]
    fn an_answer_may_beat_the_reference_or_use_other_memory() {
        let staged = Counts { shared_load_wavefronts: 500, barriers: 9, ..loads(100, 4) };
        let budget = Budget::new(loads(100, 32), &[]);
        assert!(budget.excess(&staged).is_none());
        assert!(budget.excess(&Counts { bank_conflicts: 400, ..staged }).is_some());
    }
}
