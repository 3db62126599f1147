// For clangd: the emulator's header.
#include "../../../../crates/kernel-build/emulator/include/math_constants.h"
