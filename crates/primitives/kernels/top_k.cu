// The k highest values of rows of any shape, highest first, and their columns. src/top_k.rs chooses among the kernels.
//
// A team deals its values into groups, lists the best of each, and finds a cutoff that about k of those reach. Only the
// values that reach it are listed and ranked.
#include <cuda100/bitonic.cuh>
#include <cuda100/flag.cuh>
#include <cuda100/shortlist.cuh>

using namespace primitives;

constexpr int kSelectingThreads = kListLength;
constexpr int kLargestK = 128;
static_assert(2 * kLargestK <= kListLength, "each cutoff must rule out about half of a full list");

// A stretch of a row, and where its best go. `columns` says which column each place is, unless it is null.
struct Selection {
  const float* values;
  const int* columns;
  int first_column;
  int width;
  float* best_values;
  int* best_columns;
};

// What is known of every kStride-th value. The second key nearly always shows that only the best can matter.
template <int kStride>
struct Group {
  unsigned best_key;
  unsigned second_key;
  int best_place;

  __device__ void see(unsigned key, int place) {
    if (key > best_key) best_place = place;
    second_key = max(second_key, min(best_key, key));
    best_key = max(best_key, key);
  }

  __device__ Listed best() const { return listed(best_key, best_place); }

  // No other value is better than this. One that ties with the best lies after it.
  __device__ Listed bound_on_the_rest() const {
    return listed(second_key, second_key == best_key ? best_place + kStride : 0);
  }
};

// A warp writes the best k of the first kItems x 32 entries. The network sorts upwards, so it is given their inverses.
template <int kItems>
__device__ void write_sorted(Listed* entries, const Selection& selection, int k) {
  Listed mine[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) mine[i] = ~entries[i * kWarpSize + lane_index()];
  sort_in_warp(mine);
  __syncwarp();  // Every entry is read before any is replaced.
#pragma unroll
  for (int i = 0; i < kItems; ++i) entries[lane_index() * kItems + i] = ~mine[i];
  __syncwarp();  // They are in order before any lane takes another's.
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int rank = i * kWarpSize + lane_index();
    if (rank >= k) return;
    selection.best_values[rank] = from_key(key_of(entries[rank]));
    selection.best_columns[rank] = place_of(entries[rank]);
  }
}

// A warp or a block.
template <int kTeam>
struct Selector {
  static constexpr int kGroups = kTeam == kWarpSize ? kListedPerLane : 4;  // Of each thread.
  static constexpr int kInFlight = kTeam == kWarpSize ? 8 : 16;
  static constexpr int kRoom = kTeam == kWarpSize ? kLargestK : kListLength;  // The entries that it puts in order.
  using Groups = Group<kGroups * kTeam>[kGroups];

  __device__ static int member() { return threadIdx.x % kTeam; }
  __device__ static void barrier() { kTeam == kWarpSize ? __syncwarp() : __syncthreads(); }

  // A place beyond the width gets the lowest key.
  template <int kStride, int kCount>
  __device__ static void load(const Selection& selection, int first, float (&values)[kCount]) {
    const float* mine = selection.values + first;
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      values[i] = i * kStride < selection.width - first ? mine[i * kStride] : from_key(0);
  }

