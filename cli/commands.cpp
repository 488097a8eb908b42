#include "cli/commands.hpp"

namespace primref::cli {

std::vector<Command> all_commands() {
  return {
      check_command(),
      ops_command(),
  };
}

}  // namespace primref::cli
