// tosafuzz._native: the library and the command line, for the Python package to wrap. _native.pyi has its types.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "api/internal.h"
#include "cli/command_line.h"
#include "formats/c_array.h"
#include "formats/json.h"
#include "frontends/lowering.h"
#include "npu_sim/containers/tflite.h"
#include "targets/function.h"
#include "targets/workers.h"
#include "triage/finding.h"

namespace tosafuzz::python {
namespace {

namespace nb = nanobind;

/// NumPy's kind and item size, the shape, and the elements.
using RawArray = std::tuple<char, int, Shape, nb::bytes>;

ByteView view_of(const nb::bytes& bytes) { return {static_cast<const uint8_t*>(bytes.data()), bytes.size()}; }
nb::bytes bytes_of(ByteView bytes) { return nb::bytes(bytes.data(), bytes.size()); }
nb::bytes bytes_of(std::string_view text) { return bytes_of(as_bytes(text)); }

std::vector<Array> from_raw(const std::vector<RawArray>& raw) {
  std::vector<Array> arrays;
  arrays.reserve(raw.size());
  for (const auto& [kind, size, shape, data] : raw) {
    arrays.push_back({{kind, size}, shape, {view_of(data).begin(), view_of(data).end()}});
  }
  return arrays;
}

std::vector<RawArray> to_raw(const std::vector<Array>& arrays) {
  std::vector<RawArray> raw;
  raw.reserve(arrays.size());
  for (const Array& array : arrays) {
    raw.emplace_back(array.type.kind, array.type.size, array.shape, bytes_of(array.data));
  }
  return raw;
}

/// Lets other Python threads run meanwhile.
template <class Body>
auto unlocked(const Body& body) {
  const nb::gil_scoped_release release;
  return body();
}

/// The hooks `call` and `declaration` give a verdict, which is empty if all is well, and then a message or their
/// result.
nb::object result_of(const nb::object& answer, std::string_view stage) {
  const auto verdict = nb::cast<std::string>(answer[0]);
  if (verdict.empty()) return answer[1];
  const auto message = nb::cast<std::string>(answer[1]);
  if (verdict == "unsupported") {
    fail({ErrorKind::kUnsupported, "the function refuses the graph"}, "the function refuses the graph: {}", message);
  }
  fail({verdict == "bad_input" ? ErrorKind::kBadInput : ErrorKind::kInternal, stage}, "{}", message);
}

targets::Function find_function(const std::string& name) {
  const auto hook = [](const char* hook_name) {
    return nb::object(nb::module_::import_("tosafuzz._functions").attr(hook_name));
  };
  const auto call = [hook, name](const targets::Job& job) {
    const nb::object outputs = result_of(hook("call")(name, api::case_of(job)), targets::kFunctionStage);
    return from_raw(nb::cast<std::vector<RawArray>>(outputs));
  };
  const auto declaration = nb::cast<std::string>(result_of(hook("declaration")(name), {}));
  const auto file = nb::cast<nb::bytes>(hook("module_file")(name));
  return {call, declaration, std::string(file.c_str(), file.size())};
}

/// As os.fork() does it, so that the child has Python's locks and the modules' own hooks run.
int fork_in_python() {
  PyOS_BeforeFork();
  const pid_t child = fork();
  const int error = errno;
  (child == 0 ? PyOS_AfterFork_Child : PyOS_AfterFork_Parent)();
  errno = error;
  return child;
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object exception = nb::module_::import_("tosafuzz._errors")
                                     .attr("error_of")(cli::verdict_of(error.kind()),
                                                       bytes_of(printable(error.message())), bytes_of(error.label()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

void bind_case(nb::module_& module) {
  nb::class_<Case>(module, "Case")
      .def_static("generate",
                  [](uint64_t seed, uint64_t number, std::string profile, std::vector<std::string> extensions,
                     std::vector<std::string> operators, int max_operators) {
                    return Case::generate(
                        {seed, number, std::move(profile), std::move(extensions), std::move(operators), max_operators});
                  })
      .def_static("load",
                  [](const std::filesystem::path& path, uint64_t seed, std::string layout, std::string_view rounding) {
                    return Case::load(path, {seed, std::move(layout), frontends::rounding_named(rounding)});
                  })
      .def_static("from_text", &Case::from_text)
      .def("with_inputs",
           [](const Case& self, const std::vector<RawArray>& inputs) { return self.with_inputs(from_raw(inputs)); })
      .def("inputs", [](const Case& self) { return to_raw(self.inputs()); })
      .def("expected", [](const Case& self) { return to_raw(unlocked([&] { return self.expected(); })); })
      .def("run", [](const Case& self, int threads) { return to_raw(unlocked([&] { return self.run(threads); })); })
      .def("operators", &Case::operators)
      .def("text", [](const Case& self) { return bytes_of(self.text()); })
      .def("mlir", [](const Case& self) { return bytes_of(self.mlir()); })
      .def("tosa", [](const Case& self) { return bytes_of(self.tosa()); })
      .def("compile", [](const Case& self, std::string_view npu) { return bytes_of(self.compile(npu)); })
      .def("save", &Case::save);
}

auto simulation_to_raw(const Simulation& simulation) {
  std::vector<std::tuple<std::string, nb::bytes, bool>> hazards;
  hazards.reserve(simulation.hazards.size());
  for (const Hazard& hazard : simulation.hazards) {
    hazards.emplace_back(hazard.rule, bytes_of(hazard.message), hazard.is_certain);
  }
  return std::tuple(to_raw(simulation.outputs), hazards);
}

auto simulate_raw(const nb::bytes& compiled, const std::vector<RawArray>& raw, uint64_t seed) {
  std::vector<Array> inputs = from_raw(raw);
  const ByteView file = view_of(compiled);
  return simulation_to_raw(unlocked([&] { return simulate(file, std::move(inputs), seed); }));
}

/// A compiled model with its state, for tosafuzz.Interpreter. A model that was not compiled runs on the oracle.
class Session {
 public:
  /// The name, NumPy's kind and item size, the shape, the scales, the zero points and their axis.
  using Details = std::tuple<nb::bytes, char, int, Shape, std::vector<float>, std::vector<int64_t>, int32_t>;

  Session(ByteView file, uint64_t seed)
      : model_(formats::tflite::is_tflite(file) ? npu_sim::read_any_tflite(formats::tflite::parse(file))
                                                : npu_sim::read_executable(file)),
        seed_(seed) {
    runtime_.check_size();
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() = default;

  std::vector<Details> details(bool of_inputs) const {
    std::vector<Details> list;
    for (const npu_sim::ArenaTensor& end : of_inputs ? model_.inputs : model_.outputs) {
      const auto& [scales, zero_points, dimension] = end.quantization;
      list.emplace_back(bytes_of(end.name), end.type.kind, end.type.size, end.shape, scales, zero_points, dimension);
    }
    return list;
  }

  auto invoke(const std::vector<RawArray>& raw) {
    std::vector<Array> inputs = from_raw(raw);
    return simulation_to_raw(unlocked([&] {
      const std::lock_guard lock(mutex_);
      return api::invoke(runtime_, model_, std::move(inputs), seed_);
    }));
  }

  void reset() {
    const std::lock_guard lock(mutex_);
    runtime_.reset();
  }

 private:
  npu_sim::Executable model_;
  targets::Runtime runtime_{model_};
  uint64_t seed_;
  std::mutex mutex_;
};

void bind_session(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def("__init__",
           [](Session* self, const nb::bytes& file, uint64_t seed) { new (self) Session(view_of(file), seed); })
      .def("details", &Session::details)
      .def("invoke", &Session::invoke)
      .def("reset", &Session::reset);
}

/// Gives the exit status, and what the program would print to standard output and to standard error.
auto execute(const nb::bytes& program, const std::vector<nb::bytes>& arguments) {
  std::vector<std::string> words;
  words.reserve(arguments.size());
  for (const nb::bytes& word : arguments) words.emplace_back(as_text(view_of(word)));
  const auto [report, wants_json] = cli::execute(std::string(as_text(view_of(program))), words);
  return std::tuple(static_cast<int>(report.status),
                    bytes_of(wants_json ? formats::json_text(report.json) : report.text), bytes_of(report.complaint));
}

}  // namespace
}  // namespace tosafuzz::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace tosafuzz;   // NOLINT(google-build-using-namespace)
  nanobind::register_exception_translator(python::raise_in_python);
  targets::offer_functions(python::find_function);
  targets::start_workers_with(python::fork_in_python);
  python::bind_case(module);
  python::bind_session(module);
  module.def("read_model",
             [](const std::filesystem::path& path) { return python::bytes_of(formats::read_file_or_array(path)); });
  module.def("end_with_parent", [] { prctl(PR_SET_PDEATHSIG, SIGTERM); });
  module.def("version", version);
  module.def("simulate", python::simulate_raw);
  module.def("execute", python::execute);
}
