// The adapter between plans and plug-ins. The plain C example supplies the kernels.

#include "primref/executor/plugin.hpp"

#include <cstring>
#include <map>
#include <set>

#include "primref/executor/runtime.hpp"
#include "primref/prims.hpp"
#include "tests/executor/random_program.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

/// Takes fewer calls than the example, checks what it was promised, and may play a device.
class Probe final : public ForwardingPlugin {
 public:
  explicit Probe(Traits traits, std::set<std::string> lacking = {})
      : ForwardingPlugin(load_plugin(PLAIN_C_BACKEND), std::move(traits)),
        lacking_(std::move(lacking)) {}

  std::int32_t find_kernel(const PrimrefCall& call) const override {
    return lacking_.contains(call.op) ? PRIMREF_DECLINED : ForwardingPlugin::find_kernel(call);
  }

  void run(std::int32_t kernel, const PrimrefCall& call) const override {
    check(call.op != failing, "the device is on fire");
    std::vector<DLTensor> tensors(call.inputs, call.inputs + call.input_count);
    tensors.insert(tensors.end(), call.outputs, call.outputs + call.output_count);
    for (DLTensor& tensor : tensors) {
      const Layout layout{to_shape(Ints(tensor.shape, tensor.shape + tensor.ndim)),
                          to_shape(Ints(tensor.strides, tensor.strides + tensor.ndim))};
      EXPECT_TRUE((traits().flags & PRIMREF_CONTIGUOUS_ONLY) == 0 || is_contiguous(layout));
      if (traits().has_own_memory) {
        std::vector<std::byte>& buffer = buffers.at(tensor.data);
        const std::size_t end =
            tensor.byte_offset + layout.extent().value() * tensor.dtype.bits / 8;
        check(end <= buffer.size(), "{} reaches past its buffer", to_string(call));
        tensor.data = buffer.data() + std::exchange(tensor.byte_offset, 0);
      }
    }
    PrimrefCall on_host = call;
    on_host.inputs = tensors.data();
    on_host.outputs = tensors.data() + call.input_count;
    ForwardingPlugin::run(kernel, on_host);
  }

  // A handle is not the buffer's address, so the host cannot use it by mistake.
  void* allocate(std::int64_t bytes) const override {
    void* handle = new char;
    buffers[handle].assign(bytes, std::byte{0x7b});
    return handle;
  }
  void release(void* handle) const noexcept override {
    EXPECT_EQ(buffers.erase(handle), 1);
    delete static_cast<char*>(handle);
  }
  void copy_to_device(void* handle, std::int64_t offset, const void* host,
                      std::int64_t bytes) const override {
    ++uploads;
    std::memcpy(buffers.at(handle).data() + offset, host, bytes);
  }
  void copy_to_host(void* host, void* handle, std::int64_t offset,
                    std::int64_t bytes) const override {
    ++downloads;
    std::memcpy(host, buffers.at(handle).data() + offset, bytes);
  }

  std::string failing;
  mutable std::map<void*, std::vector<std::byte>> buffers;
  mutable int uploads = 0;
  mutable int downloads = 0;

 private:
  std::set<std::string> lacking_;
};

std::shared_ptr<Probe> probe(Plugin::Traits traits, std::set<std::string> lacking = {}) {
  traits.name = "probe";
  return std::make_shared<Probe>(std::move(traits), std::move(lacking));
}

Tensors outcome(Runtime& runtime, std::uint64_t seed) {
  const Values inputs = random_inputs(seed);
  const Function program([&](Arguments given) { return random_program(seed, given); }, runtime);
  const Value results = program(inputs);
  return tensors_in(Values{results, inputs});
}

TEST(Plugin, RandomProgramsAgreeWithTheInterpreterInEveryMode) {
  Runtime oracle({.backend = "interpreter"});
  for (std::uint64_t seed = 0; seed < 320 && !HasFailure(); ++seed) {
    const auto flags = static_cast<std::uint32_t>(seed % 8);
    std::set<std::string> lacking;
    if ((seed & 16) != 0) {
      lacking = {"sub", "neg", "maximum", "le", "sum"};
    }
    if ((flags & PRIMREF_HALF_THROUGH_FLOAT32) != 0) {
      lacking.insert("scatter");  // In float32 it would round once, and not after each update.
    }
    const auto plugin = probe({.flags = flags, .has_own_memory = (seed & 8) != 0}, lacking);
    Runtime runtime({.plugin = plugin});
    const Tensors expected = outcome(oracle, seed);
    const Tensors got = outcome(runtime, seed);
    for (std::size_t i = 0; i < got.size(); ++i) {
      EXPECT_TRUE(holds(got[i], expected[i].values())) << "program " << seed << ", tensor " << i;
    }
    EXPECT_TRUE(plugin->buffers.empty()) << "program " << seed;
  }
}

Value exp_of_double(Arguments x) { return prims::exp(prims::add(x[0].tensor(), x[0].tensor())); }

