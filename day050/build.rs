fn main() {
    kernel_build::build("src/attention.cu");
}
