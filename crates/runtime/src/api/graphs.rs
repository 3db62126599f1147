//! Graphs.

use std::slice;

use super::{
    copies::Copy3d,
    kernels::{Dimensions, shape},
    streams::{HostFunction, host_task},
};
use crate::{
    entry::{answer, call},
    error::{Code, Result, null_argument},
    graph::{Graph, index_of},
    handles::Handle,
    state::Runtime,
    transfer::{Fill, Side, Transfer},
    work::Task,
};

functions![
    cudaStreamBeginCapture,
    cudaStreamEndCapture,
    cudaStreamIsCapturing,
    cudaGraphCreate,
    cudaGraphClone,
    cudaGraphDestroy,
    cudaGraphAddKernelNode,
    cudaGraphAddMemcpyNode,
    cudaGraphAddMemcpyNode1D,
    cudaGraphAddMemsetNode,
    cudaGraphAddHostNode,
    cudaGraphAddEmptyNode,
    cudaGraphAddDependencies,
    cudaGraphGetNodes,
    cudaGraphInstantiateWithFlags,
    cudaGraphExecKernelNodeSetParams,
    cudaGraphLaunch,
    cudaGraphExecDestroy,
];

const RELAXED: u32 = 2;

/// `cudaKernelNodeParams`
#[repr(C)]
struct KernelNode {
    kernel: u64,
    grid: Dimensions,
    block: Dimensions,
    shared_bytes: u32,
    arguments: *const *const u8,
}

/// `cudaMemsetParams`
#[repr(C)]
struct FillNode {
    address: u64,
    pitch: usize,
    value: u32,
    element_bytes: u32,
    width: usize,
    rows: usize,
}

/// `cudaHostNodeParams`
#[repr(C)]
struct HostNode {
    function: HostFunction,
    data: u64,
}

/// The first of a list of nodes, whose length is another argument.
#[repr(transparent)]
struct Nodes(*mut Handle);

impl Nodes {
    fn indices(&self, count: usize, graph: &Graph) -> Result<Vec<usize>> {
        match count {
            0 => Ok(Vec::new()),
            _ if self.0.is_null() => Err(null_argument()),
            // SAFETY: the program vouches for the length, and a signal reports where it was wrong.
            _ => unsafe { slice::from_raw_parts(self.0, count) }.iter().map(|&it| index_of(&graph.nodes, it)).collect(),
        }
    }
}

fn add_node(
    node: Option<&mut Handle>,
    graph: Handle,
    after: Nodes,
    count: usize,
    task: impl FnOnce(&mut Runtime) -> Result<Task>,
) -> Code {
    answer(node, |runtime| {
        let (task, graph) = (task(runtime)?, runtime.objects.graphs.get(graph)?);
        Ok(graph.add(task, after.indices(count, graph)?, &runtime.trace))
    })
}

fn kernel_task(runtime: &mut Runtime, node: Option<&KernelNode>) -> Result<Task> {
    let node = node.ok_or_else(null_argument)?;
    // SAFETY: the program vouches for its list of arguments.
    unsafe {
        runtime.prepare_by_address(
            node.kernel,
            shape(node.grid, node.block, node.shared_bytes as usize),
            node.arguments,
        )
    }
}

extern "C" fn cudaStreamBeginCapture(stream: Handle, mode: u32) -> Code {
    call(|runtime| runtime.begin_capture(stream, mode == RELAXED))
}

extern "C" fn cudaStreamEndCapture(stream: Handle, graph: Option<&mut Handle>) -> Code {
    answer(graph, |runtime| runtime.end_capture(stream))
}

extern "C" fn cudaStreamIsCapturing(stream: Handle, status: Option<&mut u32>) -> Code {
    answer(status, |runtime| match runtime.capture_of(stream)? {
        None => Ok(0),
        Some(capture) => Ok(if runtime.is_invalidated(&capture)? { 2 } else { 1 }),
    })
}

extern "C" fn cudaGraphCreate(graph: Option<&mut Handle>) -> Code {
    answer(graph, |runtime| Ok(runtime.objects.graphs.add(Graph::default())))
}

extern "C" fn cudaGraphClone(clone: Option<&mut Handle>, graph: Handle) -> Code {
    answer(clone, |runtime| runtime.objects.graphs.get(graph).cloned().map(|graph| runtime.objects.graphs.add(graph)))
}

extern "C" fn cudaGraphDestroy(graph: Handle) -> Code {
    call(|runtime| runtime.objects.graphs.destroy(graph, &runtime.trace).map(drop))
}

