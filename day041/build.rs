fn main() {
    kernel_build::build("src/matvec.cu");
}
