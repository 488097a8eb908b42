#include "executor/fusion/jit/merging.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "executor/fusion/jit/emitter.hpp"

namespace primref::fusion::jit {
namespace {

using Kind = Operation::Kind;
using Code = VectorStep::Code;
using Run = std::span<const Operation>;

/// A register that has an element for each column, as opposed to one for the whole row.
bool is_stream(const RegisterFacts& facts, RegisterId id) {
  return facts.tiles[id].column_stride != 0;
}

/// The width of the lanes that an operation works on. Narrower dtypes are held in 32 bits.
int lane_bytes_of(const Operation& operation, const RegisterFacts& facts) {
  return item_size(facts.registers[operation.out.front()].dtype) == 8 ? 8 : 4;
}

bool can_merge(const Operation& operation, const RegisterFacts& facts, Isa isa) {
  const int lane_bytes = lane_bytes_of(operation, facts);
  const auto suits = [&](RegisterId id) {
    const std::int64_t size = item_size(facts.registers[id].dtype);
    if (!is_stream(facts, id)) {
      return size == lane_bytes;
    }
    const bool widens = size < 4 && lane_bytes == 4;
    return facts.tiles[id].column_stride == size && (size == lane_bytes || widens);
  };
  if (operation.kind == Kind::Other ||
      (operation.span != Span::Full && operation.span != Span::Rows) ||
      !std::ranges::all_of(operation.in, suits) || !is_stream(facts, operation.out.front()) ||
      !suits(operation.out.front())) {
    return false;
  }
  const DType source = facts.registers[operation.in.back()].dtype;
  switch (operation.kind) {
    case Kind::Move:  // It must not change the form in which a float16 is held.
      return source == facts.registers[operation.out.front()].dtype || item_size(source) >= 4;
    case Kind::Convert:
      return lane_bytes == 4 || isa == Isa::Avx512;
    case Kind::Round:
      return true;
    default:  // The emitter has spare registers for two operands.
      return VectorCode::supports(operation.prim, source, isa) &&
             std::ranges::count_if(operation.in,
                                   [&](RegisterId id) { return !is_stream(facts, id); }) <= 2;
  }
}

/// Waves take turns. Kind 0 stays as it is. The others merge: values of rows and then whole tiles,
/// each on 64-bit and then on 32-bit lanes.
constexpr int kWaveKinds = 5;

int wave_kind(const Operation& operation, const RegisterFacts& facts, Isa isa) {
  if (!can_merge(operation, facts, isa)) {
    return 0;
  }
  return (operation.span == Span::Rows ? 1 : 3) + (lane_bytes_of(operation, facts) == 8 ? 0 : 1);
}

/// Each operation goes into the first wave of its kind in which its inputs are ready. Writes to
/// buffers keep their order.
std::vector<int> waves_of(const std::vector<Operation>& operations, const RegisterFacts& facts,
                          Isa isa) {
  std::map<RegisterId, int> ready;
  int last_write = 0;
  std::vector<int> waves;
  for (const Operation& operation : operations) {
    const RegisterId out = operation.out.front();
    int wave = facts.registers[out].address ? last_write : 0;
    for (const RegisterId id : operation.in) {
      wave = std::max(wave, ready[id]);
    }
    const int kind = wave_kind(operation, facts, isa);
    wave += (kind - wave % kWaveKinds + kWaveKinds) % kWaveKinds;
    // A reduction is only complete once its pass is.
    ready[out] =
        wave +
        (kind != 0 && (operation.kind == Kind::ReduceRows || operation.accumulates()) ? 1 : 0);
    last_write = facts.registers[out].address ? wave : last_write;
    waves.push_back(wave);
  }
  return waves;
}

class RoutineBuilder {
 public:
  RoutineBuilder(Run run, const RegisterFacts& facts, Isa isa)
      : facts_(facts), routine_{VectorCode({isa, lane_bytes_of(run.front(), facts)})} {
    merged_ = {.kind = Kind::Other, .function = nullptr, .span = run.front().span};
    std::map<RegisterId, int> readers_here;
    for (const Operation& operation : run) {
      for (const RegisterId id : operation.in) {
        ++readers_here[id];
      }
    }
    for (const Operation& operation : run) {
      const RegisterId out = operation.out.front();
      // An accumulator is read by the operation that writes it, and by the next tile's.
      const bool escapes = facts.registers[out].address || readers_here[out] < facts.readers[out] ||
                           operation.accumulates();
      add(operation, escapes);
    }
  }

