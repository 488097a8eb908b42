// Writes the registration source of a selective build.
//
//   select_ops TEMPLATE OUTPUT
//
// Refs call each other by name, so the linker cannot tell what a listed op needs. This runs each on
// its generated inputs, and keeps the ops that it calls and the files that define them.

#include <fstream>
#include <iostream>
#include <ranges>
#include <set>
#include <sstream>

#include "primref/core/registry.hpp"
#include "primref/executor/runtime.hpp"
#include "primref/selection.hpp"
#include "primref/validate/check.hpp"
#include "validate/bounds/reference.hpp"
#include "validate/cases/schedule.hpp"

namespace primref {
namespace {

/// Some ops are only called at rare sizes, as for a transform of a large prime length.
constexpr std::int64_t kCasesOfFirstDType = 1000;
constexpr std::int64_t kCasesPerDType = 40;

/// Runs the prims one by one, and notes every op on the way to them.
class CallLog final : public Context {
 public:
  const Registry& registry() const override { return runtime_.registry(); }
  DType default_dtype() const override { return runtime_.default_dtype(); }
  Tensor read(const Tensor& tensor) override { return tensor; }

  Value call(const Operator& op, Arguments arguments) override {
    if (op.primitive) {
      return runtime_.call(op, arguments);
    }
    called.insert(op.name());
    return op.decompose(arguments);
  }

  std::set<std::string> called;

 private:
  Runtime runtime_{{.backend = "interpreter"}};
};

void run_cases(const Operator& op, CallLog& log) {
  std::int64_t count = kCasesOfFirstDType;
  for (const DType dtype : validate::dtypes_to_check(op, kAllDTypes)) {
    for (std::int64_t i = 0; i < count; ++i) {
      try {
        const auto [theme, choices] =
            validate::schedule(op, dtype, {.refuses_invalid_calls = false}, 0, i);
        const Values arguments = validate::draw_case(op, dtype, choices, theme).arguments;
        const ContextScope scope(log);
        log.call(op, arguments);
      } catch (const Error&) {               // NOLINT(bugprone-empty-catch): only the calls matter.
      } catch (const validate::TooLarge&) {  // NOLINT(bugprone-empty-catch)
      }
    }
    count = kCasesPerDType;
  }
}

std::set<std::string> needed_ops() {
  for (const auto part : std::views::split(kSelectedOps, ',')) {
    const std::string_view name(part.begin(), part.end());
    check(name.contains("::"), "'{}' needs a namespace, as in aten::add", name);
    check(!name.starts_with("aten::") || builtin_ops().find(name) != nullptr ||
              !builtin_ops().overloads(name).empty(),
          "there is no op {}", name);
  }
  CallLog log;
  for (const Operator* op : builtin_ops().all()) {
    if (!op->primitive && is_selected(op->name())) {
      log.called.insert(op->name());
      run_cases(*op, log);
    }
  }
  return log.called;
}

void replace(std::string& text, std::string_view placeholder, const std::string& value) {
  const std::size_t position = text.find(placeholder);
  check(position != std::string::npos, "the template lacks {}", placeholder);
  text.replace(position, placeholder.size(), value);
}

void write_source(const char* template_path, const char* output_path) {
  std::set<std::string> families;
  std::string kept = "\"\",\n";  // Even a build without refs has a list.
  for (const std::string& name : needed_ops()) {
    families.insert(builtin_ops().get(name).family);
    kept += "\"" + name + "\",\n";
  }
  families.erase("program/numbers");  // The template registers it, in a namespace of its own.
  std::string declarations;
  std::string entries;
  for (const std::string& family : families) {
    const std::string function = "register_" + family.substr(family.find('/') + 1);
    declarations += "void " + function + "(Library& library);\n";
    entries += format_message("{{\"{}\", {}}},\n", {family, function});
  }
  std::ostringstream contents;
  contents << std::ifstream(template_path).rdbuf();
  std::string source = contents.str();
  replace(source, "@DECLARATIONS@", declarations);
  replace(source, "@ENTRIES@", entries);
  replace(source, "@KEPT@", kept);
  std::ofstream output(output_path);
  check(static_cast<bool>(output << source << std::flush), ErrorKind::File, "cannot write {}",
        output_path);
}

}  // namespace
}  // namespace primref

int main(int argc, char** argv) {
  try {
    primref::check(argc == 3, "usage: select_ops TEMPLATE OUTPUT");
    primref::write_source(argv[1], argv[2]);
  } catch (const std::exception& error) {
    std::cerr << "select_ops: " << error.what() << '\n';
    return 1;
  }
}
