fn main() -> std::process::ExitCode {
    testkit::bench::<day047::HalfProduct>()
}
