fn main() {
    kernel_build::build("src/warp_tiles.cu");
}
