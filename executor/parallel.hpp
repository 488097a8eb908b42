// Splits work among the threads of the OpenMP runtime, which oneDNN uses too.
#pragma once

#include <cstddef>
#include <cstdint>

namespace primref {

/// Work of fewer estimated cycles than this is not worth waking another thread for.
inline constexpr std::int64_t kCyclesWorthAThread = 8000;

int thread_count();

/// Aligned memory of this thread's own, valid until its next call. Every kernel reuses it, so it
/// stays in the cache.
std::byte* thread_scratch(std::int64_t bytes);

namespace detail {

using RangeFunction = void (*)(const void* work, std::int64_t first, std::int64_t last);
void run_in_parallel(std::int64_t count, std::int64_t cycles, const void* work, RangeFunction call);

}  // namespace detail

/// Calls `work(first, last)` on ranges that together make up [0, `count`), which takes about
/// `cycles` in all. An exception comes out on the calling thread.
template <class Work>
void parallel_for(std::int64_t count, std::int64_t cycles, const Work& work) {
  if (count < 2 || cycles < 2 * kCyclesWorthAThread) {
    work(std::int64_t{0}, count);
    return;
  }
  detail::run_in_parallel(count, cycles, &work,
                          [](const void* erased, std::int64_t first, std::int64_t last) {
                            (*static_cast<const Work*>(erased))(first, last);
                          });
}

}  // namespace primref
