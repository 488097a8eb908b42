#include "executor/fusion/assembler.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "executor/arena.hpp"

namespace primref::fusion {
namespace {

/// What an instruction of span `Uniform` writes, with the widest lanes.
constexpr std::int64_t kUniformBytes = kVectorBytes / 4 * 8;

/// Shorter rows are packed, so that instructions can run over them as one. Longer ones are aligned.
constexpr std::int64_t kShortestPaddedRow = 64;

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
  if (out != failure_ && std::ranges::find(operation.in, out) == operation.in.end()) {
    home_[out] = section;
  }
  if (section != Section::epilogue()) {
    stage_count_ = std::max(stage_count_, section.number / 2);
  }
  sections_[section].push_back({out, std::move(operation)});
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
       {running, {move_function(item_size(dtype)), span, {start}, false}},
       {running, {arithmetic_function(combine, dtype), span, {running, saved}}}});
  return running;
}

RegisterId Assembler::failure() { return failure_.emplace(add({DType::Int64, Span::Uniform})); }

/// Two cheap steps in one pass save a store and a load, which cost more than the arithmetic.
void Assembler::chain_neighbours() {
  std::vector<int> uses(registers_.size(), 0);
  for (const auto& [section, list] : sections_) {
    for (const Emitted& emitted : list) {
      for (const RegisterId input : emitted.operation.in) {
        ++uses[input];
      }
    }
  }
  for (auto& [section, list] : sections_) {
    std::map<RegisterId, Operation*> producers;
    for (auto& [out, outer] : list) {
      for (std::size_t side = 0; outer.prim && outer.in.size() == 2 && side < 2; ++side) {
        const RegisterId link = outer.in[side];
        const auto found = producers.find(link);
        if (found == producers.end() || uses[link] != 1 || registers_[link].address ||
            found->second->span != outer.span) {
          continue;
        }
        Operation& inner = *found->second;
        if (const TileFunction chained =
                chained_function(*outer.prim, *inner.prim, side == 1, registers_[link].dtype)) {
          outer = {chained, outer.span, {inner.in[0], inner.in[1], outer.in[1 - side]}};
          inner.function = nullptr;
        }
      }
      if (outer.prim && outer.in.size() == 2) {
        producers[out] = &outer;
      }
    }
    std::erase_if(list,
                  [](const Emitted& emitted) { return emitted.operation.function == nullptr; });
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
  std::vector<const Emitted*> last_use(registers_.size(), nullptr);
  for (std::size_t id = 0; id < registers_.size(); ++id) {
    is_local[id] = home_[id] && !registers_[id].address;
  }
  for (const auto& [section, list] : sections_) {
    for (const Emitted& emitted : list) {
      for (const RegisterId input : emitted.operation.in) {
        last_use[input] = &emitted;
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
    for (const Emitted& emitted : list) {
      const Register& out = registers_[emitted.out];
      const auto release_inputs = [&](bool overwritable) {
        for (const RegisterId id : emitted.operation.in) {
          const Register& in = registers_[id];
          const bool alike = in.span == out.span && !in.is_spread && in.span != Span::Uniform &&
                             item_size(in.dtype) == item_size(out.dtype);
          if (is_local[id] && last_use[id] == &emitted &&
              overwritable == (emitted.operation.is_map && alike)) {
            free_by_size[bytes_of(in)].push_back(tiles[id].start);
            last_use[id] = nullptr;
          }
        }
      };
      release_inputs(true);
      if (is_local[emitted.out]) {
        std::vector<std::uintptr_t>& free = free_by_size[bytes_of(out)];
        if (free.empty()) {
          free.push_back(fresh(out));
        }
        tiles[emitted.out].start = free.back();
        free.pop_back();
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

std::vector<std::int32_t> Assembler::list_tiles(std::vector<Tile> tiles,
                                                TileProgram& program) const {
  enum class Region : std::uint8_t { Buffers, Scratch, Constants };
  std::vector<std::int32_t> position(registers_.size());
  for (const Region region : {Region::Buffers, Region::Scratch, Region::Constants}) {
    program.first_constant = program.tiles.size();
    for (std::size_t id = 0; id < registers_.size(); ++id) {
      const Register& value = registers_[id];
      if (region != (value.address ? Region::Buffers
                                   : (value.constant ? Region::Constants : Region::Scratch))) {
        continue;
      }
      if (value.address) {
        program.sources.push_back(value.address->node);
      } else if (value.constant) {
        tiles[id].start = program.constants.size();
        program.constants.resize(tiles[id].start + kVectorBytes);
        for (std::int64_t at = 0; at < kVectorBytes; at += item_size(value.dtype)) {
          store_scalar(&program.constants[tiles[id].start + at], value.dtype, *value.constant);
        }
      }
      position[id] = static_cast<std::int32_t>(program.tiles.size());
      program.tiles.push_back(tiles[id]);
    }
  }
  return position;
}

TileProgram Assembler::finish() && {
  chain_neighbours();
  std::vector<Tile> tiles(registers_.size());
  std::ranges::transform(registers_, tiles.begin(),
                         [&](const Register& value) { return tile_of(value); });
  TileProgram program{.scratch_bytes = allocate_scratch(tiles),
                      .rows = tiling_.rows,
                      .columns = tiling_.columns,
                      .kept_levels = levels(tiling_.kept_order),
                      .reduced_levels = levels(tiling_.reduced_order),
                      .cycles = tiling_.cycles};
  const std::vector<std::int32_t> position = list_tiles(tiles, program);

  const bool has_whole_rows = tiling_.columns == loop_.sizes[tiling_.column_axis];
  const auto has_no_gaps = [&](RegisterId id) {
    return tiles[id].row_stride == tiles[id].column_stride * tiling_.columns;
  };
  const auto encode = [&](const Emitted& emitted) {
    const Operation& operation = emitted.operation;
    Instruction instruction{operation.function,
                            position[emitted.out],
                            {},
                            static_cast<std::uint8_t>(operation.in.size()),
                            operation.span,
                            operation.host};
    std::ranges::transform(operation.in, instruction.in.begin(),
                           [&](RegisterId id) { return position[id]; });
    if (operation.is_map && operation.span == Span::Full && has_whole_rows &&
        has_no_gaps(emitted.out) && std::ranges::all_of(operation.in, has_no_gaps)) {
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
        {encode(reset), encode(merge), bytes_of(registers_[reset.out])});
  }
  if (failure_) {
    program.failure = position[*failure_];
  }
  return program;
}

}  // namespace primref::fusion
