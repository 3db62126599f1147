fn main() -> std::process::ExitCode {
    testkit::bench::<day048::Layer>()
}
