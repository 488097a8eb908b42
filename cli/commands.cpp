#include "cli/commands.hpp"

namespace primref::cli {

std::vector<Command> all_commands() {
  return {
      check_command(), decompose_command(), docs_command(),   inspect_command(), merge_command(),
      ops_command(),   prims_command(),     replay_command(), run_command(),     shapes_command(),
  };
}

}  // namespace primref::cli
