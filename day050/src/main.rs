fn main() -> std::process::ExitCode {
    harness::run::<day050::Attention>()
}
