#include "executor/fusion/loop_kernel.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "core/element.hpp"
#include "executor/assertion.hpp"
#include "executor/fusion/tile_program.hpp"
#include "executor/parallel.hpp"

namespace primref::fusion {
namespace {

using Level = TileProgram::Level;
using Stage = TileProgram::Stage;

/// With fewer steps along the kept axes than this, long rows are cut into parts for the threads.
/// The cuts do not depend on the number of threads, so neither do the results.
constexpr std::int64_t kTasksWanted = 16;

std::int64_t step_count(const std::vector<Level>& levels) {
  std::int64_t count = 1;
  for (const Level& level : levels) {
    count *= level.steps;
  }
  return count;
}

/// One thread's place in the loop.
class Cursor {
 public:
  Cursor(const TileProgram& program, const std::byte* constants, const Buffers& buffers)
      : program_(program) {
    const std::size_t level_count = program.kept_levels.size() + program.reduced_levels.size();
    std::byte* scratch =
        thread_scratch(program.scratch_bytes + program.tiles.size() * sizeof(Tile) +
                       level_count * sizeof(std::int64_t));
    tiles_ = reinterpret_cast<Tile*>(scratch + program.scratch_bytes);
    coordinates_ = reinterpret_cast<std::int64_t*>(tiles_ + program.tiles.size());
    std::fill_n(coordinates_, level_count, 0);
    for (std::size_t i = 0; i < program.tiles.size(); ++i) {
      const std::byte* base = i < program.first_constant ? scratch : constants;
      if (i < program.sources.size()) {
        base = program.sources[i] == kNoNode ? nullptr : buffers.of_node[program.sources[i]];
      }
      tiles_[i] = program.tiles[i];
      tiles_[i].start += std::bit_cast<std::uintptr_t>(base);
    }
    if (program.failure) {
      tiles_[*program.failure].row<Failure>(0)->position = -1;
    }
    resize(program.rows, program.columns);
    run(program.setup);
  }

  /// Calls `visit` at steps [`first`, `last`) along the kept axes.
  template <class Visit>
  void walk_kept(std::int64_t first, std::int64_t last, const Visit& visit) {
    walk(program_.kept_levels, coordinates_, first, last, visit);
  }

  void run(const Instructions& instructions) const {
    for (const Instruction& instruction : instructions) {
      run(instruction);
    }
  }

  /// Runs a stage's body, from fresh accumulators, at steps [`first`, `last`) along the rows.
  void pass(const Stage& stage, std::int64_t first, std::int64_t last) {
    for (const TileProgram::Accumulator& accumulator : stage.accumulators) {
      run(accumulator.reset);
    }
    walk(program_.reduced_levels, coordinates_ + program_.kept_levels.size(), first, last,
         [&] { run(stage.body); });
  }

  void save(const Stage& stage, std::byte* saved) const {
    for (const TileProgram::Accumulator& accumulator : stage.accumulators) {
      std::memcpy(saved, tiles_[accumulator.reset.out].row<std::byte>(0), accumulator.bytes);
      saved += accumulator.bytes;
    }
  }

  void merge(const Stage& stage, const std::byte* saved) {
    for (const TileProgram::Accumulator& accumulator : stage.accumulators) {
      tiles_[accumulator.merge.in[1]].start = std::bit_cast<std::uintptr_t>(saved);
      run(accumulator.merge);
      saved += accumulator.bytes;
    }
  }

  const Failure* failure() const {
    const Failure* found = program_.failure ? tiles_[*program_.failure].row<Failure>(0) : nullptr;
    return found != nullptr && found->position >= 0 ? found : nullptr;
  }

 private:
  struct Size {
    std::int64_t rows;
    std::int64_t columns;
  };

  void run(const Instruction& instruction) const {
    const Size size = spans_[static_cast<std::size_t>(instruction.span)];
    instruction.function(instruction, tiles_, size.rows, size.columns);
  }

  void resize(std::int64_t rows, std::int64_t columns) {
    spans_ = {{{rows, columns},
               {1, rows * columns},
               {1, columns},
               {1, rows},
               {1, kVectorBytes / 4},
               {1, 1}}};
  }

  void seek(const Level& level, std::int64_t& coordinate, std::int64_t target) {
    for (std::size_t i = 0; i < level.deltas.size(); ++i) {
      tiles_[i].start += (target - coordinate) * level.deltas[i];
    }
    const bool is_last = target + 1 == level.steps;
    if (is_last || coordinate + 1 == level.steps) {
      const Size size = spans_.front();
      resize(
          level.cuts == Level::Cuts::Rows ? (is_last ? level.last_size : program_.rows) : size.rows,
          level.cuts == Level::Cuts::Columns ? (is_last ? level.last_size : program_.columns)
                                             : size.columns);
    }
    coordinate = target;
  }

  template <class Visit>
  void walk(const std::vector<Level>& levels, std::int64_t* coordinates, std::int64_t first,
            std::int64_t last, const Visit& visit) {
    std::int64_t rest = first;
    for (std::size_t i = levels.size(); i-- > 0; rest /= levels[i].steps) {
      seek(levels[i], coordinates[i], rest % levels[i].steps);
    }
    for (std::int64_t step = first; step < last; ++step) {
      visit();
      for (std::size_t i = levels.size(); i-- > 0;) {
        const bool carries = coordinates[i] + 1 == levels[i].steps;
        seek(levels[i], coordinates[i], carries ? 0 : coordinates[i] + 1);
        if (!carries) {
          break;
        }
      }
    }
  }