  __device__ static void read(const Selection& selection, Groups& groups) {
#pragma unroll
    for (int g = 0; g < kGroups; ++g) groups[g] = {0, 0, g * kTeam + member()};
#pragma unroll 1
    for (int first = member(); first < selection.width; first += kInFlight * kTeam) {
      float values[kInFlight];
      load<kTeam>(selection, first, values);
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) groups[i % kGroups].see(to_key(values[i]), first + i * kTeam);
    }
  }

  // Offers all of a group that reaches the cutoff. kReaders lanes share the reading, of which this is number `reader`.
  template <int kReaders, int kBatch>
  __device__ static void read_again(const Selection& selection, int group, int reader, Shortlist& list,
                                    bool is_crowded) {
    constexpr int kStride = kReaders * kGroups * kTeam;
    const Listed cutoff = list.cutoff;
#pragma unroll 1
    for (int first = group + reader * kGroups * kTeam; first < selection.width; first += kBatch * kStride) {
      float values[kBatch];
      load<kStride>(selection, first, values);
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const Listed entry = listed(to_key(values[i]), first + i * kStride);
        if (entry >= cutoff) list.offer(entry, is_crowded);
      }
    }
  }

  // A group is read again if more than its best may reach the cutoff. A block's groups are long, so a warp shares each.
  __device__ static void offer(const Selection& selection, const Groups& groups, Shortlist& list, bool is_crowded) {
    const Listed cutoff = list.cutoff;
    unsigned doubtful = 0;
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
      if (groups[g].best() < cutoff) continue;
      if (groups[g].bound_on_the_rest() < cutoff) {
        list.offer(groups[g].best(), is_crowded);
      } else {
        doubtful |= 1 << g;
      }
    }
    if (kTeam == kWarpSize) {
      for (; doubtful != 0; doubtful &= doubtful - 1) {
        read_again<1, 4>(selection, (__ffs(doubtful) - 1) * kTeam + member(), 0, list, is_crowded);
      }
    } else {
      for (unsigned lanes; (lanes = __ballot_sync(kAllLanes, doubtful != 0)) != 0;) {
        const int owner = __ffs(lanes) - 1, group = shuffle((__ffs(doubtful) - 1) * kTeam + member(), owner);
        if (lane_index() == owner) doubtful &= doubtful - 1;
        read_again<kWarpSize, 2>(selection, group, lane_index(), list, is_crowded);
      }
    }
  }

  // An entry's rank is the number of better ones, so the order in which they were listed does not matter.
  __device__ static void write_ranked(const Shortlist& list, const Selection& selection, int k) {
    constexpr int kLanesPerEntry = kTeam == kWarpSize ? 1 : 4;
    const int count = list.count, lane = member() % kLanesPerEntry;
    for (int first = 0; first < count; first += kTeam / kLanesPerEntry) {
      const int slot = first + member() / kLanesPerEntry;
      const Listed entry = list.entries[min(slot, count - 1)];
      const int place = place_of(entry);
      const int column = selection.columns ? selection.columns[place] : selection.first_column + place;
      int rank = 0;
#pragma unroll 4
      for (int other = lane; other < count; other += kLanesPerEntry) rank += list.entries[other] > entry;
      rank = group_reduce<kLanesPerEntry>(rank, Sum());
      if (slot < count && lane == 0 && rank < k) {
        selection.best_values[rank] = from_key(key_of(entry));
        selection.best_columns[rank] = column;
      }
    }
  }

  // If the best values crowd into a few groups, the list overflows, and what it holds then gives a higher cutoff.
  __device__ static void select(const Selection& selection, int k, Shortlist& list) {
    Groups groups;
    read(selection, groups);
    // A block has more groups than the list has slots, so several share one.
    constexpr int kPerSlot = kGroups * kTeam / kListLength;
#pragma unroll
    for (int g = 0; g < kGroups; g += kPerSlot) {
      Listed best = groups[g].best();
#pragma unroll
      for (int other = 1; other < kPerSlot; ++other) best = max(best, groups[g + other].best());
      list.entries[g / kPerSlot * kTeam + member()] = best;
    }
#pragma unroll 1
    for (bool is_crowded = false; !is_crowded || list.count > kRoom; is_crowded = true) {
      barrier();  // The list is full, and its count has been read, before the first warp empties it.
      if (member() < kWarpSize) list.empty_into_cutoff(k, kRoom, selection.width);
      barrier();  // The cutoff is written, and the list is empty, before any entry is offered.
      offer(selection, groups, list, is_crowded);
      barrier();  // The list is complete before it is read.
    }
    // Counting takes a step for each pair of entries, which only a block has the threads for.
    if (kTeam > kWarpSize || list.count <= kWarpSize) return write_ranked(list, selection, k);
    if (list.count <= 2 * kWarpSize) return write_sorted<2>(list.entries, selection, k);
    write_sorted<kLargestK / kWarpSize>(list.entries, selection, k);
  }
};

// Each row is split into parts that differ in width by at most 1, and a team takes each.
struct TopKPlan {
  int rows;
  int cols;
  int k;
  int parts;
  int part_pitch;  // Between the best of one part and of the next. It is k or more.
  int in_pitch;
  int values_pitch;
  int columns_pitch;
};

__device__ inline Selection whole_row(const float* in, float* values, int* columns, int row, const TopKPlan& plan) {
  return {in + row * plan.in_pitch,          nullptr, 0, plan.cols, values + row * plan.values_pitch,
          columns + row * plan.columns_pitch};
}

