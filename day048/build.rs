fn main() {
    kernel_build::build("src/quantised.cu");
}
