#include "executor/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <exception>

#include "primref/core/storage.hpp"

namespace primref {

int thread_count() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

std::byte* thread_scratch(std::int64_t bytes) {
  thread_local Memory memory;
  thread_local std::int64_t capacity = 0;
  if (bytes > capacity) {
    memory = allocate(bytes);
    capacity = bytes;
  }
  return memory.get();
}

void detail::run_in_parallel(std::int64_t count, std::int64_t cycles, const void* work,
                             RangeFunction call) {
  const std::int64_t useful =
      std::min({count, cycles / kCyclesWorthAThread, std::int64_t{thread_count()}});
  if (useful < 2) {
    call(work, 0, count);
    return;
  }
  std::exception_ptr failure;
  // The team keeps its full size, since resizing it costs more than idle threads do. Each thread
  // always gets the same part, so that what it wrote is still in its cache for the next kernel.
#pragma omp parallel
  {
    const std::int64_t parts = std::min<std::int64_t>(useful, omp_get_num_threads());
    const std::int64_t part = omp_get_thread_num();
    try {
      if (part < parts) {
        call(work, count * part / parts, count * (part + 1) / parts);
      }
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace primref
