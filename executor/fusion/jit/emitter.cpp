// The function that is emitted:
//
//   for each row:
//     fetch the row's values, and reset the accumulators
//     the body on several vectors at once, interleaved; then on single ones; then on the tail
//     fold each reduction's accumulators into one element

#include "executor/fusion/jit/emitter.hpp"

#include <hwy/targets.h>

#include <cstddef>
#include <map>

#include "executor/fusion/jit/instructions.hpp"
#include "executor/fusion/jit/registers.hpp"

namespace primref::fusion::jit {
namespace {

using enum VectorStep::Code;
using Steps = std::vector<VectorStep>;
using Xbyak::Reg64;
using Xbyak::RegExp;

constexpr int kCacheLine = 64;
/// Before the entry. A sanitizer reads there, for the type of a function that it calls.
constexpr int kLeadBytes = 16;
/// What folding accumulators needs.
constexpr int kFewestTemporaries = 4;
/// A longer body that is short of registers waits on its own results, and runs faster in two
/// passes.
constexpr std::size_t kMostCrampedSteps = 70;

Steps folding(const Routine& routine, int copies) {
  VectorCode code(routine.body.target());
  for (int r = 0; r < std::ssize(routine.reductions); ++r) {
    const auto join = [&](Slot a, Slot b) {
      return code.arithmetic(routine.reductions[r].combine, routine.reductions[r].lanes, {a, b});
    };
    const auto copy = [&](int number) {
      return code.step(Accumulator, {}, r * kMostCopies + number);
    };
    const auto pair = [&](int first) {
      return copies > first + 1 ? join(copy(first), copy(first + 1)) : copy(first);
    };
    Slot total = pair(0);
    total = copies > 2 ? join(total, pair(2)) : total;
    for (int distance = code.target().lanes() / 2; distance > 0; distance /= 2) {
      total = join(total, code.step(Swap, {total}, distance));
    }
    code.step(StoreResult, {total}, r);
  }
  return code.steps();
}

class Emitter final : public InstructionWriter {
 public:
  explicit Emitter(const Routine& routine)
      : InstructionWriter(routine.body.target(), 2048 + 256 * (routine.body.steps().size() +
                                                               4 * routine.reductions.size() +
                                                               2 * routine.streams.size())),
        routine_(routine),
        body_(routine.body.steps()),
        allocation_(body_, target().isa) {}

  /// Chooses how many copies of the body are interleaved, and which invariants get registers.
  bool plan_registers() {
    const int reductions = static_cast<int>(routine_.reductions.size());
    const int invariants = static_cast<int>(
        std::ranges::count_if(body_, [](const VectorStep& step) { return step.code <= RowValue; }));
    const auto needed = [&](int copies) {
      return reductions * copies +
             std::max(allocation_.vectors * copies, reductions > 0 ? kFewestTemporaries : 0);
    };
    const auto fits = [&](int copies, int kept) {
      return needed(copies) + kept <= free_vectors() && allocation_.masks * copies <= kFreeMasks;
    };
    if (body_.size() > kMostCrampedSteps && !fits(kMostCopies, invariants / 2)) {
      return false;
    }
    for (copies_ = kMostCopies; copies_ > 1 && !fits(copies_, 0);) {
      --copies_;
    }
    first_temporary_ = reductions * copies_;
    int next = needed(copies_);
    for (Slot slot = 0; slot < std::ssize(body_) && next < free_vectors(); ++slot) {
      if (body_[slot].code <= RowValue) {
        kept_[slot] = next++;
      }
    }
    return fits(copies_, 0);
  }

  void write() {
    nop(kLeadBytes);
    enter();
    Xbyak::Label next_row;
    L(next_row);
    start_row();
    if (copies_ > 1) {
      write_loop(copies_);
    }
    write_loop(1);
    Xbyak::Label done;
    cmp(column_, columns_);
    jge(done, T_NEAR);
    write_steps(body_, allocation_, 1, true);
    L(done);
    const Steps finale = folding(routine_, copies_);
    write_steps(finale, Allocation(finale, target().isa), 1, false);
    for (std::size_t i = 0; i < routine_.streams.size(); ++i) {
      mov(rax, routine_.streams[i].row_stride);
      add(pointers_[i], rax);
    }
    inc(row_);
    cmp(row_, qword[rsp + kRowsSlot]);
    jl(next_row, T_NEAR);
    leave_function();
    write_literals();
    setProtectModeRE();
  }

