// LSTM, GRU and Elman networks. Their steps are unrolled, so a sequence's length has to be known.

#include "refs/nn/packed_sequences.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// The hidden state, and for an LSTM the cell state.
using State = Tensors;

struct Cell {
  int64_t gates;
  int64_t states;
  /// The next state, from the gates' linear functions of the input and of the hidden state.
  State (*step)(const Tensor& from_input, const Tensor& from_hidden, const State& state);
};

Tensor gate(const Tensor& gates, int64_t index, Dim width) {
  return aten::narrow(gates, 1, index * width, width);
}

State lstm_step(const Tensor& from_input, const Tensor& from_hidden, const State& state) {
  const auto at = [&](int64_t index) {
    return gate(from_input + from_hidden, index, state[1].size(1));
  };
  const Tensor cell = aten::sigmoid(at(1)) * state[1] + aten::sigmoid(at(0)) * aten::tanh(at(2));
  return {aten::sigmoid(at(3)) * aten::tanh(cell), cell};
}

State gru_step(const Tensor& from_input, const Tensor& from_hidden, const State& state) {
  const auto x = [&](int64_t index) { return gate(from_input, index, state[0].size(1)); };
  const auto h = [&](int64_t index) { return gate(from_hidden, index, state[0].size(1)); };
  const Tensor fresh = aten::tanh(x(2) + aten::sigmoid(x(0) + h(0)) * h(2));
  return {(state[0] - fresh) * aten::sigmoid(x(1) + h(1)) + fresh};
}

State tanh_step(const Tensor& from_input, const Tensor& from_hidden, const State& /*state*/) {
  return {aten::tanh(from_input + from_hidden)};
}

State relu_step(const Tensor& from_input, const Tensor& from_hidden, const State& /*state*/) {
  return {aten::maximum(from_input + from_hidden, 0)};
}

constexpr Cell kLstm = {4, 2, lstm_step};
constexpr Cell kGru = {3, 1, gru_step};
constexpr Cell kTanh = {1, 1, tanh_step};
constexpr Cell kRelu = {1, 1, relu_step};

/// The parameters of one layer in one direction, widened.
struct Weights {
  Tensor input;
  Tensor hidden;
  optional<Tensor> input_bias;
  optional<Tensor> hidden_bias;
  /// Narrows an LSTM's hidden state.
  optional<Tensor> projection;
};

/// `tensors`, which all have the dtype of `input`, in the dtype of the computation.
Tensors widened(Tensors tensors, const Tensor& input) {
  for (Tensor& x : tensors) {
    check_dtype("each state and parameter", x, {input.dtype()});
    x = widen(x);
  }
  return tensors;
}

/// Runs over packed `rows`, and returns the packed outputs. `state` becomes the final one.
Tensor run_direction(const Cell& cell, const Weights& weights, const Tensor& rows,
                     const Shape& batch_sizes, bool reversed, State& state) {
  check_shape("the input weight", weights.input, {cell.gates * state.back().size(1), rows.size(1)});
  check_shape("the hidden weight", weights.hidden, {weights.input.size(0), state.front().size(1)});
  const Tensor from_input = aten::linear(rows, weights.input, weights.input_bias);
  const int64_t steps = std::ssize(batch_sizes);
  Tensors outputs(steps);
  Dim done = 0;
  for (int64_t i = 0; i < steps; ++i) {
    const int64_t step = reversed ? steps - 1 - i : i;
    const Dim batch = batch_sizes[step];
    State active;
    for (const Tensor& part : state) {
      active.push_back(aten::narrow(part, 0, 0, batch));
    }
    State next =
        cell.step(aten::narrow(from_input, 0, reversed ? rows.size(0) - done - batch : done, batch),
                  aten::linear(active.front(), weights.hidden, weights.hidden_bias), active);
    if (weights.projection) {
      next.front() = aten::linear(next.front(), *weights.projection);
    }
    outputs[step] = next.front();
    done += batch;
    // Samples that are too short for this step keep their state.
    for (std::size_t part = 0; part < state.size(); ++part) {
      state[part] = known(batch == batch_sizes.front())
                        ? next[part]
                        : aten::cat({next[part], aten::slice(state[part], 0, batch)}, 0);
    }
  }
  return aten::cat(outputs, 0);
}

void check_state(const Cell& cell, const State& state, const Shape& leading) {
  check(std::ssize(state) == cell.states, "hx must hold {} states, but holds {}", cell.states,
        state.size());
  for (const Tensor& part : state) {
    check_rank("hx", part, std::ssize(leading) + 1);
    check_shape("hx", part, concat(leading, {part.size(-1)}));
  }
}

