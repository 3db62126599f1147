fn main() -> std::process::ExitCode {
    testkit::bench::<day049::Layer>()
}
