// What the libraries' programs share. Their output is compared with a real GPU's, so inputs are small whole numbers,
// which every order of adding gives alike.
#pragma once

#include <cuda_runtime.h>

#include <cassert>
#include <cmath>
#include <cstdio>
#include <vector>

#define OK(call) assert((call) == 0)
#define SHOW_STATUS(call) printf("%s: %d\n", #call, int(call))

template <class T>
T* to_device(const std::vector<T>& values) {
  T* address;
  OK(cudaMalloc(&address, values.size() * sizeof(T)));
  OK(cudaMemcpy(address, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return address;
}

// From -4 to 4, with no short period.
template <class T>
T* numbers(int count, int seed) {
  std::vector<T> values;
  for (int i = 0; i < count; ++i) values.push_back(T(float((i * i * 7 + i * 3 + seed * 5 + i / 3) % 9 - 4)));
  return to_device(values);
}

template <class T>
std::vector<T> to_host(const T* address, size_t count) {
  std::vector<T> values(count);
  OK(cudaMemcpy(values.data(), address, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

// Adding 0 turns -0 into 0.
template <class T>
void show(const char* label, const T* address, size_t count) {
  printf("%s:", label);
  for (T value : to_host(address, count)) printf(" %.10g", std::round(double(value) * 100) / 100 + 0.0);
  printf("\n");
}
