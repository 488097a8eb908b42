#include "executor/compiled_call.hpp"

#include <algorithm>

namespace primref {
namespace {

bool shows_the_same(const Tensor& a, const Tensor& b) {
  return a.storage() == b.storage() && a.dtype() == b.dtype() && a.offset() == b.offset() &&
         known_equal(a.sizes(), b.sizes()) && known_equal(a.strides(), b.strides());
}

bool overlap(const Storage& a, const Storage& b) {
  const std::less<const std::byte*> before;
  return before(a.data(), b.data() + b.bytes().value()) &&
         before(b.data(), a.data() + a.bytes().value());
}

}  // namespace

CompiledCall::CompiledCall(const CallKey& key, const Trace& trace, Tracer& tracer,
                           const Backend& backend)
    : needs_same_storages_(tracer.has_seen_storage()) {
  const Storages inputs = key.storages();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs_.push_back(
        {byte_offset(*key.anchors[i]), trace.storage_bytes[i], inputs[i]->bytes().value()});
  }
  Storages outputs;
  for (std::size_t i = 0; i < key.tensors.size(); ++i) {
    if (!shows_the_same(trace.arguments[i], *key.tensors[i])) {
      rebindings_.emplace_back(i, view_recipe(trace.arguments[i], inputs, outputs));
    }
  }
  const Tensor placeholder = Tensor::abstract(DType::Bool, {});
  skeleton_ = map_tensors(trace.result, [&](const Tensor& tensor) {
    const auto argument = std::ranges::find_if(
        trace.arguments, [&](const Tensor& other) { return other.is(tensor); });
    results_.push_back(argument == trace.arguments.end()
                           ? view_recipe(tensor, inputs, outputs)
                           : Recipe{Recipe::Source::Argument,
                                    static_cast<std::size_t>(argument - trace.arguments.begin())});
    return placeholder;
  });
  plan_ = std::make_shared<const Plan>(tracer.take_graph(outputs), backend);
}

CompiledCall::Recipe CompiledCall::view_recipe(const Tensor& tensor, const Storages& inputs,
                                               Storages& outputs) {
  const std::shared_ptr<Storage>& storage = tensor.storage();
  Recipe recipe{Recipe::Source::InputStorage, 0, tensor.dtype(), tensor.layout()};
  recipe.index = std::ranges::find(inputs, storage) - inputs.begin();
  if (recipe.index < inputs.size()) {
    needs_same_storages_ |= inputs_[recipe.index].bytes_after != inputs_[recipe.index].bytes_before;
  } else if (storage->has_data()) {
    recipe.source = Recipe::Source::Constant;
    recipe.constant = storage;
  } else {
    recipe.source = Recipe::Source::Output;
    recipe.index = std::ranges::find(outputs, storage) - outputs.begin();
    if (recipe.index == outputs.size()) {
      outputs.push_back(storage);
    }
  }
  return recipe;
}

bool CompiledCall::applies_to(const CallKey& key) const {
  return !needs_same_storages_ ||
         std::ranges::equal(inputs_, key.anchors,
                            [](const InputStorage& traced, const Tensor* anchor) {
                              return traced.offset == byte_offset(*anchor) &&
                                     traced.bytes_before == anchor->storage()->bytes();
                            });
}

bool CompiledCall::has_hidden_aliasing(const CallKey& key) const {
  for (std::size_t written = 0; written < inputs_.size(); ++written) {
    for (std::size_t other = 0; plan_->writes_input(written) && other < inputs_.size(); ++other) {
      if (other != written &&
          overlap(*key.anchors[written]->storage(), *key.anchors[other]->storage())) {
        return true;
      }
    }
  }
  return false;
}

std::optional<DirectCall> CompiledCall::direct(const CallKey& key, Resources& resources) const {
  if (key.anchors.size() != key.tensors.size() || !rebindings_.empty()) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Tensor& input = *key.anchors[i];
    const bool fills_storage =
        input.layout().extent() * item_size(input.dtype()) == inputs_[i].bytes_after;
    if (plan_->writes_input(i) || inputs_[i].offset != 0 ||
        (needs_same_storages_ && !fills_storage)) {
      return std::nullopt;
    }
  }
  std::vector<DirectCall::Result> results;
  for (const Recipe& recipe : results_) {
    if (recipe.source != Recipe::Source::Output) {
      return std::nullopt;
    }
    results.push_back({recipe.index, recipe.dtype, recipe.layout});
  }
  return DirectCall(plan_, resources, std::move(results));
}

Value CompiledCall::run(const CallKey& key, Resources& resources,
                        std::span<Explanation::Step> timed) const {
  std::vector<std::byte*> starts(inputs_.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Storage& storage = *key.anchors[i]->storage();
    if (needs_same_storages_) {
      storage.reserve(inputs_[i].bytes_after);
    }
    // The plan has the traced offsets built in, so the storage is shifted to match them.
    starts[i] = storage.data() + (byte_offset(*key.anchors[i]) - inputs_[i].offset);
  }
  std::vector<Memory> memories = plan_->run(starts, resources, timed);
  Storages outputs(memories.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = std::make_shared<Storage>(std::move(memories[i]), plan_->output_bytes(i), true);
  }

  auto next = results_.begin();
  Value result = map_tensors(skeleton_, [&](const Tensor&) { return make(*next++, key, outputs); });
  Tensors views;  // All are made first, since rebinding an anchor changes what `make` sees.
  for (const auto& [argument, recipe] : rebindings_) {
    views.push_back(make(recipe, key, outputs));
  }
  for (std::size_t i = 0; i < views.size(); ++i) {
    key.tensors[rebindings_[i].first]->rebind(views[i]);
  }
  return result;
}

Tensor CompiledCall::make(const Recipe& recipe, const CallKey& key, const Storages& outputs) const {
  switch (recipe.source) {
    case Recipe::Source::Argument:
      return *key.tensors[recipe.index];
    case Recipe::Source::Output:
      return {recipe.dtype, recipe.layout, outputs[recipe.index]};
    case Recipe::Source::Constant:
      return {recipe.dtype, recipe.layout, recipe.constant};
    default: {
      const Tensor& anchor = *key.anchors[recipe.index];
      Layout layout = recipe.layout;
      layout.offset +=
          (byte_offset(anchor) - inputs_[recipe.index].offset) / item_size(recipe.dtype);
      return {recipe.dtype, std::move(layout), anchor.storage()};
    }
  }
}

}  // namespace primref
