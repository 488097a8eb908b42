// Changes the number of OpenMP threads for a while.
#pragma once

#include <omp.h>

namespace primref {

/// Sets the number of threads that this thread's kernels use, while it lives. 0 changes nothing.
class ThreadLimit {
 public:
  explicit ThreadLimit(int count) : outer_(count > 0 ? omp_get_max_threads() : 0) { set(count); }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit() { set(outer_); }

 private:
  static void set(int count) {
    if (count > 0) {
      omp_set_num_threads(count);
    }
  }

  int outer_;
};

}  // namespace primref
