fn main() {
    for name in [
        "cast_only_types",
        "counts",
        "faults",
        "halves",
        "intrinsics",
        "large",
        "lookalikes",
        "matmul",
        "mistakes",
        "patterns",
        "signals",
        "textures",
        "traffic",
        "two_passes",
        "undefined",
    ] {
        kernel_build::build(&format!("kernels/{name}.cu"));
    }
}
