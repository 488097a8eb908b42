#include <fmt/format.h>

#include <algorithm>

#include "validate/reports/wording.hpp"

namespace primref::validate {

std::string markup_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").contains(letter)) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      // XML has no way to write the other control characters.
      const bool control =
          static_cast<unsigned char>(letter) < ' ' && letter != '\n' && letter != '\t';
      escaped += control ? '?' : letter;
    }
  }
  return escaped;
}

std::string to_junit(const Report& report) {
  std::string cases;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;
  for (const Result& result : report.results) {
    cases += fmt::format(R"(    <testcase classname="{}" name="{}">)", markup_text(result.op),
                         to_string(result.dtype));
    if (result.has_new_failure()) {
      ++failed;
      std::string all;
      for (const Failure& failure : result.failures) {
        all += failure.is_known ? "" : details(failure);
      }
      const Failure& first = *std::ranges::find(result.failures, false, &Failure::is_known);
      cases += fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                           to_string(first.fault), markup_text(first.message), markup_text(all));
    } else if (!result.failures.empty() || result.checked == 0) {
      ++skipped;
      cases += fmt::format(R"(<skipped message="{}"/>)", result.failures.empty()
                                                             ? markup_text(why_unchecked(result))
                                                             : "known failure");
    }
    cases += "</testcase>\n";
  }
  const bool empty_run = report.checked() == 0 && failed == 0;
  if (empty_run) {
    cases +=
        R"(    <testcase classname="primref" name="run"><failure message="nothing was checked"/></testcase>)"
        "\n";
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}">
{}  </testsuite>
</testsuites>
)",
                     markup_text(report.candidate), report.results.size() + (empty_run ? 1 : 0),
                     empty_run ? 1 : failed, skipped, cases);
}

}  // namespace primref::validate