extern "C" fn cudaGraphAddKernelNode(
    node: Option<&mut Handle>,
    graph: Handle,
    after: Nodes,
    count: usize,
    launch: Option<&KernelNode>,
) -> Code {
    add_node(node, graph, after, count, |runtime| kernel_task(runtime, launch))
}

extern "C" fn cudaGraphAddMemcpyNode(
    node: Option<&mut Handle>,
    graph: Handle,
    after: Nodes,
    count: usize,
    copy: Option<&Copy3d>,
) -> Code {
    add_node(node, graph, after, count, |runtime| runtime.resolve_3d(copy.copied()).map(Task::Copy))
}

extern "C" fn cudaGraphAddMemcpyNode1D(
    node: Option<&mut Handle>,
    graph: Handle,
    after: Nodes,
    count: usize,
    to: u64,
    from: u64,
    bytes: usize,
    direction: u32,
) -> Code {
    add_node(node, graph, after, count, |_| Ok(Task::Copy(Transfer::flat(to, from, bytes, direction))))
}

extern "C" fn cudaGraphAddMemsetNode(
    node: Option<&mut Handle>,
    graph: Handle,
    after: Nodes,
    count: usize,
    fill: Option<&FillNode>,
) -> Code {
    add_node(node, graph, after, count, |_| {
        let &FillNode { address, pitch, value, element_bytes, width, rows } = fill.ok_or_else(null_argument)?;
        if ![1, 2, 4].contains(&element_bytes) {
            return Err(Code::InvalidValue.misuse("a memset's elements are of 1, 2 or 4 bytes", "set `elementSize`"));
        }
        let (to, element_bytes) =
            (if rows > 1 { Side::pitched(address, pitch) } else { Side::flat(address) }, element_bytes as usize);
        Ok(Task::Fill(Fill { to, extent: [width.saturating_mul(element_bytes), rows, 1], value, element_bytes }))
    })
}

extern "C" fn cudaGraphAddHostNode(
    node: Option<&mut Handle>,
    graph: Handle,
    after: Nodes,
    count: usize,
    host: Option<&HostNode>,
) -> Code {
    add_node(node, graph, after, count, |_| {
        host.ok_or_else(null_argument).and_then(|it| host_task(it.function, it.data))
    })
}

extern "C" fn cudaGraphAddEmptyNode(node: Option<&mut Handle>, graph: Handle, after: Nodes, count: usize) -> Code {
    add_node(node, graph, after, count, |_| Ok(Task::Nothing))
}

extern "C" fn cudaGraphAddDependencies(graph: Handle, from: Nodes, to: Nodes, count: usize) -> Code {
    call(|runtime| {
        let graph = runtime.objects.graphs.get(graph)?;
        let pairs = from.indices(count, graph)?.into_iter().zip(to.indices(count, graph)?);
        pairs.for_each(|(from, to)| graph.nodes[to].after.push(from));
        Ok(())
    })
}

extern "C" fn cudaGraphGetNodes(graph: Handle, nodes: Nodes, count: Option<&mut usize>) -> Code {
    let room = count.as_deref().copied().unwrap_or(0);
    answer(count, |runtime| {
        let all = &runtime.objects.graphs.get(graph)?.nodes;
        if nodes.0.is_null() {
            return Ok(all.len());
        }
        // SAFETY: the program vouches for the length.
        let list = unsafe { slice::from_raw_parts_mut(nodes.0, room) };
        list.iter_mut().enumerate().for_each(|(index, slot)| *slot = all.get(index).map_or(0, |node| node.handle));
        Ok(all.len().min(room))
    })
}

extern "C" fn cudaGraphInstantiateWithFlags(runnable: Option<&mut Handle>, graph: Handle) -> Code {
    answer(runnable, |runtime| {
        runtime.objects.graphs.get(graph)?.instantiate().map(|it| runtime.objects.runnables.add(it))
    })
}

extern "C" fn cudaGraphExecKernelNodeSetParams(runnable: Handle, node: Handle, launch: Option<&KernelNode>) -> Code {
    call(|runtime| {
        let (task, nodes) = (kernel_task(runtime, launch)?, &mut runtime.objects.runnables.get(runnable)?.nodes);
        index_of(nodes, node).map(|index| nodes[index].task = task)
    })
}

extern "C" fn cudaGraphLaunch(runnable: Handle, stream: Handle) -> Code {
    call(|runtime| runtime.launch_graph(runnable, stream))
}

extern "C" fn cudaGraphExecDestroy(runnable: Handle) -> Code {
    call(|runtime| runtime.objects.runnables.destroy(runnable, &runtime.trace).map(drop))
}
