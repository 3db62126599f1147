//! What threads learn about each other through fenced flags.
//!
//! A vector clock per thread would grow with the grid, and make a last-block reduction quadratic. Here knowledge is a
//! node in a graph of fences and joins, and a question is a search from that node, newest first.

use std::collections::BinaryHeap;

use hardware::WARP_SIZE;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Record;

/// A node, or none for knowing nothing. Later nodes have higher numbers.
pub type Known = Option<u32>;

/// The accesses that a thread was certain of when it executed a fence.
pub struct Fence {
    pub block: u32,
    pub thread: usize,
    pub last_barrier: u32,
    pub lanes: Option<Box<[u32; WARP_SIZE]>>,
}

struct Node {
    time: u32,
    fence: Option<Fence>,
    parents: Vec<u32>,
}

/// A search that later questions about the same node carry on.
#[derive(Default)]
struct Search {
    frontier: BinaryHeap<u32>,
    reached: FxHashSet<u32>,
    /// Accesses before these times are covered: a whole block's under `None`, or one thread's.
    covered: FxHashMap<(u32, Option<usize>), u32>,
}

#[derive(Default)]
pub struct Knowledge {
    nodes: Vec<Node>,
    searches: FxHashMap<u32, Search>,
}

impl Knowledge {
    pub fn add_fence(&mut self, fence: Fence, earlier: [Known; 4], time: u32) -> Known {
        self.add(Node { time, fence: Some(fence), parents: earlier.into_iter().flatten().collect() })
    }

    pub fn join(&mut self, parts: impl Iterator<Item = Known>, time: u32) -> Known {
        let mut parents: Vec<u32> = parts.flatten().collect();
        parents.sort_unstable();
        parents.dedup();
        let (&newest, older) = parents.split_last()?;
        // Polling a flag, or updating one again and again, must not grow the graph.
        let inherited = &self.nodes[newest as usize].parents;
        if older.iter().all(|parent| inherited.contains(parent)) {
            return Some(newest);
        }
        self.add(Node { time, fence: None, parents })
    }

    fn add(&mut self, node: Node) -> Known {
        self.nodes.push(node);
        Some(self.nodes.len() as u32 - 1)
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn forget_searches(&mut self) {
        self.searches.clear();
    }

    #[inline(never)]
    pub fn covers(&mut self, known: Known, access: Record) -> bool {
        let Some(root) = known else { return false };
        let search =
            self.searches.entry(root).or_insert_with(|| Search { frontier: [root].into(), ..Search::default() });
        loop {
            let is_covered =
                |thread| search.covered.get(&(access.block, thread)).is_some_and(|&time| access.time < time);
            if is_covered(None) || is_covered(Some(access.thread())) {
                return true;
            }
            // A node from before the access cannot know of it.
            match search.frontier.peek().map(|&newest| &self.nodes[newest as usize]) {
                Some(node) if node.time > access.time => search.expand(node),
                _ => return false,
            }
        }
    }
}

impl Search {
    fn expand(&mut self, node: &Node) {
        self.frontier.pop();
        self.frontier.extend(node.parents.iter().filter(|&&parent| self.reached.insert(parent)));
        let Some(fence) = &node.fence else { return };
        let first_lane = fence.thread / WARP_SIZE * WARP_SIZE;
        let lanes = fence.lanes.iter().flat_map(|lanes| (first_lane..).map(Some).zip(**lanes));
        for (thread, time) in lanes.chain([(None, fence.last_barrier), (Some(fence.thread), node.time)]) {
            let covered = self.covered.entry((fence.block, thread)).or_default();
            *covered = time.max(*covered);
        }
    }
}
