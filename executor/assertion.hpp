// The error of a failed `prims::assert_all`, which reads the same on every backend.
#pragma once

#include <string>

#include "decomp/prim_graph.hpp"

namespace primref {

[[noreturn]] inline void raise_assertion(const Node& assertion, const Scalar& witness) {
  std::string message = assertion.attribute("message").string();
  if (const std::size_t slot = message.find("{}"); slot != std::string::npos) {
    message.replace(slot, 2, to_string(witness));
  }
  const bool is_index_error = assertion.attribute("is_index_error").to<bool>();
  throw Error(is_index_error ? ErrorKind::Index : ErrorKind::Invalid, message)
      .within(assertion.origin);
}

}  // namespace primref
