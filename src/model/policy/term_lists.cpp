#include "model/policy/term_lists.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "text/byte_scanning.h"
#include "text/cleaning/steps.h"

namespace comity::model {
namespace {

using TermPatterns = std::vector<std::pair<text::Chars, std::size_t>>;

TermPatterns fold_terms(const std::vector<std::string>& terms) {
  TermPatterns patterns;
  patterns.reserve(terms.size());
  for (const std::string& term : terms)
    patterns.emplace_back(text::fold_for_matching(term).characters, patterns.size());
  return patterns;
}

/// Deobfuscation prefers decodings that its lexicon knows, so this one has the words of the terms.
/// Matches therefore do not depend on a model's vocabulary.
text::Lexicon make_term_lexicon(const TermPatterns& patterns) {
  // That of a known but uncommon word, into which other spaced-out words are rarely segmented.
  constexpr float kTermSurprisal = 12;
  const auto words = std::make_shared<std::unordered_set<text::Chars>>();
  for (const auto& pattern : patterns) {
    for (const auto word : std::views::split(pattern.first, U' '))
      words->emplace(word.begin(), word.end());
  }
  return [words](text::CharsView word) {
    text::Chars folded(word);
    text::cleaning::fold_case(folded);
    return words->contains(folded) ? kTermSurprisal : INFINITY;
  };
}

/// Adds the spaced-out spellings of the words that are too long for deobfuscation to join.
void add_spaced_spellings(TermPatterns& patterns) {
  constexpr std::size_t kMaxJoinedLength = 16;
  TermPatterns spellings;
  for (const auto& [characters, term_index] : patterns) {
    if (characters.size() <= kMaxJoinedLength || characters.contains(U' ')) continue;
    for (const char32_t separator : {U' ', U'.', U'*'}) {
      text::Chars& spelling = spellings.emplace_back(text::Chars(), term_index).first;
      for (const char32_t c : characters) spelling += {c, separator};
      spelling.pop_back();
    }
  }
  patterns.append_range(spellings);
}

/// Whether `span` is only a part of a compound or an obfuscated word, as in "dim-wit" or "a$$hole".
bool is_joined_to_word(std::string_view post, Span span) {
  constexpr std::string_view kJoiners = "-_*$@";
  const std::size_t previous = post.substr(0, span.begin).find_last_not_of(kJoiners);
  const std::size_t next = post.find_first_not_of(kJoiners, span.end);
  return (previous + 1 < span.begin && text::is_word_byte(text::get_byte(post, previous))) ||
         (next > span.end && text::is_word_byte(text::get_byte(post, next)));
}

/// Replaces each match with a symbol that no term can span.
std::string replace_term_matches(std::string_view post,
                                 const std::vector<text::TermMatch>& matches) {
  std::string result;
  std::size_t position = 0;
  for (const text::TermMatch& match : matches) {
    if (match.span.begin > position) result += post.substr(position, match.span.begin - position);
    result += " \uFFFC ";
    position = std::max(position, match.span.end);
  }
  return result.append(post.substr(position));
}

}  // namespace

TermLists::TermLists(const std::vector<std::string>& allowed_terms,
                     std::vector<std::string> blocked_terms)
    : blocked_terms_(std::move(blocked_terms)), allowed_matcher_(fold_terms(allowed_terms)) {
  TermPatterns patterns = fold_terms(blocked_terms_);
  deobfuscator_ = text::Cleaner({"strip_markup", "unmask"}, make_term_lexicon(patterns));
  add_spaced_spellings(patterns);
  blocked_matcher_ = text::TermMatcher(std::move(patterns));
}

std::vector<Span> TermLists::find_allowed_spans(std::string_view post) const {
  std::vector<Span> spans;
  if (allowed_matcher_.is_empty()) return spans;
  for (const text::TermMatch& match :
       allowed_matcher_.find_matches(text::fold_for_matching(post))) {
    if (!is_joined_to_word(post, match.span)) spans.push_back(match.span);
  }
  return spans;
}

void TermLists::add_blocked_indices(std::string_view post,
                                    std::vector<std::size_t>& indices) const {
  const text::FoldedText folded = text::fold_for_matching(post);
  const std::vector<text::TermMatch> blocked_matches = blocked_matcher_.find_matches(folded);
  if (blocked_matches.empty()) return;
  const std::vector<text::TermMatch> allowed_matches = allowed_matcher_.find_matches(folded);
  auto allowed = allowed_matches.begin();
  std::size_t allowed_end = 0;
  for (const auto& [term_index, span] : blocked_matches) {
    for (; allowed != allowed_matches.end() && allowed->span.begin <= span.begin; ++allowed)
      allowed_end = std::max(allowed_end, allowed->span.end);
    if (span.end > allowed_end) indices.push_back(term_index);
  }
}

std::vector<std::string_view> TermLists::find_blocked_terms(std::string_view post) const {
  std::vector<std::string_view> terms;
  if (blocked_matcher_.is_empty()) return terms;
  std::vector<std::size_t> indices;
  add_blocked_indices(post, indices);
  if (const std::string deobfuscated = deobfuscator_.clean(post); deobfuscated != post) {
    add_blocked_indices(deobfuscated, indices);
    // Cleaning can assemble an allowed term that no reader sees, as from an HTML comment, so only
    // those of the original post excuse a blocked term.
    if (!allowed_matcher_.is_empty() &&
        !allowed_matcher_.find_matches(text::fold_for_matching(deobfuscated)).empty()) {
      const std::string remainder = deobfuscator_.clean(
          replace_term_matches(post, allowed_matcher_.find_matches(text::fold_for_matching(post))));
      for (const auto& match : blocked_matcher_.find_matches(text::fold_for_matching(remainder)))
        indices.push_back(match.term_index);
    }
  }
  std::ranges::sort(indices);
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
  terms.reserve(indices.size());
  for (const std::size_t index : indices) terms.emplace_back(blocked_terms_[index]);
  return terms;
}

}  // namespace comity::model
