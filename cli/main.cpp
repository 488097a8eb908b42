#include <CLI/CLI.hpp>

#include <iostream>

#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "primref/version.hpp"

namespace primref::cli {
namespace {

void add_option(CLI::App& parser, const Option& option) {
  std::visit(
      [&]<class T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          parser.add_flag(option.names, *target, option.help);
        } else {
          CLI::Option* added = parser.add_option(option.names, *target, option.help);
          added->required(option.required);
          if constexpr (!std::is_same_v<T, std::vector<std::string>>) {
            added->capture_default_str();
          } else if (option.names.starts_with('-')) {
            added->allow_extra_args(false);  // It is repeated, and leaves positionals alone.
          }
        }
      },
      option.target);
}

CLI::App& add_subcommand(CLI::App& parser, const Command& command) {
  const std::size_t space = command.name.find(' ');
  if (space == std::string::npos) {
    return *parser.add_subcommand(command.name, command.help);
  }
  const std::string group = command.name.substr(0, space);
  CLI::App* parent = parser.get_subcommand_no_throw(group);
  parent = parent != nullptr ? parent
                             : parser.add_subcommand(group, command.help)->require_subcommand(1);
  return *parent->add_subcommand(command.name.substr(space + 1), command.help);
}

Status run(int argc, char** argv) {
  CLI::App parser("PyTorch's ATen ops as references on a few primitives.", "primref");
  parser.require_subcommand(1);
  parser.set_version_flag("--version", describe_build);
  Status status = Status::Success;
  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) {
    CLI::App& subcommand = add_subcommand(parser, command);
    for (const Option& option : command.options) {
      add_option(subcommand, option);
    }
    subcommand.callback([&] { status = command.run(); });
  }
  try {
    parser.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return parser.exit(error) == 0 ? Status::Success : Status::CouldNotRun;
  }
  return status;
}

}  // namespace
}  // namespace primref::cli

int main(int argc, char** argv) {
  primref::cli::report_plugin_crashes();
  try {
    return static_cast<int>(primref::cli::run(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "primref: " << error.what() << '\n';
    return static_cast<int>(primref::cli::Status::CouldNotRun);
  }
}
