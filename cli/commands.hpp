// The subcommands of `primref`. Each has a file of its own.
#pragma once

#include <vector>

#include "cli/command.hpp"

namespace primref::cli {

std::vector<Command> all_commands();

Command bisect_command();
Command check_command();
Command decompose_command();
Command docs_command();
Command inspect_command();
Command merge_command();
Command new_backend_command();
Command ops_command();
Command plan_command();
Command prims_command();
Command replay_command();
Command run_command();
Command shapes_command();

}  // namespace primref::cli
