// Each function of the runtime API is one jump through a table, which the runtime fills before it loads a program. So
// the program's static constructors may call CUDA, and a function that the runtime lacks is an error at link time.
#include "functions.h"  // Written by the build, from the runtime's own list.

extern "C" {

__attribute__((visibility("hidden"))) void* cuda100_table[CUDA100_FUNCTION_COUNT];

void cuda100_connect(void* const* functions) {
  for (int i = 0; i < CUDA100_FUNCTION_COUNT; ++i) cuda100_table[i] = functions[i];
}

// An exception that leaves `main` ends the program as C++ would, with its message, before it can reach Rust.
int cuda100_call_main(int (*entry)(int, char**, char**), int count, char** arguments, char** environment) noexcept {
  return entry(count, arguments, environment);
}

}  // extern "C"

#ifdef __APPLE__
#define LABEL(name) ".globl _" #name "\n_" #name ":\n"
#define SLOT(index) "(_cuda100_table+8*" #index ")"
#else
#define LABEL(name) ".globl " #name "\n.type " #name ", %function\n" #name ":\n"
#define SLOT(index) "(cuda100_table+8*" #index ")"
#endif

// x16 is the register that any call may lose on the way to its target.
#if defined(__x86_64__)
#define JUMP(name, index) LABEL(name) "jmp *" SLOT(index) "(%rip)\n"
#elif defined(__APPLE__)
#define JUMP(name, index) \
  LABEL(name) "adrp x16, " SLOT(index) "@PAGE\nldr x16, [x16, " SLOT(index) "@PAGEOFF]\nbr x16\n"
#else
#define JUMP(name, index) LABEL(name) "adrp x16, " SLOT(index) "\nldr x16, [x16, :lo12:" SLOT(index) "]\nbr x16\n"
#endif

asm(".text\n.p2align 2\n" CUDA100_FUNCTIONS(JUMP));
