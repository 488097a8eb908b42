// A backend written in C++, in this process. primref/plugin.h describes the calls that it gets.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "primref/core/dtype.hpp"
#include "primref/plugin.h"

#pragma GCC visibility push(default)
namespace primref {

/// The members mean what those of `PrimrefBackend` do, but report errors by throwing. They are
/// called from every thread that uses the runtime. Give an instance as `RuntimeOptions::plugin`.
class Plugin {
 public:
  struct Traits {
    std::string name;
    /// Any of `PrimrefFlag`.
    std::uint32_t flags = 0;
    std::vector<std::string> claimed_ops = {};
    /// Whether it overrides the four members for memory.
    bool has_own_memory = false;
    DLDevice device = {kDLCPU, 0};
  };

  explicit Plugin(Traits traits) : traits_(std::move(traits)) {}
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  virtual ~Plugin() = default;

  const Traits& traits() const { return traits_; }

  virtual std::int32_t find_kernel(const PrimrefCall& call) const = 0;
  virtual void run(std::int32_t kernel, const PrimrefCall& call) const = 0;
  /// Hears, while planning, of each call that is left to the interpreter.
  virtual void on_fallback(const PrimrefCall& /*call*/) const {}

  virtual void* allocate(std::int64_t bytes) const;
  virtual void release(void* buffer) const noexcept;
  virtual void copy_to_device(void* buffer, std::int64_t offset, const void* host,
                              std::int64_t bytes) const;
  virtual void copy_to_host(void* host, void* buffer, std::int64_t offset,
                            std::int64_t bytes) const;

 private:
  Traits traits_;
};

/// Hands everything on to another plug-in. Derive from it to change or watch a part.
class ForwardingPlugin : public Plugin {
 public:
  ForwardingPlugin(std::shared_ptr<const Plugin> inner, Traits traits)
      : Plugin(std::move(traits)), inner_(std::move(inner)) {}
  explicit ForwardingPlugin(const std::shared_ptr<const Plugin>& inner)
      : ForwardingPlugin(inner, inner->traits()) {}

  std::int32_t find_kernel(const PrimrefCall& call) const override;
  void run(std::int32_t kernel, const PrimrefCall& call) const override;
  void on_fallback(const PrimrefCall& call) const override;
  void* allocate(std::int64_t bytes) const override;
  void release(void* buffer) const noexcept override;
  void copy_to_device(void* buffer, std::int64_t offset, const void* host,
                      std::int64_t bytes) const override;
  void copy_to_host(void* host, void* buffer, std::int64_t offset,
                    std::int64_t bytes) const override;

 private:
  std::shared_ptr<const Plugin> inner_;
};

/// Whether a backend's name is a library's path: it has a slash or a dot.
bool is_plugin_path(const std::string& backend);
/// Runs the library's code. It stays loaded until the process ends.
std::shared_ptr<const Plugin> load_plugin(const std::string& path);

/// What this thread is running in a plug-in, or null. A signal handler may ask.
const char* running_plugin_call() noexcept;

DLDataType dlpack_dtype(DType dtype);
DType dtype_of(const DLTensor& tensor);
/// Such as "add(float32[2, 3], float32[2, 3]) -> float32[2, 3]".
std::string to_string(const PrimrefCall& call);

}  // namespace primref
#pragma GCC visibility pop
