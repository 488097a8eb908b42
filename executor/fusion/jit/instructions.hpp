// The x86 instructions for each step of vector code, in AVX2 and in AVX-512.
#pragma once

#include "executor/fusion/jit/vector_code.hpp"
#include "executor/fusion/jit/xbyak.hpp"

namespace primref::fusion::jit {

class InstructionWriter : public Xbyak::CodeGenerator {
 public:
  using Vector = Xbyak::Xmm;

  InstructionWriter(Target target, std::size_t capacity)
      : CodeGenerator(capacity, Xbyak::DontSetProtectRWE), target_(target) {}

 protected:
  Target target() const { return target_; }
  bool is_wide() const { return target_.is_wide(); }
  bool is_double() const { return target_.is_double(); }
  Vector vector(int number) const {
    return is_wide() ? Vector(Xbyak::Zmm(number)) : Vector(Xbyak::Ymm(number));
  }
  /// The last two vectors are kept free for operands in memory.
  int free_vectors() const { return is_wide() ? 30 : 14; }
  static constexpr int kFreeMasks = 6;
  Vector spare(int which) const { return vector(free_vectors() + which); }
  /// AVX-512 keeps it in k7. AVX2 fetches it into a spare vector for each use.
  int tail_mask() const { return is_wide() ? 7 : spare(0).getIdx(); }

  /// An arithmetic step. Registers go by number, and a mask's is that of k1 to k6 with AVX-512.
  void compute(const VectorStep& step, int out, const std::array<int, 3>& in);
  void broadcast(const Vector& out, const Xbyak::Address& source);
  void select(int out, int mask, int a, int b);
  /// `address` is a row's start plus a column. With `is_tail`, only the row's last `columns_ %
  /// lanes` elements are touched, and rax is overwritten.
  void load(int out, const Xbyak::RegExp& address, DType dtype, bool is_tail);
  void store(const Xbyak::RegExp& address, int value, DType dtype, bool is_tail);

  /// The length of a row, where the System V convention passes it.
  const Xbyak::Reg64 columns_ = rcx;

 private:
  Vector low_half(int number) const {
    return is_wide() ? Vector(Xbyak::Ymm(number)) : Vector(number);
  }
  void mul_add(const Vector& out, const Vector& a, const Vector& b, const Vector& c);
  void swap_lanes(int out, int in, int distance);
  // A piece for each set bit of the tail's length. AVX2 has no masks for narrow elements, and on
  // AMD processors its masked stores are slow.
  void load_in_pieces(const Vector& out, const Xbyak::RegExp& address, int size);
  void store_in_pieces(const Xbyak::RegExp& address, int value, int size);
  void compute_mask(const VectorStep& step, int out, int first, int second);

  Target target_;
};

}  // namespace primref::fusion::jit
