// The GPU's clock. It counts readings and not time, so that a wait ends, and a block's intervals are the same on every
// run.
long long clock64() {
  constexpr int kCyclesPerReading = 1000;
  static thread_local long long cycles = 0;
  return cycles += kCyclesPerReading;
}
