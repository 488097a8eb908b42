// Between a program's flat inputs and outputs, and Python's tuples, lists and dicts.
#pragma once

#include <vector>

#include "primref/exported.hpp"
#include "python/bindings.hpp"

namespace primref::python {

/// Whether the inputs are simply the first arguments, and the other arguments may be left out.
bool takes_inputs_in_order(const ExportedProgram& program);

/// The object for each of the program's inputs, from the arguments of a call. `kwargs` may be null.
nb::tuple flatten_arguments(const ExportedProgram& program, const nb::tuple& args,
                            nb::handle kwargs);

/// Turns a tuple of `nesting`'s children into the container that it stands for.
nb::object as_container(const Nesting& nesting, nb::tuple children);

/// Builds the containers of `nesting` around what `next_leaf()` gives.
template <class NextLeaf>
nb::object nest(const Nesting& nesting, NextLeaf& next_leaf) {
  if (nesting.kind == Nesting::Kind::Leaf) {
    return next_leaf();
  }
  auto children = nb::steal<nb::tuple>(PyTuple_New(std::ssize(nesting.children)));
  for (std::size_t i = 0; i < nesting.children.size(); ++i) {
    PyTuple_SET_ITEM(children.ptr(), i, nest(nesting.children[i], next_leaf).release().ptr());
  }
  return as_container(nesting, std::move(children));
}

}  // namespace primref::python
