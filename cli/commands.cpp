#include "cli/commands.hpp"

namespace primref::cli {

std::vector<Command> all_commands() {
  return {
      bisect_command(),  check_command(), decompose_command(),   docs_command(),
      inspect_command(), merge_command(), new_backend_command(), ops_command(),
      plan_command(),    prims_command(), replay_command(),      run_command(),
      shapes_command(),
  };
}

}  // namespace primref::cli
