#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "comity/labels.h"
#include "text/cleaning.h"
#include "text/term_matcher.h"

namespace comity::model {

/// A policy's allowed and blocked terms. Thread-safe.
class TermLists {
 public:
  TermLists() = default;

  /// No term may be empty after `text::fold_for_matching`.
  TermLists(const std::vector<std::string>& allowed_terms, std::vector<std::string> blocked_terms);

  /// The occurrences of allowed terms. Obfuscated ones do not count.
  [[nodiscard]] std::vector<Span> find_allowed_spans(std::string_view post) const;

  /// The blocked terms that occur in `post` as it is, or after markup stripping and deobfuscation,
  /// in the order of the list. An occurrence that lies within an allowed term does not count.
  [[nodiscard]] std::vector<std::string_view> find_blocked_terms(std::string_view post) const;

 private:
  void add_blocked_indices(std::string_view post, std::vector<std::size_t>& indices) const;

  std::vector<std::string> blocked_terms_;
  text::TermMatcher allowed_matcher_;
  text::TermMatcher blocked_matcher_;
  text::Cleaner deobfuscator_;
};

}  // namespace comity::model
