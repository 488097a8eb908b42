// The validator, for kernels that are written in Python. primref/validate.py is the public face.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <algorithm>

#include "python/strided.hpp"
#include "validate/call_log.hpp"

namespace primref::python {
namespace {

using namespace validate;

/// Carries Ctrl-C and the like past the validator, which would take them for the kernel's refusal.
struct Interrupted {
  std::exception_ptr error;
};

Claims claims_from(nb::handle object) {
  const auto flag = [&](const char* name) { return nb::cast<bool>(object.attr(name)); };
  const nb::object precision = object.attr("working_precision");
  return {dtypes_called(object.attr("dtypes")),
          flag("mixed_dtypes"),
          flag("strided_layouts"),
          flag("storage_offsets"),
          flag("empty_tensors"),
          flag("special_values"),
          flag("refuses_invalid_calls"),
          flag("eager_strides"),
          flag("repeatable"),
          precision.is_none() ? std::nullopt
                              : std::optional(dtype_called(nb::cast<std::string_view>(precision))),
          flag("rounds_half_once")};
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
}

int fork_python() {
  check_signals();
  PyOS_BeforeFork();
  const int pid = fork();
  if (pid == 0) {
    PyOS_AfterFork_Child();
  } else {
    PyOS_AfterFork_Parent();
  }
  return pid;
}

CheckOptions options_from(nb::handle object) {
  const auto integer = [&](const char* name) { return nb::cast<std::int64_t>(object.attr(name)); };
  return {.dtypes = dtypes_called(object.attr("dtypes")),
          .seed = static_cast<std::uint64_t>(integer("seed")),
          .cases = integer("cases"),
          .shrink = nb::cast<bool>(object.attr("shrink")),
          .isolate = nb::cast<bool>(object.attr("isolate")),
          .timeout_seconds = nb::cast<double>(object.attr("timeout")),
          .jobs = integer("jobs"),
          .shard_index = integer("shard_index"),
          .shard_count = integer("shard_count"),
          .progress = [](const Result&, std::size_t, std::size_t) { check_signals(); },
          .repeat =
              [object](const std::string& op, DType dtype) {
                return nb::cast<std::string>(object.attr("repeat")(op, to_string(dtype)));
              },
          .fork = fork_python};
}

/// A kernel that resizes an argument puts a new `Strided` in its place.
void follow_rebinding(const Tensor& argument, const Tensor& now) {
  const bool same_bytes = now.storage()->data() == argument.storage()->data();
  argument.rebind({now.dtype(), now.layout(), (same_bytes ? argument : now).storage()});
}

/// `run(op, arguments)` gives the result. NotImplementedError declines the call.
Candidate candidate_from(std::string name, nb::handle run, nb::handle claims) {
  const auto call = [run](const Operator& op, Arguments arguments) {
    const nb::object given = to_strided(Values(arguments.begin(), arguments.end()));
    nb::object result;
    try {
      result = run(op.name(), given);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) {
        throw Interrupted{std::current_exception()};
      }
      const std::string text = nb::str(error.value()).c_str();
      const std::string first_line = text.substr(0, text.find('\n'));
      if (error.matches(PyExc_NotImplementedError)) {
        throw Declined{first_line};
      }
      fail("{}: {}", nb::inst_name(error.value()).c_str(), first_line);
    }
    FromStrided from_python;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Tensors before = tensors_in(arguments.subspan(i, 1));
      const Tensors after = before.empty() ? before : tensors_in(Values{from_python(given[i])});
      for (std::size_t k = 0; k < std::min(before.size(), after.size()); ++k) {
        follow_rebinding(before[k], after[k]);
      }
    }
    return from_python(result);
  };
  return {std::move(name), call, claims_from(claims)};
}

template <class Check>
Report in_context(Runtime& runtime, const Check& check) {
  try {
    const ContextScope scope(runtime);
    return check();
  } catch (const Interrupted& interrupted) {
    std::rethrow_exception(interrupted.error);
  }
}