  const TileProgram& program_;
  Tile* tiles_;
  std::int64_t* coordinates_;
  std::array<Size, kSpanCount> spans_;
};

/// The earliest failure of an assertion on any thread.
class FirstFailure {
 public:
  void note(const Cursor& cursor) {
    if (const Failure* found = cursor.failure()) {
      const std::scoped_lock lock(mutex_);
      first_ = first_ && first_->position < found->position ? *first_ : *found;
    }
  }

  const std::optional<Failure>& get() const { return first_; }

 private:
  std::mutex mutex_;
  std::optional<Failure> first_;
};

class LoopKernel final : public Kernel {
 public:
  LoopKernel(TileProgram program, std::optional<Node> assertion)
      : program_(std::move(program)),
        assertion_(std::move(assertion)),
        constants_(allocate(std::ssize(program_.constants))),
        kept_steps_(step_count(program_.kept_levels)),
        row_steps_(step_count(program_.reduced_levels)) {
    std::ranges::copy(program_.constants, constants_.get());
    const std::int64_t affordable = program_.cycles / (4 * kCyclesWorthAThread) / kept_steps_;
    parts_ = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(
        std::max<std::int64_t>(std::min({kTasksWanted / kept_steps_, row_steps_, affordable}), 1)));
    for (const Stage& stage : program_.stages) {
      std::int64_t bytes = 0;
      for (const TileProgram::Accumulator& accumulator : stage.accumulators) {
        bytes += accumulator.bytes;
      }
      saved_bytes_ = std::max(saved_bytes_, bytes);
    }
  }

  std::int64_t scratch_bytes() const {
    return parts_ > 1 ? std::ssize(program_.stages) * kept_steps_ * parts_ * saved_bytes_ : 0;
  }

  void run(const Buffers& buffers) const override {
    FirstFailure failure;
    if (parts_ == 1) {
      run_whole_rows(buffers, failure);
    } else {
      run_parts_of_rows(buffers, failure);
    }
    if (failure.get()) {
      raise_assertion(*assertion_, load_scalar(failure.get()->witness.data(),
                                               assertion_->operands.back().dtype));
    }
  }

 private:
  void run_whole_rows(const Buffers& buffers, FirstFailure& failure) const {
    parallel_for(kept_steps_, program_.cycles, [&](std::int64_t first, std::int64_t last) {
      Cursor cursor(program_, constants_.get(), buffers);
      cursor.walk_kept(first, last, [&] {
        cursor.run(program_.prelude);
        for (const Stage& stage : program_.stages) {
          cursor.pass(stage, 0, row_steps_);
          cursor.run(stage.after);
        }
        cursor.run(program_.epilogue);
      });
      failure.note(cursor);
    });
  }

  /// One round for each stage, and one for the epilogue. A task first catches up with the earlier
  /// stages, from the accumulators that their tasks saved.
  void run_parts_of_rows(const Buffers& buffers, FirstFailure& failure) const {
    const std::int64_t stage_count = std::ssize(program_.stages);
    const auto saved = [&](std::int64_t stage, std::int64_t task) {
      return buffers.scratch + (stage * kept_steps_ * parts_ + task) * saved_bytes_;
    };
    for (std::int64_t round = 0; round <= stage_count; ++round) {
      const bool is_epilogue = round == stage_count;
      const std::int64_t parts = is_epilogue ? 1 : parts_;
      parallel_for(kept_steps_ * parts, is_epilogue ? 0 : program_.cycles,
                   [&](std::int64_t first, std::int64_t last) {
                     Cursor cursor(program_, constants_.get(), buffers);
                     for (std::int64_t task = first; task < last; ++task) {
                       // Tasks are ordered by part, so that each thread reads one stretch of
                       // memory.
                       const std::int64_t step = task % kept_steps_;
                       const std::int64_t part = task / kept_steps_;
                       cursor.walk_kept(step, step + 1, [&] {
                         cursor.run(program_.prelude);
                         for (std::int64_t done = 0; done < round; ++done) {
                           cursor.pass(program_.stages[done], 0, 0);
                           for (std::int64_t other = 0; other < parts_; ++other) {
                             cursor.merge(program_.stages[done],
                                          saved(done, other * kept_steps_ + step));
                           }
                           cursor.run(program_.stages[done].after);
                         }
                         if (is_epilogue) {
                           cursor.run(program_.epilogue);
                         } else {
                           cursor.pass(program_.stages[round], row_steps_ * part / parts,
                                       row_steps_ * (part + 1) / parts);
                           cursor.save(program_.stages[round], saved(round, task));
                         }
                       });
                     }
                     failure.note(cursor);
                   });
    }
  }

  TileProgram program_;
  std::optional<Node> assertion_;
  Memory constants_;
  std::int64_t kept_steps_;
  std::int64_t row_steps_;
  std::int64_t parts_ = 1;
  std::int64_t saved_bytes_ = 0;
};

}  // namespace

Step loop_step(const PrimGraph& graph, Loop loop) {
  Step step{.kernel_name = "fused loop", .nodes = loop.nodes};
  std::optional<Node> assertion =
      loop.check ? std::optional(graph[loop.check->node]) : std::nullopt;
  TileProgram program = compile(std::move(loop));
  std::ranges::remove_copy(program.sources, std::back_inserter(step.buffers), kNoNode);
  auto kernel = std::make_unique<LoopKernel>(std::move(program), std::move(assertion));
  step.scratch_bytes = kernel->scratch_bytes();
  step.kernel = std::move(kernel);
  return step;
}

}  // namespace primref::fusion
