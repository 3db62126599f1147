// The runtime API's two long enumerations. Each entry also says what the runtime answers for it.
#pragma once

// The name, the code, and what cudaGetErrorString gives.
#define CUDA100_ERRORS(X)                                                                                     \
  X(cudaSuccess, 0, "no error")                                                                               \
  X(cudaErrorInvalidValue, 1, "invalid argument")                                                             \
  X(cudaErrorMemoryAllocation, 2, "out of memory")                                                            \
  X(cudaErrorInitializationError, 3, "initialization error")                                                  \
  X(cudaErrorCudartUnloading, 4, "driver shutting down")                                                      \
  X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                                       \
  X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                                                 \
  X(cudaErrorInvalidSymbol, 13, "invalid device symbol")                                                      \
  X(cudaErrorInvalidHostPointer, 16, "invalid host pointer")                                                  \
  X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                                              \
  X(cudaErrorInvalidTexture, 18, "invalid texture reference")                                                 \
  X(cudaErrorInvalidChannelDescriptor, 20, "invalid channel descriptor")                                      \
  X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                                 \
  X(cudaErrorInvalidFilterSetting, 26, "linear filtering not supported for non-float type")                   \
  X(cudaErrorInvalidNormSetting, 27, "read as normalized float not supported for data type")                  \
  X(cudaErrorInsufficientDriver, 35, "CUDA driver version is insufficient for CUDA runtime version")          \
  X(cudaErrorDevicesUnavailable, 46, "CUDA-capable device(s) is/are busy or unavailable")                     \
  X(cudaErrorMissingConfiguration, 52, "__global__ function call is not configured")                          \
  X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                                            \
  X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                                             \
  X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                                    \
  X(cudaErrorInvalidKernelImage, 200, "device kernel image is invalid")                                       \
  X(cudaErrorNoKernelImageForDevice, 209, "no kernel image is available for execution on the device")         \
  X(cudaErrorECCUncorrectable, 214, "uncorrectable ECC error encountered")                                    \
  X(cudaErrorUnsupportedLimit, 215, "limit is not supported on this architecture")                            \
  X(cudaErrorPeerAccessUnsupported, 217, "peer access is not supported between these two devices")            \
  X(cudaErrorInvalidPtx, 218, "a PTX JIT compilation failed")                                                 \
  X(cudaErrorOperatingSystem, 304, "OS call failed or operation not supported on this OS")                    \
  X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                                           \
  X(cudaErrorIllegalState, 401, "the operation cannot be performed in the present state")                     \
  X(cudaErrorSymbolNotFound, 500, "named symbol not found")                                                   \
  X(cudaErrorNotReady, 600, "device not ready")                                                               \
  X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                                 \
  X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")                            \
  X(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated")                                   \
  X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")                                 \
  X(cudaErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                                   \
  X(cudaErrorSetOnActiveProcess, 708, "cannot set while device is active in this process")                    \
  X(cudaErrorAssert, 710, "device-side assert triggered")                                                     \
  X(cudaErrorHostMemoryAlreadyRegistered, 712, "part or all of the requested memory range is already mapped") \
  X(cudaErrorHostMemoryNotRegistered, 713, "pointer does not correspond to a registered memory region")       \
  X(cudaErrorHardwareStackError, 714, "hardware stack error")                                                 \
  X(cudaErrorIllegalInstruction, 715, "an illegal instruction was encountered")                               \
  X(cudaErrorMisalignedAddress, 716, "misaligned address")                                                    \
  X(cudaErrorInvalidAddressSpace, 717, "operation not supported on global/shared address space")              \
  X(cudaErrorInvalidPc, 718, "invalid program counter")                                                       \
  X(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                                \
  X(cudaErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                         \
  X(cudaErrorNotPermitted, 800, "operation not permitted")                                                    \
  X(cudaErrorNotSupported, 801, "operation not supported")                                                    \
  X(cudaErrorStreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")               \
  X(cudaErrorStreamCaptureInvalidated, 901, "operation failed due to a previous error during capture")        \
  X(cudaErrorStreamCaptureMerge, 902, "operation would result in a merge of separate capture sequences")      \
  X(cudaErrorStreamCaptureUnmatched, 903, "capture was not ended in the same stream as it began")             \
  X(cudaErrorStreamCaptureUnjoined, 904, "capturing stream has unjoined work")                                \
  X(cudaErrorStreamCaptureIsolation, 905, "dependency created on uncaptured work in another stream")          \
  X(cudaErrorStreamCaptureImplicit, 906,                                                                      \
    "operation would make the legacy stream depend on a capturing blocking stream")                           \
  X(cudaErrorCapturedEvent, 907, "operation not permitted on an event last recorded in a capturing stream")   \
  X(cudaErrorGraphExecUpdateFailure, 910,                                                                     \
    "the graph update was not performed because it included changes which violated constraints specific to "  \
    "instantiated graph update")                                                                              \
  X(cudaErrorUnknown, 999, "unknown error")

