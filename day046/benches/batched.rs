fn main() -> std::process::ExitCode {
    testkit::bench::<day046::Products>()
}
