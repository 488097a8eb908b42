#include "decomp/pt2/formula.hpp"

#include <cctype>
#include <map>

#include "core/scanner.hpp"
#include "decomp/pt2/assembler.hpp"
#include "primref/core/registry.hpp"

namespace primref::pt2 {
namespace {

// Far above what export writes. They bound the stack, and the time to multiply sums out.
constexpr int kDeepestNesting = 100;
constexpr std::size_t kLongestExpression = 400;

struct Infix {
  std::string_view token;
  std::string_view op;
  int precedence;
};

constexpr int kNotPrecedence = 3;
constexpr int kSignPrecedence = 8;
/// A token comes before those that it starts with.
constexpr std::array<Infix, 17> kInfixes = {{
    {"or", "or", 1},
    {"and", "and", 2},
    {"<<", "lshift", 5},
    {">>", "rshift", 5},
    {"==", "eq", 4},
    {"!=", "ne", 4},
    {"<=", "le", 4},
    {">=", "ge", 4},
    {"<", "lt", 4},
    {">", "gt", 4},
    {"+", "add", 6},
    {"-", "sub", 6},
    {"**", "pow", 9},
    {"*", "mul", 7},
    {"//", "floordiv", 7},
    {"/", "truediv", 7},
    {"%", "mod", 7},
}};

Scalar compute(std::string_view op_name, const Values& operands) {
  const Operator& op = builtin_ops().get("sym::" + std::string(op_name));
  const Scalar result = op.decompose(bind_arguments(op.schema(), operands)).scalar();
  check(result.is_concrete() || to_string(result).size() <= kLongestExpression, "it is too long");
  return result;
}

Scalar call_function(const std::string& name, const Values& operands) {
  static const std::map<std::string_view, std::string_view> kOps = {{"Integer", "pos"},
                                                                    {"Add", "add"},
                                                                    {"Mul", "mul"},
                                                                    {"Pow", "pow"},
                                                                    {"PowByNatural", "pow"},
                                                                    {"FloatPow", "pow"},
                                                                    {"FloorDiv", "floordiv"},
                                                                    {"CleanDiv", "floordiv"},
                                                                    {"Mod", "mod"},
                                                                    {"PythonMod", "mod"},
                                                                    {"Max", "max"},
                                                                    {"Min", "min"},
                                                                    {"Abs", "abs"},
                                                                    {"Rational", "truediv"},
                                                                    {"IntTrueDiv", "truediv"},
                                                                    {"FloatTrueDiv", "truediv"},
                                                                    {"ToFloat", "float"},
                                                                    {"TruncToInt", "trunc"},
                                                                    {"FloorToInt", "floor"},
                                                                    {"CeilToInt", "ceil"},
                                                                    {"RoundToInt", "round"}};
  const auto found = kOps.find(name);
  const std::string op = found != kOps.end() ? std::string(found->second) : number_op_for(name);
  if (operands.size() <= 2 || op == "ite") {
    return compute(op, operands);
  }
  Scalar result = operands.front().scalar();
  for (const Value& operand : Arguments(operands).subspan(1)) {
    result = compute(op, {result, operand});
  }
  return result;
}

class Parser {
 public:
  Parser(std::string_view text, const Lookup& lookup) : scanner_(text), lookup_(lookup) {}

  Scalar whole() {
    const Scalar value = expression();
    check(scanner_.at_end(), "it goes on");
    return value;
  }

 private:
  /// Takes operators of at least the precedence `lowest`.
  Scalar expression(int lowest = 0) {
    check(++depth_ <= kDeepestNesting, "it nests too deeply");
    Scalar value = operand();
    // In a chain such as `2 <= n <= 9`, each comparison starts from the last one's right side.
    std::optional<Scalar> compared;
    while (const Infix* infix = accept_infix(lowest)) {
      const Scalar right = expression(infix->precedence + (infix->op == "pow" ? 0 : 1));
      const bool compares = infix->precedence == kNotPrecedence + 1;
      value = compares && compared ? compute("and", {value, compute(infix->op, {*compared, right})})
                                   : compute(infix->op, {value, right});
      compared = compares ? std::optional(right) : std::nullopt;
    }
    --depth_;
    return value;
  }

  const Infix* accept_infix(int lowest) {
    for (const Infix& infix : kInfixes) {
      if (Scanner(scanner_).accept(infix.token)) {
        return infix.precedence >= lowest && scanner_.accept(infix.token) ? &infix : nullptr;
      }
    }
    return nullptr;
  }

  Scalar operand() {
    if (scanner_.accept("-")) {
      return compute("neg", {expression(kSignPrecedence)});
    }
    if (scanner_.accept("(")) {
      const Scalar value = expression();
      scanner_.expect(")");
      return value;
    }
    if (std::isdigit(static_cast<unsigned char>(scanner_.peek())) != 0) {
      return scanner_.number();
    }
    const std::string name(scanner_.word("a name"));
    if (name == "not") {
      return compute("not", {expression(kNotPrecedence)});
    }
    return name == "Symbol" ? symbol() : chain(name);
  }

  Scalar symbol() {
    scanner_.expect("(");
    const std::string name = scanner_.quoted();
    while (scanner_.accept(",")) {
      scanner_.word("an assumption", "=");
    }
    scanner_.expect(")");
    return value_of(name);
  }

  Scalar chain(std::string path) {
    while (true) {
      if (scanner_.accept(".")) {
        path.append(".").append(scanner_.word("an attribute"));
      } else if (scanner_.accept("[")) {
        const bool is_text = scanner_.peek() == '\'' || scanner_.peek() == '"';
        path.append(".").append(is_text ? scanner_.quoted() : to_string(scanner_.number()));
        scanner_.expect("]");
      } else if (!scanner_.accept("(")) {
        return value_of(path);
      } else if (!scanner_.accept(")")) {
        return call_function(path, operands());
      }
    }
  }

  Values operands() {
    Values values;
    do {
      values.emplace_back(expression());
    } while (scanner_.accept(","));
    scanner_.expect(")");
    return values;
  }

  Scalar value_of(const std::string& name) const {
    const std::optional<Scalar> value = lookup_(name);
    check(value.has_value(), "{} has no value", name);
    return *value;
  }

  Scanner scanner_;
  const Lookup& lookup_;
  int depth_ = 0;
};

}  // namespace

std::optional<Scalar> evaluate_formula(std::string_view text, const Lookup& lookup) {
  try {
    return Parser(text, lookup).whole();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace primref::pt2
