#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "comity/classifier.h"
#include "comity/reporter.h"

namespace comity::serve {

/// Warns of requests in languages that a model was neither trained nor tested on. Thread-safe.
class LanguageCheck {
 public:
  explicit LanguageCheck(ModelLanguages languages) : languages_(std::move(languages)) {}

  /// Warns once per primary subtag, for at most 100 of them. Does nothing if the model records no
  /// languages, or if `tag` is malformed or "und".
  void warn_if_unknown(std::string_view tag, const Reporter& reporter);

 private:
  ModelLanguages languages_;
  std::mutex mutex_;
  std::set<std::string> reported_subtags_;
};

}  // namespace comity::serve
