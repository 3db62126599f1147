fn main() {
    for name in [
        "cast_only_types",
        "counts",
        "faults",
        "functions",
        "group_faults",
        "groups",
        "halves",
        "integers",
        "intrinsics",
        "large",
        "lookalikes",
        "matmul",
        "mistakes",
        "overlapping",
        "patterns",
        "random",
        "roundings",
        "search",
        "signals",
        "textures",
        "traffic",
        "two_passes",
        "undefined",
    ] {
        kernel_build::build(&format!("kernels/{name}.cu"));
    }
    kernel_build::Build::new("kernels/cooperative.cu").for_chip(70).run();
    kernel_build::Build::new("kernels/hopper.cu").for_exact_chip(90).run();
}
