fn main() {
    kernel_build::build("src/batched.cu");
}
