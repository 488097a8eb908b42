// Seeds random ops from PyTorch's generators, so that `torch.manual_seed`, `torch.set_rng_state`
// and `generator=` arguments govern them.
#pragma once

#include <cstdint>

#include "python/bindings.hpp"

namespace primref::python {

/// Makes `draw_torch_seed` use a `torch.Generator` on this thread. Null stands for the default one.
class GeneratorScope {
 public:
  explicit GeneratorScope(nb::handle generator);
  GeneratorScope(const GeneratorScope&) = delete;
  GeneratorScope& operator=(const GeneratorScope&) = delete;
  ~GeneratorScope();

 private:
  PyObject* outer_;
};

/// A seed that follows from the generator's state, which it moves on. It takes the GIL.
std::uint64_t draw_torch_seed();

}  // namespace primref::python
