#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "comity/labels.h"
#include "text/utf8.h"

namespace comity::text {

/// Text in the normal form in which terms are compared: NFKC, case-folded, and without invisible
/// characters or optional vowel points. A run of whitespace, hyphens and underscores is one space,
/// or nothing at either end and between letters of a script that is written without spaces.
struct FoldedText {
  Chars characters;
  std::vector<Span> source_spans;  ///< For each character, the bytes that it came from.
};

FoldedText fold_for_matching(std::string_view text);

struct TermMatch {
  std::size_t term_index = 0;
  Span span;  ///< In the text that was passed to `fold_for_matching`.
};

/// Finds terms as whole words. In Chinese, Japanese, Korean, Thai and similar scripts, every
/// character is a word boundary. Thread-safe.
class TermMatcher {
 public:
  TermMatcher() = default;

  /// Each pattern is a non-empty `FoldedText::characters`, with the `term_index` to report.
  explicit TermMatcher(std::vector<std::pair<Chars, std::size_t>> patterns);

  [[nodiscard]] bool is_empty() const { return patterns_.empty(); }

  /// All matches, including overlapping ones, in ascending order of `span.begin`. The time is
  /// linear in the size of `text` and logarithmic in the number of patterns.
  [[nodiscard]] std::vector<TermMatch> find_matches(const FoldedText& text) const;

 private:
  std::vector<std::pair<Chars, std::size_t>> patterns_;  ///< Sorted, and searched as a trie.
};

}  // namespace comity::text
