#include "executor/fusion/assembler.hpp"

#include <algorithm>
#include <numeric>

#include "core/element.hpp"
#include "executor/arena.hpp"
#include "executor/fusion/jit/emitter.hpp"
#include "executor/fusion/jit/merging.hpp"

namespace primref::fusion {
namespace {

/// What an instruction of span `Uniform` writes, with the widest lanes.
constexpr std::int64_t kUniformBytes = kVectorBytes / 4 * 8;

/// Shorter rows are packed, so that instructions can run over them as one. Longer ones are aligned.
constexpr std::int64_t kShortestPaddedRow = 64;

/// Shorter loops are over before their machine code could be written.
constexpr std::int64_t kCyclesWorthMachineCode = 1000;

/// A position's strides count elements, and an address's bytes.
std::int64_t unit_of(const Address& address) {
  return address.node == kNoNode ? 1 : item_size(address.dtype);
}

}  // namespace

RegisterId Assembler::add(Register added) {
  registers_.push_back(std::move(added));
  home_.emplace_back();
  return static_cast<RegisterId>(registers_.size() - 1);
}

RegisterId Assembler::constant(DType dtype, const Scalar& value) {
  const auto found = std::ranges::find_if(registers_, [&](const Register& other) {
    return other.constant && other.dtype == dtype && other.constant->is(value);
  });
  return found != registers_.end()
             ? static_cast<RegisterId>(found - registers_.begin())
             : add({.dtype = dtype, .span = Span::Uniform, .constant = value});
}

RegisterId Assembler::emit(Section section, DType dtype, Operation operation) {
  const RegisterId out = add({dtype, operation.span});
  emit_into(section, out, std::move(operation));
  return out;
}

void Assembler::emit_into(Section section, RegisterId out, Operation operation) {
  operation.out = {out};
  const Register& source = registers_[operation.in.front()];
  registers_[out].is_bfloat16 =
      operation.narrow == DType::BFloat16 || (registers_[out].is_spread && source.is_bfloat16) ||
      (operation.kind == Operation::Kind::Convert && source.dtype == DType::BFloat16);
  home_[out] = out == failure_ || operation.accumulates() ? std::nullopt : std::optional(section);
  if (section != Section::epilogue()) {
    stage_count_ = std::max(stage_count_, section.number / 2);
  }
  if (operation.span == Span::Columns && tiling_.rows == 1) {
    operation.span = Span::Full;  // That is the same, and lets it merge with its neighbours.
  }
  sections_[section].push_back(std::move(operation));
}

bool Assembler::is_dense(const Address& address, Span span) const {
  return span != Span::Uniform &&
         address.strides[span == Span::Rows ? tiling_.row_axis : tiling_.column_axis] == 1;
}

bool Assembler::try_redirect(RegisterId id, Section section, Span span, const Address& address) {
  Register& value = registers_[id];
  if (home_[id] != section || value.span != span || value.address || value.is_spread ||
      !is_dense(address, span)) {
    return false;
  }
  value.address = address;
  return true;
}

RegisterId Assembler::accumulator(int stage, DType dtype, Span span, Prim combine) {
  const RegisterId start = constant(dtype, identity_of(combine, dtype));
  const RegisterId running = add({dtype, span});
  const RegisterId saved = add({dtype, span});
  accumulators_.push_back(
      {stage,
       {Operation::Kind::Move, move_function(item_size(dtype)), span, {start}, {running}},
       {Operation::Kind::Arithmetic,
        arithmetic_function(combine, dtype),
        span,
        {running, saved},
        {running}}});
  return running;
}

RegisterId Assembler::failure() { return failure_.emplace(add({DType::Int64, Span::Uniform})); }

void Assembler::merge_into_machine_code(const std::vector<Tile>& tiles,
                                        const std::vector<std::int32_t>& positions,
                                        TileProgram& program) {
  const std::optional<jit::Isa> isa = jit::available_isa();
  if (!isa || tiling_.cycles < kCyclesWorthMachineCode) {
    return;
  }
  jit::RegisterFacts facts{registers_, tiles, positions, std::vector<int>(registers_.size()),
                           Ints(registers_.size())};
  const std::vector<std::size_t>& walked =
      tiling_.reduced_order.empty() ? tiling_.kept_order : tiling_.reduced_order;
  for (std::size_t id = 0; id < registers_.size() && !walked.empty(); ++id) {
    if (const std::optional<Address>& address = registers_[id].address) {
      facts.steps[id] =
          address->strides[walked.back()] * tiling_.step(walked.back()) * unit_of(*address);
    }
  }
  for (const auto& [section, list] : sections_) {
    for (const Operation& operation : list) {
      for (const RegisterId input : operation.in) {
        ++facts.readers[input];
      }
    }
  }
  for (auto& [section, list] : sections_) {
    if (section != Section::setup()) {
      jit::merge_operations(list, facts, *isa, program.machine_code);
    }
  }
}

Tile Assembler::tile_of(const Register& value) const {
  const std::int64_t size = item_size(value.dtype);
  if (value.address) {
    const std::int64_t unit = unit_of(*value.address);
    const std::int64_t down = value.address->strides[tiling_.row_axis] * unit;
    const std::int64_t across = value.address->strides[tiling_.column_axis] * unit;
    const auto start = static_cast<std::uintptr_t>(value.address->offset * unit);
    return value.span == Span::Rows ? Tile{start, 0, down} : Tile{start, down, across};
  }
  if (value.is_spread || value.span == Span::Uniform) {
    return {0, value.is_spread ? kVectorBytes : 0, 0};
  }
  const std::int64_t row_bytes = tiling_.columns * size;
  const std::int64_t padded = tiling_.columns < kShortestPaddedRow ? row_bytes : aligned(row_bytes);
  return {0, value.span == Span::Full ? padded : 0, size};
}

std::int64_t Assembler::bytes_of(const Register& value) const {
  switch (value.span) {
    case Span::Full:
      return aligned(tiling_.rows * tile_of(value).row_stride);
    case Span::Columns:
      return aligned(tiling_.columns * item_size(value.dtype));
    case Span::Rows:
      return aligned(tiling_.rows * item_size(value.dtype));
    default:
      return kUniformBytes;
  }
}

/// A register that lives within one section gives its memory back after its last use, and a map may
/// write over an input that it is the last to read.
std::int64_t Assembler::allocate_scratch(std::vector<Tile>& tiles) const {
  std::vector<bool> is_local(registers_.size());
  std::vector<const Operation*> last_use(registers_.size(), nullptr);
  for (std::size_t id = 0; id < registers_.size(); ++id) {
    is_local[id] = home_[id] && !registers_[id].address;
  }
  for (const auto& [section, list] : sections_) {
    for (const Operation& operation : list) {
      for (const RegisterId input : operation.in) {
        last_use[input] = &operation;
        is_local[input] = is_local[input] && home_[input] == section;
      }
    }
  }
  std::int64_t total = 0;
  const auto fresh = [&](const Register& value) {
    return std::exchange(total, total + bytes_of(value));
  };
  for (std::size_t id = 0; id < registers_.size(); ++id) {
    if (!is_local[id] && !registers_[id].address && !registers_[id].constant) {
      tiles[id].start = fresh(registers_[id]);
    }
  }

  std::map<std::int64_t, std::vector<std::uintptr_t>> free_by_size;
  for (const auto& [section, list] : sections_) {
    for (const Operation& operation : list) {
      const Register& out = registers_[operation.out.front()];
      const auto release_inputs = [&](bool overwritable) {
        for (const RegisterId id : operation.in) {
          const Register& in = registers_[id];
          const bool alike = operation.out.size() == 1 && in.span == out.span && !in.is_spread &&
                             in.span != Span::Uniform &&
                             item_size(in.dtype) == item_size(out.dtype);
          if (is_local[id] && last_use[id] == &operation &&
              overwritable == (operation.is_map() && alike)) {
            free_by_size[bytes_of(in)].push_back(tiles[id].start);
            last_use[id] = nullptr;
          }
        }
      };
      release_inputs(true);
      for (const RegisterId id : operation.out) {
        std::vector<std::uintptr_t>& free = free_by_size[bytes_of(registers_[id])];
        if (is_local[id] && free.empty()) {
          tiles[id].start = fresh(registers_[id]);
        } else if (is_local[id]) {
          tiles[id].start = free.back();
          free.pop_back();
        }
      }
      release_inputs(false);
    }
  }
  return total;
}

std::vector<TileProgram::Level> Assembler::levels(const std::vector<std::size_t>& axes) const {
  using Cuts = TileProgram::Level::Cuts;
  std::vector<TileProgram::Level> found;
  for (const std::size_t axis : axes) {
    const std::int64_t step = tiling_.step(axis);
    const std::int64_t steps = (loop_.sizes[axis] + step - 1) / step;
    const Cuts cuts = axis == tiling_.row_axis
                          ? Cuts::Rows
                          : (axis == tiling_.column_axis ? Cuts::Columns : Cuts::Nothing);
    found.push_back({steps, cuts, loop_.sizes[axis] - (steps - 1) * step});
    for (const Register& value : registers_) {
      if (value.address) {
        found.back().deltas.push_back(value.address->strides[axis] * step *
                                      unit_of(*value.address));
      }
    }
  }
  return found;
}

std::vector<std::int32_t> Assembler::tile_positions() const {
  std::vector<std::int32_t> order(registers_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](RegisterId id) {
    return registers_[id].address ? 0 : (registers_[id].constant ? 2 : 1);
  });
  std::vector<std::int32_t> positions(order.size());
  for (std::int32_t position = 0; position < std::ssize(order); ++position) {
    positions[order[position]] = position;
  }
  return positions;
}

