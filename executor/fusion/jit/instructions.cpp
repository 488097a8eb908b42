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
      return is_double() ? vaddpd(d, a, b) : vaddps(d, a, b);
    case Sub:
      return is_double() ? vsubpd(d, a, b) : vsubps(d, a, b);
    case Mul:
      return is_double() ? vmulpd(d, a, b) : vmulps(d, a, b);
    case Div:
      return is_double() ? vdivpd(d, a, b) : vdivps(d, a, b);
    case Sqrt:
      return is_double() ? vsqrtpd(d, a) : vsqrtps(d, a);
    case MulAdd:
      return mul_add(d, a, b, vector(in[2]));
    case Min:
      return is_double() ? vminpd(d, a, b) : vminps(d, a, b);
    case Max:
      return is_double() ? vmaxpd(d, a, b) : vmaxps(d, a, b);
    case Round:
      if (is_double()) {
        return is_wide() ? vrndscalepd(d, a, immediate) : vroundpd(d, a, immediate);
      }
      return is_wide() ? vrndscaleps(d, a, immediate) : vroundps(d, a, immediate);
    case Scale:
      return is_double() ? vscalefpd(d, a, b) : vscalefps(d, a, b);
    case And:
      return vandps(d, a, b);
    case Or:
      return vorps(d, a, b);
    case Xor:
      return vxorps(d, a, b);
    case IntAdd:
      return is_double() ? vpaddq(d, a, b) : vpaddd(d, a, b);
    case IntSub:
      return is_double() ? vpsubq(d, a, b) : vpsubd(d, a, b);
    case IntMul:
      return is_double() ? vpmullq(d, a, b) : vpmulld(d, a, b);
    case IntMin:
      return is_double() ? vpminsq(d, a, b) : vpminsd(d, a, b);
    case IntMax:
      return is_double() ? vpmaxsq(d, a, b) : vpmaxsd(d, a, b);
    case IntAbs:
      return is_double() ? vpabsq(d, a) : vpabsd(d, a);
    case ShiftLeft:
      return vpslld(d, a, immediate);
    case ShiftRight:
      return vpsrld(d, a, immediate);
    case ShiftRightSigned:
      return vpsrad(d, a, immediate);
    case IntToFloat:
      return is_double() ? vcvtqq2pd(d, a) : vcvtdq2ps(d, a);
    case FloatToInt:
      return is_double() ? vcvttpd2qq(d, a) : vcvttps2dq(d, a);
    case HalfToFloat:
      return vcvtph2ps(d, low_half(in[0]));
    case FloatToHalf:
      return vcvtps2ph(low_half(out), a, 0);
    case Swap:
      return swap_lanes(out, in[0], immediate * (is_double() ? 2 : 1));
    default:
      return select(out, in[0], in[1], in[2]);
  }
}

void InstructionWriter::broadcast(const Vector& out, const Xbyak::Address& source) {
  if (is_double()) {
    vbroadcastsd(static_cast<const Ymm&>(out), source);
  } else {
    vbroadcastss(out, source);
  }
}

void InstructionWriter::select(int out, int mask, int a, int b) {
  if (is_wide() && is_double()) {
    vblendmpd(Zmm(out) | Opmask(mask), Zmm(b), Zmm(a));
  } else if (is_wide()) {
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

/// `distance` counts 32-bit lanes.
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
  const auto compare_into = [&](const auto& mask) {
    if (step.code == Compare) {
      return is_double() ? vcmppd(mask, a, b, predicate) : vcmpps(mask, a, b, predicate);
    }
    if (step.code == IntEqual) {
      return is_double() ? vpcmpeqq(mask, a, b) : vpcmpeqd(mask, a, b);
    }
    return is_double() ? vpcmpgtq(mask, a, b) : vpcmpgtd(mask, a, b);
  };
  switch (step.code) {
    case Compare:
    case IntEqual:
    case IntGreater:
      return is_wide() ? compare_into(k(out)) : compare_into(vector(out));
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
  if (is_tail && !is_wide() && item_size(dtype) >= 4) {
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
    case 8:
      return vmovupd(masked(vector(out)), ptr[address]);
    default:
      return vmovups(masked(vector(out)), ptr[address]);
  }
}

void InstructionWriter::store(const Xbyak::RegExp& address, int value, DType dtype, bool is_tail) {
  const Xbyak::Address place = is_tail && is_wide() ? ptr[address] | k7 : ptr[address];
  if (item_size(dtype) >= 4) {
    if (is_tail && !is_wide()) {
      return vmaskmovps(place, vector(tail_mask()), vector(value));
    }
    return is_double() ? vmovupd(place, vector(value)) : vmovups(place, vector(value));
  }
  if (dtype == DType::Float16) {
    return is_wide() ? vmovdqu16(place, low_half(value)) : vmovdqu(place, low_half(value));
  }
  if (is_wide()) {
    return item_size(dtype) == 2 ? vpmovdw(place, vector(value)) : vpmovdb(place, vector(value));
  }
  // Narrow values are held zero-extended, so packing does not saturate them.
  const Vector packed = low_half(spare(1).getIdx());
  vextracti128(packed, Ymm(value), 1);
  vpackusdw(packed, low_half(value), packed);
  if (item_size(dtype) == 2) {
    return vmovdqu(place, packed);
  }
  vpackuswb(packed, packed, packed);
  vmovq(place, packed);
}

}  // namespace primref::fusion::jit
