fn main() {
    kernel_build::build("src/epilogue.cu");
}
