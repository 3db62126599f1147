//! Which queued work is ordered before which, and before the host.
//!
//! The emulator does all work at once, in the order of the calls. A GPU promises only what streams and events say, so
//! two pieces of work that share memory must be ordered by those, whichever order happened to be taken here.

use std::{collections::VecDeque, ops::Range};

use crate::Footprint;

/// How far back in a stream to look for the same work again, so that a long loop is remembered as one turn.
const LOOP_LENGTH: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamId(usize);

impl StreamId {
    /// CUDA's legacy default stream: it waits for every blocking stream, and they for it.
    pub const DEFAULT: StreamId = StreamId(0);
}

/// A point in time, as the amount of each stream's work that is sure to have ended by then.
#[derive(Clone, Debug, Default)]
pub struct Moment(Vec<u64>);

impl Moment {
    fn of(&self, stream: usize) -> u64 {
        self.0.get(stream).copied().unwrap_or(0)
    }

    fn join(&mut self, other: &Moment) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }
}

/// A kernel, a copy or a fill. `L` is how the caller names it in a report.
pub struct Queued<L> {
    pub label: L,
    pub footprint: Footprint,
    pub is_kernel: bool,
}

/// New work shares `bytes` with earlier work, one of them writes there, and nothing orders the two.
pub struct StreamRace<L> {
    pub earlier: L,
    pub bytes: Range<u64>,
    /// What the new work does there, and what the earlier work does, such as `reads`.
    pub verbs: [&'static str; 2],
}

impl<L> StreamRace<L> {
    pub const CURE: &'static str =
        "put both in one stream, or record an event after the first and make the second's stream wait for it";

    /// The bytes are counted from `start`, where `memory` begins.
    pub fn describe(&self, new: &str, earlier: &str, start: u64, memory: &str) -> String {
        let ([verb, earlier_verb], first, last) = (self.verbs, self.bytes.start - start, self.bytes.end - 1 - start);
        format!(
            "{new} {verb} bytes {first} to {last} of {memory}, which {earlier} in another stream {earlier_verb}, with \
             nothing to order the two"
        )
    }
}

struct Queue<L> {
    now: Moment,
    /// What the host has not waited for, each with its place in the stream.
    unfinished: VecDeque<(u64, Queued<L>)>,
    is_blocking: bool,
    is_destroyed: bool,
}

impl<L> Queue<L> {
    fn new(is_blocking: bool) -> Queue<L> {
        Queue { now: Moment::default(), unfinished: VecDeque::new(), is_blocking, is_destroyed: false }
    }
}

pub struct Streams<L> {
    queues: Vec<Queue<L>>,
    host: Moment,
}

impl<L> Default for Streams<L> {
    fn default() -> Self {
        Streams { queues: vec![Queue::new(true)], host: Moment::default() }
    }
}

impl<L: Clone> Streams<L> {
    pub fn create(&mut self, is_blocking: bool) -> StreamId {
        // Every moment is as long as this list, so places are used again.
        let Some(spare) = self.queues.iter().position(|it| it.is_destroyed && it.unfinished.is_empty()) else {
            self.queues.push(Queue::new(is_blocking));
            return StreamId(self.queues.len() - 1);
        };
        // Its count goes on from where it was, since older moments hold that.
        let mut now = Moment(vec![0; spare + 1]);
        now.0[spare] = self.queues[spare].now.of(spare);
        self.queues[spare] = Queue { now, ..Queue::new(is_blocking) };
        StreamId(spare)
    }

    /// Its queued work goes on.
    pub fn destroy(&mut self, stream: StreamId) {
        self.queues[stream.0].is_destroyed = true;
    }

    /// Ends a branch of a graph. Its work then counts as that of `into`, which waits for it.
    pub fn merge(&mut self, branch: StreamId, into: StreamId) {
        self.hold_until(into, &self.end_of(branch));
        for (_, work) in std::mem::take(&mut self.queues[branch.0].unfinished) {
            self.append(into, work);
        }
        self.destroy(branch);
    }

    /// When work that is queued on `stream` now could start, which is what an event records.
    pub fn next_start(&mut self, stream: StreamId) -> Moment {
        let mut moment = self.end_of(stream);
        moment.join(&self.host);
        if self.queues[stream.0].is_blocking {
            moment.join(&self.queues[0].now);
        }
        self.queues[stream.0].now = moment.clone();
        moment
    }

