fn main() -> std::process::ExitCode {
    harness::run::<day047::HalfProduct>()
}
