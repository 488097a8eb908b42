#include "executor/fusion/jit/instructions.hpp"

namespace primref::fusion::jit {

using enum VectorStep::Code;
using Xbyak::Opmask;
using Xbyak::Ymm;
using Xbyak::Zmm;

void InstructionWriter::compute(const VectorStep& step, int out, const std::array<int, 3>& in) {
  if (step.gives_mask()) {
    return compute_mask(step, out, in[0], in[1]);
  }
  const Vector d = vector(out);
  const Vector a = vector(in[0]);
  const Vector b = vector(in[1]);
  const auto immediate = static_cast<std::uint8_t>(step.immediate);
  switch (step.code) {
    case Add:
      return vaddps(d, a, b);
    case Sub:
      return vsubps(d, a, b);
    case Mul:
      return vmulps(d, a, b);
    case Div:
      return vdivps(d, a, b);
    case Sqrt:
      return vsqrtps(d, a);
    case MulAdd:
      return mul_add(d, a, b, vector(in[2]));
    case Min:
      return vminps(d, a, b);
    case Max:
      return vmaxps(d, a, b);
    case Round:
      return is_wide() ? vrndscaleps(d, a, immediate) : vroundps(d, a, immediate);
    case Scale:
      return vscalefps(d, a, b);
    case And:
      return vandps(d, a, b);
    case Or:
      return vorps(d, a, b);
    case Xor:
      return vxorps(d, a, b);
    case IntAdd:
      return vpaddd(d, a, b);
    case IntSub:
      return vpsubd(d, a, b);
    case IntMul:
      return vpmulld(d, a, b);
    case IntMin:
      return vpminsd(d, a, b);
    case IntMax:
      return vpmaxsd(d, a, b);
    case IntAbs:
      return vpabsd(d, a);
    case ShiftLeft:
      return vpslld(d, a, immediate);
    case ShiftRight:
      return vpsrld(d, a, immediate);
    case ShiftRightSigned:
      return vpsrad(d, a, immediate);
    case IntToFloat:
      return vcvtdq2ps(d, a);
    case FloatToInt:
      return vcvttps2dq(d, a);
    case HalfToFloat:
      return vcvtph2ps(d, low_half(in[0]));
    case FloatToHalf:
      return vcvtps2ph(low_half(out), a, 0);
    case Swap:
      return swap_lanes(out, in[0], step.immediate);
    default:
      return select(out, in[0], in[1], in[2]);
  }
}

void InstructionWriter::select(int out, int mask, int a, int b) {
  if (is_wide()) {
    vblendmps(Zmm(out) | Opmask(mask), Zmm(b), Zmm(a));
  } else {
    vblendvps(Ymm(out), Ymm(b), Ymm(a), Ymm(mask));
  }
}

/// The instruction overwrites one of its operands.
void InstructionWriter::mul_add(const Vector& out, const Vector& a, const Vector& b,
                                const Vector& c) {
  if (out == a || out == b) {
    vfmadd213ps(out, out == a ? b : a, c);
    return;
  }
  if (out != c) {
    vmovaps(out, c);
  }
  vfmadd231ps(out, a, b);
}

void InstructionWriter::swap_lanes(int out, int in, int distance) {
  constexpr std::uint8_t kSwapNeighbours = 0xB1;
  constexpr std::uint8_t kSwapPairs = 0x4E;
  if (distance < 4) {
    vpermilps(vector(out), vector(in), distance == 1 ? kSwapNeighbours : kSwapPairs);
  } else if (is_wide()) {
    vshuff32x4(Zmm(out), Zmm(in), Zmm(in), distance == 4 ? kSwapNeighbours : kSwapPairs);
  } else {
    vperm2f128(Ymm(out), Ymm(in), Ymm(in), 1);
  }
}

void InstructionWriter::compute_mask(const VectorStep& step, int out, int first, int second) {
  const Vector a = vector(first);
  const Vector b = vector(second);
  const auto predicate = static_cast<std::uint8_t>(step.immediate);
  const auto k = [](int number) { return Opmask(number); };
  switch (step.code) {
    case Compare:
      return is_wide() ? vcmpps(k(out), a, b, predicate) : vcmpps(vector(out), a, b, predicate);
    case IntEqual:
      return is_wide() ? vpcmpeqd(k(out), a, b) : vpcmpeqd(vector(out), a, b);
    case IntGreater:
      return is_wide() ? vpcmpgtd(k(out), a, b) : vpcmpgtd(vector(out), a, b);
    case MaskAnd:
      return is_wide() ? kandw(k(out), k(first), k(second)) : vandps(vector(out), a, b);
    case MaskOr:
      return is_wide() ? korw(k(out), k(first), k(second)) : vorps(vector(out), a, b);
    case MaskXor:
      return is_wide() ? kxorw(k(out), k(first), k(second)) : vxorps(vector(out), a, b);
    default:
      if (is_wide()) {
        return knotw(k(out), k(first));
      }
      vpcmpeqd(spare(1), spare(1), spare(1));
      vxorps(vector(out), a, spare(1));
  }
}

void InstructionWriter::load(int out, const Xbyak::RegExp& address, DType dtype, bool is_tail) {
  if (is_tail && !is_wide() && item_size(dtype) == 4) {
    return vmaskmovps(vector(out), vector(tail_mask()), ptr[address]);
  }
  const auto masked = [&](const Vector& target) {
    return is_tail && is_wide() ? target | k7 | T_z : target;
  };
  if (dtype == DType::Float16) {
    return is_wide() ? vmovdqu16(masked(low_half(out)), ptr[address])
                     : vmovdqu(low_half(out), ptr[address]);
  }
  switch (item_size(dtype)) {
    case 1:
      return vpmovzxbd(masked(vector(out)), ptr[address]);
    case 2:
      return vpmovzxwd(masked(vector(out)), ptr[address]);
    default:
      return vmovups(masked(vector(out)), ptr[address]);
  }
}

void InstructionWriter::store(const Xbyak::RegExp& address, int value, DType dtype, bool is_tail) {
  const Xbyak::Address target = is_tail && is_wide() ? ptr[address] | k7 : ptr[address];
  if (item_size(dtype) == 4) {
    return is_tail && !is_wide() ? vmaskmovps(target, vector(tail_mask()), vector(value))
                                 : vmovups(target, vector(value));
  }
  if (dtype == DType::Float16) {
    return is_wide() ? vmovdqu16(target, low_half(value)) : vmovdqu(target, low_half(value));
  }
  if (is_wide()) {
    return item_size(dtype) == 2 ? vpmovdw(target, vector(value)) : vpmovdb(target, vector(value));
  }
  // Narrow values are held zero-extended, so packing does not saturate them.
  const Vector packed = low_half(spare(1).getIdx());
  vextracti128(packed, Ymm(value), 1);
  vpackusdw(packed, low_half(value), packed);
  if (item_size(dtype) == 2) {
    return vmovdqu(target, packed);
  }
  vpackuswb(packed, packed, packed);
  vmovq(target, packed);
}

}  // namespace primref::fusion::jit
