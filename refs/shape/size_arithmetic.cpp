// TorchScript's ops on plain integers, with which graphs compute sizes.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Tensor number_as_tensor(const Scalar& a) { return prims::full({}, a, a.dtype()); }

Scalar only_element(const Tensor& a) { return call("aten::item", {a}).scalar(); }

Dim integer_element(const Tensor& a) { return only_element(a).to_dim(); }

Values two_integers(Draw& draw) { return {draw.integer(-9, 9), draw.integer(1, 9)}; }

Values modest_element(Draw& draw) { return {draw.tensor({}, {.lowest = 0, .highest = 100})}; }

}  // namespace

void register_size_arithmetic(Library& library) {
  const auto def = [&](const std::string& name, Dim (*operation)(Dim, Dim)) {
    library.def(name + ".int(int a, int b) -> int", operation).inputs(two_integers);
  };
  def("add", [](Dim a, Dim b) { return a + b; });
  def("sub", [](Dim a, Dim b) { return a - b; });
  def("mul", [](Dim a, Dim b) { return a * b; });
  def("floordiv", [](Dim a, Dim b) { return a / b; });
  def("remainder", [](Dim a, Dim b) { return a % b; });
  def("prim::min", [](Dim a, Dim b) { return min(a, b); });
  def("prim::max", [](Dim a, Dim b) { return max(a, b); });

  library.def("prim::NumToTensor.Scalar(Scalar a) -> Tensor", number_as_tensor)
      .inputs([](Draw& draw) -> Values { return {draw.scalar()}; });
  library.def("Int.Tensor(Tensor a) -> int", integer_element).dtypes(kReal).inputs(modest_element);
  library.def("ScalarImplicit(Tensor a) -> Scalar", only_element).inputs(modest_element);
}

}  // namespace primref::refs
