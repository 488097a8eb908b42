#include "cli/reporting.hpp"

#include <fmt/base.h>

#include <filesystem>

#include "io/file.hpp"
#include "primref/core/error.hpp"

namespace primref::cli {

std::vector<Option> Reporting::with_options(std::vector<Option> own) {
  own.insert(own.end(),
             {
                 {"--json", &json_, "Write the report as JSON, which `primref merge` reads"},
                 {"--junit", &junit_, "Write it as JUnit XML"},
                 {"--html", &html_, "Write it as one HTML page"},
                 {"--baseline", &baseline_, "A file of known failures, which do not fail the run"},
                 {"--write-baseline", &new_baseline_, "Write this run's failures as such a file"},
                 {"--save", &case_folder_, "A folder for a case file of each failure"},
                 {"--reproduce", &reproductions_, "Also save a test for each: gtest or pytest"},
             });
  return own;
}

void Reporting::mark_known_failures(validate::Report& report) const {
  std::error_code missing;
  if (!baseline_.empty() && std::filesystem::file_size(baseline_, missing) != 0) {
    io::read_file(baseline_, [&](const io::Bytes& file) { apply_baseline(report, file.text()); });
  }
}

void Reporting::check_options() const {
  check(reproductions_.empty() || !case_folder_.empty(), "--reproduce needs --save FOLDER");
  validate::Report empty;
  save_cases(empty, case_folder_, reproductions_);
  mark_known_failures(empty);
  for (const std::string& path : {json_, junit_, html_, new_baseline_}) {
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    check(folder.empty() || is_directory(folder), ErrorKind::File,
          "cannot write {}: there is no folder {}", path, folder.string());
  }
}

Status Reporting::deliver(validate::Report report) const {
  mark_known_failures(report);
  fmt::print("{}", to_string(report));
  if (!case_folder_.empty()) {
    for (const std::string& path : save_cases(report, case_folder_, reproductions_)) {
      fmt::println("Saved {}", path);
    }
  }
  const auto write = [&](const std::string& path, std::string (*render)(const validate::Report&)) {
    if (!path.empty()) {
      io::write_file(path, {render(report)});
    }
  };
  write(json_, validate::to_json);
  write(junit_, validate::to_junit);
  write(html_, validate::to_html);
  write(new_baseline_, validate::to_baseline);
  return report.ok() ? Status::Success : Status::FaultFound;
}

}  // namespace primref::cli
