// How a subcommand describes itself. Only main.cpp includes the flag parser, which is slow to
// build.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace primref::cli {

enum class Status : std::uint8_t {
  Success = 0,
  /// The command ran, and found that something it checked is wrong.
  FaultFound = 1,
  /// Bad usage, bad input, or any other error.
  CouldNotRun = 2,
};

struct Option {
  /// "--name" or "-n,--name". Without dashes it is positional.
  std::string names;
  /// Where the value goes. What is there beforehand is the default, and a bool is a flag.
  std::variant<bool*, std::int64_t*, double*, std::string*, std::vector<std::string>*> target;
  std::string help;
  bool required = false;
};

struct Command {
  /// "run", or "backend new" for one within a group.
  std::string name;
  std::string help;
  std::vector<Option> options;
  /// Owns whatever the options point to. An exception is printed, and gives `CouldNotRun`.
  std::function<Status()> run;
};

}  // namespace primref::cli
