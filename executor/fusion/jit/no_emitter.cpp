// Where there is no emitter, every instruction stays a tile function.

#include "executor/fusion/jit/emitter.hpp"

namespace primref::fusion::jit {

std::optional<Isa> available_isa() { return std::nullopt; }

std::optional<MachineCode> emit(const Routine& /*routine*/) { return std::nullopt; }

}  // namespace primref::fusion::jit
