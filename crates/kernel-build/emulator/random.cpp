// cuRAND's generators, with the seeding and scaling that give its bits. It is optimised and uninstrumented.
#include "cuda100_random.h"

namespace cuda100_random {
namespace {

constexpr double kPerWord = 1.0 / (1ull << 32), kPer53Bits = 1.0 / (1ull << 53), kTurn = 6.283185307179586;

// A linear generator skips ahead by powers of the matrix of one step. This holds those for 1, 2, 4, ... steps.
template <class Matrix, int kCount>
struct Powers {
  Matrix of_two[kCount];

  template <class... Step>
  explicit Powers(Step... step) {
    of_two[0].set(step...);
    for (int i = 1; i < kCount; ++i) of_two[i].set_to_square(of_two[i - 1]);
  }

  // Takes count * 2^scale steps.
  void advance(unsigned* state, Count count, int scale) const {
    for (; count; count &= count - 1) of_two[scale + __builtin_ctzll(count)].apply(state);
  }
};

constexpr int kShiftedWords = 5, kXorwowSubsequenceScale = 67;
constexpr unsigned kXorwowIncrement = 362437;

void xorshift(unsigned* words) {
  const unsigned oldest = words[0] ^ words[0] >> 2, newest = words[4];
  for (int i = 0; i < 4; ++i) words[i] = words[i + 1];
  words[4] = newest ^ newest << 4 ^ oldest ^ oldest << 1;
}

// A linear map of 160 bits, held as the image of every value of each group of four.
struct BitMatrix {
  static constexpr int kGroups = 8 * kShiftedWords;
  unsigned images[kGroups][16][kShiftedWords];

  void apply(unsigned* words) const {
    unsigned sum[kShiftedWords] = {};
    for (int group = 0; group < kGroups; ++group) {
      const unsigned* image = images[group][words[group / 8] >> group % 8 * 4 & 15];
      for (int i = 0; i < kShiftedWords; ++i) sum[i] ^= image[i];
    }
    for (int i = 0; i < kShiftedWords; ++i) words[i] = sum[i];
  }

  template <class Map>
  void set(Map map) {
    for (int group = 0; group < kGroups; ++group) {
      for (unsigned value = 0; value < 16; ++value) {
        unsigned* image = images[group][value];
        for (int i = 0; i < kShiftedWords; ++i) image[i] = i == group / 8 ? value << group % 8 * 4 : 0;
        const unsigned rest = value & (value - 1);
        if (rest == 0) {
          map(image);
          continue;
        }
        for (int i = 0; i < kShiftedWords; ++i) image[i] = images[group][rest][i] ^ images[group][value ^ rest][i];
      }
    }
  }

  void set_to_square(const BitMatrix& root) {
    set([&](unsigned* words) { root.apply(words), root.apply(words); });
  }
};

// Worked out when the library is loaded, which takes a few milliseconds.
const Powers<BitMatrix, kXorwowSubsequenceScale + 64> kXorwowPowers(xorshift);

void advance(Xorwow& generator, Count count, int scale) { kXorwowPowers.advance(generator.shifted, count, scale); }

void encrypt(Philox& generator) {
  unsigned a = generator.counter[0], b = generator.counter[1], c = generator.counter[2], d = generator.counter[3];
  for (unsigned round = 0; round < 10; ++round) {
    const Count first = 0xd2511f53ull * a, second = 0xcd9e8d57ull * c;
    a = second >> 32 ^ b ^ (generator.key[0] + round * 0x9e3779b9);
    c = first >> 32 ^ d ^ (generator.key[1] + round * 0xbb67ae85);
    b = second, d = first;
  }
  generator.block[0] = a, generator.block[1] = b, generator.block[2] = c, generator.block[3] = d;
}

void advance(Philox& generator, __uint128_t blocks) {
  for (int i = 0; i < 4; ++i) blocks += static_cast<__uint128_t>(generator.counter[i]) << 32 * i;
  for (int i = 0; i < 4; ++i) generator.counter[i] = blocks >> 32 * i;
  encrypt(generator);
}

constexpr Count kFirstModulus = 4294967087, kSecondModulus = 4294944443;
// What each recurrence multiplies its last three values by, the oldest first.
constexpr Count kFirstWeights[] = {kFirstModulus - 810728, 1403580, 0};
constexpr Count kSecondWeights[] = {kSecondModulus - 1370589, 0, 527612};
constexpr int kMrgSubsequenceScale = 76, kMrgSequenceScale = 127;

template <Count kModulus>
struct ModularMatrix {
  Count rows[3][3];

  static unsigned dot(const Count* row, Count a, Count b, Count c) {
    return (row[0] * a % kModulus + row[1] * b % kModulus + row[2] * c % kModulus) % kModulus;
  }

  static void recur(const Count* weights, unsigned* last) {
    const unsigned newest = dot(weights, last[0], last[1], last[2]);
    last[0] = last[1], last[1] = last[2], last[2] = newest;
  }

  void apply(unsigned* last) const {
    const Count a = last[0], b = last[1], c = last[2];
    for (int i = 0; i < 3; ++i) last[i] = dot(rows[i], a, b, c);
  }

  void set(const Count* weights) {
    for (int j = 0; j < 3; ++j) rows[0][j] = j == 1, rows[1][j] = j == 2, rows[2][j] = weights[j];
  }

  void set_to_square(const ModularMatrix& root) {
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) rows[i][j] = dot(root.rows[i], root.rows[0][j], root.rows[1][j], root.rows[2][j]);
    }
  }
};

