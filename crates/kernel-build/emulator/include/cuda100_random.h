// What random.cpp provides: cuRAND's three generators, as plain values that know nothing of the emulator. It is linked
// when a kernel names anything in this namespace.
#pragma once

namespace cuda100_random {

using Count = unsigned long long;

// Marsaglia's xorshift, plus a counter. A subsequence is 2^67 numbers long.
struct Xorwow {
  unsigned counter, shifted[5];
};

// Salmon and others' Philox4x32-10, which encrypts a counter to make four numbers. A subsequence is 2^66 long.
struct Philox {
  unsigned counter[4], block[4], key[2], used;
};

// L'Ecuyer's MRG32k3a, the difference of two recurrences. A subsequence is 2^76 long, and a sequence 2^127.
struct Mrg32k3a {
  unsigned first[3], second[3];
};

template <class Real>
struct Pair {
  Real x, y;
};

// Uniform numbers lie in (0, 1].
#define CUDA100_GENERATOR(Generator)                                             \
  void start(Generator& generator, Count seed, Count subsequence, Count offset); \
  void skip(Generator& generator, Count numbers);                                \
  void skip_sequences(Generator& generator, Count sequences);                    \
  unsigned next(Generator& generator);                                           \
  float uniform(Generator& generator);                                           \
  double uniform_double(Generator& generator);                                   \
  Pair<float> normals(Generator& generator);                                     \
  Pair<double> normals_double(Generator& generator);
CUDA100_GENERATOR(Xorwow)
CUDA100_GENERATOR(Philox)
CUDA100_GENERATOR(Mrg32k3a)

void skip_subsequences(Mrg32k3a& generator, Count subsequences);
// 53 random bits from two numbers. Philox's uniform_double takes one number, and has 32.
double fine_uniform_double(Philox& generator);

}  // namespace cuda100_random
