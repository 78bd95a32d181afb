#include "serve/language_check.h"

#include <cstddef>
#include <format>

#include "model/languages.h"

namespace comity::serve {

void LanguageCheck::warn_if_unknown(std::string_view tag, const Reporter& reporter) {
  constexpr std::size_t kMaxReportedCount = 100;
  if (languages_.trained.empty() && languages_.tested.empty()) return;
  // Only the validated subtag is logged, since `tag` is client input.
  const std::string subtag = model::get_primary_subtag(tag);
  if (subtag.empty() || subtag == "und" || model::includes_language(languages_, tag)) return;
  {
    const std::scoped_lock lock(mutex_);
    if (reported_subtags_.size() == kMaxReportedCount || !reported_subtags_.insert(subtag).second)
      return;
  }
  reporter.warn(std::format(
      "A request names the language '{}', which this model was neither trained nor tested on. Its "
      "posts are scored, with unknown accuracy. Measure that with comity eval.",
      subtag));
}

}  // namespace comity::serve
