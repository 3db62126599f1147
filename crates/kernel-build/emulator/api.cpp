// The calls of the runtime API that only look things up in its header's lists.
#include <stdio.h>

#include "cuda100_api.h"

namespace {

// Mirrors `Figures` in the runtime crate.
struct Figures {
  size_t memory_bytes, shared_bytes_per_sm, most_shared_bytes;
  int arch, threads_per_sm, blocks_per_sm, registers_per_block, is_nano;
};

}  // namespace

extern "C" {

cudaError_t cuda100Figures(Figures* figures, int device);
cudaError_t cuda100InvalidValue();

const char* cudaGetErrorName(cudaError_t error) {
#define NAME(name, code, text) \
  if (error == code) return #name;
  CUDA100_ERRORS(NAME)
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define TEXT(name, code, text) \
  if (error == code) return text;
  CUDA100_ERRORS(TEXT)
  return "unrecognized error code";
}

// Whatever the chip, the emulator has one SM, and a Nano's clocks and caches.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  Figures chip;
  if (const cudaError_t error = cuda100Figures(properties ? &chip : nullptr, device)) return error;
  cudaDeviceProp& it = *properties = {};
  snprintf(it.name, sizeof it.name, "Emulator (sm_%d)", chip.arch);
  it.major = chip.arch / 10;
  it.minor = chip.arch % 10;
  it.multiProcessorCount = 1;
  it.warpSize = 32;
  it.clockRate = 921600;

  it.maxThreadsPerBlock = it.maxThreadsDim[0] = it.maxThreadsDim[1] = 1024;
  it.maxThreadsDim[2] = 64;
  it.maxGridSize[0] = 0x7fffffff;
  it.maxGridSize[1] = it.maxGridSize[2] = 65535;
  it.maxThreadsPerMultiProcessor = chip.threads_per_sm;
  it.maxBlocksPerMultiProcessor = chip.blocks_per_sm;
  it.regsPerBlock = chip.registers_per_block;
  it.regsPerMultiprocessor = 64 << 10;
  it.sharedMemPerBlock = 48 << 10;
  it.sharedMemPerBlockOptin = chip.most_shared_bytes;
  it.sharedMemPerMultiprocessor = chip.shared_bytes_per_sm;
  it.reservedSharedMemPerBlock = chip.arch >= 80 ? 1024 : 0;

  it.totalGlobalMem = chip.memory_bytes;
  it.totalConstMem = 64 << 10;
  it.memPitch = 0x7fffffff;
  it.memoryClockRate = 1600000;
  it.memoryBusWidth = 64;
  it.l2CacheSize = 256 << 10;

  it.textureAlignment = it.surfaceAlignment = 512;
  it.texturePitchAlignment = 32;
  it.maxTexture1D = it.maxTexture2D[0] = it.maxTexture2D[1] = 65536;
  it.maxTexture1DLinear = 1 << 27;
  it.maxTexture2DLinear[0] = it.maxTexture2DLinear[1] = 65536;
  it.maxTexture2DLinear[2] = 1 << 20;
  it.maxTexture3D[0] = it.maxTexture3D[1] = it.maxTexture3D[2] = 4096;
  it.maxTextureCubemap = it.maxTexture1DLayered[0] = it.maxTexture2DLayered[0] = it.maxTexture2DLayered[1] = 16384;
  it.maxTexture1DLayered[1] = it.maxTexture2DLayered[2] = 2048;

  it.deviceOverlap = it.asyncEngineCount = it.concurrentKernels = it.streamPrioritiesSupported = 1;
  it.canMapHostMemory = it.unifiedAddressing = it.managedMemory = 1;
  it.globalL1CacheSupported = it.localL1CacheSupported = 1;
  it.singleToDoublePrecisionPerfRatio = 32;
  it.integrated = it.kernelExecTimeoutEnabled = chip.is_nano;
  it.hostRegisterSupported = !chip.is_nano;
  it.concurrentManagedAccess = it.memoryPoolsSupported = it.cooperativeLaunch = chip.arch >= 60;
  it.computePreemptionSupported = chip.arch >= 60;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp properties;
  if (const cudaError_t error = cudaGetDeviceProperties(value ? &properties : nullptr, device)) return error;
#define READ(name, code, field) \
  if (attribute == code) return *value = properties.field, cudaSuccess;
  CUDA100_DEVICE_ATTRIBUTES(READ)
  return cuda100InvalidValue();
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaRuntimeGetVersion(int* version) {
  if (!version) return cuda100InvalidValue();
  Figures chip;
  if (const cudaError_t error = cuda100Figures(&chip, 0)) return error;
  *version = chip.is_nano ? 10020 : 12090;
  return cudaSuccess;
}

}  // extern "C"
