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
    case AndNot:
      return vandnps(d, a, b);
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
      return is_double() ? vpsllq(d, a, immediate) : vpslld(d, a, immediate);
    case ShiftRight:
      return is_double() ? vpsrlq(d, a, immediate) : vpsrld(d, a, immediate);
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
    const Vector& other = out == a ? b : a;
    return is_double() ? vfmadd213pd(out, other, c) : vfmadd213ps(out, other, c);
  }
  if (out != c) {
    vmovaps(out, c);
  }
  is_double() ? vfmadd231pd(out, a, b) : vfmadd231ps(out, a, b);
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
  const auto size = static_cast<int>(item_size(dtype));
  if (is_tail && !is_wide() && size >= 4) {
    return vmaskmovps(vector(out), vector(tail_mask()), ptr[address]);
  }
  const auto widen = [&](const Xbyak::Operand& source) {
    const auto masked = [&](const Vector& target) {
      return is_tail && is_wide() ? target | k7 | T_z : target;
    };
    if (dtype == DType::Float16) {
      return is_wide() ? vmovdqu16(masked(low_half(out)), source) : vmovdqu(low_half(out), source);
    }
    switch (size) {
      case 1:
        return vpmovzxbd(masked(vector(out)), source);
      case 2:
        return vpmovzxwd(masked(vector(out)), source);
      case 8:
        return vmovupd(masked(vector(out)), source);
      default:
        return vmovups(masked(vector(out)), source);
    }
  };
  if (is_tail && !is_wide()) {
    load_in_pieces(low_half(out), address, size);
    return widen(low_half(out));
  }
  widen(ptr[address]);
}

void InstructionWriter::store(const Xbyak::RegExp& address, int value, DType dtype, bool is_tail) {
  const auto size = static_cast<int>(item_size(dtype));
  const Xbyak::Address place = is_tail && is_wide() ? ptr[address] | k7 : ptr[address];
  if (size < 4 && dtype != DType::Float16) {
    if (is_wide()) {
      return size == 2 ? vpmovdw(place, vector(value)) : vpmovdb(place, vector(value));
    }
    // Narrow values are held zero-extended, so packing does not saturate them.
    const Vector packed = low_half(spare(1).getIdx());
    vextracti128(packed, Ymm(value), 1);
    vpackusdw(packed, low_half(value), packed);
    if (size == 1) {
      vpackuswb(packed, packed, packed);
    }
    value = packed.getIdx();
  }
  if (is_tail && !is_wide()) {
    return store_in_pieces(address, value, size);
  }
  switch (size) {
    case 1:
      return vmovq(place, low_half(value));
    case 2:
      return is_wide() ? vmovdqu16(place, low_half(value)) : vmovdqu(place, low_half(value));
    default:
      return is_double() ? vmovupd(place, vector(value)) : vmovups(place, vector(value));
  }
}

/// From the row's end backwards, with each piece pushing the earlier ones up.
void InstructionWriter::load_in_pieces(const Vector& out, const Xbyak::RegExp& address, int size) {
  lea(rax, ptr[address.getBase() + columns_ * size]);
  vpxor(out, out, out);
  for (int count = 1; count < target_.lanes(); count *= 2) {
    Xbyak::Label absent;
    test(columns_, count);
    jz(absent);
    sub(rax, count * size);
    vpslldq(out, out, count * size);
    switch (count * size) {
      case 1:
        vpinsrb(out, out, ptr[rax], 0);
        break;
      case 2:
        vpinsrw(out, out, ptr[rax], 0);
        break;
      case 4:
        vpinsrd(out, out, ptr[rax], 0);
        break;
      default:
        vpinsrq(out, out, ptr[rax], 0);
    }
    L(absent);
  }
}

void InstructionWriter::store_in_pieces(const Xbyak::RegExp& address, int value, int size) {
  const Vector rest = low_half(spare(1).getIdx());
  vmovaps(rest, low_half(value));
  lea(rax, ptr[address]);
  for (int count = target_.lanes() / 2; count > 0; count /= 2) {
    Xbyak::Label absent;
    test(columns_, count);
    jz(absent);
    const int bytes = count * size;
    switch (bytes) {
      case 1:
        vpextrb(ptr[rax], rest, 0);
        break;
      case 2:
        vpextrw(ptr[rax], rest, 0);
        break;
      case 4:
        vmovd(ptr[rax], rest);
        break;
      case 8:
        vmovq(ptr[rax], rest);
        break;
      default:
        vmovups(ptr[rax], rest);
    }
    if (bytes == 16) {
      vextracti128(rest, Ymm(value), 1);
    } else {
      vpsrldq(rest, rest, bytes);
    }
    add(rax, bytes);
    L(absent);
  }
}

}  // namespace primref::fusion::jit
