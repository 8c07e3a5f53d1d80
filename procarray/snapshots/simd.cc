// The dense arrays, scanned 64 entries at a time. A block with no xid costs a few loads. A block
// with a flag or a subxid, or with the caller in it, goes to the one-at-a-time loop.
//
// Vector loads race with xid assignment, as the scalar ones do. Each aligned 4-byte lane is read
// whole, and a new xid is at or above xmax, so either value gives the same snapshot. The thread
// sanitizer cannot know that, and is told to look away. The simulator uses its hooks, and must
// see these loads. So there they get a section, by which the search of schedules knows them.

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <string>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "procarray/snapshots/dense.h"

#if defined(PROCARRAY_TRACED)
#define UNCHECKED_RACES __attribute__((section("unchecked_races")))
#else
#define UNCHECKED_RACES __attribute__((no_sanitize("thread")))
#endif

namespace procarray {
namespace {

constexpr int kBlock = DenseArrays::kBlock;

using Kernel = void(const DenseArrays& arrays, int count, const Process& me, Snapshot& snapshot);

// Out of line and by value, so that the kernels keep their own state in registers.
[[gnu::noinline]] SnapshotBuilder scan_one_by_one(const DenseArrays& arrays, int begin, int mine,
                                                  SnapshotBuilder builder) {
  arrays.scan(begin, begin + kBlock, mine, builder);
  return builder;
}

[[gnu::always_inline]] inline void scan_block(const DenseArrays& arrays, int begin, int mine,
                                              SnapshotBuilder& builder) {
  const SnapshotBuilder after = scan_one_by_one(arrays, begin, mine, builder);
  builder.xmin = after.xmin;
  builder.count = after.count;
  builder.subcount = after.subcount;
  builder.overflowed = after.overflowed;
}

// The caller's own entry needs leaving out only if it has an xid.
[[maybe_unused]] int block_to_avoid(const Process& me) {
  return me.proc->xid == kInvalidXid ? -1 : me.proc->pgxactoff / kBlock * kBlock;
}

// The kernels track xmin as its distance from xmax, which is negative and does not wrap.
[[maybe_unused]] void finish(SnapshotBuilder& builder, std::int32_t least_distance) {
  builder.xmin = older(builder.xmin, builder.xmax + least_distance);
  builder.finish();
}

template <std::size_t kBytes>
[[gnu::always_inline]] inline std::uint64_t any_bits(const void* memory) {
  std::uint64_t bits = 0;
#pragma GCC unroll 32
  for (std::size_t i = 0; i < kBytes; i += sizeof(bits)) {
    std::uint64_t word;
    __builtin_memcpy(&word, static_cast<const char*>(memory) + i, sizeof(word));
    bits |= word;
  }
  return bits;
}

UNCHECKED_RACES PROCARRAY_HOT void snapshot_scan_scalar(const DenseArrays& arrays, int count,
                                                        const Process& me, Snapshot& snapshot) {
  SnapshotBuilder builder(me, snapshot);
  for (int begin = 0; begin < count; begin += kBlock) {
    if (any_bits<kBlock * sizeof(TransactionId)>(arrays.xids + begin) == 0) continue;
    scan_block(arrays, begin, me.proc->pgxactoff, builder);
  }
  builder.finish();
}

#if defined(__x86_64__)

#define WITH_AVX512 __attribute__((target("avx512f,popcnt"))) UNCHECKED_RACES
#define WITH_AVX2 __attribute__((target("avx2,popcnt"))) UNCHECKED_RACES

WITH_AVX512 PROCARRAY_HOT void snapshot_scan_avx512(const DenseArrays& arrays, int count,
                                                    const Process& me, Snapshot& snapshot) {
  SnapshotBuilder builder(me, snapshot);
  const int avoided = block_to_avoid(me);
  const __m512i zero = _mm512_setzero_si512();
  const __m512i xmax = _mm512_set1_epi32(static_cast<int>(builder.xmax));
  __m512i least = zero;
  for (int begin = 0; begin < count; begin += kBlock) {
    const auto* xids = reinterpret_cast<const __m512i*>(arrays.xids + begin);
    const __m512i any = xids[0] | xids[1] | xids[2] | xids[3];
    if (_mm512_test_epi32_mask(any, any) == 0) continue;
    const auto* states = reinterpret_cast<const __m512i*>(arrays.subxid_states + begin);
    const __m512i special =
        states[0] | states[1] | *reinterpret_cast<const __m512i*>(arrays.status_flags + begin);
    if (begin == avoided || _mm512_test_epi32_mask(special, special) != 0) [[unlikely]] {
      scan_block(arrays, begin, me.proc->pgxactoff, builder);
      continue;
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const __m512i lanes = *static_cast<const volatile __m512i*>(xids + i);
      const __m512i distance = _mm512_sub_epi32(lanes, xmax);
      const __mmask16 running =
          _mm512_mask_cmplt_epi32_mask(_mm512_test_epi32_mask(lanes, lanes), distance, zero);
      least = _mm512_mask_min_epi32(least, running, least, distance);
      // Compressing straight to memory is many times slower on some processors.
      _mm512_storeu_si512(builder.xip + builder.count, _mm512_maskz_compress_epi32(running, lanes));
      builder.count += __builtin_popcount(running);
    }
  }
  std::int32_t distances[16];
  _mm512_storeu_si512(distances, least);
  finish(builder, std::ranges::min(distances));
}

// For each set of lanes, the permutation that moves them to the front.
alignas(kCacheLine) constexpr auto kCompress = [] {
  std::array<std::array<std::int32_t, 8>, 256> table{};
  for (unsigned lanes = 0; lanes < table.size(); ++lanes) {
    for (unsigned rest = lanes, i = 0; rest != 0; rest &= rest - 1) {
      table[lanes][i++] = std::countr_zero(rest);
    }
  }
  return table;
}();

WITH_AVX2 PROCARRAY_HOT void snapshot_scan_avx2(const DenseArrays& arrays, int count,
                                                const Process& me, Snapshot& snapshot) {
  SnapshotBuilder builder(me, snapshot);
  const int avoided = block_to_avoid(me);
  const auto* compress = reinterpret_cast<const __m256i*>(kCompress.data());
  const __m256i zero = _mm256_setzero_si256();
  const __m256i xmax = _mm256_set1_epi32(static_cast<int>(builder.xmax));
  __m256i least = zero;
  for (int begin = 0; begin < count; begin += kBlock) {
    const auto* xids = reinterpret_cast<const __m256i*>(arrays.xids + begin);
    const __m256i any =
        xids[0] | xids[1] | xids[2] | xids[3] | xids[4] | xids[5] | xids[6] | xids[7];
    if (_mm256_testz_si256(any, any) != 0) continue;
    const auto* states = reinterpret_cast<const __m256i*>(arrays.subxid_states + begin);
    const auto* flags = reinterpret_cast<const __m256i*>(arrays.status_flags + begin);
    const __m256i special = states[0] | states[1] | states[2] | states[3] | flags[0] | flags[1];
    if (begin == avoided || _mm256_testz_si256(special, special) == 0) [[unlikely]] {
      scan_block(arrays, begin, me.proc->pgxactoff, builder);
      continue;
    }
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const __m256i lanes = *static_cast<const volatile __m256i*>(xids + i);
      // An absent xid gets distance 0, so the sign bit alone says "running".
      const __m256i distance =
          _mm256_andnot_si256(_mm256_cmpeq_epi32(lanes, zero), _mm256_sub_epi32(lanes, xmax));
      const unsigned running = _mm256_movemask_ps(_mm256_castsi256_ps(distance));
      least = _mm256_min_epi32(least, distance);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(builder.xip + builder.count),
                          _mm256_permutevar8x32_epi32(lanes, compress[running]));
      builder.count += __builtin_popcount(running);
    }
  }
  std::int32_t distances[8];
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(distances), least);
  finish(builder, std::ranges::min(distances));
}