struct Network {
  Tensors params;
  bool has_biases;
  int64_t layers;
  double dropout;
  int64_t directions;
};

/// The packed output, and then each final state.
Tensors run_layers(const Cell& cell, const Network& network, const Tensor& data,
                   const Shape& batch_sizes, const State& hx) {
  check(network.layers > 0, "num_layers must be positive, but is {}", network.layers);
  const Dim runs = Dim(network.layers) * network.directions;
  check_state(cell, hx, {runs, batch_sizes.front()});
  const bool projects = hx.front().size(2) != hx.back().size(2);
  const int64_t each = 2 + (network.has_biases ? 2 : 0) + (projects ? 1 : 0);
  check(runs * each == network.params.size(), "needs {} parameters, but got {}", runs * each,
        network.params.size());
  const Tensors params = widened(network.params, data);
  const State initial = widened(hx, data);

  Tensor rows = widen(data);
  std::vector<Tensors> finals(cell.states);
  for (int64_t layer = 0; layer < network.layers; ++layer) {
    if (layer > 0 && network.dropout != 0) {
      rows = call("aten::dropout", {rows, network.dropout, true}).tensor();
    }
    Tensors outputs;
    for (int64_t direction = 0; direction < network.directions; ++direction) {
      const int64_t run = layer * network.directions + direction;
      const auto param = [&](int64_t index, bool is_given = true) {
        return is_given ? optional(params[run * each + index]) : nullopt;
      };
      const Weights weights = {*param(0), *param(1), param(2, network.has_biases),
                               param(3, network.has_biases), param(each - 1, projects)};
      State state;
      for (const Tensor& part : initial) {
        state.push_back(aten::select(part, 0, run));
      }
      outputs.push_back(run_direction(cell, weights, rows, batch_sizes, direction == 1, state));
      for (std::size_t part = 0; part < state.size(); ++part) {
        finals[part].push_back(state[part]);
      }
    }
    rows = outputs.size() == 1 ? outputs.front() : aten::cat(outputs, 1);
  }
  Tensors results = {finish(rows, data.dtype())};
  for (const Tensors& parts : finals) {
    results.push_back(finish(aten::stack(parts, 0), data.dtype()));
  }
  return results;
}

/// An LSTM's `hx` is a list, and that of the others a tensor.
State state_of(const Value& hx) { return hx.is_list() ? hx.to<Tensors>() : State{hx.tensor()}; }

template <const Cell& cell>
Tensors on_padded(const Tensor& input, const Value& hx, const Tensors& params, bool has_biases,
                  int64_t num_layers, double dropout, bool train, bool bidirectional,
                  bool batch_first) {
  check_rank("input", input, 3);
  const Tensor steps = batch_first ? aten::transpose(input, 0, 1) : input;
  check(steps.size(0) > 0, "the sequence {} has no steps", input);
  Tensors results = run_layers(
      cell, {params, has_biases, num_layers, train ? dropout : 0, bidirectional ? 2 : 1},
      aten::flatten(steps, 0, 1), Shape(steps.size(0).value(), steps.size(1)), state_of(hx));
  const Tensor output =
      prims::reshape(results.front(), with_size(steps.sizes(), 2, results.front().size(1)));
  results.front() = batch_first ? aten::transpose(output, 0, 1) : output;
  return results;
}

template <const Cell& cell>
Tensors on_packed(const Tensor& data, const Tensor& batch_sizes, const Value& hx,
                  const Tensors& params, bool has_biases, int64_t num_layers, double dropout,
                  bool train, bool bidirectional) {
  check_rank("data", data, 2);
  return run_layers(cell,
                    {params, has_biases, num_layers, train ? dropout : 0, bidirectional ? 2 : 1},
                    data, to_shape(read_batch_sizes(batch_sizes, data)), state_of(hx));
}

template <const Cell& cell>
Value one_step(const Tensor& input, const Value& hx, const Tensor& w_ih, const Tensor& w_hh,
               const optional<Tensor>& b_ih, const optional<Tensor>& b_hh) {
  check_rank("input", input, 2);
  State state = widened(state_of(hx), input);
  check_state(cell, state, {input.size(0)});
  // A GRU's result follows the layout of `hx`, which widening would lose.
  state.front() = with_strides(state.front(), preserved_strides(state_of(hx).front().layout()));
  const auto param = [&](const optional<Tensor>& x) {
    return x ? optional(widened({*x}, input).front()) : nullopt;
  };
  run_direction(cell, {*param(w_ih), *param(w_hh), param(b_ih), param(b_hh)}, widen(input),
                {input.size(0)}, false, state);
  return map_tensors(hx.is_list() ? Value(state) : state.front(), [&](const Tensor& x) {
    return with_strides(convert(x, input.dtype()), x.strides());
  });
}

