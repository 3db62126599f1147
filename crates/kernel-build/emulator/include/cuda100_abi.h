// The calls that a kernel makes into the emulator. runtime.cpp forwards them to the Rust side, whose `abi` module
// mirrors the enumerations here.
#pragma once

struct uint3 {
  unsigned x, y, z;
};

namespace cuda100 {

enum class Builtin : unsigned { ThreadIdx, BlockIdx, BlockDim, GridDim, Cooperation };
enum class Access : unsigned { Load, Store, VolatileLoad, VolatileStore, CopyFrom, CopyTo };
enum class Barrier : unsigned { Plain, Count, And, Or, Grid };
enum class Lookup : unsigned { Element, Line, Plane, Volume, Cube };
enum class Scope : unsigned { Block, Device, EarlierLaunches };
enum class Atomic : unsigned { Update, CompareAndSwap };
enum class Space : unsigned { Global, Constant };
enum class Async : unsigned { Start, Commit, Wait };
enum class Hopper : unsigned {
  InitBarrier,
  Arrive,
  WaitForParity,
  ArriveNamed,
  ArriveInCluster,
  WaitForTicket,
  ClusterDims,
  ClusterPlace,
  MapShared,
  FenceProxy,
  LoadBox,
  StoreBox,
  LoadBytes,
  StoreBytes,
  CommitStores,
  WaitForStores,
  FenceProducts,
  HoldSums,
  ReadOperand,
  CommitProducts,
  WaitForProducts
};
enum class WarpRule : unsigned { IsWhole, Agrees, IsAligned };
enum class WarpOp : unsigned { Sync, Index, Up, Down, Xor, Ballot, Any, All, ActiveMask };

using Bits = unsigned long long;
using Size = __SIZE_TYPE__;
// An atomic's new value, from its old value and two operands.
using Update = Bits (*)(Bits old, Bits first, Bits second);

struct Variable {
  const char* name;
  void* address;
  Size bytes;
  Size element_bytes;
  Space space;
  Variable* next;
};

union Texel {
  float floats[4];
  unsigned integers[4];
};

// Unused bytes on each side of a __constant__ or __device__ variable, so that an overrun is seen as one.
constexpr Size kVariableMargin = 1 << 16;

// The same for a local array.
constexpr Size kLocalMargin = 256;

uint3 builtin(Builtin which);
unsigned barrier(Barrier kind, bool predicate);
Bits warp(WarpOp op, unsigned mask, Bits value, int operand, int width);
Bits atomic(volatile void* address, Size bytes, Atomic kind, Scope scope, Update update, Bits first, Bits second);
void fence(Scope scope);
// Says that the thread may be waiting for another block.
void give_way();
// `key` identifies a static array, and is null for the block's dynamic shared memory.
void* shared(const volatile void* key, Size bytes, Size element_bytes, Size align, const char* name);
// `index` is the element or the layer.
Texel fetch(Bits texture, Lookup lookup, float x, float y, float z, int index);
// Returns where the array is to live: at `guarded`, which has margins, or where it was declared.
void* local(void* guarded, void* declared, Size bytes, Size element_bytes, const char* name);
// Says that a local variable has no value yet.
void unset(void* address, Size bytes, const char* name);
void* copy_bytes(void* to, const void* from, Size bytes);
// As one instruction moves them, where `copy_bytes` would be a word at a time.
void move_vector(void* to, const void* from, Size bytes);
void* set_bytes(void* to, int value, Size bytes);
// Start says that the `count` bytes just stored at `to` are still on their way. Wait leaves `count` groups in flight.
void async_copy(Async step, void* to, Size count);
// One step of what goes on in the background from sm_90. `block/hopper/mod.rs` says what each takes.
Bits hopper(Hopper step, Bits first = 0, Bits second = 0, Bits third = 0, Bits fourth = 0, Bits fifth = 0);
// Reports the misuse of a matrix instruction. `problem` follows the thread's name.
[[noreturn]] void broken(WarpRule rule, const char* problem);
void declare(Variable* variable, const void* initial_value);
// Ends each turn of a loop that spans these lines.
void loop(unsigned first_line, unsigned last_line);
void leave_kernel();
void limit_block(unsigned most_threads);
int print(const char* format, ...) __attribute__((format(printf, 1, 2)));
// Stops at what the emulator cannot do. Unless a GPU can, the kernel is at fault.
[[noreturn]] void unsupported(const char* feature, bool a_gpu_has_it = false);
[[noreturn]] void trap();

}  // namespace cuda100
