// Evaluates the formulas over sizes that an exported program carries. SymPy's constructors,
// `Mul(Integer(2), Symbol('s0'))`, and guards, `L['x'].size()[0] % 2 == 0`, are both Python.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "primref/core/scalar.hpp"

namespace primref::pt2 {

/// Gives the value of a symbol, "s0", or of a chain of keys and attributes, "L.x.size.0".
using Lookup = std::function<std::optional<Scalar>(const std::string& name)>;

/// Empty if the formula has a name without a value, or a form that is not known here.
std::optional<Scalar> evaluate_formula(std::string_view text, const Lookup& lookup);

}  // namespace primref::pt2
