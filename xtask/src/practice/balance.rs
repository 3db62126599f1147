//! Whether the threads share the work. Totals cannot tell: one thread adding 256 values makes fewer accesses than a tree.

use hardware::WARP_SIZE;
use judge::Use;

use super::costs::Row;

/// The busiest thread may make this many times the accesses of the reference's, or this many times its share of them.
const FACTOR: u64 = 4;
/// It may always make this many more, which lets it gather and hand back one value for each of a block's warps.
const SPARE_ACCESSES: u64 = 64;

/// A row for each kernel in which one thread does too much. Both lists have the same trials in the same order.
///
/// A trial with less than an access for each thread is passed over, since most of its threads are rightly idle.
pub fn overworked_threads(reference: &[Vec<Use>], learner: &[Vec<Use>]) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for (ours, theirs) in reference.iter().zip(learner) {
        let busy = ours.iter().filter(|it| it.accesses >= it.warps * WARP_SIZE as u64);
        let compared = busy.filter_map(|it| Some(row(it, theirs.iter().find(|other| other.kernel == it.kernel)?)));
        rows.extend(compared.filter(|row| row.yours > row.allowed));
    }
    rows.sort_by(|one, other| one.name.cmp(&other.name).then(other.yours.cmp(&one.yours)));
    rows.dedup_by(|row, earlier| row.name == earlier.name);
    rows
}

fn row(ours: &Use, theirs: &Use) -> Row {
    let reference = ours.busiest_thread_accesses;
    // An answer in which every thread does more is slower, and no less parallel.
    let at_the_same_share = reference * theirs.accesses.max(ours.accesses) / ours.accesses.max(1);
    Row {
        name: format!("accesses by one thread of `{}`", ours.kernel),
        yours: theirs.busiest_thread_accesses,
        reference,
        allowed: (FACTOR * at_the_same_share).max(reference + SPARE_ACCESSES),
        advice: "One thread works while the others wait. Share the work out, so that each does a little of it.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_busy_thread_is_refused_where_all_being_busier_is_not() {
        let trials = |sizes: [(u64, u64); 2]| {
            sizes.map(|(accesses, busiest_thread_accesses)| {
                vec![Use { accesses, busiest_thread_accesses, warps: 8, ..Use::default() }]
            })
        };
        let refuses = |answer| !overworked_threads(&trials([(4, 2), (1280, 28)]), &trials(answer)).is_empty();
        assert!(refuses([(4, 2), (770, 258)]));
        assert!(
            !refuses([(4, 2), (12_800, 258)]) && !refuses([(4, 2), (300, 40)]) && !refuses([(200, 200), (1280, 28)])
        );
    }
}
