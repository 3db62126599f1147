// Compiled after a file's translated kernels, with optimisation and no checks, for the blocks that a large launch
// leaves unchecked. It shares their translation unit, so most of these calls vanish. The Rust side is `fast/hooks.rs`.
//
// Whatever goes wrong here traps. The emulator then runs the block again with its checks, to say where and why.

namespace cuda100 {

struct FastHooks {
  const uint3* (*builtins)();
  unsigned (*barrier)(Barrier, bool predicate);
  Bits (*warp)(WarpOp, unsigned mask, Bits value, int operand, int width, const void* caller);
  void* (*shared)(const volatile void* key, Size bytes);
  const Texel* (*fetch)(Bits texture, float x, float y);
  void (*print)(const char* text);
};

static FastHooks hooks;
static Variable* variables;

// These two answer the same throughout a thread. Saying so lets the compiler ask once.
__attribute__((const, noinline)) static const uint3* builtins() { return hooks.builtins(); }
__attribute__((const, noinline)) static void* find_shared(const volatile void* key, Size bytes) {
  return hooks.shared(key, bytes);
}

uint3 builtin(Builtin which) { return builtins()[static_cast<unsigned>(which)]; }
void* shared(const volatile void* key, Size bytes, Size, Size, const char*) { return find_shared(key, bytes); }
unsigned barrier(Barrier kind, bool predicate) { return hooks.barrier(kind, predicate); }
__attribute__((noinline)) Bits warp(WarpOp op, unsigned mask, Bits value, int operand, int width) {
  return hooks.warp(op, mask, value, operand, width, __builtin_return_address(0));
}
Texel fetch(Bits texture, float x, float y) { return *hooks.fetch(texture, x, y); }

template <class Word>
__attribute__((always_inline)) inline Bits update_word(volatile void* address, Update update, Bits first, Bits second) {
  volatile Word* word = static_cast<volatile Word*>(address);
  Word old = *word;
  while (
      !__atomic_compare_exchange_n(word, &old, update(old, first, second), true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
  }
  return old;
}
Bits atomic(volatile void* address, Size bytes, Atomic, Scope, Update update, Bits first, Bits second) {
  if (bytes == 2) return update_word<unsigned short>(address, update, first, second);
  return bytes == 4 ? update_word<unsigned>(address, update, first, second)
                    : update_word<Bits>(address, update, first, second);
}
void fence(Scope) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

void* local(void*, void* declared, Size, Size, const char*) { return declared; }
void unset(void*, Size, const char*) {}
void* copy_bytes(void* to, const void* from, Size bytes) { return __builtin_memmove(to, from, bytes); }
void* set_bytes(void* to, int value, Size bytes) { return __builtin_memset(to, value, bytes); }
void declare(Variable* variable, const void*) {
  variable->next = variables;
  variables = variable;
}
// C++ lets a compiler delete an endless loop that does nothing, and this counts as something.
void loop(unsigned, unsigned) { asm volatile(""); }
void leave_kernel() {}
void limit_block(unsigned) {}
void unsupported(const char*) { __builtin_trap(); }
void trap() { __builtin_trap(); }

int print(const char* format, ...) {
  char text[4096];
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  const int length = vsnprintf(text, sizeof text, format, arguments);
  __builtin_va_end(arguments);
  hooks.print(text);
  return length;
}

}  // namespace cuda100

extern "C" {

__attribute__((visibility("default"))) const cuda100::Variable* cuda100_attach(const cuda100::FastHooks* emulator) {
  cuda100::hooks = *emulator;
  return cuda100::variables;
}

// What a failed assert() calls. The C library has declared these already, so ours take the names only in the linker.
#ifdef __APPLE__
void cuda100_assertion_failed() asm("___assert_rtn");
#else
void cuda100_assertion_failed() asm("__assert_fail");
#endif
void cuda100_assertion_failed() { __builtin_trap(); }

}  // extern "C"
