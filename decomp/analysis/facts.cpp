#include "decomp/analysis/facts.hpp"

#include <algorithm>

#include "core/expression.hpp"
#include "primref/graph/shapes.hpp"

namespace primref {
namespace {

void append(std::string& key, Dim dim) {
  append_key(key, dim.is_concrete());
  dim.is_concrete() ? append_key(key, dim.value()) : append_key(key, dim.expression());
}

void append(std::string& key, const ValueType& type) {
  const auto code = [](auto part) {
    return static_cast<char>(part ? static_cast<int>(*part) : -1);
  };
  key += {code(type.kind), code(type.dtype), code(type.category), static_cast<char>(type.is_tuple)};
  for (const std::optional<Shape>* dims : {&type.sizes, &type.strides}) {
    key += static_cast<char>(*dims ? std::ssize(**dims) : -1);
    for (std::size_t i = 0; *dims && i < (*dims)->size(); ++i) {
      append(key, (**dims)[i]);
    }
  }
  append_key(key, type.elements.size());
  for (const ValueType& element : type.elements) {
    append(key, element);
  }
}

void append(std::string& key, const Value& value) {
  if (!value.is_scalar()) {
    key += to_string(value);
  } else if (value.scalar().is_exact()) {
    append(key, value.scalar().to_dim());
  } else {
    append_key(key, value.scalar().to_double());
    append_key(key, value.scalar().imag());
  }
}

void derive_flags(Fact& fact) {
  const ValueType& type = fact.type;
  if (fact.items) {
    fact.is_complete = std::ranges::all_of(*fact.items, &Fact::is_complete);
    fact.has_layout = std::ranges::all_of(*fact.items, &Fact::has_layout);
    fact.has_symbols = std::ranges::any_of(*fact.items, &Fact::has_symbols);
    fact.has_gaps = std::ranges::any_of(*fact.items, &Fact::has_gaps);
    return;
  }
  fact.is_complete = fact.value || (type.dtype && type.sizes);
  fact.has_layout = type.strides || !may_hold_tensors(type);
  fact.has_symbols = (type.sizes && !is_concrete(*type.sizes)) ||
                     (fact.element && !fact.element->is_concrete()) ||
                     (fact.value && fact.value->is_scalar() && !fact.value->scalar().is_concrete());
  fact.has_gaps = (type.sizes && std::ranges::any_of(*type.sizes, &Dim::is_unknown)) ||
                  (type.category == Category::Integer && !fact.value);
}

/// Drops what says nothing, so that it does not tell equal facts apart.
void normalise(Fact& fact) {
  ValueType& type = fact.type;
  if (type.sizes && type.sizes->empty()) {
    type.strides.emplace();
  }
  if (!type.sizes || !is_concrete(*type.sizes) || !type.strides || !is_concrete(*type.strides)) {
    type.strides.reset();
    fact.offset = 0;
  }
  if (type.kind == Value::Kind::None) {
    fact.value.emplace();
  }
  if (fact.value && fact.value->is_scalar() && fact.value->scalar().is_integer() &&
      fact.value->scalar().to_dim().is_unknown()) {
    fact.value.reset();
  }
  if (fact.element && fact.element->is_unknown()) {
    fact.element.reset();
  }
}

}  // namespace

Value instantiate(const Fact& fact) {
  if (fact.value) {
    return *fact.value;
  }
  if (fact.items) {
    Values items;
    for (const Fact* item : *fact.items) {
      items.push_back(instantiate(*item));
    }
    return items;
  }
  const ValueType& type = fact.type;
  Layout layout = type.strides ? Layout{*type.sizes, *type.strides, fact.offset}
                               : Layout{*type.sizes, Strides(type.sizes->size(), Dim::unknown()),
                                        Dim::unknown()};
  return Tensor(*type.dtype, std::move(layout), std::make_shared<Storage>(Dim::unknown()));
}

const Fact* FactPool::intern(Fact fact) {
  normalise(fact);
  key_.clear();
  append(key_, fact.type);
  append_key(key_, fact.offset);
  append_key(key_, fact.element.has_value());
  if (fact.element) {
    append(key_, *fact.element);
  }
  if (fact.value) {
    append(key_, *fact.value);
  }
  const auto [entry, is_new] = facts_.try_emplace(key_, std::move(fact));
  if (is_new) {
    derive_flags(entry->second);
  }
  return &entry->second;
}

const Fact* FactPool::of(const Value& value) {
  if (value.is_list()) {
    Facts items;
    items.reserve(value.list().size());
    for (const Value& item : value.list()) {
      items.push_back(of(item));
    }
    return list(std::move(items), false);
  }
  Fact fact{.type = type_of(value)};
  if (!value.is_tensor()) {
    fact.value = value;
  } else if (value.tensor().offset().is_concrete()) {
    fact.offset = value.tensor().offset().value();
  } else {
    fact.type.strides.reset();
  }
  return intern(std::move(fact));
}

const Fact* FactPool::of(const ValueType& type) {
  if (!type.is_tuple) {
    return intern({.type = type});
  }
  Facts items;
  for (const ValueType& element : type.elements) {
    items.push_back(of(element));
  }
  return list(std::move(items), true);
}

const Fact* FactPool::list(Facts items, bool is_tuple) {
  // The items settle the type, so they are key enough.
  key_ = is_tuple ? "tuple" : "list";
  for (const Fact* item : items) {
    append_key(key_, item);
  }
  const auto [entry, is_new] = facts_.try_emplace(key_);
  Fact& fact = entry->second;
  if (is_new) {
    std::vector<ValueType> types;
    for (const Fact* item : items) {
      types.push_back(item->type);
    }
    fact.type = is_tuple ? ValueType{.kind = Value::Kind::List, .elements = types, .is_tuple = true}
                         : list_type(types);
    fact.items = std::move(items);
    derive_flags(fact);
  }
  return &fact;
}

const Fact* FactPool::either(const Fact* a, const Fact* b) {
  if (a == b) {
    return a;
  }
  if (!a->items || !b->items || a->items->size() != b->items->size()) {
    ValueType type = primref::either(a->type, b->type);
    type.strides.reset();  // The offsets may differ.
    return of(type);
  }
  Facts items(a->items->size());
  std::ranges::transform(*a->items, *b->items, items.begin(),
                         [&](const Fact* x, const Fact* y) { return either(x, y); });
  return list(std::move(items), a->type.is_tuple);
}

const Fact* FactPool::edit(const Fact* fact, const std::function<void(Fact&)>& change) {
  if (!fact->items) {
    Fact edited = *fact;
    change(edited);
    return intern(std::move(edited));
  }
  Facts items = *fact->items;
  for (const Fact*& item : items) {
    item = edit(item, change);
  }
  return list(std::move(items), fact->type.is_tuple);
}

const Fact* FactPool::substitute(const Fact* fact, const std::function<Dim(Dim)>& replace) {
  const auto apply = [&](Dim dim) { return symbolic::substitute(dim, replace); };
  return !fact->has_symbols ? fact : edit(fact, [&](Fact& leaf) {
    if (leaf.type.sizes) {
      std::ranges::transform(*leaf.type.sizes, leaf.type.sizes->begin(), apply);
    }
    if (leaf.element) {
      leaf.element = apply(*leaf.element);
    }
    if (leaf.value && leaf.type.category == Category::Integer) {
      leaf.value = apply(leaf.value->scalar().to_dim());
    }
  });
}

}  // namespace primref
