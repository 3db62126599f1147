fn main() {
    for name in [
        "counts",
        "faults",
        "halves",
        "intrinsics",
        "lookalikes",
        "matmul",
        "mistakes",
        "patterns",
        "textures",
        "traffic",
        "two_passes",
    ] {
        kernel_build::build(&format!("kernels/{name}.cu"));
    }
}
