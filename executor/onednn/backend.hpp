// The default backend: oneDNN for what it does right and fast, and fused loops for the rest.
#pragma once

#include <memory>

#include "executor/backend.hpp"

namespace primref {

std::unique_ptr<Backend> make_onednn_backend();

}  // namespace primref
