fn main() -> std::process::ExitCode {
    harness::run::<day048::Layer>()
}
