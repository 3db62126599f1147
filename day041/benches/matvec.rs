fn main() -> std::process::ExitCode {
    testkit::bench::<day041::Matvec>()
}
