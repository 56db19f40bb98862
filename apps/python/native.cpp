// onmt_cpp._native: the public library, with plain lists and tuples. The package's Python files
// give it names and types.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <cstring>
#include <functional>
#include <future>
#include <optional>

#include "apps/library/onmt.h"

namespace {

namespace py = pybind11;

using onmt::Texts;
using Words = std::map<std::string, Texts>;
using Stop = const std::stop_token&;

onmt::Options options_of(const Words& words) { return {words.begin(), words.end()}; }

// Runs `job` without the GIL on another thread, so that this thread can run Python's signal
// handlers. If a handler raises, the job is stopped and waited for: training saves in that time.
void run_interruptibly(const std::function<void(Stop)>& job) {
  std::stop_source stop;
  std::future<void> done = std::async(std::launch::async, job, stop.get_token());
  // gil_scoped_release is not used: at exit, taking the GIL ends a daemon thread, and inside a
  // destructor that aborts the process.
  const auto is_done = [&] {
    PyThreadState* thread = PyEval_SaveThread();
    if (stop.stop_requested()) done.wait();
    const std::future_status status = done.wait_for(std::chrono::milliseconds(20));
    PyEval_RestoreThread(thread);
    return status == std::future_status::ready;
  };
  while (!is_done())
    if (PyErr_CheckSignals() != 0) stop.request_stop();
  if (!stop.stop_requested()) return done.get();

  const py::error_already_set raised;
  try {
    done.get();
  } catch (const onmt::Stopped&) {  // Any other failure, such as that of the save, matters more.
    throw py::error_already_set(raised);
  }
  throw py::error_already_set(raised);
}

template <class Job>
auto result_of(const Job& job) {
  std::optional<decltype(job({}))> result;
  run_interruptibly([&](Stop stop) { result.emplace(job(stop)); });
  return std::move(*result);
}

void raise_as(const char* name, const onmt::Error& error) {
  // A path in the message need not be UTF-8.
  const auto message = py::reinterpret_steal<py::object>(
      PyUnicode_DecodeUTF8(error.what(), Py_ssize_t(std::strlen(error.what())), "replace"));
  PyErr_SetObject(py::module_::import("onmt_cpp._errors").attr(name).ptr(), message.ptr());
}

void translate_error(std::exception_ptr failure) {
  try {
    if (failure) std::rethrow_exception(std::move(failure));
  } catch (const onmt::FileError& error) {
    raise_as("FileError", error);
  } catch (const onmt::InputError& error) {
    raise_as("InputError", error);
  } catch (const onmt::Error& error) {
    raise_as("Error", error);
  }
}

template <class Model, class Name>
py::class_<Model> bind_model(const py::module_& module, const char* name) {
  return py::class_<Model>(module, name).def(py::init([](const Name& model, const Words& words) {
    return result_of([&](Stop) { return Model(model, options_of(words)); });
  }));
}

py::list translate(const onmt::Translator& translator, const Texts& texts, const Words& words) {
  py::list results;
  for (const onmt::Translation& translation :
       result_of([&](Stop stop) { return translator.translate(texts, options_of(words), stop); })) {
    py::list n_best;
    for (const onmt::Hypothesis& h : translation.n_best)
      n_best.append(py::make_tuple(h.text, h.score, h.log_prob, h.truncated, h.words, h.confidences,
                                   h.alignment, h.failed_checks));
    results.append(py::make_tuple(translation.source_words, n_best));
  }
  return results;
}

py::list likelihoods(const onmt::LanguageModel& model, const Texts& texts) {
  py::list results;
  for (const auto& found : result_of([&](Stop stop) { return model.score(texts, stop); }))
    results.append(py::make_tuple(found.log_prob, found.tokens));
  return results;
}

py::tuple score(const Texts& hypotheses, const std::vector<Texts>& references, const Words& words) {
  const onmt::Score found =
      result_of([&](Stop) { return onmt::score(hypotheses, references, options_of(words)); });
  return py::make_tuple(found.name, found.score, found.details, found.signature);
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  py::register_local_exception_translator(translate_error);
  bind_model<onmt::Translator, Texts>(module, "Translator")
      .def("translate", translate)
      .def("source_language", &onmt::Translator::source_language)
      .def("target_language", &onmt::Translator::target_language);
  bind_model<onmt::Tagger, std::string>(module, "Tagger")
      .def("tag", [](const onmt::Tagger& tagger, const Texts& texts) {
        return result_of([&](Stop stop) { return tagger.tag(texts, stop); });
      });
  bind_model<onmt::LanguageModel, std::string>(module, "LanguageModel")
      .def("score", likelihoods)
      .def("sample", [](const onmt::LanguageModel& model, const Texts& texts, const Words& words) {
        return result_of([&](Stop stop) { return model.sample(texts, options_of(words), stop); });
      });
  module.def("preprocess", [](const Words& words) {
    run_interruptibly([&](Stop stop) { onmt::preprocess(options_of(words), stop); });
  });
  module.def("train", [](const Words& words) {
    run_interruptibly([&](Stop stop) { onmt::train(options_of(words), stop); });
  });
  module.def("score", score);
  module.attr("version") = std::string(onmt::version());
}