constexpr Domain kModest = {.lowest = -2, .highest = 2};

Value draw_state(Draw& draw, const Cell& cell, const Shape& sizes) {
  const Tensor hidden = draw.tensor(sizes, kModest);
  return cell.states == 1 ? Value(hidden) : Tensors{hidden, draw.tensor(sizes, kModest)};
}

Tensors draw_weights(Draw& draw, const Cell& cell, Dim features, Dim width, bool has_biases) {
  const Dim gates = cell.gates * width;
  Tensors weights = {draw.tensor({gates, features}, kModest), draw.tensor({gates, width}, kModest)};
  if (has_biases) {
    weights.insert(weights.end(), {draw.tensor({gates}, kModest), draw.tensor({gates}, kModest)});
  }
  return weights;
}

/// `values`, and then the arguments from `hx` to `bidirectional`.
Values with_network(Draw& draw, const Cell& cell, Values values, Dim batch) {
  const Dim features = values.front().tensor().size(-1);
  const Dim width = draw.integer(1, 4);
  const int64_t layers = draw.integer(1, 2);
  const int64_t directions = draw.integer(1, 2);
  const bool has_biases = draw.flag();
  Tensors params;
  for (int64_t run = 0; run < layers * directions; ++run) {
    const Tensors weights = draw_weights(
        draw, cell, run < directions ? features : width * directions, width, has_biases);
    params.insert(params.end(), weights.begin(), weights.end());
  }
  values.insert(values.end(), {draw_state(draw, cell, {layers * directions, batch, width}), params,
                               has_biases, layers, 0.0, false, directions == 2});
  return values;
}

template <const Cell& cell>
Values padded_inputs(Draw& draw) {
  const Tensor input = draw.tensor({draw.integer(1, 3), draw.integer(1, 3), draw.size(1)}, kModest);
  const bool batch_first = draw.flag();
  Values values = with_network(draw, cell, {input}, input.size(batch_first ? 0 : 1));
  values.emplace_back(batch_first);
  return values;
}

template <const Cell& cell>
Values packed_inputs(Draw& draw) {
  const DrawnCounts batches = draw_descending(draw);
  return with_network(draw, cell,
                      {draw.tensor({batches.total, draw.size(1)}, kModest), batches.counts},
                      batches.first);
}

template <const Cell& cell>
Values step_inputs(Draw& draw) {
  const Tensor input = draw.tensor(draw.shape(2, 2, 1), kModest);
  const Dim width = draw.integer(1, 4);
  Values values = {input, draw_state(draw, cell, {input.size(0), width})};
  const Tensors weights = draw_weights(draw, cell, input.size(1), width, draw.flag());
  values.insert(values.end(), weights.begin(), weights.end());
  return values;
}

/// `name.input`, `name.data` and `name_cell`.
template <const Cell& cell>
void def_network(Library& library, const std::string& name) {
  const bool is_lstm = cell.states == 2;
  const std::string hx = is_lstm ? "Tensor[] hx" : "Tensor hx";
  const std::string network = hx +
                              ", Tensor[] params, bool has_biases, int num_layers, float dropout, "
                              "bool train, bool bidirectional";
  const std::string results = is_lstm ? "(Tensor, Tensor, Tensor)" : "(Tensor, Tensor)";
  library
      .def(name + ".input(Tensor input, " + network + ", bool batch_first) -> " + results,
           on_padded<cell>)
      .dtypes(kFloating)
      .inputs(padded_inputs<cell>);
  library
      .def(name + ".data(Tensor data, Tensor batch_sizes, " + network + ") -> " + results,
           on_packed<cell>)
      .dtypes(kFloating)
      .inputs(packed_inputs<cell>);
  library
      .def(name + "_cell(Tensor input, " + hx +
               ", Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> " +
               (is_lstm ? "(Tensor, Tensor)" : "Tensor"),
           one_step<cell>)
      .dtypes(kFloating)
      .inputs(step_inputs<cell>);
}

}  // namespace

void register_recurrent(Library& library) {
  def_network<kLstm>(library, "lstm");
  def_network<kGru>(library, "gru");
  def_network<kTanh>(library, "rnn_tanh");
  def_network<kRelu>(library, "rnn_relu");
}

}  // namespace primref::refs
