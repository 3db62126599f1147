// For clangd, which has already read ../prelude.h.
