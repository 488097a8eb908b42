#include "executor/fusion/loop.hpp"

namespace primref::fusion {

ExprId Loop::add(Expr expr) {
  exprs.push_back(std::move(expr));
  return static_cast<ExprId>(exprs.size() - 1);
}

void Loop::add_axis(std::int64_t size, Axis axis) {
  sizes.push_back(size);
  axes.push_back(axis);
  for_each_address([](Address& address) { address.strides.push_back(0); });
}

void Loop::split_axis(std::size_t axis, std::int64_t inner_size) {
  const auto insert_after = [axis](auto& items, auto item) {
    items.insert(items.begin() + static_cast<std::ptrdiff_t>(axis) + 1, item);
  };
  insert_after(sizes, inner_size);
  insert_after(axes, axes[axis]);
  sizes[axis] /= inner_size;
  for_each_address([&](Address& address) {
    insert_after(address.strides, address.strides[axis]);
    address.strides[axis] *= inner_size;
  });
}

void Loop::remove_axis(std::size_t axis) {
  const auto erase = [axis](auto& items) {
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(axis));
  };
  erase(sizes);
  erase(axes);
  for_each_address([&](Address& address) { erase(address.strides); });
}

bool Loop::varies(const Affine& address, std::size_t axis) const {
  for (std::size_t other = 0; other < axes.size(); ++other) {
    if (address.strides[other] != 0 &&
        (other == axis || (axes[other].role == Axis::Role::Indirect &&
                           varies(exprs[axes[other].index].address, axis)))) {
      return true;
    }
  }
  return false;
}

bool Loop::varies(const Affine& address, Axis::Role role) const {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].role == role && varies(address, axis)) {
      return true;
    }
  }
  return false;
}

std::int64_t Loop::extent(Axis::Role role) const {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    count *= axes[axis].role == role ? sizes[axis] : 1;
  }
  return count;
}

}  // namespace primref::fusion