void bind_report(nb::module_& module) {
  nb::class_<Failure>(module, "Failure")
      .def_prop_ro("fault", [](const Failure& failure) { return to_string(failure.fault); })
      .def_ro("message", &Failure::message)
      .def_ro("call", &Failure::call)
      .def_ro("conditions", &Failure::conditions)
      .def_ro("repeat", &Failure::repeat)
      .def_ro("case_file", &Failure::case_file)
      .def_ro("is_known", &Failure::is_known);
  nb::class_<Result>(module, "Result")
      .def_ro("op", &Result::op)
      .def_prop_ro("dtype", [](const Result& result) { return to_string(result.dtype); })
      .def_ro("checked", &Result::checked)
      .def_ro("failed", &Result::failed)
      .def_ro("declined", &Result::declined)
      .def_ro("failures", &Result::failures)
      .def_prop_ro("worst_error", &Result::worst_error);
  nb::class_<Report>(module, "Report")
      .def_prop_ro("ok", &Report::ok)
      .def("__bool__", &Report::ok)
      .def_prop_ro("checked", &Report::checked)
      .def_ro("left_out", &Report::left_out)
      .def_prop_ro(
          "results", [](const Report& report) { return report.results; }, nb::rv_policy::move)
      .def_prop_ro(
          "failures",
          [](const Report& report) {
            std::vector<Failure> all;
            for (const Result& result : report.results) {
              all.insert(all.end(), result.failures.begin(), result.failures.end());
            }
            return all;
          },
          nb::rv_policy::move)
      .def("__repr__", [](const Report& report) { return to_string(report); })
      .def("to_json", nb::overload_cast<const Report&>(validate::to_json))
      .def("to_junit", to_junit)
      .def("to_html", to_html)
      .def("to_baseline", to_baseline)
      .def("apply_baseline", apply_baseline)
      .def(
          "save_cases",
          [](const Report& report, const std::filesystem::path& folder, std::string_view kind) {
            return save_cases(report, folder, kind);
          },
          nb::arg("folder"), nb::arg("reproductions") = "")
      .def_static("from_json", report_from_json)
      .def_static("merge", merge);
}

void bind_call_log(nb::module_& module) {
  nb::class_<CallLog::Pending> pending(module, "PendingCall");
  nb::class_<CallLog>(module, "CallLog")
      .def("__init__",
           [](CallLog* self, std::string name, nb::handle claims) {
             new (self) CallLog(std::move(name), claims_from(claims));
           })
      .def_prop_ro("report", &CallLog::report)
      .def("before",
           [](const CallLog& log, Runtime& runtime, std::string_view name, nb::handle arguments) {
             const ContextScope scope(runtime);
             const Operator& op = find_op(name);
             const Values values = bind_arguments(op.schema(), FromStrided()(arguments).list());
             const nb::gil_scoped_release unlock;
             return log.before(op, values);
           })
      .def(
          "after",
          [](CallLog& log, const CallLog::Pending& call, nb::handle arguments, nb::handle result,
             const std::string& place) {
            FromStrided from_python;
            const Values values = bind_arguments(call.op->schema(), from_python(arguments).list());
            log.after(call, values, from_python(result), place);
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("skip", [](CallLog& log, const std::string& op, const std::string& reason) {
        log.skip(op, reason);
      });
}

}  // namespace

void bind_validate(nb::module_& module) {
  bind_strided(module);
  bind_report(module);
  bind_call_log(module);
  module.def("check", [](Runtime& runtime, const std::vector<std::string>& names, std::string name,
                         nb::handle run, nb::handle claims, nb::handle options) {
    return in_context(runtime, [&] {
      std::vector<const Operator*> ops(names.size());
      std::ranges::transform(names, ops.begin(),
                             [](const std::string& op) { return &find_op(op); });
      return check_ops(ops, candidate_from(std::move(name), run, claims), options_from(options));
    });
  });
  module.def("replay", [](Runtime& runtime, std::string_view case_file, std::string name,
                          nb::handle run, nb::handle claims, nb::handle options) {
    return in_context(runtime, [&] {
      return replay(case_file, candidate_from(std::move(name), run, claims), options_from(options));
    });
  });
  module.def("parameters", [](Runtime& runtime, std::string_view name) {
    const ContextScope scope(runtime);
    nb::list parameters;
    for (const Argument& argument : find_op(name).schema().arguments) {
      parameters.append(nb::make_tuple(argument.name, argument.keyword_only,
                                       argument.default_value.has_value(),
                                       to_strided(argument.default_value.value_or(Value()))));
    }
    return parameters;
  });
}

}  // namespace primref::python
