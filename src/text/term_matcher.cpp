#include "text/term_matcher.h"

#include <algorithm>
#include <span>

#include <unicode/uchar.h>

#include "text/cleaning/characters.h"
#include "text/cleaning/steps.h"

namespace comity::text {
namespace {

bool is_unspaced_letter(char32_t c) {
  return cleaning::has_flag(c, cleaning::kAlphabetic) &&
         cleaning::has_flag(c, cleaning::kUnspacedScript);
}

/// Korean attaches particles to words, but its spaces do separate words.
bool is_letter_of_spaceless_script(char32_t c) {
  return is_unspaced_letter(c) &&
         u_getIntPropertyValue(static_cast<UChar32>(c), UCHAR_HANGUL_SYLLABLE_TYPE) == 0;
}

bool is_term_separator(char32_t c) {
  return cleaning::has_flag(c, cleaning::kWhitespace) || c == '-' || c == '_' || c == U'\u2010';
}

bool is_term_boundary(CharsView text, std::size_t index) {
  if (index == 0 || index == text.size()) return true;
  const auto continues_word = [](char32_t c) {
    return cleaning::has_flag(c, cleaning::kAlphabetic | cleaning::kDigit | cleaning::kCombining) &&
           !is_unspaced_letter(c);
  };
  if (!continues_word(text[index - 1]) && !is_unspaced_letter(text[index - 1])) return true;
  if (cleaning::has_flag(text[index], cleaning::kCombining)) return false;
  return !continues_word(text[index - 1]) || !continues_word(text[index]);
}

/// `cluster` is a character with its combining marks.
void fold_cluster(Chars& cluster) {
  if (cluster.size() == 1 && cluster[0] < 0x80) {
    cluster[0] = cleaning::to_lower(cluster[0]);
    return;
  }
  std::erase_if(cluster, [](char32_t c) {
    return u_hasBinaryProperty(static_cast<UChar32>(c), UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0;
  });
  if (cluster.empty()) return;
  // NFKC spells symbols such as ™ and ² with letters and digits, which would extend a word.
  constexpr auto kWordFlags = cleaning::kAlphabetic | cleaning::kDigit;
  Chars normalized = cleaning::to_nfkc(cluster);
  if (cleaning::has_flag(cluster.front(), kWordFlags | cleaning::kStyled) ||
      !cleaning::has_flag(normalized.front(), kWordFlags) ||
      is_unspaced_letter(normalized.front())) {
    cluster = std::move(normalized);
  }
  cleaning::fold_case(cluster);
  cleaning::drop_vowel_points(cluster);
  std::ranges::replace(cluster, U'’', U'\'');
}

/// Reads the cluster at `index` into `cluster`, and advances `index` past it.
void read_cluster(std::string_view text, std::size_t& index, Chars& cluster) {
  // Normalization sorts the marks of a cluster in quadratic time.
  constexpr std::size_t kMaxClusterSize = 32;
  cluster.assign(1, decode_next(text, index));
  for (std::size_t next = index; next < text.size() && cluster.size() < kMaxClusterSize;
       index = next) {
    const char32_t c = decode_next(text, next);
    // Beside marks, NFKC composes Hangul vowels and finals, and half-width voicing marks.
    const bool is_composed = (0x1160 <= c && c <= 0x11FF) || c == 0xFF9E || c == 0xFF9F;
    if (!is_composed && !cleaning::has_flag(c, cleaning::kCombining)) return;
    cluster += c;
  }
}

}  // namespace

FoldedText fold_for_matching(std::string_view text) {
  FoldedText folded;
  Chars cluster;
  char32_t previous_base = 0;
  bool follows_separator = false;
  for (std::size_t index = 0; index < text.size();) {
    const std::size_t begin = index;
    read_cluster(text, index, cluster);
    fold_cluster(cluster);
    for (const char32_t c : cluster) {
      if (is_term_separator(c)) {
        follows_separator = !folded.characters.empty();
        continue;
      }
      if (std::exchange(follows_separator, false) &&
          !(is_letter_of_spaceless_script(previous_base) && is_letter_of_spaceless_script(c))) {
        folded.characters += ' ';
        folded.source_spans.push_back({.begin = begin, .end = begin});
      }
      if (!cleaning::has_flag(c, cleaning::kCombining)) previous_base = c;
      folded.characters += c;
      folded.source_spans.push_back({.begin = begin, .end = index});
    }
  }
  return folded;
}

TermMatcher::TermMatcher(std::vector<std::pair<Chars, std::size_t>> patterns)
    : patterns_(std::move(patterns)) {
  std::ranges::sort(patterns_);
}

std::vector<TermMatch> TermMatcher::find_matches(const FoldedText& text) const {
  const CharsView characters = text.characters;
  std::vector<TermMatch> matches;
  for (std::size_t begin = 0; begin < characters.size(); ++begin) {
    if (!is_term_boundary(characters, begin)) continue;
    // The patterns that start with `characters[begin, last)` and are longer than that.
    std::span candidates(patterns_);
    for (std::size_t last = begin; last < characters.size() && !candidates.empty(); ++last) {
      const std::size_t depth = last - begin;
      candidates = std::ranges::equal_range(candidates, characters[last], {},
                                            [&](const auto& entry) { return entry.first[depth]; });
      for (; !candidates.empty() && candidates.front().first.size() == depth + 1;
           candidates = candidates.subspan(1)) {
        if (!is_term_boundary(characters, last + 1)) continue;
        matches.push_back({.term_index = candidates.front().second,
                           .span = {.begin = text.source_spans[begin].begin,
                                    .end = text.source_spans[last].end}});
      }
    }
  }
  return matches;
}

}  // namespace comity::text
