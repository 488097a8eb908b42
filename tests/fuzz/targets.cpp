#include "tests/fuzz/targets.hpp"

#include <miniz.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "decomp/pt2/formula.hpp"
#include "io/file.hpp"
#include "primref/graph/passes.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/graph/text.hpp"
#include "primref/primref.hpp"
#include "validate/cases/schedule.hpp"

namespace primref::fuzz {
namespace {

using Inputs = std::vector<std::string>;

void expect(bool holds, const std::string& problem) {
  if (!holds) {
    throw std::logic_error(problem);
  }
}

/// The path of a file in memory that holds `contents` until the next call.
std::string file_with(std::string_view contents) {
  static const int file = memfd_create("fuzz", 0);
  expect(ftruncate(file, 0) == 0 &&
             pwrite(file, contents.data(), contents.size(), 0) == std::ssize(contents),
         "cannot write the input");
  return "/proc/self/fd/" + to_string(file);
}

std::string contents_of(const std::string& path) { return std::string(io::map_file(path).text()); }

/// Every `step`th op.
std::vector<const Operator*> some_ops(std::size_t step) {
  std::vector<const Operator*> ops = builtin_ops().all();
  std::erase_if(ops, [step, count = 0U](const Operator*) mutable { return count++ % step != 0; });
  return ops;
}

void read_elements(const Tensor& x) { format_values(x); }

void schema(std::string_view input) {
  const std::string printed = to_string(parse_schema(input));
  expect(to_string(parse_schema(printed)) == printed, "it does not round-trip: " + printed);
}

Inputs schema_seeds() {
  Inputs seeds = {"a::b(Dict(str, (int, t[])) x, Tensor(a! -> *)[] y, complex z=1j, ...) -> ..."};
  for (const Operator* op : some_ops(20)) {
    seeds.push_back(to_string(op->schema()));
  }
  return seeds;
}

void analyse(Graph graph) {
  to_graphviz(graph);
  infer_shapes(graph);
  to_string(decompose(graph));
  graph = remove_mutation(graph);
  eliminate_common_subexpressions(graph);
  eliminate_dead_code(graph);
}

void ir_text(std::string_view input) {
  const Graph graph = parse_graph(input);
  const std::string printed = to_string(graph);
  expect(to_string(parse_graph(printed)) == printed, "it does not round-trip: " + printed);
  analyse(graph);
}

Inputs ir_seeds() {
  Inputs seeds;
  for (const auto& entry : std::filesystem::directory_iterator(PRIMREF_TESTS "/python/ir")) {
    seeds.push_back(contents_of(entry.path()));
  }
  std::ranges::sort(seeds);
  return seeds;
}

void formula(std::string_view input) {
  pt2::evaluate_formula(input, [](const std::string& name) { return Scalar(name.size()); });
}

Inputs formula_seeds() {
  return {"Add(Integer(-1), FloorDiv(Symbol('s0', positive=True), Integer(2)), Pow(s1, 2))",
          "not L['x'][0].size()[1] % 2 == 7 or s0 << 3 > 1.5e3 and -s0 // 2 != 2**s1",
          "math.ceil(s0 / 2) + round(2.5) + max(1, s0, 9223372036854775807) >> abs(-1)"};
}

/// An archive with `parts` as the program and the two tables of tensors, which byte 1 separates.
std::string archive_of(std::string_view parts) {
  mz_zip_archive zip{};
  mz_zip_writer_init_heap(&zip, 0, 0);
  const auto add = [&](const std::string& name, std::string_view data) {
    mz_zip_writer_add_mem(&zip, name.c_str(), data.data(), data.size(), MZ_NO_COMPRESSION);
  };
  add("archive_format", "pt2");
  add("archive_version", "0");
  add("byteorder", "little");
  for (const char* name : {"models/model.json", "data/weights/model_weights_config.json",
                           "data/constants/model_constants_config.json"}) {
    const std::string_view part = parts.substr(0, parts.find('\1'));
    add(name, part);
    parts.remove_prefix(std::min(part.size() + 1, parts.size()));
  }
  for (int i = 0; i < 4; ++i) {
    add("data/weights/weight_" + to_string(i), std::string(256, 0));
    add("data/constants/tensor_" + to_string(i), std::string(256, 0));
  }
  void* data = nullptr;
  std::size_t size = 0;
  mz_zip_writer_finalize_heap_archive(&zip, &data, &size);
  std::string bytes(static_cast<char*>(data), size);
  mz_free(data);
  mz_zip_writer_end(&zip);
  return bytes;
}

/// Takes a whole archive, or what `archive_of` takes: a change to the JSON would break a checksum.
void exported_program(std::string_view input) {
  const Program program(
      file_with(input.starts_with("PK") ? std::string(input) : archive_of(input)));
  analyse(program.exported().graph);
  Values examples;
  for (const ExportedProgram::Input& each : program.exported().inputs) {
    check(each.type.dtype && each.example.extent() < 1 << 12, "this is no small tensor");
    const Tensor example = Tensor::allocate(*each.type.dtype, each.example);
    std::fill_n(example.storage()->data(), example.storage()->bytes().value(), std::byte{});
    examples.emplace_back(example);
  }
  program.exported().check_inputs(examples);
  program.function().plan(examples);
}

/// pt2_seeds.py exports more.
Inputs exported_program_seeds() {
  const std::string parts =
      contents_of(PRIMREF_TESTS "/fuzz/relu.json") + "\1{\"config\": {}}\1{\"config\": {}}";
  return {parts, archive_of(parts)};
}

void tensor_file(std::string_view input) {
  if (input.starts_with("\x93")) {
    return read_elements(read_npy(file_with(input)));
  }
  for (const auto& [name, tensor] : read_safetensors(file_with(input))) {
    read_elements(tensor);
  }
}

Inputs tensor_file_seeds() {
  const std::string path = std::filesystem::temp_directory_path() / ("seed" + to_string(getpid()));
  Inputs seeds;
  for (const DType dtype : {DType::Bool, DType::Int16, DType::Float32, DType::Complex64}) {
    const Tensor x = Tensor::of(dtype, {2, 1, 2}, {0, 1, 1, 0});
    write_npy(path, x);
    seeds.push_back(contents_of(path));
    write_safetensors(path, {{"x", x}, {"y", Tensor::of(DType::Int64, {}, {7})}});
    seeds.push_back(contents_of(path));
  }
  std::filesystem::remove(path);
  return seeds;
}

void case_file(std::string_view input) {
  const validate::SavedCase saved = validate::parse_case_file(input);
  std::ranges::for_each(tensors_in(saved.arguments), read_elements);
  const std::string printed = validate::to_case_file(*saved.op, saved.arguments);
  const validate::SavedCase again = validate::parse_case_file(printed);
  expect(validate::to_case_file(*again.op, again.arguments) == printed,
         "it does not round-trip: " + printed);
}

Inputs case_file_seeds() {
  Inputs seeds;
  for (const Operator* op : some_ops(50)) {
    if (const auto made = validate::small_case(*op, validate::dtypes_to_check(*op).back(), 0, 0)) {
      seeds.push_back(validate::to_case_file(*op, made->arguments));
    }
  }
  return seeds;
}

Inputs call_seeds() {
  Inputs seeds;
  for (std::size_t number = 0; number < builtin_ops().all().size(); ++number) {
    seeds.push_back({static_cast<char>(number / 256), static_cast<char>(number), 8, 0, 0, 0, 0, 0});
  }
  return seeds;
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all = {
      {"schema", schema, schema_seeds},
      {"ir", ir_text, ir_seeds},
      {"formula", formula, formula_seeds},
      {"pt2", exported_program, exported_program_seeds},
      {"tensor_file", tensor_file, tensor_file_seeds},
      {"case_file", case_file, case_file_seeds},
      {"call", call_op, call_seeds},
  };
  return all;
}

bool accepts(const Target& target, std::string_view input) {
  try {
    target.run(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace primref::fuzz
