// Holds a call's inputs against the sizes, ranges and guards that the program was exported with.

#include <algorithm>
#include <map>

#include "decomp/pt2/formula.hpp"
#include "primref/exported.hpp"

namespace primref {
namespace {

using Input = ExportedProgram::Input;

/// One dynamic size of a call.
struct Occurrence {
  /// Such as "size 0 of input 'x'".
  std::string place;
  std::string_view formula;
  std::string shown_formula;
  std::int64_t value;
};

class InputCheck {
 public:
  explicit InputCheck(const ExportedProgram& program) : program_(program) {}

  void add(const Input& input, const Value& value) {
    if (input.type.kind == Value::Kind::Tensor) {
      check(value.is_tensor(), "input '{}' must be a tensor, but is {}", input.name, value);
      add_tensor(input, value.tensor());
      return;
    }
    check(value.is_scalar() && value.scalar().category() <= input.type.category,
          "input '{}' must be {}, but is {}", input.name,
          input.size_formulas.empty() ? "a number" : "an integer", value);
    name_value(input.name, "", value.scalar());
    for (const std::string& formula : input.size_formulas) {
      sizes_.push_back({"input '" + input.name + "'", formula, "", value.scalar().to_int()});
    }
  }

  void finish() {
    // A size that is a bare symbol fixes it. Failing that, one such as 2*s0 + 1 is solved for it.
    for (const bool bare : {true, false}) {
      for (const Occurrence& size : sizes_) {
        if (size.formula.starts_with("Symbol") == bare) {
          solve(size);
        }
      }
    }
    for (const Occurrence& size : sizes_) {
      check_formula(size);
    }
    for (const auto& [formula, range] : program_.ranges) {
      check_range(formula, range);
    }
    for (const std::string& guard : program_.guards) {
      check(evaluate(guard).value_or(true).to_bool(),
            "the program was exported for inputs where {}, and these break that: {}", guard,
            tensors_);
    }
  }

 private:
  void add_tensor(const Input& input, const Tensor& tensor) {
    const Shape& sizes = *input.type.sizes;
    const auto fits = [](Dim wanted, Dim given) {
      return !wanted.is_concrete() || wanted == given;
    };
    check(tensor.dtype() == input.type.dtype && std::ranges::equal(sizes, tensor.sizes(), fits),
          "input '{}' must be {}{}, but is {}", input.name, *input.type.dtype, sizes, tensor);
    tensors_.push_back(input.name + ": " + to_string(tensor));
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      const Dim size = tensor.sizes()[dim];
      name_value(input.name, ".size." + to_string(dim), size);
      if (!sizes[dim].is_concrete() && size.is_concrete()) {
        sizes_.push_back({format_message("size {} of input '{}'", {dim, input.name}),
                          input.size_formulas[dim], to_string(sizes[dim]), size.value()});
      }
    }
  }

  /// Guards reach an input as `L['x']`, and one of `*args`, such as "args_0", as `L['args'][0]`.
  void name_value(std::string input, const std::string& attribute, const Scalar& value) {
    values_["L." + input + attribute] = value;
    if (const std::size_t last = input.rfind('_', input.find('.')); last != std::string::npos) {
      values_.try_emplace("L." + input.replace(last, 1, ".") + attribute, value);
    }
  }

  /// A name without a value counts as `guess`, if there is one. `used` receives every name.
  std::optional<Scalar> evaluate(std::string_view formula, std::optional<Scalar> guess = {},
                                 std::vector<std::string>* used = nullptr) const {
    return pt2::evaluate_formula(formula, [&](const std::string& name) {
      if (used != nullptr && !std::ranges::contains(*used, name)) {
        used->push_back(name);
      }
      const auto found = values_.find(name);
      return found != values_.end() ? found->second : guess;
    });
  }

  void solve(const Occurrence& size) {
    std::vector<std::string> open;
    const std::optional<Scalar> at_zero = evaluate(size.formula, 0, &open);
    const std::optional<Scalar> at_one = evaluate(size.formula, 1);
    std::erase_if(open, [&](const std::string& name) { return values_.contains(name); });
    if (open.size() == 1 && at_zero && at_one && !at_one->is(*at_zero)) {
      const Dim slope = at_one->to_dim() - at_zero->to_dim();
      values_[open.front()] = (size.value - at_zero->to_dim()) / slope;
      origins_[open.front()] = size.place;
    }
  }

  /// Such as ", where s0 = 3 from size 0 of input 'x'".
  std::string explain(const std::vector<std::string>& symbols) const {
    std::string text;
    for (const std::string& symbol : symbols) {
      if (const auto origin = origins_.find(symbol); origin != origins_.end()) {
        text += format_message(", {} {} = {} from {}", {text.empty() ? "where" : "and", symbol,
                                                        values_.at(symbol), origin->second});
      }
    }
    return text;
  }

  void check_formula(const Occurrence& size) const {
    std::vector<std::string> symbols;
    const std::optional<Scalar> wanted = evaluate(size.formula, std::nullopt, &symbols);
    check(!wanted || wanted->is(size.value), "{} is {}, but must be {}{}", size.place, size.value,
          size.shown_formula.empty() ? to_string(wanted.value_or(0)) : size.shown_formula,
          explain(symbols));
  }

  void check_range(const std::string& formula, const ExportedProgram::Range& range) const {
    const auto origin = origins_.find(formula);
    if (origin == origins_.end()) {
      return;  // It depends on data, or follows from the ranges of its symbols.
    }
    const std::int64_t value = values_.at(formula).to_int();
    const bool too_low = value < range.lowest.value_or(value);
    check(!too_low && value <= range.highest.value_or(value),
          "{} gives {} = {}, but the program was exported for at {} {}", origin->second, formula,
          value, too_low ? "least" : "most", (too_low ? range.lowest : range.highest).value_or(0));
  }

  const ExportedProgram& program_;
  std::vector<Occurrence> sizes_;
  std::vector<std::string> tensors_;
  std::map<std::string, Scalar> values_;
  std::map<std::string, std::string> origins_;
};

}  // namespace

void ExportedProgram::check_inputs(Arguments values) const {
  if (values.size() != inputs.size()) {
    std::vector<std::string> names(inputs.size());
    std::ranges::transform(inputs, names.begin(), &Input::name);
    fail("the program takes the {} inputs {}, but got {}", names.size(), names, values.size());
  }
  InputCheck check(*this);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check.add(inputs[i], values[i]);
  }
  check.finish();
}

}  // namespace primref
