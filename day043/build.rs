fn main() {
    kernel_build::build("src/register_tiles.cu");
}