#endif

struct NamedKernel {
  std::string_view name;
  Kernel* scan;
};

// Those that this CPU can run, fastest first.
std::vector<NamedKernel> kernels() {
  std::vector<NamedKernel> found;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) found.push_back({"avx512", snapshot_scan_avx512});
  if (__builtin_cpu_supports("avx2")) found.push_back({"avx2", snapshot_scan_avx2});
#endif
  found.push_back({"scalar", snapshot_scan_scalar});
  return found;
}

Kernel* choose_kernel(const std::string& name) {
  for (const NamedKernel& kernel : kernels()) {
    if (name == "auto" || name == kernel.name) return kernel.scan;
  }
  throw std::invalid_argument("this CPU cannot run the " + name + " kernel; choose auto");
}

class SimdArray final : public DenseArray {
 public:
  explicit SimdArray(const Parts& parts)
      : DenseArray(parts), kernel_(choose_kernel(parts.config.simd)) {}

 private:
  int scan(const Process& me, Snapshot& snapshot) override {
    kernel_(arrays_, size(), me, snapshot);
    return size();
  }

  Kernel* kernel_;
};

}  // namespace

Design simd_design() {
  Traits traits = ScanningProcArray::traits();
  traits.options.push_back(traits.kernel_option = "simd");
  for (const NamedKernel& kernel : kernels()) traits.kernels.push_back(kernel.name);
  return {"simd", "scans the dense arrays with vector instructions", make_design<SimdArray>,
          traits};
}

}  // namespace procarray
