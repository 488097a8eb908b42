// The `philox` prim: ten rounds of Philox-4x32 give the bits of two neighbouring positions.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/fusion/vector/philox.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "executor/fusion/vector/map-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::fusion::HWY_NAMESPACE {
namespace {

using Words = Tag<std::uint64_t>;
using V = hn::Vec<Words>;

struct Block {
  V even;
  V odd;
};

/// Each 64-bit lane holds one 32-bit word of the state. Its upper half collects junk, which `times`
/// ignores.
HWY_INLINE Block block_at(V position, V seed, V stream) {
  const Words d;
  const auto high = [](V bits) HWY_ATTR { return hn::ShiftRight<32>(bits); };
  const auto times = [&](V word, std::uint32_t factor) HWY_ATTR {
    const hn::Repartition<std::uint32_t, Words> halves;
    return hn::MulEven(hn::BitCast(halves, word), hn::Set(halves, factor));
  };
  V word0 = hn::ShiftRight<1>(position);
  V word1 = high(word0);
  V word2 = stream;
  V word3 = high(stream);
  V key0 = seed;
  V key1 = high(seed);
  for (int round = 0; round < 10; ++round) {
    const V first = times(word0, 0xD2511F53);
    const V second = times(word2, 0xCD9E8D57);
    word0 = hn::Xor(high(second), hn::Xor(word1, key0));
    word2 = hn::Xor(high(first), hn::Xor(word3, key1));
    word1 = second;
    word3 = first;
    key0 = hn::Add(key0, hn::Set(d, 0x9E3779B9));
    key1 = hn::Add(key1, hn::Set(d, 0xBB67AE85));
  }
  const auto joined = [&](V low, V upper) HWY_ATTR {
    return hn::Or(hn::ShiftLeft<32>(upper), hn::And(low, hn::Set(d, 0xFFFFFFFF)));
  };
  return {joined(word0, word1), joined(word2, word3)};
}

struct AtAnyPosition {
  static HWY_INLINE V apply(Words d, V position, V seed, V stream) {
    const Block block = block_at(position, seed, stream);
    return hn::IfThenElse(hn::TestBit(position, hn::Set(d, 1)), block.odd, block.even);
  }
};

/// Uses both halves of each block for as long as the positions come in pairs, and returns how far
/// that was.
std::int64_t fill_pairs(std::uint64_t* out, const std::uint64_t* positions, V seed, V stream,
                        std::int64_t count) {
  const Words d;
  constexpr auto kStep = 2 * static_cast<std::int64_t>(hn::MaxLanes(d));
  std::int64_t done = 0;
  for (; done + kStep <= count; done += kStep) {
    V even;
    V odd;
    hn::LoadInterleaved2(d, positions + done, even, odd);
    const V one = hn::Set(d, 1);
    if (!hn::AllTrue(d, hn::AndNot(hn::TestBit(even, one), hn::Eq(hn::Add(even, one), odd)))) {
      break;
    }
    const Block block = block_at(even, seed, stream);
    hn::StoreInterleaved2(block.even, block.odd, d, out + done);
  }
  return done;
}

void philox(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
            std::int64_t columns) {
  const auto from = [&](std::int32_t position, std::int64_t row, std::int64_t column) {
    const Tile& tile = tiles[position];
    return Tile{tile.start + row * tile.row_stride + column * tile.column_stride, 0,
                tile.column_stride};
  };
  const auto& in = instruction.in;
  const bool may_pair = tiles[in[0]].column_stride != 0 && tiles[in[1]].column_stride == 0 &&
                        tiles[in[2]].column_stride == 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    auto* out = tiles[instruction.out].row<std::uint64_t>(row);
    const auto key = [&](int which) HWY_ATTR {
      return hn::LoadU(Words(), tiles[in[which]].row<std::uint64_t>(row));
    };
    const std::int64_t done =
        may_pair ? fill_pairs(out, tiles[in[0]].row<std::uint64_t>(row), key(1), key(2), columns)
                 : 0;
    const std::array rest = {Tile{std::bit_cast<std::uintptr_t>(out + done)},
                             from(in[0], row, done), from(in[1], row, done),
                             from(in[2], row, done)};
    map<std::uint64_t, std::uint64_t, AtAnyPosition, 3>({.out = 0, .in = {1, 2, 3}}, rest.data(), 1,
                                                        columns - done);
  }
}

}  // namespace

TileFunction find_philox() { return philox; }

}  // namespace primref::fusion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::fusion {

HWY_EXPORT(find_philox);

TileFunction philox_function() { return HWY_DYNAMIC_DISPATCH(find_philox)(); }

}  // namespace primref::fusion
#endif