TEST(Plugin, FallbackIsVisibleAndStrictModeForbidsIt) {
  Runtime lenient({.plugin = probe({}, {"exp"})});
  Explanation explanation;
  EXPECT_TRUE(holds(Function(exp_of_double, lenient)({floats({0})}, explanation).tensor(), {1}));
  ASSERT_EQ(explanation.steps.size(), 2);
  EXPECT_EQ(explanation.steps[0].kernel, "probe");
  EXPECT_TRUE(explanation.steps[1].is_fallback);

  Runtime strict({.strict = true, .plugin = probe({}, {"exp"})});
  EXPECT_TRUE(refuses([&] { Function(exp_of_double, strict)({floats({0})}); }, "prims [exp]"));
}

TEST(Plugin, AHalfScatterThroughFloat32RoundsOnce) {
  Runtime runtime({.strict = true, .plugin = probe({.flags = PRIMREF_HALF_THROUGH_FLOAT32})});
  const ContextScope scope(runtime);
  const Tensor target = prims::reshape(vector_of(DType::Float16, {7, 2048}), {2, 1});
  prims::scatter(target, {longs({1, 1})}, vector_of(DType::Float16, {1, 1}), "sum");
  EXPECT_TRUE(holds(target, {7, 2050}));
}

TEST(Plugin, ExpressedPrimsKeepSpecialValues) {
  const Tensor x =
      floats({-kInf, -200, -1, -0.5, -1e-30, -0.0, 0.0, 1e-7, 2.5, 88, 1e30, kInf, kNaN});
  const std::set<std::string> lacking = {"expm1", "log1p", "trunc", "sub", "neg"};
  Runtime oracle({.backend = "interpreter"});
  Runtime opted_in(
      {.strict = true, .plugin = probe({.flags = PRIMREF_EXPRESS_MISSING_PRIMS}, lacking)});
  Runtime plain({.strict = true, .plugin = probe({}, lacking)});
  for (const UnaryOp* prim : {&prims::expm1, &prims::log1p, &prims::trunc}) {
    const auto on = [&](Runtime& runtime) {
      const ContextScope scope(runtime);
      return (*prim)(x);
    };
    EXPECT_TRUE(holds(on(opted_in), on(oracle).values(), prim == &prims::trunc ? 0 : 4e-7));
    EXPECT_TRUE(refuses([&] { on(plain); }, "strict mode"));
  }
}

TEST(Plugin, ADeviceKeepsIntermediatesAndFrozenWeights) {
  const auto device = probe({.has_own_memory = true});
  {
    Runtime runtime({.strict = true, .plugin = device});
    const Tensor weight = floats({1, 2});
    weight.storage()->freeze();
    const Function layer(
        [&](Arguments x) -> Value { return prims::neg(prims::mul(x[0].tensor(), weight)); },
        runtime);
    EXPECT_TRUE(holds(layer({floats({3, 4})}).tensor(), {-3, -8}));
    EXPECT_TRUE(holds(layer({floats({5, 6})}).tensor(), {-5, -12}));
    EXPECT_EQ(device->uploads, 3);
    EXPECT_EQ(device->downloads, 2);

    device->failing = "neg";
    EXPECT_TRUE(refuses([&] { layer({floats({5, 6})}); }, "neg(float32[2]) -> float32[2]"));
    EXPECT_EQ(device->buffers.size(), 1);
  }
  EXPECT_TRUE(device->buffers.empty());
}

TEST(Plugin, AClaimedOpArrivesWholeAndIsElseDecomposed) {
  constexpr Op<Tensor(Tensor)> relu{"aten::relu"};
  const Tensor x = prims::transpose(prims::reshape(floats({1, -2, 3, 4}), {2, 2}), {1, 0});
  for (const std::uint32_t flags : {0, +PRIMREF_CONTIGUOUS_ONLY}) {
    for (const bool on_device : {false, true}) {
      Runtime runtime(
          {.strict = true,
           .plugin = probe({"", flags, {"aten::relu"}, on_device}, {"maximum", "where"})});
      const ContextScope scope(runtime);
      EXPECT_TRUE(holds(relu(x), {1, 3, 0, 4}));
      EXPECT_TRUE(known_equal(relu(x).strides(), x.strides()));
      EXPECT_TRUE(refuses([&] { relu(vector_of(DType::Float16, {1})); }, "strict mode"));
    }
  }
  EXPECT_TRUE(refuses([] { Runtime({.plugin = probe({.claimed_ops = {"aten::relu_"}})}); },
                      "only an op that gives new tensors"));
  EXPECT_TRUE(refuses([] { Runtime({.plugin = probe({.claimed_ops = {"relu"}})}); },
                      "no op with a reference has that name"));
}

TEST(Plugin, AMissingLibraryIsNamed) {
  EXPECT_TRUE(refuses([] { Runtime({.backend = "./absent.so"}); },
                      "cannot load backend ./absent.so: there is no such file"));
}

}  // namespace
}  // namespace primref::test
