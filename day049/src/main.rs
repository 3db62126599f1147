fn main() -> std::process::ExitCode {
    harness::run::<day049::Layer>()
}
