// The sentences that the terminal, JUnit and HTML reports share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "primref/validate/report.hpp"

namespace primref::validate {

std::int64_t total(const Report& report, std::int64_t Result::* count);

/// The message, then a line each for the call, the conditions and how to repeat it.
std::string details(const Failure& failure);

/// For a result with no checked case.
std::string why_unchecked(const Result& result);

/// What was left out and what was compared. The last line is the verdict.
std::vector<std::string> summary(const Report& report);

/// `text` as character data or as an attribute's value, in XML or HTML.
std::string markup_text(std::string_view text);

}  // namespace primref::validate