// The name, the code, and the field of cudaDeviceProp that holds the same figure.
#define CUDA100_DEVICE_ATTRIBUTES(X)                                                     \
  X(cudaDevAttrMaxThreadsPerBlock, 1, maxThreadsPerBlock)                                \
  X(cudaDevAttrMaxBlockDimX, 2, maxThreadsDim[0])                                        \
  X(cudaDevAttrMaxBlockDimY, 3, maxThreadsDim[1])                                        \
  X(cudaDevAttrMaxBlockDimZ, 4, maxThreadsDim[2])                                        \
  X(cudaDevAttrMaxGridDimX, 5, maxGridSize[0])                                           \
  X(cudaDevAttrMaxGridDimY, 6, maxGridSize[1])                                           \
  X(cudaDevAttrMaxGridDimZ, 7, maxGridSize[2])                                           \
  X(cudaDevAttrMaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                            \
  X(cudaDevAttrTotalConstantMemory, 9, totalConstMem)                                    \
  X(cudaDevAttrWarpSize, 10, warpSize)                                                   \
  X(cudaDevAttrMaxPitch, 11, memPitch)                                                   \
  X(cudaDevAttrMaxRegistersPerBlock, 12, regsPerBlock)                                   \
  X(cudaDevAttrClockRate, 13, clockRate)                                                 \
  X(cudaDevAttrTextureAlignment, 14, textureAlignment)                                   \
  X(cudaDevAttrGpuOverlap, 15, deviceOverlap)                                            \
  X(cudaDevAttrMultiProcessorCount, 16, multiProcessorCount)                             \
  X(cudaDevAttrKernelExecTimeout, 17, kernelExecTimeoutEnabled)                          \
  X(cudaDevAttrIntegrated, 18, integrated)                                               \
  X(cudaDevAttrCanMapHostMemory, 19, canMapHostMemory)                                   \
  X(cudaDevAttrComputeMode, 20, computeMode)                                             \
  X(cudaDevAttrMaxTexture1DWidth, 21, maxTexture1D)                                      \
  X(cudaDevAttrMaxTexture2DWidth, 22, maxTexture2D[0])                                   \
  X(cudaDevAttrMaxTexture2DHeight, 23, maxTexture2D[1])                                  \
  X(cudaDevAttrMaxTexture3DWidth, 24, maxTexture3D[0])                                   \
  X(cudaDevAttrMaxTexture3DHeight, 25, maxTexture3D[1])                                  \
  X(cudaDevAttrMaxTexture3DDepth, 26, maxTexture3D[2])                                   \
  X(cudaDevAttrConcurrentKernels, 31, concurrentKernels)                                 \
  X(cudaDevAttrEccEnabled, 32, ECCEnabled)                                               \
  X(cudaDevAttrPciBusId, 33, pciBusID)                                                   \
  X(cudaDevAttrPciDeviceId, 34, pciDeviceID)                                             \
  X(cudaDevAttrTccDriver, 35, tccDriver)                                                 \
  X(cudaDevAttrMemoryClockRate, 36, memoryClockRate)                                     \
  X(cudaDevAttrGlobalMemoryBusWidth, 37, memoryBusWidth)                                 \
  X(cudaDevAttrL2CacheSize, 38, l2CacheSize)                                             \
  X(cudaDevAttrMaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)             \
  X(cudaDevAttrAsyncEngineCount, 40, asyncEngineCount)                                   \
  X(cudaDevAttrUnifiedAddressing, 41, unifiedAddressing)                                 \
  X(cudaDevAttrPciDomainId, 50, pciDomainID)                                             \
  X(cudaDevAttrTexturePitchAlignment, 51, texturePitchAlignment)                         \
  X(cudaDevAttrMaxTexture1DLinearWidth, 69, maxTexture1DLinear)                          \
  X(cudaDevAttrComputeCapabilityMajor, 75, major)                                        \
  X(cudaDevAttrComputeCapabilityMinor, 76, minor)                                        \
  X(cudaDevAttrStreamPrioritiesSupported, 78, streamPrioritiesSupported)                 \
  X(cudaDevAttrGlobalL1CacheSupported, 79, globalL1CacheSupported)                       \
  X(cudaDevAttrLocalL1CacheSupported, 80, localL1CacheSupported)                         \
  X(cudaDevAttrMaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor)         \
  X(cudaDevAttrMaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)                 \
  X(cudaDevAttrManagedMemory, 83, managedMemory)                                         \
  X(cudaDevAttrIsMultiGpuBoard, 84, isMultiGpuBoard)                                     \
  X(cudaDevAttrHostNativeAtomicSupported, 86, hostNativeAtomicSupported)                 \
  X(cudaDevAttrSingleToDoublePrecisionPerfRatio, 87, singleToDoublePrecisionPerfRatio)   \
  X(cudaDevAttrPageableMemoryAccess, 88, pageableMemoryAccess)                           \
  X(cudaDevAttrConcurrentManagedAccess, 89, concurrentManagedAccess)                     \
  X(cudaDevAttrComputePreemptionSupported, 90, computePreemptionSupported)               \
  X(cudaDevAttrCanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem) \
  X(cudaDevAttrCooperativeLaunch, 95, cooperativeLaunch)                                 \
  X(cudaDevAttrCooperativeMultiDeviceLaunch, 96, cooperativeMultiDeviceLaunch)           \
  X(cudaDevAttrMaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)                 \
  X(cudaDevAttrHostRegisterSupported, 99, hostRegisterSupported)                         \
  X(cudaDevAttrDirectManagedMemAccessFromHost, 101, directManagedMemAccessFromHost)      \
  X(cudaDevAttrMaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)              \
  X(cudaDevAttrMaxPersistingL2CacheSize, 108, persistingL2CacheMaxSize)                  \
  X(cudaDevAttrReservedSharedMemoryPerBlock, 111, reservedSharedMemPerBlock)             \
  X(cudaDevAttrMemoryPoolsSupported, 115, memoryPoolsSupported)

#define CUDA100_ENUMERATOR(name, code, ...) name = code,
enum cudaError { CUDA100_ERRORS(CUDA100_ENUMERATOR) };
enum cudaDeviceAttr { CUDA100_DEVICE_ATTRIBUTES(CUDA100_ENUMERATOR) };