    /// When all that has been queued on `stream` has ended.
    pub fn end_of(&self, stream: StreamId) -> Moment {
        let mut moment = self.queues[stream.0].now.clone();
        if stream == StreamId::DEFAULT {
            self.queues.iter().filter(|it| it.is_blocking).for_each(|it| moment.join(&it.now));
        }
        moment
    }

    pub fn end_of_all(&self) -> Moment {
        let mut moment = Moment::default();
        self.queues.iter().for_each(|it| moment.join(&it.now));
        moment
    }

    /// Holds back the stream's later work until `moment`.
    pub fn hold_until(&mut self, stream: StreamId, moment: &Moment) {
        self.queues[stream.0].now.join(moment);
    }

    /// Drops what is known of memory that has been freed, whose addresses may come back as another buffer's.
    pub fn forget(&mut self, freed: Range<u64>) {
        for (_, Queued { footprint, .. }) in self.queues.iter_mut().flat_map(|queue| &mut queue.unfinished) {
            for ranges in [&mut footprint.reads, &mut footprint.writes, &mut footprint.atomics] {
                *ranges = ranges.as_slice().iter().filter(|range| !freed.contains(&range.start)).cloned().collect();
            }
        }
    }

    pub fn host_waits_for(&mut self, moment: &Moment) {
        self.host.join(moment);
        for (index, queue) in self.queues.iter_mut().enumerate() {
            let finished = queue.unfinished.partition_point(|&(place, _)| place <= self.host.of(index));
            queue.unfinished.drain(..finished);
        }
    }

    pub fn has_passed(&self, moment: &Moment) -> bool {
        moment.0.iter().enumerate().all(|(stream, &place)| place <= self.host.of(stream))
    }

    /// The work that the host has not waited for.
    pub fn unfinished(&self) -> impl Iterator<Item = (StreamId, &Queued<L>)> {
        self.unfinished_at(&self.host)
    }

    fn unfinished_at<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = (StreamId, &'a Queued<L>)> {
        self.queues.iter().enumerate().flat_map(move |(index, queue)| {
            let first = queue.unfinished.partition_point(|&(place, _)| place <= moment.of(index));
            queue.unfinished.range(first..).map(move |(_, work)| (StreamId(index), work))
        })
    }

    /// Queues work, and returns a race that it has with other streams' work, if there is one.
    pub fn enqueue(&mut self, stream: StreamId, work: Queued<L>) -> Option<StreamRace<L>> {
        let start = self.next_start(stream);
        let race = self.unfinished_at(&start).find_map(|(_, earlier)| {
            let (bytes, verbs) = conflict(&work.footprint, &earlier.footprint)?;
            Some(StreamRace { earlier: earlier.label.clone(), bytes, verbs })
        });
        self.append(stream, work);
        race
    }

    fn append(&mut self, stream: StreamId, work: Queued<L>) {
        let queue = &mut self.queues[stream.0];
        let place = queue.now.of(stream.0) + 1;
        queue.now.0.resize(queue.now.0.len().max(stream.0 + 1), 0);
        queue.now.0[stream.0] = place;
        // Whatever would race with the earlier of two equal pieces of work races with the later too.
        let is_same = |(_, it): &(u64, Queued<L>)| it.is_kernel == work.is_kernel && it.footprint == work.footprint;
        if let Some(age) = queue.unfinished.iter().rev().take(LOOP_LENGTH).position(is_same) {
            queue.unfinished.remove(queue.unfinished.len() - 1 - age);
        }
        queue.unfinished.push_back((place, work));
    }
}

fn conflict(new: &Footprint, earlier: &Footprint) -> Option<(Range<u64>, [&'static str; 2])> {
    fn uses(it: &Footprint) -> [(&'static str, &[Range<u64>]); 3] {
        [
            ("reads", it.reads.as_slice()),
            ("writes", it.writes.as_slice()),
            ("atomically updates", it.atomics.as_slice()),
        ]
    }
    let pairs = uses(new).into_iter().flat_map(|new| uses(earlier).map(|earlier| (new, earlier)));
    let mut clashing = pairs.filter(|(new, earlier)| new.0 != earlier.0 || new.0 == "writes");
    clashing.find_map(|(new, earlier)| Some((first_overlap(new.1, earlier.1)?, [new.0, earlier.0])))
}

/// Both lists are sorted.
fn first_overlap(some: &[Range<u64>], others: &[Range<u64>]) -> Option<Range<u64>> {
    some.iter().find_map(|range| {
        let other = others.get(others.partition_point(|other| other.end <= range.start))?;
        Some(range.start.max(other.start)..range.end.min(other.end)).filter(|shared| !shared.is_empty())
    })
}
