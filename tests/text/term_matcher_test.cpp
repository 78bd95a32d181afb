#include "text/term_matcher.h"

#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

namespace comity::text {
namespace {

/// The text of each match.
std::vector<std::string> find_term_occurrences(const std::vector<std::string>& terms,
                                               std::string_view post) {
  std::vector<std::pair<Chars, std::size_t>> patterns;
  patterns.reserve(terms.size());
  for (const std::string& term : terms)
    patterns.emplace_back(fold_for_matching(term).characters, patterns.size());
  std::vector<std::string> occurrences;
  for (const TermMatch& match : TermMatcher(patterns).find_matches(fold_for_matching(post)))
    occurrences.emplace_back(match.span.get_text(post));
  return occurrences;
}

TEST(TermMatcher, MatchesOnlyWholeWords) {
  EXPECT_THAT(find_term_occurrences({"ass"}, "class asses ass1 (Ass) ass's"),
              ::testing::ElementsAre("Ass", "ass"));
  EXPECT_THAT(find_term_occurrences({"कम"}, "कमी कमल कम"), ::testing::ElementsAre("कम"));
}

TEST(TermMatcher, SymbolsDoNotExtendAWord) {
  EXPECT_THAT(find_term_occurrences({"fool"}, "Fool™ fool² №FOOL fool２"),
              ::testing::ElementsAre("Fool", "fool", "FOOL"));
  // A Kangxi radical is a symbol too, but is normalized to its ideograph.
  EXPECT_THAT(find_term_occurrences({"\u4EBA"}, "\u2F08"), ::testing::ElementsAre("\u2F08"));
}

TEST(TermMatcher, IgnoresCaseWidthSeparatorsAndInvisibleCharacters) {
  EXPECT_THAT(find_term_occurrences({"bad word"}, "ＢＡＤ-word, b\u200Bad \n word, badword"),
              ::testing::ElementsAre("ＢＡＤ-word", "b\u200Bad \n word"));
  EXPECT_THAT(find_term_occurrences({"caf\u00E9"}, "CAFE\u0301 cafe"),
              ::testing::ElementsAre("CAFE\u0301"));
}

TEST(TermMatcher, MatchesInsideScriptsWithoutSpaces) {
  EXPECT_THAT(find_term_occurrences({"笨蛋", "idiot"}, "你是笨蛋吗，笨 蛋idiot啊"),
              ::testing::ElementsAre("笨蛋", "笨 蛋", "idiot"));
  EXPECT_THAT(find_term_occurrences({"โง่"}, "คุณโง่มาก"), ::testing::ElementsAre("โง่"));
  EXPECT_THAT(find_term_occurrences({"바보"}, "바보야, 바 보"), ::testing::ElementsAre("바보"));
}

TEST(TermMatcher, AgreesWithSubstringSearchOnRandomWords) {
  std::mt19937 generator(1);
  const auto generate_text = [&](std::size_t word_count) {
    std::string text;
    for (std::size_t word = 0; word < word_count; ++word) {
      if (word > 0) text += ' ';
      for (auto length = 1 + (generator() % 3); length > 0; --length) text += "ab"[generator() % 2];
    }
    return text;
  };
  for (int trial = 0; trial < 50; ++trial) {
    const std::string post = generate_text(40);
    const std::string padded_post = ' ' + post + ' ';
    std::vector<std::string> terms;
    std::vector<std::string> expected;
    for (int index = 0; index < 20; ++index) {
      const std::string& term = terms.emplace_back(generate_text(1 + (generator() % 3)));
      for (std::size_t offset = 0; offset < padded_post.size(); ++offset) {
        if (padded_post.substr(offset).starts_with(' ' + term + ' ')) expected.push_back(term);
      }
    }
    EXPECT_THAT(find_term_occurrences(terms, post), ::testing::UnorderedElementsAreArray(expected));
  }
}

}  // namespace
}  // namespace comity::text
