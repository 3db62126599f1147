fn main() -> std::process::ExitCode {
    harness::run::<day041::Matvec>()
}
