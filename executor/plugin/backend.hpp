// Makes a `Backend` of a plug-in.
#pragma once

#include <memory>

#include "executor/backend.hpp"
#include "primref/executor/plugin.hpp"

namespace primref {

/// The result is also a `Claimant`.
std::unique_ptr<Backend> make_plugin_backend(std::shared_ptr<const Plugin> plugin);

}  // namespace primref
