// Reads the specs by which PyTorch flattens nested arguments and results.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/json.hpp"
#include "primref/exported.hpp"

namespace primref::pt2 {

/// Fills in `arguments` and `results` from the JSON of the graph module.
void read_nestings(const io::Json& module, ExportedProgram& program);

/// Each leaf, with the keys that lead to it joined by dots after `path`.
std::vector<std::pair<std::string, Nesting*>> leaves_of(Nesting& nesting, const std::string& path);

}  // namespace primref::pt2
