#include "serve/served_model.h"

#include <format>

#include <dlfcn.h>

#include "base/parallel.h"
#include "base/strings.h"
#include "hub/public_name.h"
#include "model/cancellation.h"
#include "model/token_count.h"

namespace comity::serve {
namespace {

/// LLVM's OpenMP threads spin for 200 ms after a parallel region, on cores that other queues and
/// the I/O thread need. GNU's runtime spins only briefly, and lacks this function.
void limit_openmp_spin_time() {
  static const auto set_spin_milliseconds =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "kmp_set_blocktime"));
  if (set_spin_milliseconds != nullptr) set_spin_milliseconds(1);
}

ScoringFunctions make_scoring_functions(const Classifier& classifier,
                                        decltype(&Classifier::classify) method,
                                        decltype(&model::count_classify_tokens) count_tokens) {
  ScoringFunctions result;
  result.score_posts = [=](std::span<const std::string> posts, int thread_count,
                           const std::function<void()>& throw_if_cancelled) {
    set_thread_count(thread_count);
    limit_openmp_spin_time();
    const model::CancellationScope scope(throw_if_cancelled);
    return (classifier.*method)(posts);
  };
  if (model::has_transformer(classifier.get_model())) {
    result.count_tokens = [=](std::string_view post) {
      return count_tokens(classifier.get_model(), post);
    };
  }
  return result;
}

void report_attributes(const labels::AttributeMap& attributes, const Reporter& reporter) {
  reporter.note("Perspective attributes: " +
                labels::describe_attributes(attributes, labels::ApiKind::kPerspective));
  reporter.note("OpenAI categories: " +
                labels::describe_attributes(attributes, labels::ApiKind::kOpenAi));
  std::vector<std::string_view> unsupported = labels::get_attribute_names(labels::ApiKind::kOpenAi);
  std::erase_if(unsupported, [&](std::string_view name) { return attributes.contains(name); });
  if (unsupported.empty()) return;
  reporter.warn(std::format(
      "This model does not support {}. On /v1/moderations they are always false, so a client that "
      "relies on them is not protected.",
      join(unsupported)));
}

}  // namespace

std::shared_ptr<const ServedModel> load_served_model(const ServerOptions& options,
                                                     const Reporter& reporter) {
  limit_openmp_spin_time();
  LoadOptions load_options = options.load;
  load_options.hash_while_loading = true;
  auto classifier = Classifier::load(options.model, load_options, reporter);
  const std::optional<Policy> policy = Policy::from_options(classifier, options.policy);
  if (policy) classifier = policy->get_classifier();
  auto model = std::make_shared<const ServedModel>(
      hub::get_public_name(options.model), classifier,
      labels::map_attributes(classifier.get_scheme(), options.attributes),
      make_scoring_functions(classifier, &Classifier::classify, model::count_classify_tokens),
      make_scoring_functions(classifier, &Classifier::explain, model::count_explain_tokens),
      std::make_unique<LanguageCheck>(classifier.get_languages()), classifier.get_content_hash(),
      policy);
  // Warm-up: corrupt weights are detected only by scoring.
  model->classify.score_posts(std::vector<std::string>{"Is this model ready?"}, get_thread_count(),
                              [] {});
  report_attributes(model->attributes, reporter);
  if (const auto tasks = classifier.get_unlearned_tasks(); !tasks.empty()) {
    reporter.warn(std::format(
        "This model did not learn {}: validation did not show it to be better than chance, so a "
        "client that relies on those labels is not protected.",
        join(tasks)));
  }
  return model;
}

}  // namespace comity::serve
