// The GPU's clock. It counts readings and not time, so that a wait on it ends.
long long clock64() {
  constexpr int kCyclesPerReading = 1000;
  static long long cycles = 0;
  return __atomic_add_fetch(&cycles, kCyclesPerReading, __ATOMIC_RELAXED);
}
