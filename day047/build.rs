fn main() {
    kernel_build::build("src/hgemm.cu");
    kernel_build::build("tests/arithmetic/arithmetic.cu");
}
