#include "cli/tensor_arguments.hpp"

#include <algorithm>
#include <filesystem>

#include "core/scanner.hpp"
#include "primref/tensor_files.hpp"

namespace primref::cli {
namespace {

bool is_npy(const std::string& path) {
  check(path.ends_with(".npy") || path.ends_with(".safetensors"),
        "{}: a tensor file's name must end in .npy or .safetensors", path);
  return path.ends_with(".npy");
}

/// Splits `NAME=TEXT`. An `=` after a slash is part of a path, so `./a=b.npy` has no name.
std::pair<std::string, std::string> split_name(const std::string& argument) {
  const std::size_t sign = argument.find_first_of("=/");
  if (sign == std::string::npos || argument[sign] == '/') {
    return {"", argument};
  }
  return {argument.substr(0, sign), argument.substr(sign + 1)};
}

Value read_named(const std::string& name, const std::string& text) {
  if (text.ends_with(".npy")) {
    return read_npy(text);
  }
  if (text.ends_with(".safetensors")) {
    const NamedTensors tensors = read_safetensors(text);
    const auto found = std::ranges::find(tensors, name, &NamedTensors::value_type::first);
    check(found != tensors.end() || tensors.size() == 1, "{} has no tensor '{}'", text, name);
    return (found != tensors.end() ? *found : tensors.front()).second;
  }
  Scanner scanner(text);
  const bool is_number = text.find_first_not_of("0123456789+-.e") == std::string::npos;
  const Scalar number = is_number ? scanner.number() : 0;
  check(scanner.at_end(), "input '{}' must be a .npy file, a .safetensors file or a number, not {}",
        name, text);
  return number;
}

Tensor as_tensor(const Value& output) {
  return output.is_scalar() ? Tensor::of(output.scalar().dtype(), {}, {output.scalar()})
                            : output.tensor();
}

}  // namespace

Values read_inputs(const std::vector<std::string>& arguments, const Program& program) {
  Values positional;
  Keywords named;
  for (const std::string& argument : arguments) {
    const auto [name, text] = split_name(argument);
    if (!name.empty()) {
      named.emplace_back(name, read_named(name, text));
    } else if (is_npy(text)) {
      positional.emplace_back(read_npy(text));
    } else {
      const NamedTensors tensors = read_safetensors(text);
      named.insert(named.end(), tensors.begin(), tensors.end());
    }
  }
  return program.bind(positional, named);
}

std::vector<Destination> parse_destinations(const std::vector<std::string>& arguments,
                                            const std::vector<std::string>& names) {
  std::vector<Destination> destinations;
  for (const std::string& argument : arguments) {
    const auto [name, path] = split_name(argument);
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    check(std::filesystem::is_directory(folder), "{}: there is no such folder", path);
    check(!std::ranges::contains(destinations, path, &Destination::path),
          "{} is given twice; without NAME=, a .safetensors file takes all outputs", path);
    Destination& destination = destinations.emplace_back(path);
    if (is_npy(path) && name.empty()) {
      check(names.size() == 1,
            "{} holds one tensor, but the outputs are {}: write NAME={}, or use .safetensors", path,
            names, path);
      destination.output = 0;
    } else if (!name.empty()) {
      destination.output = std::ranges::find(names, name) - names.begin();
      check(destination.output < names.size(), "there is no output '{}'; the outputs are {}", name,
            names);
    }
  }
  return destinations;
}

void write_outputs(const Destination& destination, const std::vector<std::string>& names,
                   const Values& outputs) {
  NamedTensors tensors;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (destination.output ? destination.output == i
                           : outputs[i].is_tensor() || outputs[i].is_scalar()) {
      tensors.emplace_back(names[i], as_tensor(outputs[i]));
    }
  }
  if (is_npy(destination.path)) {
    write_npy(destination.path, tensors.front().second);
  } else {
    write_safetensors(destination.path, tensors);
  }
}

}  // namespace primref::cli