void Assembler::list_tiles(const std::vector<Tile>& tiles,
                           const std::vector<std::int32_t>& positions, TileProgram& program) const {
  program.tiles.resize(tiles.size());
  for (std::size_t id = 0; id < registers_.size(); ++id) {
    const Register& value = registers_[id];
    Tile& tile = program.tiles[positions[id]] = tiles[id];
    program.first_constant += value.constant ? 0 : 1;
    if (value.address) {
      program.sources.push_back(value.address->node);
    } else if (value.constant) {
      tile.start = program.constants.size();
      program.constants.resize(tile.start + kVectorBytes);
      for (std::int64_t at = 0; at < kVectorBytes; at += item_size(value.dtype)) {
        store_scalar(&program.constants[tile.start + at], value.dtype, *value.constant);
      }
    }
  }
}

TileProgram Assembler::finish() && {
  TileProgram program{.rows = tiling_.rows,
                      .columns = tiling_.columns,
                      .kept_levels = levels(tiling_.kept_order),
                      .reduced_levels = levels(tiling_.reduced_order),
                      .cycles = tiling_.cycles};
  std::vector<Tile> tiles(registers_.size());
  std::ranges::transform(registers_, tiles.begin(),
                         [&](const Register& value) { return tile_of(value); });
  const std::vector<std::int32_t> position = tile_positions();
  merge_into_machine_code(tiles, position, program);
  program.scratch_bytes = allocate_scratch(tiles);
  list_tiles(tiles, position, program);

  const bool has_whole_rows = tiling_.columns == loop_.sizes[tiling_.column_axis];
  const auto has_no_gaps = [&](RegisterId id) {
    return tiles[id].row_stride == tiles[id].column_stride * tiling_.columns;
  };
  const auto encode = [&](const Operation& operation) {
    // Machine code knows its tiles, so it does not matter that it may have more than are listed.
    const auto in =
        std::span(operation.in).first(std::min(operation.in.size(), Instruction::kMostInputs));
    Instruction instruction{operation.function,
                            position[operation.out.front()],
                            {},
                            static_cast<std::uint8_t>(in.size()),
                            operation.span,
                            operation.host};
    std::ranges::transform(in, instruction.in.begin(), [&](RegisterId id) { return position[id]; });
    if (operation.is_map() && operation.span == Span::Full && has_whole_rows &&
        std::ranges::all_of(operation.out, has_no_gaps) &&
        std::ranges::all_of(operation.in, has_no_gaps)) {
      instruction.span = Span::Flat;
    }
    return instruction;
  };
  const auto encode_all = [&](Section section) {
    Instructions instructions;
    std::ranges::transform(sections_[section], std::back_inserter(instructions), encode);
    return instructions;
  };
  program.setup = encode_all(Section::setup());
  program.prelude = encode_all(Section::after(0));
  program.epilogue = encode_all(Section::epilogue());
  for (int stage = 0; stage < stage_count_; ++stage) {
    program.stages.push_back(
        {{}, encode_all(Section::body(stage)), encode_all(Section::after(stage + 1))});
  }
  for (const auto& [stage, reset, merge] : accumulators_) {
    program.stages[stage].accumulators.push_back(
        {encode(reset), encode(merge), bytes_of(registers_[reset.out.front()])});
  }
  if (failure_) {
    program.failure = position[*failure_];
  }
  return program;
}

}  // namespace primref::fusion
