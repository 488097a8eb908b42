// `primref decompose` and `primref shapes`.

#include <fmt/base.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>

#include "cli/commands.hpp"
#include "primref/exported.hpp"
#include "primref/graph/passes.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/graph/text.hpp"

namespace primref::cli {
namespace {

struct Options {
  std::string file;
  std::string format = "text";
  std::string target = "prims";
  std::vector<std::string> keep;
  bool functional = false;
  bool simplify = false;
};

std::string read_text(const std::string& file) {
  std::ifstream stream;
  if (file != "-") {
    check(!std::filesystem::is_directory(file), ErrorKind::File, "it is a folder");
    stream.open(file, std::ios::binary);
    check(stream.is_open(), ErrorKind::File, "{}", std::generic_category().message(errno));
  }
  std::ostringstream text;
  text << (file == "-" ? std::cin.rdbuf() : stream.rdbuf());
  return std::move(text).str();
}

/// A pipe is left alone, since it can only be read once.
bool is_zip(const std::string& file) {
  std::string start(2, '\0');
  return file.ends_with(".pt2") || (std::filesystem::is_regular_file(file) &&
                                    std::ifstream(file).read(start.data(), 2) && start == "PK");
}

Graph read_graph(const Options& options) {
  check(options.format == "text" || options.format == "torchscript" || options.format == "dot",
        "--format must be text, torchscript or dot, but is '{}'", options.format);
  if (is_zip(options.file)) {
    return read_pt2(options.file).graph;
  }
  try {
    return parse_graph(read_text(options.file));
  } catch (const Error& error) {
    throw error.within(options.file);
  }
}

void print(const Graph& graph, const Options& options) {
  const Literals literals = options.format == "text" ? Literals::Inline : Literals::Nodes;
  fmt::print("{}", options.format == "dot" ? to_graphviz(graph) : to_string(graph, literals));
}

Status print_decomposed(const Options& options) {
  check(options.target == "prims" || options.target == "core" || options.target == "none",
        "--to must be prims, core or none, but is '{}'", options.target);
  const OpFilter keep = ops_named(options.keep);
  Graph graph = read_graph(options);
  if (options.target != "none") {
    graph = options.target == "core" ? decompose_to_core_aten(graph, keep) : decompose(graph, keep);
  }
  if (options.functional) {
    graph = remove_mutation(graph);
  }
  if (options.simplify) {
    propagate_constants(graph);
    eliminate_common_subexpressions(graph);
    eliminate_dead_code(graph);
  }
  print(graph, options);
  return Status::Success;
}

Status print_shapes(const Options& options) {
  Graph graph = read_graph(options);
  std::vector<Assumption> assumptions;
  try {
    assumptions = infer_shapes(graph);
  } catch (const Error& error) {
    fmt::println(stderr, "primref: {}: {}", options.file, error.what());
    return Status::FaultFound;
  }
  print(graph, options);
  for (const auto& [condition, node] : assumptions) {
    fmt::println("{} assumes {}, for {}", options.format == "dot" ? "//" : "#",
                 to_string(condition), node);
  }
  return Status::Success;
}

std::vector<Option> common_options(Options& options) {
  return {
      {"file", &options.file, "IR text or a .pt2 file, or - for IR text on standard input", true},
      {"--format", &options.format,
       "text, torchscript (with a node for each constant), or dot (for Graphviz)"},
  };
}

}  // namespace

Command decompose_command() {
  const auto options = std::make_shared<Options>();
  std::vector<Option> all = common_options(*options);
  all.insert(all.end(),
             {
                 {"--to", &options->target, "prims, core (Core ATen), or none"},
                 {"--keep", &options->keep, "An op to leave whole, such as aten::linear"},
                 {"--functional", &options->functional, "Then remove mutation"},
                 {"--simplify", &options->simplify,
                  "Then fold constants, share repeated work and drop dead code"},
             });
  return {"decompose", "Print a graph decomposed to prims", all,
          [options] { return print_decomposed(*options); }};
}

Command shapes_command() {
  const auto options = std::make_shared<Options>();
  return {"shapes", "Print a graph with the type of each value, and what they assume",
          common_options(*options), [options] { return print_shapes(*options); }};
}

}  // namespace primref::cli