  std::size_t weight() const { return routine_.body.steps().size(); }

  void prefetch(RegisterId id, std::int64_t distance) {
    if (routine_.streams.size() < kMostStreams) {
      routine_.streams.push_back({facts_.positions[id], facts_.tiles[id].row_stride,
                                  facts_.registers[id].dtype, distance});
      merged_.in.push_back(id);
    }
  }

  std::optional<Operation> finish(std::vector<std::shared_ptr<const void>>& owners) {
    std::optional<MachineCode> code = emit(routine_);
    if (!code) {
      return std::nullopt;
    }
    owners.push_back(std::move(code->owner));
    merged_.function = code->function;
    merged_.kind = routine_.reductions.empty() ? Kind::MergedMaps : Kind::Other;
    return merged_;
  }

 private:
  void add(const Operation& operation, bool escapes) {
    VectorCode& code = routine_.body;
    std::vector<Slot> in;
    std::ranges::transform(operation.in, std::back_inserter(in),
                           [&](RegisterId id) { return value_of(id); });
    const RegisterId out = operation.out.front();
    const DType lanes = facts_.registers[operation.in.back()].dtype;
    Slot result = in.front();
    if (operation.kind == Kind::ReduceRows) {
      const auto number = static_cast<std::int32_t>(routine_.reductions.size());
      routine_.reductions.push_back({operation.prim, lanes,
                                     code.constant(lanes, identity_of(operation.prim, lanes)),
                                     facts_.positions[out]});
      const Slot running = code.step(Code::Accumulator, {}, number * kMostCopies);
      code.step(Code::Accumulate, {code.arithmetic(operation.prim, lanes, {running, result})},
                number * kMostCopies);
      merged_.out.push_back(out);
      return;
    }
    if (operation.kind == Kind::Arithmetic) {
      result = code.arithmetic(operation.prim, lanes, in);
    } else if (operation.kind == Kind::Convert) {
      result = code.convert(result, lanes, facts_.registers[out].dtype);
    } else if (operation.kind == Kind::Round) {
      result = code.round(result, operation.narrow);
    }
    values_[out] = result;
    if (escapes) {
      code.step(Code::Store, {code.as_vector(result)}, stream_of(out));
      merged_.out.push_back(out);
    }
  }

  Slot value_of(RegisterId id) {
    if (const auto found = values_.find(id); found != values_.end()) {
      return found->second;
    }
    const Register& source = facts_.registers[id];
    if (source.constant) {
      return routine_.body.constant(source.dtype, *source.constant);
    }
    merged_.in.push_back(id);
    const bool streams = is_stream(facts_, id);
    if (!streams) {
      routine_.row_values.push_back(
          {facts_.positions[id], facts_.tiles[id].row_stride, source.dtype});
    }
    const Slot value =
        streams ? routine_.body.step(Code::Load, {}, stream_of(id))
                : routine_.body.step(Code::RowValue, {}, std::ssize(routine_.row_values) - 1);
    if (source.is_bfloat16) {
      routine_.body.note_bfloat16(value);
    }
    return values_[id] = value;
  }

  std::int32_t stream_of(RegisterId id) {
    const auto found = std::ranges::find(routine_.streams, facts_.positions[id], &Stream::tile);
    const auto number = static_cast<std::int32_t>(found - routine_.streams.begin());
    if (found == routine_.streams.end()) {
      routine_.streams.push_back(
          {facts_.positions[id], facts_.tiles[id].row_stride, facts_.registers[id].dtype});
    }
    return number;
  }

