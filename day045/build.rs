fn main() {
    kernel_build::build("src/any_shape.cu");
}