// For the narrowest rows, of which a block takes as many as fit: a thread for each value counts the better ones.
extern "C" __global__ void __launch_bounds__(kSelectingThreads)
    thread_per_value(const float* __restrict__ in, float* __restrict__ values, int* __restrict__ columns,
                     TopKPlan plan) {
  __shared__ Listed entries[kSelectingThreads];
  const int rows_per_block = kSelectingThreads / plan.cols, row_in_block = threadIdx.x / plan.cols;
  const int row = blockIdx.x * rows_per_block + row_in_block, first = row_in_block * plan.cols,
            col = threadIdx.x - first;
  const bool has_value = row_in_block < rows_per_block && row < plan.rows;
  if (has_value) entries[threadIdx.x] = listed(to_key(in[row * plan.in_pitch + col]), col);
  __syncthreads();  // Every entry is written before any is compared.
  if (!has_value) return;
  const Listed entry = entries[threadIdx.x];
  int rank = 0;
#pragma unroll 8
  for (int other = 0; other < plan.cols; ++other) rank += entries[first + other] > entry;
  if (rank >= plan.k) return;
  values[row * plan.values_pitch + rank] = from_key(key_of(entry));
  columns[row * plan.columns_pitch + rank] = col;
}

template <int kItems>
__device__ void sort_row(const Selection& row, int k, Listed* entries) {
  float values[kItems];
  Selector<kWarpSize>::load<kWarpSize>(row, lane_index(), values);
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int col = i * kWarpSize + lane_index();
    entries[col] = listed(to_key(values[i]), col);
  }
  write_sorted<kItems>(entries, row, k);
}

// For rows no longer than a list, which a warp sorts sooner than it could select from them.
extern "C" __global__ void __launch_bounds__(kSelectingThreads)
    sort_short_rows(const float* __restrict__ in, float* __restrict__ values, int* __restrict__ columns,
                    TopKPlan plan) {
  __shared__ Listed entries[kSelectingThreads / kWarpSize][kListLength];
  const int row = blockIdx.x * (kSelectingThreads / kWarpSize) + warp_index();
  if (row >= plan.rows) return;
  const Selection whole = whole_row(in, values, columns, row, plan);
  if (plan.cols <= kWarpSize) return sort_row<1>(whole, plan.k, entries[warp_index()]);
  if (plan.cols <= 2 * kWarpSize) return sort_row<2>(whole, plan.k, entries[warp_index()]);
  if (plan.cols <= 4 * kWarpSize) return sort_row<4>(whole, plan.k, entries[warp_index()]);
  sort_row<kListedPerLane>(whole, plan.k, entries[warp_index()]);
}

extern "C" __global__ void __launch_bounds__(kSelectingThreads)
    warp_per_row(const float* __restrict__ in, float* __restrict__ values, int* __restrict__ columns, TopKPlan plan) {
  __shared__ Shortlist lists[kSelectingThreads / kWarpSize];
  const int row = blockIdx.x * (kSelectingThreads / kWarpSize) + warp_index();
  if (row < plan.rows)
    Selector<kWarpSize>::select(whole_row(in, values, columns, row, plan), plan.k, lists[warp_index()]);
}

// The parts of a split row leave their best in `part_values` and `part_columns`, and the last to finish selects among
// those. Wherever their values tie, they lie in order of column.
extern "C" __global__ void __launch_bounds__(kSelectingThreads)
    block_per_part(const float* in, float* values, int* columns, TopKPlan plan, float* part_values, int* part_columns,
                   unsigned* counters) {
  __shared__ Shortlist list;
  const int row = blockIdx.x, part = blockIdx.y, candidates = plan.parts * plan.part_pitch;
  const Selection whole = whole_row(in, values, columns, row, plan);
  Selection selection = whole;
  if (plan.parts > 1) {
    part_values += row * candidates, part_columns += row * candidates;
    const int narrow = plan.cols / plan.parts, wider = plan.cols % plan.parts, first = part * narrow + min(part, wider);
    float* own_values = part_values + part * plan.part_pitch;
    int* own_columns = part_columns + part * plan.part_pitch;
    selection = {whole.values + first, nullptr, first, narrow + (part < wider), own_values, own_columns};
    // The first part's k values all rank above this padding.
    if (threadIdx.x >= plan.k && threadIdx.x < plan.part_pitch)
      own_values[threadIdx.x] = from_key(0), own_columns[threadIdx.x] = 0;
  }
#pragma unroll 1
  for (bool is_part = plan.parts > 1;; is_part = false) {
    Selector<kSelectingThreads>::select(selection, plan.k, list);
    if (!is_part || !is_last_block(counters + row, plan.parts)) return;
    selection = {part_values, part_columns, 0, candidates, whole.best_values, whole.best_columns};
  }
}