  const RegisterFacts& facts_;
  Routine routine_;
  Operation merged_;
  std::map<RegisterId, Slot> values_;
};

class Merger {
 public:
  Merger(const std::vector<Operation>& operations, const RegisterFacts& facts, Isa isa,
         std::vector<std::shared_ptr<const void>>& owners)
      : operations_(operations), facts_(facts), isa_(isa), owners_(owners) {}

  /// A run that needs too many registers is cut in two.
  void merge(Run run, bool prefetches, std::vector<Operation>& into) {
    RoutineBuilder builder(run, facts_, isa_);
    if (prefetches) {
      add_prefetches(builder, run);
    }
    if (std::optional<Operation> merged = builder.finish(owners_)) {
      into.push_back(*std::move(merged));
    } else if (run.size() == 1) {
      into.push_back(run.front());
    } else {
      merge(run.first(run.size() / 2), prefetches, into);
      merge(run.subspan(run.size() / 2), false, into);
    }
  }

 private:
  /// The passes over a tile take turns at memory and at arithmetic. To overlap the two, the busiest
  /// fetches what later passes will touch, and what earlier ones will touch in the next tile.
  void add_prefetches(RoutineBuilder& builder, Run run) const {
    std::vector<RegisterId> seen;
    for (const Operation& operation : operations_) {
      for (const std::vector<RegisterId>* ids : {&operation.in, &operation.out}) {
        for (const RegisterId id : *ids) {
          const Register& value = facts_.registers[id];
          if (!value.address || value.address->node == kNoNode || value.span == Span::Rows ||
              facts_.steps[id] == 0 || facts_.tiles[id].column_stride != item_size(value.dtype) ||
              std::ranges::contains(seen, id)) {
            continue;
          }
          seen.push_back(id);
          if (&operation < run.data() || &operation >= run.data() + run.size()) {
            builder.prefetch(id, &operation < run.data() ? facts_.steps[id] : 0);
          }
        }
      }
    }
  }

  const std::vector<Operation>& operations_;
  const RegisterFacts& facts_;
  Isa isa_;
  std::vector<std::shared_ptr<const void>>& owners_;
};

}  // namespace

void merge_operations(std::vector<Operation>& operations, const RegisterFacts& facts, Isa isa,
                      std::vector<std::shared_ptr<const void>>& owners) {
  const std::vector<int> waves = waves_of(operations, facts, isa);
  std::vector<Operation> sorted;
  std::vector<Run> runs;
  sorted.reserve(operations.size());
  for (int wave = 0; sorted.size() < operations.size(); ++wave) {
    const std::size_t first = sorted.size();
    for (std::size_t i = 0; i < operations.size(); ++i) {
      if (waves[i] == wave) {
        sorted.push_back(operations[i]);
      }
    }
    runs.push_back(Run(sorted).subspan(first));
  }

  std::vector<std::size_t> weights(runs.size(), 0);
  for (std::size_t wave = 0; wave < runs.size(); ++wave) {
    if (!runs[wave].empty() && runs[wave].front().span == Span::Full && wave % kWaveKinds != 0) {
      weights[wave] = RoutineBuilder(runs[wave], facts, isa).weight();
    }
  }
  const auto busiest =
      static_cast<std::size_t>(std::ranges::max_element(weights) - weights.begin());
  operations.clear();
  Merger merger(sorted, facts, isa, owners);
  for (std::size_t wave = 0; wave < runs.size(); ++wave) {
    // A lone operation on rows gains nothing, and nor does a copy that is all there is to do.
    const bool is_lone =
        runs[wave].size() < 2 &&
        (weights[wave] == 0 || (sorted.size() == 1 && sorted.front().kind == Kind::Move));
    if (wave % kWaveKinds == 0 || is_lone) {
      operations.insert(operations.end(), runs[wave].begin(), runs[wave].end());
    } else {
      merger.merge(runs[wave], wave == busiest && weights[wave] > 0, operations);
    }
  }
}

}  // namespace primref::fusion::jit
