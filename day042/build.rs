fn main() {
    kernel_build::build("src/shared_tiles.cu");
}
