// The module comity._native. python/comity/_native.pyi declares it, and the package wraps it.

#include <cstddef>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "comity/classifier.h"
#include "comity/error.h"
#include "comity/policy.h"
#include "conversions.h"
#include "library_call.h"
#include "model/chunked_scoring.h"
#include "scored_batch.h"

namespace comity::python {

namespace nb = nanobind;

namespace {

void set_python_error(const char* class_name, const Error& error) {
  const nb::object type = nb::module_::import_("comity._errors").attr(class_name);
  PyErr_SetObject(type.ptr(), to_python_string(error.what()).ptr());
}

void translate_exception(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const InputError& error) {
    set_python_error("InputError", error);
  } catch (const Error& error) {
    set_python_error("Error", error);
  }
}

Classifier load_classifier(const nb::bytes& name, std::vector<std::string> benign, bool multi_label,
                           bool unmask, Precision precision, int thread_count,
                           nb::handle listener) {
  const std::string path(name.c_str(), name.size());
  const LoadOptions options{.benign = std::move(benign),
                            .multi_label = multi_label,
                            .unmask = unmask,
                            .hardware = {.device = Device::kCpu, .precision = precision}};
  std::optional<Classifier> classifier;
  call_library(listener, thread_count, [&](const Reporter& reporter) {
    classifier = Classifier::load(path, options, reporter);
  });
  return classifier.value();  // NOLINT(bugprone-unchecked-optional-access): set, or it threw.
}

nb::dict list_tasks(const Classifier& classifier) {
  nb::dict tasks;
  for (const Task& task : classifier.get_scheme().tasks) {
    nb::list labels;
    for (const Label& label : task.labels) labels.append(to_python_string(label.name));
    tasks[to_python_string(task.name)] = labels;
  }
  return tasks;
}

ScoredBatch score_with_classifier(const Classifier& classifier, const nb::list& posts, bool explain,
                                  int thread_count, nb::handle listener) {
  ScoredBatch batch{.scheme = classifier.get_scheme(),
                    .posts = to_utf8_strings(posts, "posts"),
                    .has_explanations = explain};
  call_library(listener, thread_count, [&](const Reporter& reporter) {
    batch.predictions =
        model::score_in_chunks(batch.posts, reporter, [&](std::span<const std::string> chunk) {
          return explain ? classifier.explain(chunk) : classifier.classify(chunk);
        });
  });
  return batch;
}

/// Each list has one element per post.
std::vector<PostContext> make_contexts(const nb::list& languages, const nb::list& communities,
                                       std::size_t post_count) {
  std::vector<std::string> language_tags = to_utf8_strings(languages, "language");
  std::vector<std::string> community_names = to_utf8_strings(communities, "community");
  std::vector<PostContext> contexts;
  contexts.reserve(post_count);
  for (std::size_t index = 0; index < post_count; ++index) {
    contexts.push_back({.language = std::move(language_tags.at(index)),
                        .community = std::move(community_names.at(index))});
  }
  return contexts;
}

ScoredBatch score_with_policy(const Policy& policy, const nb::list& posts,
                              const nb::list& languages, const nb::list& communities, bool explain,
                              int thread_count, nb::handle listener) {
  ScoredBatch batch{.scheme = policy.get_classifier().get_scheme(),
                    .posts = to_utf8_strings(posts, "posts"),
                    .has_explanations = explain,
                    .has_decisions = true};
  const std::vector<PostContext> contexts =
      make_contexts(languages, communities, batch.posts.size());
  const auto score_chunk = [&](std::span<const std::string> chunk) {
    const auto chunk_contexts =
        std::span(contexts).subspan(chunk.data() - batch.posts.data(), chunk.size());
    return explain ? policy.explain(chunk, chunk_contexts) : policy.classify(chunk, chunk_contexts);
  };
  call_library(listener, thread_count, [&](const Reporter& reporter) {
    batch.predictions = model::score_in_chunks(batch.posts, reporter, score_chunk);
  });
  return batch;
}

Policy parse_policy(const Classifier& classifier, const nb::bytes& toml,
                    const std::string& source_name) {
  return Policy::parse(classifier, {toml.c_str(), toml.size()}, source_name);
}

void define_module(nb::module_& module) {
  nb::register_exception_translator(translate_exception);
  module.attr("VERSION") = COMITY_VERSION;
  module.attr("MODERATION_MODEL") = kModerationModel;

  nb::enum_<Precision>(module, "Precision")
      .value("auto", Precision::kAuto)
      .value("fp32", Precision::kFp32)
      .value("int8", Precision::kInt8);

  nb::class_<ScoredBatch>(module, "ScoredBatch")
      .def("__len__", [](const ScoredBatch& batch) { return batch.predictions.size(); })
      .def("get_row", convert_row)
      .def("get_columns", convert_columns);

  nb::class_<Classifier>(module, "Classifier")
      .def_static("load", load_classifier)
      .def("get_content_hash", &Classifier::get_content_hash,
           nb::call_guard<nb::gil_scoped_release>())
      .def("get_threshold", &Classifier::get_threshold)
      .def("get_task_thresholds", &Classifier::get_task_thresholds)
      .def("list_tasks", list_tasks)
      .def("score_posts", score_with_classifier);

  nb::class_<Policy>(module, "Policy")
      .def_static("parse", parse_policy)
      .def_static("from_threshold", Policy::from_threshold)
      .def("score_posts", score_with_policy);
}

}  // namespace
}  // namespace comity::python

// NOLINTNEXTLINE: within nanobind's macro.
NB_MODULE(_native, module) { comity::python::define_module(module); }