 private:
  // The stack frame is aligned for vectors, and its row values come after these.
  static constexpr int kRowsSlot = 0;
  static constexpr int kOldStackSlot = 8;
  static constexpr int kTailMaskSlot = 32;

  RegExp row_value_slot(std::int64_t number) const { return rsp + kCacheLine * (1 + number); }
  Xbyak::Address start_of(std::int32_t tile) const {
    return qword[tiles_ + tile * sizeof(Tile) + offsetof(Tile, start)];
  }
  int accumulator(std::int64_t number) const {
    return static_cast<int>(number / kMostCopies * copies_ + number % kMostCopies);
  }

  Xbyak::Address literal(std::int64_t bits) { return ptr[rip + literals_[bits]]; }

  void enter() {
    for (const Reg64& saved : callee_saved_) {
      push(saved);
    }
    mov(rax, rsp);
    sub(rsp, static_cast<std::uint32_t>(kCacheLine * (1 + routine_.row_values.size())));
    and_(rsp, -kCacheLine);
    mov(qword[rsp + kOldStackSlot], rax);
    mov(qword[rsp + kRowsSlot], rdx);
    for (std::size_t i = 0; i < routine_.streams.size(); ++i) {
      mov(pointers_[i], start_of(routine_.streams[i].tile));
      if (routine_.streams[i].prefetch_distance) {
        mov(rax, *routine_.streams[i].prefetch_distance);
        add(pointers_[i], rax);
      }
    }
    mov(edx, columns_.cvt32());
    and_(edx, static_cast<std::uint32_t>(target().lanes() - 1));
    if (is_wide()) {
      mov(eax, -1);
      bzhi(eax, eax, edx);
      kmovw(Xbyak::Opmask(tail_mask()), eax);
    } else {
      imul(edx, edx, target().lane_bytes / 4);
      vmovd(xmm0, edx);
      vpbroadcastd(ymm0, xmm0);
      vpcmpgtd(ymm0, ymm0, ptr[rip + lane_numbers_]);
      vmovaps(ptr[rsp + kTailMaskSlot], ymm0);
    }
    for (const auto& [slot, number] : kept_) {
      if (body_[slot].code == Literal) {
        broadcast(vector(number), literal(body_[slot].immediate));
      }
    }
    xor_(row_, row_);
  }

  void leave_function() {
    mov(rsp, qword[rsp + kOldStackSlot]);
    for (auto saved = callee_saved_.rbegin(); saved != callee_saved_.rend(); ++saved) {
      pop(*saved);
    }
    vzeroupper();
    ret();
  }

  void write_literals() {
    align(32);
    L(lane_numbers_);
    for (std::uint32_t lane = 0; lane < 8; ++lane) {
      dd(lane);
    }
    for (auto& [bits, label] : literals_) {
      L(label);
      dq(bits);
    }
  }

  void start_row() {
    for (Slot slot = 0; slot < std::ssize(body_); ++slot) {
      if (body_[slot].code != RowValue) {
        continue;
      }
      const Stream& source = routine_.row_values[body_[slot].immediate];
      mov(rax, source.row_stride);
      imul(rax, row_);
      add(rax, start_of(source.tile));
      broadcast(kept_.contains(slot) ? vector(kept_[slot]) : spare(0), ptr[rax]);
      if (!kept_.contains(slot)) {
        vmovaps(ptr[row_value_slot(body_[slot].immediate)], spare(0));
      }
    }
    for (int r = 0; r < std::ssize(routine_.reductions); ++r) {
      const RowReduction& reduction = routine_.reductions[r];
      for (int copy = 0; copy < copies_; ++copy) {
        broadcast(vector(accumulator(r * kMostCopies + copy)),
                  literal(body_[reduction.identity].immediate));
      }
    }
    xor_(column_, column_);
  }

  void write_loop(int copies) {
    const int step = copies * target().lanes();
    Xbyak::Label again;
    Xbyak::Label done;
    lea(rax, ptr[columns_ - step]);
    cmp(column_, rax);
    jg(done, T_NEAR);
    L(again);
    for (std::size_t i = 0; i < routine_.streams.size(); ++i) {
      const auto size = static_cast<int>(item_size(routine_.streams[i].dtype));
      for (int ahead = 0; routine_.streams[i].prefetch_distance && ahead < step * size;
           ahead += kCacheLine) {
        prefetcht0(ptr[pointers_[i] + column_ * size + ahead]);
      }
    }
    write_steps(body_, allocation_, copies, false);
    add(column_, step);
    cmp(column_, rax);
    jle(again, T_NEAR);
    L(done);
  }

