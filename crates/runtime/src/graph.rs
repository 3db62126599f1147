//! Graphs of tasks: captured from streams or built by hand, and run with each branch on a stream of its own.

use emulator::{Moment, StreamId};

use crate::{
    error::{Code, Finding, Result},
    handles::{self, Handle, Object},
    state::Runtime,
    trace::Trace,
    work::{Stream, Task},
};

#[derive(Clone)]
pub struct Node {
    pub handle: Handle,
    pub task: Task,
    pub made: Trace,
    /// The indices of the nodes that it waits for.
    pub after: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Something that cannot be captured was called while it was.
    is_invalidated: bool,
}

/// A graph that has been instantiated.
pub struct Runnable {
    pub nodes: Vec<Node>,
    /// The nodes' indices, each after those that it waits for.
    order: Vec<usize>,
    /// When its latest launch ends, which the next waits for.
    end: Moment,
}

/// Where a stream stands in the graph that it is capturing.
#[derive(Clone)]
pub struct Capture {
    pub graph: Handle,
    /// The nodes that its next one waits for.
    last: Vec<usize>,
    /// It began the capture, where another stream joins by waiting for an event.
    is_origin: bool,
    /// Allocating and freeing are allowed meanwhile.
    pub is_relaxed: bool,
    began: Trace,
}

impl Object for Graph {
    const NOUN: &'static str = "graph";
}

impl Object for Runnable {
    const NOUN: &'static str = "graph instance";
}

impl Graph {
    pub fn add(&mut self, task: Task, after: Vec<usize>, made: &Trace) -> Handle {
        let handle = handles::fresh();
        self.nodes.push(Node { handle, task, made: made.clone(), after });
        handle
    }

    pub fn instantiate(&self) -> Result<Runnable> {
        let (mut order, mut is_placed) = (Vec::new(), vec![false; self.nodes.len()]);
        while order.len() < self.nodes.len() {
            let placed_before = order.len();
            for (index, node) in self.nodes.iter().enumerate() {
                if !is_placed[index] && node.after.iter().all(|&earlier| is_placed[earlier]) {
                    is_placed[index] = true;
                    order.push(index);
                }
            }
            if order.len() == placed_before {
                return Err(Code::InvalidValue.misuse("the graph's dependencies form a cycle", "remove one of them"));
            }
        }
        Ok(Runnable { nodes: self.nodes.clone(), order, end: Moment::default() })
    }

    /// Whether every node is among `last`, or is waited for by another.
    fn ends_in(&self, last: &[usize]) -> bool {
        let mut is_joined = vec![false; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.after).chain(last).for_each(|&index| is_joined[index] = true);
        !is_joined.contains(&false)
    }
}

pub fn index_of(nodes: &[Node], handle: Handle) -> Result<usize> {
    let index = nodes.iter().position(|node| node.handle == handle);
    index.ok_or_else(|| Code::InvalidValue.misuse("this call is given a node of no such graph", "pass one of its own"))
}

impl Runtime {
    pub fn begin_capture(&mut self, stream: Handle, is_relaxed: bool) -> Result {
        let Some(state) = self.stream(stream)? else {
            let cure = "make a stream with cudaStreamCreate, and queue the work there";
            return Err(Code::StreamCaptureUnsupported.misuse("the default stream cannot be captured", cure));
        };
        if state.capture.is_some() {
            return Err(Code::IllegalState.misuse("this stream is capturing already", "end that capture first"));
        }
        let (graph, began) = (self.objects.graphs.add(Graph::default()), self.trace.clone());
        self.set_capture(stream, Capture { graph, last: Vec::new(), is_origin: true, is_relaxed, began })
    }

    pub fn capture_of(&mut self, stream: Handle) -> Result<Option<Capture>> {
        Ok(self.stream(stream)?.and_then(|stream| stream.capture.clone()))
    }

    fn set_capture(&mut self, stream: Handle, capture: Capture) -> Result {
        if let Some(stream) = self.stream(stream)? {
            stream.capture = Some(capture);
        }
        Ok(())
    }

    pub fn is_invalidated(&mut self, capture: &Capture) -> Result<bool> {
        Ok(self.objects.graphs.get(capture.graph)?.is_invalidated)
    }

