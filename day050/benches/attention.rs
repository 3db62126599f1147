fn main() -> std::process::ExitCode {
    testkit::bench::<day050::Attention>()
}
