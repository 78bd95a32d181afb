#include "model/languages.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/ascii.h"
#include "comity/classifier.h"
#include "model/model.h"

namespace comity::model {
namespace {

/// Empty if a source's language is not a tag, such as "unknown", since the list would be
/// incomplete.
std::vector<std::string> list_trained_languages(const MixtureRecord& mixture) {
  std::vector<std::string> tags;
  for (const SourceRecord& source : mixture.sources) {
    if (source.training_row_count > 0) tags.append_range(source.languages);
  }
  if (std::ranges::any_of(tags, [](const auto& tag) { return get_primary_subtag(tag).empty(); }))
    return {};
  std::ranges::sort(tags);
  tags.erase(std::ranges::unique(tags).begin(), tags.end());
  return tags;
}

std::string normalize_language_tag(std::string_view tag) {
  std::string normalized = to_ascii_lowercase(tag);
  std::ranges::replace(normalized, '_', '-');
  return normalized + '-';
}

}  // namespace

std::string get_primary_subtag(std::string_view tag) {
  const std::string_view subtag = tag.substr(0, tag.find_first_of("-_"));
  const bool is_valid =
      (subtag.size() == 2 || subtag.size() == 3) && std::ranges::all_of(subtag, is_ascii_letter);
  return is_valid ? to_ascii_lowercase(subtag) : "";
}

bool includes_language(const ModelLanguages& languages, std::string_view tag) {
  const std::string normalized = normalize_language_tag(tag);
  const auto is_prefix = [&](const std::string& range) {
    return normalized.starts_with(normalize_language_tag(range));
  };
  return std::ranges::any_of(languages.trained, is_prefix) ||
         std::ranges::any_of(languages.tested, is_prefix);
}

}  // namespace comity::model

namespace comity {

ModelLanguages Classifier::get_languages() const {
  const model::Provenance& provenance = model_->provenance;
  ModelLanguages languages;
  if (const auto& record = provenance.languages)
    languages = {.trained = record->trained, .tested = record->tested};
  if (languages.trained.empty() && provenance.mixture)
    languages.trained = model::list_trained_languages(*provenance.mixture);
  return languages;
}

}  // namespace comity
