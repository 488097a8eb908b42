// The options by which `check`, `replay` and `merge` write a report.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "primref/validate/report.hpp"

namespace primref::cli {

class Reporting {
 public:
  /// `own` followed by the options for reports, which point into this object.
  std::vector<Option> with_options(std::vector<Option> own);

  /// Refuses what would otherwise only fail after a long run.
  void check_options() const;
  /// Applies the baseline, prints the report, and writes the files that were asked for.
  Status deliver(validate::Report report) const;

 private:
  void mark_known_failures(validate::Report& report) const;

  std::string json_;
  std::string junit_;
  std::string html_;
  std::string baseline_;
  std::string new_baseline_;
  std::string case_folder_;
  std::string reproductions_;
};

}  // namespace primref::cli
