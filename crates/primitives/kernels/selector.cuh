// How a warp or a block finds the k highest values of a stretch of a row.
//
// A team deals its values into groups, lists the best of each, and finds a cutoff that about k of those reach. Only the
// values that reach it are listed and ranked.
#pragma once

#include <cuda100/bitonic.cuh>
#include <cuda100/shortlist.cuh>

using namespace primitives;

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
  // The banks hold 16 entries side by side, so lanes that are kItems apart would share them without this swizzle.
  const auto ranked = [=](unsigned rank) -> Listed& { return entries[rank ^ (rank / 16 % kItems)]; };
#pragma unroll
  for (int i = 0; i < kItems; ++i) ranked(lane_index() * kItems + i) = ~mine[i];
  __syncwarp();  // They are in order before any lane takes another's.
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int rank = i * kWarpSize + lane_index();
    if (rank >= k) return;
    selection.best_values[rank] = from_key(key_of(ranked(rank)));
    selection.best_columns[rank] = place_of(ranked(rank));
  }
}

// A warp or a block.
template <int kTeam>
struct Selector {
  static constexpr int kGroups = kTeam == kWarpSize ? kListedPerLane : 4;  // Of each thread.
  static constexpr int kInFlight = kTeam == kWarpSize ? 8 : 16;
  static constexpr int kLanesPerEntry = kTeam == kWarpSize ? 1 : 4, kRankers = kTeam / kLanesPerEntry;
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

  // An entry's rank is the number of better ones, so the order in which they were listed does not matter. A thread
  // ranks kAtOnce entries in each pass over the list.
  template <int kAtOnce>
  __device__ static void write_ranked(const Shortlist& list, const Selection& selection, int k) {
    const int count = list.count, lane = member() % kLanesPerEntry;
    for (int first = 0; first < count; first += kAtOnce * kRankers) {
      const auto slot = [=](int i) { return first + i * kRankers + member() / kLanesPerEntry; };
      Listed mine[kAtOnce];
      int columns[kAtOnce], better[kAtOnce] = {};
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        mine[i] = list.entries[min(slot(i), count - 1)];
        const int place = place_of(mine[i]);
        columns[i] = selection.columns ? selection.columns[place] : selection.first_column + place;
      }
#pragma unroll 4
      for (int other = lane; other < count; other += kLanesPerEntry) {
        const Listed entry = list.entries[other];
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) better[i] += entry > mine[i];
      }
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const int rank = group_reduce<kLanesPerEntry>(better[i], Sum());
        if (slot(i) < count && lane == 0 && rank < k) {
          selection.best_values[rank] = from_key(key_of(mine[i]));
          selection.best_columns[rank] = columns[i];
        }
      }
    }
  }

  // Ranking takes a step for each pair of entries, so a warp sorts all but the shortest lists.
  __device__ static void write_best(Shortlist& list, const Selection& selection, int k) {
    const int count = list.count;
    if (count <= kRankers) return write_ranked<1>(list, selection, k);
    if (kTeam > kWarpSize) return write_ranked<3>(list, selection, k);
    if (count <= 2 * kWarpSize) return write_sorted<2>(list.entries, selection, k);
    if (count > kLargestK) list.shorten(k, kLargestK, selection.width);
    write_sorted<kLargestK / kWarpSize>(list.entries, selection, k);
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
    for (bool is_crowded = false; !is_crowded || list.count > kListLength; is_crowded = true) {
      barrier();  // The list is full, and its count has been read, before the first warp empties it.
      if (member() < kWarpSize) list.empty_into_cutoff(k, kListLength, selection.width);
      barrier();  // The cutoff is written, and the list is empty, before any entry is offered.
      offer(selection, groups, list, is_crowded);
      barrier();  // The list is complete before it is read.
    }
    write_best(list, selection, k);
  }
};