const Powers<ModularMatrix<kFirstModulus>, kMrgSequenceScale + 64> kFirstPowers(kFirstWeights);
const Powers<ModularMatrix<kSecondModulus>, kMrgSequenceScale + 64> kSecondPowers(kSecondWeights);

void advance(Mrg32k3a& generator, Count count, int scale) {
  kFirstPowers.advance(generator.first, count, scale);
  kSecondPowers.advance(generator.second, count, scale);
}

// From 1 to the first modulus.
double next_difference(Mrg32k3a& generator) {
  ModularMatrix<kFirstModulus>::recur(kFirstWeights, generator.first);
  ModularMatrix<kSecondModulus>::recur(kSecondWeights, generator.second);
  const Count first = generator.first[2], second = generator.second[2];
  return first > second ? first - second : first + kFirstModulus - second;
}

// The middle of the interval that the random bits name.
float to_uniform(unsigned word) { return static_cast<float>(word) * float(kPerWord) + float(kPerWord / 2); }

template <class Generator>
double from_two_words(Generator& generator) {
  const Count low = next(generator), high = next(generator);
  return (low ^ high << 21) * kPer53Bits + kPer53Bits / 2;
}

// Box and Muller's transform makes two normal numbers from two uniform ones.
template <class Real, class Generator>
Pair<Real> box_muller(Generator& generator, Real (*draw)(Generator&)) {
  const double radius = __builtin_sqrt(-2 * __builtin_log(draw(generator))), angle = kTurn * draw(generator);
  return {Real(radius * __builtin_sin(angle)), Real(radius * __builtin_cos(angle))};
}

}  // namespace

void start(Xorwow& generator, Count seed, Count subsequence, Count offset) {
  const unsigned low = 1099087573u * (unsigned(seed) ^ 0xaad26b49u);
  const unsigned high = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefddu);
  generator = {6615241 + low + high,
               {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  skip_sequences(generator, subsequence);
  skip(generator, offset);
}
void skip(Xorwow& generator, Count numbers) {
  advance(generator, numbers, 0);
  generator.counter += kXorwowIncrement * numbers;
}
// The counter comes round to where it was.
void skip_sequences(Xorwow& generator, Count sequences) { advance(generator, sequences, kXorwowSubsequenceScale); }
unsigned next(Xorwow& generator) {
  xorshift(generator.shifted);
  return generator.shifted[4] + (generator.counter += kXorwowIncrement);
}
float uniform(Xorwow& generator) { return to_uniform(next(generator)); }
double uniform_double(Xorwow& generator) { return from_two_words(generator); }
Pair<float> normals(Xorwow& generator) { return box_muller<float>(generator, uniform); }
Pair<double> normals_double(Xorwow& generator) { return box_muller<double>(generator, uniform_double); }

void start(Philox& generator, Count seed, Count subsequence, Count offset) {
  for (unsigned& word : generator.counter) word = 0;
  generator.key[0] = seed, generator.key[1] = seed >> 32, generator.used = 0;
  skip_sequences(generator, subsequence);
  skip(generator, offset);
}
void skip(Philox& generator, Count numbers) {
  const unsigned used = generator.used + numbers % 4;
  generator.used = used % 4;
  advance(generator, numbers / 4 + used / 4);
}
void skip_sequences(Philox& generator, Count sequences) {
  advance(generator, static_cast<__uint128_t>(sequences) << 64);
}
unsigned next(Philox& generator) {
  // A state that was never seeded must not index past the block.
  const unsigned word = generator.block[generator.used % 4];
  generator.used = (generator.used + 1) % 4;
  if (generator.used == 0) advance(generator, 1);
  return word;
}
float uniform(Philox& generator) { return to_uniform(next(generator)); }
double uniform_double(Philox& generator) { return next(generator) * kPerWord + kPerWord; }
double fine_uniform_double(Philox& generator) { return from_two_words(generator); }
Pair<float> normals(Philox& generator) { return box_muller<float>(generator, uniform); }
Pair<double> normals_double(Philox& generator) { return box_muller<double>(generator, fine_uniform_double); }

void start(Mrg32k3a& generator, Count seed, Count subsequence, Count offset) {
  const Count low = seed ? unsigned(seed) ^ 0x55555555u : 1, high = seed ? seed >> 32 ^ 0xaaaaaaaau : 1;
  for (int i = 0; i < 3; ++i) {
    generator.first[i] = 12345 * (i == 1 ? high : low) % kFirstModulus;
    generator.second[i] = 12345 * (i == 1 ? low : high) % kSecondModulus;
  }
  skip_subsequences(generator, subsequence);
  skip(generator, offset);
}
void skip(Mrg32k3a& generator, Count numbers) { advance(generator, numbers, 0); }
void skip_subsequences(Mrg32k3a& generator, Count subsequences) {
  advance(generator, subsequences, kMrgSubsequenceScale);
}
void skip_sequences(Mrg32k3a& generator, Count sequences) { advance(generator, sequences, kMrgSequenceScale); }
// The factors stretch the differences over every word, and over (0, 1].
unsigned next(Mrg32k3a& generator) { return next_difference(generator) * 1.000000048662; }
float uniform(Mrg32k3a& generator) { return uniform_double(generator); }
double uniform_double(Mrg32k3a& generator) { return next_difference(generator) * 2.3283065498378288e-10; }
Pair<float> normals(Mrg32k3a& generator) { return box_muller<float>(generator, uniform); }
Pair<double> normals_double(Mrg32k3a& generator) { return box_muller<double>(generator, uniform_double); }

}  // namespace cuda100_random
