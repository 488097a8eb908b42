// How verdicts and results travel from workers, and into reports.
#pragma once

#include "validate/judge/verdict.hpp"
#include "validate/reports/json_text.hpp"

namespace primref::validate {

JsonText to_json(const Verdict& verdict);
Verdict verdict_from(const io::Json& json);

JsonText to_json(const Result& result);
Result result_from(const io::Json& json);

/// These raise `ErrorKind::File` for an unknown name.
DType stored_dtype(std::string_view name);
Fault stored_fault(std::string_view name);

}  // namespace primref::validate
