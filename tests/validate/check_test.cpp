#include "primref/validate/check.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>

#include "primref/core/draw.hpp"
#include "tests/support/expectations.hpp"
#include "tests/validate/zoo/zoo.hpp"

namespace primref::validate {
namespace {

using test::refuses;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr DTypeSet kFloat32 = {DType::Float32};

zoo::Specimen specimen(std::string_view name) {
  const zoo::Specimens all = zoo::all_specimens();
  return *std::ranges::find(all, name, &zoo::Specimen::name);
}

Report report_on(std::string_view name, const CheckOptions& options = {}) {
  return check_op(specimen(name).op, specimen(name).candidate(), options);
}

Failure failure_in(std::string_view name) { return report_on(name).results.at(0).failures.at(0); }

TEST(RareCombinations, ComeUpWithEverySeed) {
  for (const std::string_view name : {"OnlineSoftmaxOnMaskedStart", "MatmulSkipsZeros"}) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      EXPECT_FALSE(report_on(name, {.dtypes = kFloat32, .seed = seed, .shrink = false}).ok())
          << name << " with seed " << seed;
    }
  }
}

TEST(Shrinking, EndsAtOneElement) {
  const Failure failure = failure_in("RoundHalfAway");
  EXPECT_EQ(failure.call, "self=float32[]");
  EXPECT_THAT(failure.message, HasSubstr("got"));
}

TEST(Shrinking, SaysWhatAFailureDependsOn) {
  EXPECT_THAT(failure_in("IgnoresTheOffset").conditions,
              Contains("only with a storage offset in self"));
  EXPECT_THAT(failure_in("MatmulDropsItsTail").conditions,
              Contains("only when size 1 of self is not a multiple of 16"));
  EXPECT_THAT(failure_in("SumInFloat16").conditions,
              Contains("error as if computed or accumulated in float16"));
  EXPECT_THAT(failure_in("MatmulOfDepthZeroWritesNothing").conditions,
              Contains("only when size 1 of self is 0"));
  EXPECT_THAT(failure_in("MatmulIgnoresTransposition").conditions,
              Contains(HasSubstr("mat2 is permuted")));
}

TEST(Claims, ExcuseWhatTheyDeclareAndAreReported) {
  Candidate tf32 = specimen("MatmulInTf32").candidate();
  tf32.claims.working_precision = DType::Float16;
  const Report report = check_op("mm", tf32, {.cases = 100});
  EXPECT_TRUE(report.ok()) << to_string(report);
  EXPECT_THAT(to_string(report), HasSubstr("Left out, as declared: errors that float16 explains"));

  Candidate relu = specimen("ReluDropsNan").candidate();
  relu.claims.special_values = false;
  EXPECT_TRUE(check_op("relu", relu, {.cases = 100}).ok());
}

TEST(Check, FailsIfNothingWasChecked) {
  const Candidate idle{"idle", [](const Operator&, Arguments) -> Value { throw Declined{"busy"}; }};
  const Report report = check_op("neg", idle, {.dtypes = kFloat32, .cases = 5});
  EXPECT_FALSE(report.ok());
  EXPECT_THAT(to_string(report), HasSubstr("nothing was checked"));
  EXPECT_THAT(to_junit(report), HasSubstr("<failure"));
}

TEST(Check, DoesNotCountAFallbackToTheInterpreter) {
  const Report report =
      check_op("prims::exp", backend(), {.dtypes = {DType::Complex64}, .cases = 20});
  EXPECT_THAT(report.results.at(0).why_declined, HasSubstr("fell back to the interpreter"));
  EXPECT_EQ(report.results.at(0).elements_compared, 0);
}

TEST(Check, BlamesAMissingOrWrongInputRule) {
  Operator op = find_op("mm");
  op.inputs = nullptr;
  EXPECT_THAT(to_string(check_ops({&op}, backend(), {.cases = 1})), HasSubstr("has no input rule"));
  op.inputs = [](Draw& draw) -> Values { return {draw.tensor({2, 3}), draw.tensor({2, 3})}; };
  EXPECT_THAT(to_string(check_ops({&op}, backend(), {.cases = 1})),
              HasSubstr("the ref refuses (self="));
}

TEST(Isolation, ACrashCostsOneCase) {
  const Result result = report_on("CrashesOnEmptyTensors", {.cases = 100}).results.at(0);
  EXPECT_THAT(result.failures.at(0).message, HasSubstr("signal 11"));
  EXPECT_EQ(result.checked, 100 - 6);  // Six were spoiled, in vain: `neg` takes any tensor.
  EXPECT_LT(result.failed, 12);
}

