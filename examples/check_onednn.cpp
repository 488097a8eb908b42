// Runs the validator on two of oneDNN's primitives, called directly as a backend author might call
// them. It finds that relu drops NaN, and that a reorder of int32 loses bits.

#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <iostream>

#include "primref/validate/check.hpp"

namespace {

using namespace primref;

dnnl::engine& engine() {
  static dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

dnnl::memory memory_of(const Tensor& x) {
  if (x.rank() == 0 || !is_non_overlapping_and_dense(x.layout())) {
    throw validate::Declined{"only dense tensors with dimensions"};
  }
  const auto type =
      x.dtype() == DType::Int32 ? dnnl::memory::data_type::s32 : dnnl::memory::data_type::f32;
  return {{to_ints(x.sizes()), type, to_ints(x.strides())}, engine(), x.data()};
}

void run(const dnnl::primitive& primitive, const dnnl::memory& from, const dnnl::memory& to) {
  dnnl::stream stream(engine());
  primitive.execute(stream, {{DNNL_ARG_SRC, from}, {DNNL_ARG_DST, to}});
  stream.wait();
}

Tensor relu(const Tensor& x) {
  const Tensor result = validate::new_result(x.dtype(), x.sizes(), preserved_strides(x.layout()));
  const dnnl::memory from = memory_of(x);
  const dnnl::memory to = memory_of(result);
  run(dnnl::eltwise_forward({engine(), dnnl::prop_kind::forward_inference,
                             dnnl::algorithm::eltwise_relu, from.get_desc(), to.get_desc(), 0.F}),
      from, to);
  return result;
}

void copy_to(const Tensor& target, const Tensor& source) {
  const dnnl::memory from = memory_of(source);
  const dnnl::memory to = memory_of(target);
  run(dnnl::reorder(from, to), from, to);
}

bool finds_wrong_values(const char* op, const Boxed& function, DType dtype) {
  validate::Candidate candidate = validate::kernel(
      function, {.dtypes = {dtype}, .empty_tensors = false, .refuses_invalid_calls = false});
  candidate.name = "oneDNN";
  // Only the path for whole 8 x 8 tiles loses bits, and the default 512 cases can miss that.
  const validate::Report report = validate::check_op(op, candidate, {.cases = 4096});
  std::cout << to_string(report) << '\n';
  const std::vector<validate::Failure>& failures = report.results.front().failures;
  return std::ranges::contains(failures, validate::Fault::Values, &validate::Failure::fault);
}

}  // namespace

int main() {
  const bool in_relu = finds_wrong_values("relu", relu, DType::Float32);
  const bool in_reorder = finds_wrong_values("prims::copy_to", copy_to, DType::Int32);
  return in_relu && in_reorder ? 0 : 1;
}
