// The command line's names for a program's inputs and outputs: `FILE` and `NAME=FILE`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "primref/executor/program.hpp"

namespace primref::cli {

Values read_inputs(const std::vector<std::string>& arguments, const Program& program);

struct Destination {
  std::string path;
  /// Empty if the file takes all outputs.
  std::optional<std::size_t> output;
};

/// `names` are the outputs' names. This runs first, so that a typing error does not cost a run.
std::vector<Destination> parse_destinations(const std::vector<std::string>& arguments,
                                            const std::vector<std::string>& names);
void write_outputs(const Destination& destination, const std::vector<std::string>& names,
                   const Values& outputs);

}  // namespace primref::cli
