//! The commands that would confirm a finding, written for the chip.

use hardware::Arch;

use crate::{
    Evidence, Invocation, RULES, Report,
    machine::{Generic, Lanes, Space, Type, Value},
    rules::{Notes, Subject, Tool},
};

/// The report stays short: other kernels take the same commands.
const MOST_KERNELS: usize = 3;
/// Enough for a matrix of `PROBE_SIZE` a side, or for a block that strides by it.
const PROBE_ELEMENTS: usize = 1 << 20;
const PROBE_SIZE: i64 = 256;

/// The `probe` command that runs one block of a kernel.
pub struct Probe {
    file: String,
    kernel: String,
    command: String,
}

fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./,:".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

impl Probe {
    pub fn of(subject: &Subject, file: &str, notes: &Notes) -> Probe {
        let (trace, kernel) = (subject.trace, subject.function.name.to_string());
        let generic = |generic: &Generic| match generic {
            Generic::Number(number) => number.to_string(),
            Generic::Type(ty) => ty.spelling().unwrap_or("TYPE".to_owned()),
            Generic::Unknown => "VALUE".to_owned(),
        };
        let generics: Vec<String> = trace.generics.iter().map(generic).collect();
        let instance = if generics.is_empty() { kernel.clone() } else { format!("{kernel}<{}>", generics.join(", ")) };
        let mut block: Vec<String> = subject.block.shape.to_array().iter().map(usize::to_string).collect();
        while block.len() > 1 && block.pop_if(|extent| extent == "1").is_some() {}

        let (file_word, arch) = (quoted(file), subject.chip.arch);
        let mut command = format!(
            "cargo xtask probe {file_word} --kernel {} --arch {arch} --grid 1 --block {}",
            quoted(&instance),
            block.join(",")
        );
        if trace.regions.iter().any(|region| region.space == Space::Shared && region.ty.size().is_none()) {
            command +=
                &format!(" --shared {}", subject.launch.and_then(|launch| launch.shared_bytes).unwrap_or(32 << 10));
        }
        // Only buffers that end inside the block show a missing guard.
        let worst = notes.claims.iter().min_by_key(|claim| claim.severity);
        let (elements, size) = match subject.block.shape.to_array() {
            [threads @ (2..), 1, 1] if worst.is_some_and(|it| it.rule.name == "missing-guard") => {
                (threads - 1, threads as i64 - 1)
            }
            _ => (PROBE_ELEMENTS, PROBE_SIZE),
        };
        let values: Vec<String> = trace.parameters.iter().map(|value| argument(value, elements, size)).collect();
        if !values.is_empty() {
            command += &format!(" -- {}", values.join(" "));
        }
        let has_inner_pointer = |value: &Value| field_values(value.ty.element().unwrap_or(&value.ty)).contains("null");
        if trace.parameters.iter().any(has_inner_pointer) {
            command += " # It leaves inner pointers null, so first make each buffer a parameter of its own.";
        }
        Probe { file: file.to_owned(), kernel, command }
    }
}

fn argument(value: &Value, elements: usize, size: i64) -> String {
    match (&value.ty, value.lanes()) {
        (Type::Pointer(_), _) => elements.to_string(),
        (Type::Int { bytes: 2.., .. }, Some(&Lanes::Same(sample))) => sample.min(size).to_string(),
        (ty, _) => field_values(ty),
    }
}

fn field_values(ty: &Type) -> String {
    match ty {
        Type::Record(layout) if layout.size.is_some_and(|size| size <= 256) => {
            layout.fields.iter().map(|field| field_values(&field.ty)).collect::<Vec<_>>().join(",")
        }
        Type::Array(of, Some(length @ ..=64)) => vec![field_values(of); (*length).max(0) as usize].join(","),
        Type::Pointer(_) => "null".to_owned(),
        Type::Int { bytes: 2.., .. } => PROBE_SIZE.to_string(),
        _ => "1".to_owned(),
    }
}

fn command(tool: Tool, kernel: &str, file: &str, arch: Arch) -> String {
    // Nsight Compute starts at Volta, and CUDA 10.2 has no compute-sanitizer.
    let checker = if arch == Arch::NANO { "cuda-memcheck" } else { "compute-sanitizer" };
    let profile = |nvprof: &str, ncu: &str| match arch < Arch(70) {
        true => format!("nvprof --kernels {kernel} --metrics {nvprof} ./app"),
        false => format!("ncu --kernel-name {kernel} {ncu} ./app"),
    };
    match tool {
        Tool::Sectors => profile(
            "gld_efficiency,gst_efficiency",
            "--metrics l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio,l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_st.ratio",
        ),
        Tool::Banks => profile(
            "shared_load_transactions_per_request,shared_store_transactions_per_request",
            "--metrics l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum,l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
        ),
        Tool::Occupancy => profile("achieved_occupancy", "--section Occupancy"),
        Tool::Atomics => profile("atomic_transactions", "--section MemoryWorkloadAnalysis_Tables"),
        Tool::Compiler => {
            format!("nvcc -arch={arch} -cubin -Xptxas -v,--warn-on-double-precision-use -o /dev/null {}", quoted(file))
        }
        Tool::Timeline if arch < Arch(70) => "nvprof --print-gpu-trace ./app".to_owned(),
        Tool::Timeline => "nsys profile --trace=cuda --stats=true ./app".to_owned(),
        Tool::Checker(name) => format!("{checker} --tool {name} ./app"),
    }
}

/// For the kernels with the worst findings. With no findings, the checks that reading cannot replace.
pub fn recommend(report: &Report, probes: &[Probe], arch: Arch) -> Vec<Invocation> {
    let mut wanted: Vec<(Option<&str>, &str, Vec<Tool>)> = Vec::new();
    for finding in report.findings.iter().chain(report.allowed.iter().map(|allowed| &allowed.finding)) {
        let (kernel, tool) =
            (finding.kernel.as_deref(), RULES.iter().find(|rule| rule.name == finding.rule).map(|rule| rule.tool));
        let is_beside = |it: &(Option<&str>, &str, _)| it.0 == kernel && (kernel.is_some() || it.1 == finding.file);
        match wanted.iter().position(is_beside) {
            Some(index) => wanted[index].2.extend(tool),
            None if wanted.len() < MOST_KERNELS => wanted.push((kernel, &finding.file, tool.into_iter().collect())),
            None => {}
        }
    }
    if let (true, Some(first)) = (wanted.is_empty(), report.kernels.first()) {
        wanted.push((Some(&first.name), &first.file, vec![Tool::Checker("memcheck"), Tool::Sectors]));
    }
    let invocation = |(kernel, file, mut tools): (Option<&str>, &str, Vec<Tool>)| {
        tools.sort();
        tools.dedup();
        let of_kernel = || probes.iter().filter(|probe| Some(&*probe.kernel) == kernel);
        let probe = of_kernel().find(|probe| probe.file == file).or(of_kernel().next());
        let file = probe.map_or(file, |probe| &probe.file);
        let commands = tools.into_iter().map(|tool| command(tool, kernel.unwrap_or("KERNEL"), file, arch));
        Invocation {
            purpose: kernel.map_or(file.to_owned(), |kernel| format!("`{kernel}` in {file}")),
            commands: commands.chain(probe.map(|probe| probe.command.clone())).collect(),
            evidence: Evidence::Documentation,
        }
    };
    wanted.into_iter().map(invocation).collect()
}