TEST(Isolation, AHangDoesNotCostTheRun) {
  const Candidate right = backend({.backend = "interpreter"});
  const Candidate hanging{"hanging", [&](const Operator& op, Arguments arguments) {
                            while (op.name() == "aten::neg") {
                              pause();
                            }
                            return right.run(op, arguments);
                          }};
  const Report report = check_ops({&find_op("neg"), &find_op("abs")}, hanging,
                                  {.dtypes = kFloat32, .cases = 3, .timeout_seconds = 0.5});
  EXPECT_EQ(report.results.at(0).failures.at(0).fault, Fault::Hang);
  EXPECT_EQ(report.results.at(1).checked, 3);
}

TEST(Shards, MergeIntoTheWholeRun) {
  const auto run = [](const CheckOptions& options) {
    return check_ops(select_ops({"exp", "mm"}), backend({.backend = "interpreter"}), options);
  };
  std::vector<Report> shards;
  for (std::int64_t i = 0; i < 3; ++i) {
    shards.push_back(report_from_json(
        to_json(run({.cases = 2, .jobs = 2, .shard_index = i, .shard_count = 3}))));
  }
  EXPECT_EQ(to_json(merge(shards)), to_json(run({.cases = 2, .isolate = false})));
  EXPECT_TRUE(refuses([&] { merge({shards[0], shards[0]}); }, "in two of the reports"));
}

TEST(CaseFiles, ReplayTheFailure) {
  const Failure failure = failure_in("WritesIntoTheGapsOfOut");
  const Report again = replay(failure.case_file, specimen("WritesIntoTheGapsOfOut").candidate());
  EXPECT_EQ(again.results.at(0).failures.at(0).message, failure.message);
  EXPECT_TRUE(replay("\xef\xbb\xbf" + failure.case_file + "\r\n", backend()).ok());
  EXPECT_THAT(to_gtest(failure), HasSubstr("TEST(Reproduction, Of_add_out_out_of_bounds)"));
}

TEST(CaseFiles, AreRefusedWithTheCause) {
  const std::string good =
      to_case_file(find_op("neg"), Values{Tensor::of(DType::Int8, {2}, {1, 2})});
  const auto with = [&](const std::string& from, const std::string& to) {
    return [text = std::string(good).replace(good.find(from), from.size(), to)] {
      parse_case_file(text);
    };
  };
  EXPECT_TRUE(refuses(with("\"version\": 1", "\"version\": 2"), "version 2"));
  EXPECT_TRUE(refuses(with("0102", "01"), "the storage has 1"));
  EXPECT_TRUE(refuses(with("0102", "01zz"), "'zz' is not a number"));
  EXPECT_TRUE(refuses(with("\"storage\": 0", "\"storage\": 1"), "no storage 1"));
  EXPECT_TRUE(refuses(with("aten::neg", "aten::nag"), "aten::nag"));
  EXPECT_TRUE(refuses(with("]}", ""), "not valid JSON"));
}

TEST(Baselines, ExcuseOnlyWhatTheyList) {
  Report report = report_on("AmaxDropsNan", {.shrink = false});
  const auto ok_with = [&](const std::string& baseline) {
    apply_baseline(report, baseline);
    return report.ok();
  };
  EXPECT_TRUE(ok_with(to_baseline(report)));
  EXPECT_TRUE(
      ok_with("\xef\xbb\xbf"
              "aten::amax\t* *  # for now\r\n\r\n"));
  EXPECT_FALSE(ok_with("aten::amax float64 values\naten::amax float32 crash\n"));
  EXPECT_TRUE(refuses([&] { ok_with("\naten::amax float32 value\n"); }, "line 2"));
}

TEST(Reports, KeepACandidatesTextAsText) {
  const Candidate rude{"<b>&", [](const Operator&, Arguments) -> Value {
                         throw std::runtime_error("</pre><script>\"\x01\xff");
                       }};
  const Report report = check_op("neg", rude, {.dtypes = kFloat32, .cases = 1, .shrink = false});
  for (const std::string& page : {to_html(report), to_junit(report)}) {
    EXPECT_THAT(page,
                Not(testing::AnyOf(HasSubstr("<script>"), HasSubstr("<b>&"), HasSubstr("\x01"))));
    EXPECT_THAT(page, HasSubstr("&#60;script&#62;"));
  }
  EXPECT_EQ(to_string(report_from_json(to_json(report))), to_string(report));
}

}  // namespace
}  // namespace primref::validate
