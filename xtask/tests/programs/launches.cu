// Each way to name a kernel and its parameters. Every launch adds a digit of its own to the number that is printed.
#include <cstdio>
#include <initializer_list>

enum class Digit { Two = 2 };
struct Three {
  __device__ int operator()() const { return 3; }
};
struct Large {
  int values[100];
};
using Number = unsigned long long;

__device__ Number number;
__device__ void append(int digit) { number = number * 10 + digit; }
__device__ auto identity(int digit) { return digit + threadIdx.x; }
__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
  return 9;
#else
  return 0;
#endif
}

namespace {
template <class T, unsigned kDigit = 1>
__global__ void deduced(T) {
  append(kDigit);
}
}  // namespace
namespace outer {
template <Digit kDigit>
static __global__ void __launch_bounds__(32) enumerated() {
  append(int(kDigit));
}
}  // namespace outer
template <class Function>
__global__ void functor(Function function) {
  append(function());
}
__global__ void overloaded(int digit) { append(identity(digit)); }
__global__ void overloaded(const Number, float digit) { append(digit); }
template <class... Digits>
__global__ void pack(Digits... digits) {
  for (int digit : {digits...}) append(digit);
}
template <class T>
__global__ void special(T) {}
template <>
__global__ void special(char digit) {
  append(digit);
}
extern "C" __global__ void large(Large digits, const int* __restrict__ = nullptr) {
  append(digits.values[99] + side());
}

template <class T>
void launch(T value) {
  deduced<<<1, 1>>>(value);
}

int main() {
#pragma GCC ivdep
  for (int turn = 0; turn < 1; ++turn) launch(1.5);
  outer::enumerated<Digit::Two><<<dim3(1), 1, 0, 0>>>();
  functor<<<1, 1>>>(Three());
  if (!side()) overloaded<<<1, 1>>>(4);
  // clang-format off
  overloaded << <1, 2 >> 1 >> > (0, 5);
  // clang-format on
  pack<<<1, 1>>>(6, 7);
  void (*const table[])(char) = {special<char>};
  table[0]<<<1, 1>>>(8);
  large<<<1, 1>>>(Large{});
  Number result;
  cudaMemcpyFromSymbol(&result, number, sizeof result);
  printf("%llu\n", result);
}