  void write_steps(const Steps& steps, const Allocation& allocation, int copies, bool is_tail) {
    for (Slot slot = 0; slot < std::ssize(steps); ++slot) {
      for (int copy = 0; copy < copies && !steps[slot].is_invariant(); ++copy) {
        int spares_used = 0;
        const auto number_of = [&](Slot value) {
          const VectorStep& source = steps[value];
          if (source.is_invariant()) {
            return invariant(source, &steps == &body_ ? value : kNoSlot, copy, spares_used);
          }
          return (source.gives_mask() && is_wide() ? 1 : first_temporary_) +
                 allocation.number[value] * copies + copy;
        };
        std::array<int, 3> in = {};
        std::ranges::transform(steps[slot].operands, in.begin(),
                               [&](Slot value) { return value == kNoSlot ? 0 : number_of(value); });
        write_step(steps[slot], steps[slot].has_result() ? number_of(slot) : 0, in, copy, is_tail);
      }
    }
  }

  /// The register that holds `source`. The first copy may fetch it into a spare one.
  int invariant(const VectorStep& source, Slot slot, int copy, int& spares_used) {
    if (source.code == Accumulator) {
      return accumulator(source.immediate + copy);
    }
    if (const auto kept = kept_.find(slot); kept != kept_.end()) {
      return kept->second;
    }
    const Vector fetched = spare(spares_used++);
    if (copy == 0) {
      broadcast(fetched, source.code == Literal ? literal(source.immediate)
                                                : ptr[row_value_slot(source.immediate)]);
    }
    return fetched.getIdx();
  }

  void write_step(const VectorStep& step, int out, const std::array<int, 3>& in, int copy,
                  bool is_tail) {
    if (is_tail && !is_wide() && (step.code == Load || step.code == Accumulate)) {
      vmovaps(vector(tail_mask()), ptr[rsp + kTailMaskSlot]);
    }
    if (step.code == Load || step.code == Store) {
      const DType dtype = routine_.streams[step.immediate].dtype;
      const auto size = static_cast<int>(item_size(dtype));
      const RegExp address =
          pointers_[step.immediate] + column_ * size + copy * target().lanes() * size;
      return step.code == Load ? load(out, address, dtype, is_tail)
                               : store(address, in[0], dtype, is_tail);
    }
    if (step.code == Accumulate) {
      const int running = accumulator(step.immediate + copy);
      return is_tail ? select(running, tail_mask(), in[0], running)
                     : vmovaps(vector(running), vector(in[0]));
    }
    if (step.code == StoreResult) {
      mov(rax, start_of(routine_.reductions[step.immediate].result_tile));
      const Xbyak::Address result = ptr[rax + row_ * target().lane_bytes];
      return is_double() ? vmovsd(result, Xbyak::Xmm(in[0])) : vmovss(result, Xbyak::Xmm(in[0]));
    }
    compute(step, out, in);
  }

  const Routine& routine_;
  const Steps& body_;
  Allocation allocation_;
  int copies_ = 1;
  int first_temporary_ = 0;
  /// The registers of the invariants that have one.
  std::map<Slot, int> kept_;
  std::map<std::int64_t, Xbyak::Label> literals_;
  Xbyak::Label lane_numbers_;

  // The System V convention passes the instruction, the tiles, the rows and the columns in rdi,
  // rsi, rdx and rcx.
  const Reg64 row_ = rdi;
  const Reg64 tiles_ = rsi;
  const Reg64 column_ = rdx;
  const std::array<Reg64, kMostStreams> pointers_ = {r8,  r9,  r10, r11, rbx,
                                                     rbp, r12, r13, r14, r15};
  const std::array<Reg64, 6> callee_saved_ = {rbx, rbp, r12, r13, r14, r15};
};

}  // namespace

std::optional<Isa> available_isa() {
  if (vector_target() <= HWY_AVX3) {  // Better targets have lower numbers.
    return Isa::Avx512;
  }
  return vector_target() == HWY_AVX2 ? std::optional(Isa::Avx2) : std::nullopt;
}

std::optional<MachineCode> emit(const Routine& routine) {
  auto emitter = std::make_shared<Emitter>(routine);
  if (routine.streams.size() > kMostStreams || !emitter->plan_registers()) {
    return std::nullopt;
  }
  emitter->write();
  return MachineCode{reinterpret_cast<TileFunction>(emitter->getCode<std::uint8_t*>() + kLeadBytes),
                     emitter};
}

}  // namespace primref::fusion::jit
