// `primref backend new`.

#include <fmt/format.h>

#include <filesystem>
#include <memory>

#include "cli/commands.hpp"
#include "io/file.hpp"
#include "primref/core/error.hpp"

namespace primref::cli {
namespace {

// In these, `{}` stands for the backend's name.
constexpr std::string_view kMesonBuild =
    R"(project('{}', 'c', default_options: ['c_std=c23', 'optimization=2', 'warning_level=2'])

backend = shared_module(
  meson.project_name(),
  'backend.c',
  c_args: '-DBACKEND_NAME="@0@"'.format(meson.project_name()),
  dependencies: dependency('primref-plugin'),
  gnu_symbol_visibility: 'hidden',
)

primref = find_program('primref')
check = ['check', '--backend', backend, '--dtype', 'float32']
# With --strict a missing kernel fails, so list each prim here once it is written.
test('written prims', primref, args: check + ['--strict', 'prims::add'], timeout: 600)
test('ops on them', primref, args: check + ['add.Tensor'], timeout: 600)
)";

constexpr std::string_view kSource =
    R"(/* A primref backend. `primref plan --backend LIBRARY` says which kernel to write next. */

#include <primref/plugin.h>

enum { ADD_FLOAT32 };

static bool is_float32(const DLTensor* tensor) {
  return tensor->dtype.code == kDLFloat && tensor->dtype.bits == 32;
}

/* What this declines runs on primref's interpreter. */
static int32_t find_kernel(const PrimrefCall* call) {
  if (strcmp(call->op, "add") == 0 && is_float32(&call->inputs[0])) {
    return ADD_FLOAT32;
  }
  return PRIMREF_DECLINED;
}

/* The operands of an elementwise prim have one shape and one dtype. */
static void add_float32(const PrimrefCall* call) {
  const float* a = call->inputs[0].data;
  const float* b = call->inputs[1].data;
  float* sum = call->outputs[0].data;
  const int64_t count = primref_element_count(&call->outputs[0]);
  for (int64_t i = 0; i < count; ++i) {
    sum[i] = a[i] + b[i];
  }
}

static int run(int32_t kernel, const PrimrefCall* call) {
  switch (kernel) {
    case ADD_FLOAT32:
      add_float32(call);
      return 0;
    default:
      return 1;
  }
}

const PrimrefBackend* primref_backend() {
  static const PrimrefBackend backend = {
      .abi_version = PRIMREF_PLUGIN_ABI,
      .flags = PRIMREF_CONTIGUOUS_ONLY,
      .name = BACKEND_NAME,
      .find_kernel = find_kernel,
      .run = run,
  };
  return &backend;
}
)";

Status write_project(const std::string& name) {
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  check(!name.empty() && name.find_first_not_of(kAllowed) == std::string::npos && name[0] != '-',
        "a backend's name may have letters, digits, '_' and '-', but is '{}'", name);
  check(!std::filesystem::exists(name), ErrorKind::File, "{} exists already", name);
  std::filesystem::create_directory(name);
  io::write_file(name + "/meson.build", {format_message(kMesonBuild, {name})});
  io::write_file(name + "/backend.c", {kSource});
  fmt::println(
      "Wrote {0}/. Next:\n  cd {0} && meson setup build && meson test -C build\n"
      "  primref plan --backend build/lib{0}.so",
      name);
  return Status::Success;
}

}  // namespace

Command new_backend_command() {
  const auto name = std::make_shared<std::string>();
  return {"backend new",
          "Write a meson project for a plug-in, with one prim and its tests",
          {{"name", name.get(), "The backend's name, and the new folder's", true}},
          [name] { return write_project(*name); }};
}

}  // namespace primref::cli
