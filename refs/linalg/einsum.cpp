// Einstein summation. Every operand is viewed with one dimension for each label, those of the
// result first, and then operands are contracted in pairs.

#include <algorithm>
#include <map>
#include <string>

#include "refs/linalg/product.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// A letter's character code, or for a dimension under an ellipsis its negative position there.
using Labels = Ints;

using std::ranges::contains;

std::string name_of(int64_t label) {
  return label < 0 ? "..." : std::string(1, static_cast<char>(label));
}

/// The subscripts of one operand, or of the result.
struct Subscripts {
  Labels letters;
  /// The number of letters before the ellipsis.
  optional<int64_t> ellipsis;

  explicit Subscripts(string_view text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char next = text[i];
      if (next == '.') {
        check(!ellipsis && text.substr(i, 3) == "...", "'{}' has a '.' outside its one ellipsis",
              text);
        ellipsis = std::ssize(letters);
        i += 2;
      } else if (next != ' ') {
        check((next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z'),
              "subscripts must be letters from a-z and A-Z, but are '{}'", text);
        letters.push_back(next);
      }
    }
  }

  Labels labels(int64_t ellipsis_rank) const {
    Labels all = letters;
    if (ellipsis) {
      const Labels covered = dim_range(-ellipsis_rank, 0);
      all.insert(all.begin() + *ellipsis, covered.begin(), covered.end());
    }
    return all;
  }
};

struct Equation {
  std::vector<Labels> operands;
  /// The labels of the result, and then those that are summed.
  Labels order;
  int64_t result_rank = 0;
};

Equation parse(string_view text, const Tensors& tensors) {
  const std::size_t arrow = text.find("->");
  string_view rest = text.substr(0, arrow);
  const int64_t terms = std::ranges::count(rest, ',') + 1;
  check(terms == std::ssize(tensors), "'{}' names {} operands, but there are {}", text, terms,
        tensors.size());
  Equation equation;
  std::map<int64_t, int64_t> uses;
  int64_t ellipsis_rank = 0;
  for (const Tensor& tensor : tensors) {
    const string_view term = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(term.size() + 1, rest.size()));
    const Subscripts subscripts(term);
    const int64_t spare = tensor.rank() - std::ssize(subscripts.letters);
    check(subscripts.ellipsis ? spare >= 0 : spare == 0, "'{}' does not fit the rank of {}", term,
          tensor);
    ellipsis_rank = std::max(ellipsis_rank, spare);
    equation.operands.push_back(subscripts.labels(spare));
    for (const int64_t label : equation.operands.back()) {
      ++uses[label];
    }
  }
  if (arrow != string_view::npos) {
    for (const int64_t label : Subscripts(text.substr(arrow + 2)).labels(ellipsis_rank)) {
      check(uses.contains(label), "the result's subscript {} is in no operand", name_of(label));
      check(!contains(equation.order, label), "the result's subscript {} is repeated",
            name_of(label));
      equation.order.push_back(label);
    }
  } else {
    for (const auto& [label, count] : uses) {
      if (label < 0 || count == 1) {
        equation.order.push_back(label);
      }
    }
  }
  equation.result_rank = std::ssize(equation.order);
  for (const auto& [label, count] : uses) {
    if (!contains(equation.order, label)) {
      equation.order.push_back(label);
    }
  }
  return equation;
}

/// `x` with a dimension for each label of `order`. A repeated label takes the diagonal.
Tensor aligned(Tensor x, Labels labels, const Labels& order) {
  const auto place = [&](int64_t label) {
    return std::ranges::find(labels, label) - labels.begin();
  };
  for (const int64_t label : order) {
    while (std::ranges::count(labels, label) > 1) {
      const int64_t first = place(label);
      labels.erase(labels.begin() + first);
      const int64_t second = place(label);
      labels.erase(labels.begin() + second);
      check(x.size(first) == x.size(second + 1), "subscript {} is repeated with sizes {} and {}",
            name_of(label), x.size(first), x.size(second + 1));
      x = prims::diagonal(x, first, second + 1);
      labels.push_back(label);
    }
    if (!contains(labels, label)) {
      x = aten::unsqueeze(x, -1);
      labels.push_back(label);
    }
  }
  Ints permutation;
  for (const int64_t label : order) {
    permutation.push_back(place(label));
  }
  return prims::transpose(x, permutation);
}

