// The defaults of `Plugin`, and the plug-in that a shared library is.

#include "primref/executor/plugin.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <mutex>

#include "primref/core/error.hpp"

namespace primref {
namespace {

constexpr std::uint32_t kKnownFlags = PRIMREF_CONTIGUOUS_ONLY | PRIMREF_HALF_THROUGH_FLOAT32 |
                                      PRIMREF_EXPRESS_MISSING_PRIMS | PRIMREF_THREAD_SAFE;

Plugin::Traits traits_of(const PrimrefBackend& table) {
  check(table.abi_version == PRIMREF_PLUGIN_ABI,
        "it was built for plug-in ABI {}, but this primref has ABI {}: rebuild it against this "
        "version's primref/plugin.h",
        table.abi_version, PRIMREF_PLUGIN_ABI);
  check(table.name != nullptr && table.find_kernel != nullptr && table.run != nullptr,
        "its PrimrefBackend must have name, find_kernel and run");
  check((table.flags & ~kKnownFlags) == 0, "it has unknown flags {}", table.flags & ~kKnownFlags);
  const bool allocates = table.allocate != nullptr;
  check((table.release != nullptr) == allocates && (table.copy_to_device != nullptr) == allocates &&
            (table.copy_to_host != nullptr) == allocates,
        "it must have all of allocate, release, copy_to_device and copy_to_host, or none");
  Plugin::Traits traits{table.name, table.flags, {}, allocates};
  if (allocates) {
    traits.device = table.device;
  }
  for (const char* const* op = table.claimed_ops; op != nullptr && *op != nullptr; ++op) {
    traits.claimed_ops.emplace_back(*op);
  }
  return traits;
}

class LoadedPlugin final : public Plugin {
 public:
  explicit LoadedPlugin(const PrimrefBackend& table) : Plugin(traits_of(table)), table_(table) {}

  std::int32_t find_kernel(const PrimrefCall& call) const override {
    const auto held = lock();
    return table_.find_kernel(&call);
  }

  void run(std::int32_t kernel, const PrimrefCall& call) const override {
    const auto held = lock();
    expect_success(table_.run(kernel, &call), "the kernel");
  }

  void* allocate(std::int64_t bytes) const override {
    const auto held = lock();
    void* buffer = nullptr;
    expect_success(table_.allocate(bytes, &buffer), "allocate");
    return buffer;
  }

  void release(void* buffer) const noexcept override {
    const auto held = lock();
    table_.release(buffer);
  }

  void copy_to_device(void* buffer, std::int64_t offset, const void* host,
                      std::int64_t bytes) const override {
    const auto held = lock();
    expect_success(table_.copy_to_device(buffer, offset, host, bytes), "copy_to_device");
  }

  void copy_to_host(void* host, void* buffer, std::int64_t offset,
                    std::int64_t bytes) const override {
    const auto held = lock();
    expect_success(table_.copy_to_host(host, buffer, offset, bytes), "copy_to_host");
  }

 private:
  /// One lock serves all, since several runtimes may have loaded the same library.
  std::unique_lock<std::mutex> lock() const {
    static std::mutex mutex;
    return (table_.flags & PRIMREF_THREAD_SAFE) != 0 ? std::unique_lock<std::mutex>()
                                                     : std::unique_lock(mutex);
  }

  void expect_success(int code, const char* entry) const {
    if (code != 0) {
      const char* words = table_.describe_error != nullptr ? table_.describe_error(code) : nullptr;
      fail("{} of backend {} gave error code {}{}", entry, traits().name, code,
           words != nullptr ? std::string(": ") + words : "");
    }
  }

  PrimrefBackend table_;
};

[[noreturn]] void fail_for_memory(const Plugin& plugin) {
  fail("backend {} has its own memory, so it must override allocate, release and both copies",
       plugin.traits().name);
}

}  // namespace

void* Plugin::allocate(std::int64_t /*bytes*/) const { fail_for_memory(*this); }

void Plugin::release(void* /*buffer*/) const noexcept {}

void Plugin::copy_to_device(void* /*buffer*/, std::int64_t /*offset*/, const void* /*host*/,
                            std::int64_t /*bytes*/) const {
  fail_for_memory(*this);
}

void Plugin::copy_to_host(void* /*host*/, void* /*buffer*/, std::int64_t /*offset*/,
                          std::int64_t /*bytes*/) const {
  fail_for_memory(*this);
}

std::int32_t ForwardingPlugin::find_kernel(const PrimrefCall& call) const {
  return inner_->find_kernel(call);
}

void ForwardingPlugin::run(std::int32_t kernel, const PrimrefCall& call) const {
  inner_->run(kernel, call);
}

void ForwardingPlugin::on_fallback(const PrimrefCall& call) const { inner_->on_fallback(call); }

void* ForwardingPlugin::allocate(std::int64_t bytes) const { return inner_->allocate(bytes); }

void ForwardingPlugin::release(void* buffer) const noexcept { inner_->release(buffer); }

void ForwardingPlugin::copy_to_device(void* buffer, std::int64_t offset, const void* host,
                                      std::int64_t bytes) const {
  inner_->copy_to_device(buffer, offset, host, bytes);
}

void ForwardingPlugin::copy_to_host(void* host, void* buffer, std::int64_t offset,
                                    std::int64_t bytes) const {
  inner_->copy_to_host(host, buffer, offset, bytes);
}

bool is_plugin_path(const std::string& backend) {
  return backend.find_first_of("/.") != std::string::npos;
}

std::shared_ptr<const Plugin> load_plugin(const std::string& path) try {
  std::error_code ignored;
  check(std::filesystem::is_regular_file(path, ignored), "there is no such file");
  // With an absolute path, the loader does not search for another library of the same name.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail("{}", std::string(dlerror()));
  }
  const auto entry =
      reinterpret_cast<decltype(&primref_backend)>(dlsym(library, "primref_backend"));
  check(entry != nullptr, "it does not export primref_backend, so it is not a primref plug-in");
  const PrimrefBackend* table = entry();
  check(table != nullptr, "its primref_backend gave NULL");
  return std::make_shared<LoadedPlugin>(*table);
} catch (const Error& error) {
  throw Error(ErrorKind::File, error.what()).within("cannot load backend " + path);
}

}  // namespace primref
