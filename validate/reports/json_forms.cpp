#include "validate/reports/json_forms.hpp"

#include <algorithm>

#include "primref/core/error.hpp"

namespace primref::validate {
namespace {

constexpr const char* kFormat = "primref report";
constexpr std::int64_t kVersion = 1;

constexpr std::array<std::pair<const char*, std::int64_t Result::*>, 7> kCounts = {{
    {"checked", &Result::checked},
    {"invalid", &Result::invalid},
    {"failed", &Result::failed},
    {"declined", &Result::declined},
    {"ambiguous", &Result::ambiguous},
    {"elements_compared", &Result::elements_compared},
    {"elements_unbounded", &Result::elements_unbounded},
}};

template <class Read>
auto items_of(const io::Json& array, const Read& read) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Read, io::Json>>> items;
  std::ranges::transform(array.items(), std::back_inserter(items), read);
  return items;
}

std::string text_of(const io::Json& json) { return std::string(json.string()); }

JsonText failure_json(const Failure& failure) {
  return JsonText::Object{{"fault", to_string(failure.fault)},
                          {"message", failure.message},
                          {"call", failure.call},
                          {"conditions", JsonText::array_of(failure.conditions)},
                          {"repeat", failure.repeat},
                          {"known", failure.is_known},
                          {"case_file", failure.case_file}};
}

Failure failure_from(const io::Json& json) {
  return {.fault = stored_fault(json["fault"].string()),
          .message = text_of(json["message"]),
          .call = text_of(json["call"]),
          .conditions = items_of(json["conditions"], text_of),
          .repeat = text_of(json["repeat"]),
          .case_file = text_of(json["case_file"]),
          .is_known = json["known"].boolean()};
}

}  // namespace

DType stored_dtype(std::string_view name) {
  const std::optional<DType> dtype = dtype_named(name);
  check(dtype.has_value(), ErrorKind::File, "there is no dtype '{}'", name);
  return *dtype;
}

Fault stored_fault(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(Fault::InputRule); ++i) {
    if (to_string(static_cast<Fault>(i)) == name) {
      return static_cast<Fault>(i);
    }
  }
  fail(ErrorKind::File, "there is no kind of fault called '{}'", name);
}

JsonText to_json(const Verdict& verdict) {
  return JsonText::Array{static_cast<std::int64_t>(verdict.status),
                         to_string(verdict.fault),
                         verdict.message,
                         verdict.worst_error,
                         verdict.elements_compared,
                         verdict.elements_unbounded};
}

Verdict verdict_from(const io::Json& json) {
  const std::vector<io::Json> fields = json.items();
  return {static_cast<Verdict::Status>(fields.at(0).integer()),
          stored_fault(fields.at(1).string()),
          text_of(fields.at(2)),
          fields.at(3).number(),
          fields.at(4).integer(),
          fields.at(5).integer()};
}

JsonText to_json(const Result& result) {
  JsonText::Object members = {{"op", result.op}, {"dtype", to_string(result.dtype)}};
  for (const auto& [name, count] : kCounts) {
    members.emplace_back(name, result.*count);
  }
  JsonText::Array failures;
  std::ranges::transform(result.failures, std::back_inserter(failures), failure_json);
  members.emplace_back("why_declined", result.why_declined);
  members.emplace_back("error_by_size", JsonText::array_of(result.error_by_size));
  members.emplace_back("failures", failures);
  return members;
}

Result result_from(const io::Json& json) {
  Result result{.op = text_of(json["op"]),
                .dtype = stored_dtype(json["dtype"].string()),
                .why_declined = text_of(json["why_declined"]),
                .error_by_size = items_of(json["error_by_size"], &io::Json::number),
                .failures = items_of(json["failures"], failure_from)};
  for (const auto& [name, count] : kCounts) {
    result.*count = json[name].integer();
  }
  return result;
}

std::string to_json(const Report& report) {
  JsonText::Array results;
  for (const Result& result : report.results) {
    results.push_back(to_json(result));
  }
  JsonText::Object members = format_header(kFormat, kVersion);
  members.emplace_back("candidate", report.candidate);
  members.emplace_back("seed", static_cast<std::int64_t>(report.seed));
  members.emplace_back("ok", report.ok());
  members.emplace_back("left_out", JsonText::array_of(report.left_out));
  members.emplace_back("results", results);
  return JsonText(members).text() + "\n";
}

Report report_from_json(std::string_view text) {
  const io::Json json = io::Json::parse(text, "the report");
  check_format(json, kFormat, kVersion);
  return {text_of(json["candidate"]), static_cast<std::uint64_t>(json["seed"].integer()),
          items_of(json["left_out"], text_of), items_of(json["results"], result_from)};
}

}  // namespace primref::validate
