// Keeps a candidate's crashes and hangs in child processes.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "primref/validate/check.hpp"

namespace primref::validate {

/// Kills this process if it is still alive after `seconds`. With 0 it does nothing.
class Deadline {
 public:
  explicit Deadline(double seconds);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

 private:
  bool armed_;
};

struct Ending {
  /// Nothing if the child died first.
  std::optional<std::string> output;
  /// Such as "was killed by signal 11 (Segmentation fault)".
  std::string cause;
  bool timed_out = false;
};

/// `work` gives one line of text.
Ending run_in_child(const CheckOptions& options, const std::function<std::string()>& work);

/// Runs tasks 0 to `count - 1` in `options.jobs` workers, and hands each one's line of text to
/// `receive`. A task whose worker dies runs once more with `again` set, and must then protect
/// itself.
void run_in_workers(const CheckOptions& options, std::size_t count,
                    const std::function<std::string(std::size_t task, bool again)>& work,
                    const std::function<void(std::size_t task, const Ending& ending)>& receive);

}  // namespace primref::validate
