// The `Draw` that input rules run on.
#pragma once

#include <optional>

#include "primref/core/draw.hpp"
#include "validate/cases/choices.hpp"
#include "validate/cases/random.hpp"

namespace primref::validate {

/// What the new choices of one case have in common.
struct Theme {
  std::uint64_t seed = 0;
  ValueStyle values = ValueStyle::Ordinary;
  /// The styles that a tensor may have besides the contiguous one.
  std::vector<LayoutStyle> layouts;
  bool offsets = false;
  /// Whether `integer` leans to the upper end, which gives high ranks and rare options.
  bool elaborate = false;
};

/// Follows `given` as far as that goes, then chooses by `theme`, or without one the simplest.
class RecordedDraw final : public Draw {
 public:
  RecordedDraw(DType dtype, Choices given, std::optional<Theme> theme = std::nullopt);

  using Draw::scalar;
  using Draw::size;
  using Draw::tensor;

  DType dtype() const override { return dtype_; }
  std::int64_t integer(std::int64_t lowest, std::int64_t highest) override;
  std::int64_t size(std::int64_t lowest) override;
  Tensor tensor(const Shape& sizes, DType dtype, const Domain& domain) override;
  Scalar scalar(DType dtype, const Domain& domain) override;

  /// A poisoned tensor that an op may write to, in any layout but an expanded one.
  Tensor target(const Shape& sizes, DType dtype);

  /// What has been chosen so far. It gives the same case again.
  const Choices& made() const { return made_; }
  /// The tensor that each of those choices gave.
  const Tensors& tensors() const { return tensors_; }

 private:
  TensorChoice& next_tensor(const Shape& sizes);

  DType dtype_;
  Choices given_;
  Choices made_;
  Tensors tensors_;
  std::optional<Theme> theme_;
  /// Apart from the other choices, so that the ranks stay when the sizes change.
  Random integers_;
  Random others_;
  std::int64_t elements_ = 0;
};

}  // namespace primref::validate
