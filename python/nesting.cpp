#include "python/nesting.hpp"

#include <algorithm>

#include "python/plain_values.hpp"

namespace primref::python {
namespace {

template <class... Shown>
void check_call(bool holds, std::string_view pattern, const Shown&... values) {
  if (!holds) {
    throw nb::type_error(format_message(pattern, {Quoted(values)...}).c_str());
  }
}

bool is_input(const Nesting& nesting) {
  return nesting.kind == Nesting::Kind::Leaf && !nesting.fixed;
}

bool has_inputs(const Nesting& nesting) {
  return is_input(nesting) || std::ranges::any_of(nesting.children, has_inputs);
}

void flatten(const Nesting& nesting, nb::handle object, const std::string& path, nb::list& leaves) {
  if (nesting.fixed) {
    const nb::object fixed = plain_to(*nesting.fixed);
    const bool comparable = !nb::hasattr(object, "__dlpack__");
    check(comparable && object.equal(fixed), "export fixed argument '{}' at {}, but it is {}", path,
          *nesting.fixed, comparable ? nb::repr(object).c_str() : "a tensor");
    return;
  }
  if (nesting.kind == Nesting::Kind::Leaf) {
    leaves.append(object);
    return;
  }
  const bool is_keyed = nesting.kind == Nesting::Kind::Dict;
  const bool is_mapping = is_keyed && nb::hasattr(object, "keys");
  const std::size_t count = nesting.children.size();
  if (is_keyed) {
    check_call(!is_mapping || nb::len(object) == count, "argument '{}' must have just the keys {}",
               path, nesting.keys);
  } else {
    check_call(
        (PyTuple_Check(object.ptr()) || PyList_Check(object.ptr())) && nb::len(object) == count,
        "argument '{}' must be a tuple or list of {}", path, count);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const nb::object key = plain_to(nesting.keys[i]);
    const nb::str name(key);
    nb::object child;
    if (is_keyed) {  // Without keys, it is a dataclass.
      check_call(is_mapping ? PySequence_Contains(object.ptr(), key.ptr()) == 1
                            : nb::hasattr(object, name),
                 "argument '{}' must have the keys {}", path, nesting.keys);
      child = is_mapping ? nb::object(object[key]) : nb::getattr(object, name);
    } else {
      child = object[i];
    }
    flatten(nesting.children[i], child, path + "." + name.c_str(), leaves);
  }
}

}  // namespace

bool takes_inputs_in_order(const ExportedProgram& program) {
  const std::vector<Nesting>& arguments = program.arguments.children;
  return std::ranges::find_if_not(arguments, is_input) - arguments.begin() ==
         std::ssize(program.inputs);
}

nb::tuple flatten_arguments(const ExportedProgram& program, const nb::tuple& args,
                            nb::handle kwargs) {
  const Nesting& arguments = program.arguments;
  check_call(args.size() <= arguments.keys.size(), "the program takes the arguments {}, but got {}",
             arguments.keys, args.size());
  const nb::dict named = kwargs.is_valid() ? nb::borrow<nb::dict>(kwargs) : nb::dict();
  for (const auto [key, value] : named) {
    const Value name = nb::str(key).c_str();
    const auto found = std::ranges::find_if(arguments.keys, [&](auto& k) { return k.is(name); });
    check_call(found != arguments.keys.end(), "the program takes the arguments {}, but got {}",
               arguments.keys, name);
    check_call(static_cast<std::size_t>(found - arguments.keys.begin()) >= args.size(),
               "argument {} is given twice", name);
  }
  nb::list leaves;
  for (std::size_t i = 0; i < arguments.children.size(); ++i) {
    const std::string& name = arguments.keys[i].string();
    if (i < args.size()) {
      flatten(arguments.children[i], args[i], name, leaves);
    } else if (named.contains(name.c_str())) {
      flatten(arguments.children[i], named[name.c_str()], name, leaves);
    } else {
      check_call(!has_inputs(arguments.children[i]), "argument '{}' is missing", name);
    }
  }
  return nb::tuple(leaves);
}

nb::object as_container(const Nesting& nesting, nb::tuple children) {
  if (nesting.kind == Nesting::Kind::Tuple) {
    return children;
  }
  if (nesting.kind == Nesting::Kind::List) {
    return nb::list(children);
  }
  nb::dict container;
  for (std::size_t i = 0; i < nesting.keys.size(); ++i) {
    container[plain_to(nesting.keys[i])] = children[i];
  }
  return container;
}

}  // namespace primref::python
