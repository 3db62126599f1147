fn main() -> std::process::ExitCode {
    harness::run::<day046::Products>()
}
