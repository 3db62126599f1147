fn main() -> std::process::ExitCode {
    testkit::run(testkit::ladder_trials::<day044::Sgemm>())
}