bool varies(const Tensor& x, int64_t dim) { return !known(x.size(dim) == 1); }

/// The product of a pair, summed over those of `summed` that no `waiting` operand needs.
Tensor contract_pair(Tensor left, Tensor right, const Ints& summed, const Tensors& waiting) {
  Ints shared;
  for (const int64_t dim : summed) {
    if (std::ranges::any_of(waiting, [&](const Tensor& x) { return varies(x, dim); })) {
      continue;
    }
    if (varies(left, dim) && varies(right, dim)) {
      shared.push_back(dim);
    } else if (varies(left, dim) || varies(right, dim)) {
      Tensor& varying = varies(left, dim) ? left : right;
      varying = aten::sum(varying, {dim}, true);
    }
  }
  return contract(left, right, shared);
}

/// `path` lists the positions of each pair, whose product goes to the end of the operands.
/// Without one they are taken from left to right.
Tensor contract_all(Tensors operands, const Ints& summed, const optional<Ints>& path) {
  for (std::size_t step = 0; operands.size() > 1; step += 2) {
    const int64_t first = path ? std::min((*path)[step], (*path)[step + 1]) : 0;
    const int64_t second = path ? std::max((*path)[step], (*path)[step + 1]) : 1;
    check(first >= 0 && first < second && second < std::ssize(operands),
          "path cannot pair operands {} and {} when {} are left", first, second, operands.size());
    const Tensor left = operands[first];
    const Tensor right = operands[second];
    operands.erase(operands.begin() + second);
    operands.erase(operands.begin() + first);
    const Tensor pair = contract_pair(left, right, summed, operands);
    operands.insert(path ? operands.end() : operands.begin(), pair);
  }
  return operands.front();
}

Tensor einsum(string_view text, const Tensors& tensors, const optional<Ints>& path) {
  const Equation equation = parse(text, tensors);
  const Ints summed = dim_range(equation.result_rank, std::ssize(equation.order));
  if (tensors.size() == 1) {
    const Tensor x = aligned(tensors.front(), equation.operands.front(), equation.order);
    return summed.empty() ? x : aten::sum(x, summed);
  }
  check(!path || path->size() == 2 * (tensors.size() - 1), "path must have {} entries",
        2 * (tensors.size() - 1));
  const DType dtype = tensors.front().dtype();
  const bool widens = is_half(dtype) && std::ranges::all_of(tensors, [&](const Tensor& x) {
                        return x.dtype() == dtype;
                      });
  Tensors operands;
  Shape sizes;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor x = widens ? aten::to(tensors[i], DType::Float32) : tensors[i];
    operands.push_back(aligned(x, equation.operands[i], equation.order));
    sizes = broadcast_shapes(sizes, operands.back().sizes());
  }
  const Tensor result = prims::squeeze(contract_all(operands, summed, path), summed);
  return widens ? aten::to(result, dtype) : result;
}

Values einsum_inputs(Draw& draw) {
  const Shape n = draw.shape(4, 4);
  switch (draw.dtype() == DType::Bool ? draw.integer(2, 3) : draw.integer(0, 4)) {
    case 0:
      return {"ij,jk", Tensors{draw.tensor({n[0], n[1]}), draw.tensor({n[1], n[2]})}};
    case 1:
      return {"...ij,...kj->k...i",
              Tensors{draw.tensor({n[0], n[1], n[2]}), draw.tensor({n[0], n[3], n[2]})}};
    case 2:
      return {"iji->j", Tensors{draw.tensor({n[0], n[1], n[0]})}};
    case 3:
      return {"i,j->ji", Tensors{draw.tensor({n[0]}), draw.tensor({n[1]})}};
    default:
      return {"ij,jk,k->i",
              Tensors{draw.tensor({n[0], n[1]}), draw.tensor({n[1], n[2]}), draw.tensor({n[2]})}};
  }
}

}  // namespace

void register_einsum(Library& library) {
  library.def("einsum(str equation, Tensor[] tensors, *, int[]? path=None) -> Tensor", einsum)
      .inputs(einsum_inputs);
}

}  // namespace primref::refs