    pub fn capture(&mut self, stream: Handle, task: Task) -> Result {
        let Some(capture) = self.capture_of(stream)? else { return Ok(()) };
        let graph = self.objects.graphs.get(capture.graph)?;
        if graph.is_invalidated {
            return Err(Code::StreamCaptureInvalidated.into());
        }
        graph.add(task, capture.last.clone(), &self.trace);
        let last = vec![graph.nodes.len() - 1];
        self.set_capture(stream, Capture { last, ..capture })
    }

    /// Makes `stream` wait for an event that was recorded during a capture.
    pub fn join_capture(&mut self, stream: Handle, event: Capture) -> Result {
        let is_open = |stream: &Stream| stream.capture.as_ref().is_some_and(|it| it.graph == event.graph);
        if !self.objects.streams.live.values().any(is_open) {
            let cure = "record the event again, outside the capture";
            return Err(Code::CapturedEvent.misuse("this event was last recorded in a capture that has ended", cure));
        }
        match self.capture_of(stream)? {
            Some(own) if own.graph != event.graph => {
                Err(Code::StreamCaptureMerge.misuse("this would merge two captures", "begin only one of them"))
            }
            Some(own) => self.set_capture(stream, Capture { last: [own.last.clone(), event.last].concat(), ..own }),
            None => {
                self.running_stream(stream)?;
                self.set_capture(stream, Capture { is_origin: false, ..event })
            }
        }
    }

    pub fn end_capture(&mut self, stream: Handle) -> Result<Handle> {
        let cure = "end a capture on the stream that began it";
        let capture = match self.capture_of(stream)? {
            None => return Err(Code::IllegalState.misuse("this stream is not capturing", cure)),
            Some(capture) if capture.is_origin => capture,
            Some(_) => return Err(Code::StreamCaptureUnmatched.misuse("another stream began this capture", cure)),
        };
        for stream in self.objects.streams.live.values_mut() {
            stream.capture.take_if(|it| it.graph == capture.graph);
        }
        match self.objects.graphs.get(capture.graph)? {
            graph if graph.is_invalidated => Err(Code::StreamCaptureInvalidated.into()),
            graph if graph.ends_in(&capture.last) => Ok(capture.graph),
            _ => Err(Code::StreamCaptureUnjoined.misuse(
                "another stream has captured work that this one does not wait for",
                "record an event at the end of each other stream, and make this one wait for it",
            )),
        }
    }

    /// Fails, and spoils the capture, if one of the streams that `concerns` picks is capturing.
    pub fn refuse_in_capture(&mut self, code: Code, concerns: impl Fn(&Stream) -> bool) -> Result {
        let mut captures =
            self.objects.streams.live.values().filter(|it| concerns(it)).filter_map(|it| it.capture.as_ref());
        let Some(capture) = captures.next() else { return Ok(()) };
        self.objects.graphs.get(capture.graph)?.is_invalidated = true;
        let cure =
            "a capture takes only launches, asynchronous calls and events on its own streams; move this out of it";
        let finding = Finding::fault("bad-call", "this call cannot be made while a stream is being captured", cure);
        Err(finding.notes([(capture.began.clone(), "the capture begins here".into())]).returning(code))
    }

    pub fn launch_graph(&mut self, handle: Handle, stream: Handle) -> Result {
        let stream = self.running_stream(stream)?;
        let Runnable { nodes, order, end } = self.objects.runnables.get(handle)?;
        self.timeline.hold_until(stream, end);
        let (nodes, order, start) = (nodes.clone(), order.clone(), self.timeline.next_start(stream));
        // The first branch is the stream itself. Each has the node that it ran last.
        let mut branches: Vec<(StreamId, Option<usize>)> = vec![(stream, None)];
        let mut ends = vec![Moment::default(); nodes.len()];
        let result = order.into_iter().try_for_each(|index| {
            let node = &nodes[index];
            let continued = branches.iter().position(|(_, last)| last.is_none_or(|last| node.after.contains(&last)));
            let branch = continued.unwrap_or_else(|| {
                branches.push((self.timeline.create(false), None));
                branches.len() - 1
            });
            let id = branches[branch].0;
            branches[branch].1 = Some(index);
            node.after
                .iter()
                .map(|&earlier| &ends[earlier])
                .chain([&start])
                .for_each(|it| self.timeline.hold_until(id, it));
            self.trace = node.made.clone();
            self.perform(id, &node.task)?;
            ends[index] = self.timeline.end_of(id);
            Ok(())
        });
        for &(branch, _) in &branches[1..] {
            self.timeline.merge(branch, stream);
        }
        self.objects.runnables.get(handle)?.end = self.timeline.end_of(stream);
        result
    }
}
