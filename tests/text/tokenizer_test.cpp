#include "text/tokenizer.h"

#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/json.h"
#include "support/temporary_directory.h"

namespace comity::text {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using ::testing::UnorderedElementsAre;

constexpr std::string_view kWordPieces = "[PAD]\n[UNK]\n[CLS]\n[SEP]\nun\n##fair\n##f\na\n##a\n";

constexpr std::string_view kUnigram = R"({
  "added_tokens": [{"id": 1, "content": "</s>", "special": true, "normalized": false,
                    "single_word": false, "lstrip": false, "rstrip": false}],
  "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}]},
  "pre_tokenizer": {"type": "WhitespaceSplit"},
  "post_processor": {"type": "BertProcessing", "cls": ["</s>", 1], "sep": ["</s>", 1]},
  "model": {"unk_id": 0, "vocab": [["<unk>", 0], ["</s>", 0.0], ["a", -2.0], ["b", -2.0],
                                   ["ab", -5.0], ["aa", -3.0], ["s", -1.5], ["\ufffd", -1.0]]}})";

constexpr std::string_view kBpe = R"({
  "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "aa": 2, "ab": 3, "aaaa": 4},
            "merges": ["a b", ["a", "a"], "aa aa"]}})";

class TokenizerTest : public ::testing::Test {
 protected:
  Tokenizer load(std::string_view file, std::string_view content) {
    directory.write(file, content);
    return Tokenizer::load(make_directory_source(directory.path()));
  }

  /// Expects loading to fail with `reason` after `patch` is merged into `original`.
  void expect_load_error(std::string_view original, std::string_view patch, const char* reason) {
    Json json = Json::parse(original);
    json.merge_patch(Json::parse(patch));
    EXPECT_THAT([&] { load("tokenizer.json", json.dump()); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("tokenizer.json"), HasSubstr(reason))));
  }

  testing::TemporaryDirectory directory;
};

TEST_F(TokenizerTest, WordPieceUsesLongestMatchOrTheUnknownToken) {
  const Tokenizer tokenizer = load("vocab.txt", kWordPieces);
  EXPECT_THAT(tokenizer.encode("Unfair unfairly a"), ElementsAre(4, 5, 1, 7));
  EXPECT_THAT(tokenizer.get_prefix_ids(), ElementsAre(2));
  EXPECT_THAT(tokenizer.get_suffix_ids(), ElementsAre(3));
  EXPECT_EQ(tokenizer.get_unknown_id(), 1);
  EXPECT_EQ(tokenizer.get_token(5), "##fair");
  EXPECT_EQ(tokenizer.get_vocabulary_size(), 9);
}

TEST_F(TokenizerTest, UnigramSelectsTheMostProbablePiecesAndFusesUnknownsWithinAWord) {
  EXPECT_THAT(load("tokenizer.json", kUnigram).encode("ab aa xyz x"), ElementsAre(2, 3, 5, 0, 0));
}

TEST_F(TokenizerTest, BpeMergesByRankAndThenFromTheLeft) {
  const Tokenizer tokenizer = load("tokenizer.json", kBpe);
  EXPECT_THAT(tokenizer.encode("aab"), ElementsAre(0, 3));
  EXPECT_THAT(tokenizer.encode("aaaaaaa"), ElementsAre(4, 2, 0));
}

TEST_F(TokenizerTest, AControlTokenInTheVocabularyIsNeverMatched) {
  EXPECT_THAT(load("tokenizer.json", kUnigram).encode("</s>"), ElementsAre(0, 6, 0));
}

TEST_F(TokenizerTest, InvalidUtf8IsReplacedAndNulDoesNotEndTheText) {
  const Tokenizer tokenizer = load("tokenizer.json", kUnigram);
  EXPECT_THAT(tokenizer.encode(std::string_view("s\xff\0s\xe0\xa4", 6)),
              ElementsAre(6, 7, 0, 6, 7));
  EXPECT_THAT(tokenizer.encode(""), IsEmpty());
}

TEST_F(TokenizerTest, EncodesAVeryLongWord) {
  const std::string word(400'000, 'a');
  EXPECT_THAT(load("vocab.txt", kWordPieces).encode(word), ElementsAre(1));
  EXPECT_EQ(load("tokenizer.json", kUnigram).encode(word), TokenIds(200'000, 5));
  EXPECT_EQ(load("tokenizer.json", kBpe).encode(word), TokenIds(100'000, 4));
}

TEST_F(TokenizerTest, ReportsWhetherItStripsMarks) {
  EXPECT_TRUE(load("vocab.txt", kWordPieces).strips_marks());
  EXPECT_FALSE(load("tokenizer_config.json", R"({"do_lower_case": false})").strips_marks());
}

TEST_F(TokenizerTest, SaveAndLoadPreserveIds) {
  for (const auto& [file, content] : {std::pair{"vocab.txt", kWordPieces},
                                      {"tokenizer.json", kUnigram},
                                      {"tokenizer.json", kBpe}}) {
    const Tokenizer original = load(file, content);
    const testing::TemporaryDirectory saved;
    original.save(saved.path(), 77);
    const Tokenizer loaded = Tokenizer::load(make_directory_source(saved.path()));
    EXPECT_EQ(loaded.encode("Unfair aaab </s>"), original.encode("Unfair aaab </s>"));
    EXPECT_THAT(loaded.get_suffix_ids(), ::testing::ElementsAreArray(original.get_suffix_ids()));
    EXPECT_EQ(read_json(saved.path() / "tokenizer_config.json").at("model_max_length"), 77);
  }
}

TEST_F(TokenizerTest, RequestsOnlyTheRequiredFiles) {
  directory.write("tokenizer.json", kUnigram);
  directory.write("tokenizer_config.json",
                  R"({"tokenizer_class": "PreTrainedTokenizerFast", "added_tokens_decoder": {}})");
  std::vector<std::string> requested_files;
  Tokenizer::load({.find_file = [&](std::string_view file) {
    requested_files.emplace_back(file);
    return make_directory_source(directory.path()).find_file(file);
  }});
  EXPECT_THAT(requested_files, UnorderedElementsAre("tokenizer.json", "tokenizer_config.json"));
}

TEST_F(TokenizerTest, RejectsUnsupportedComponentsByName) {
  expect_load_error(kUnigram, R"({"normalizer": {"type": "Nmt"}})", "normalizer Nmt");
  expect_load_error(kUnigram, R"({"pre_tokenizer": {"type": "Digits"}})", "pre-tokenizer Digits");
  expect_load_error(kUnigram, R"({"post_processor": {"type": "New"}})", "post-processor New");
  expect_load_error(kUnigram, R"({"normalizer": {"type": "Replace", "pattern": {"Regex": "x+"}}})",
                    "x+");
  expect_load_error(kBpe, R"({"model": {"type": "WordLevel"}})", "WordLevel");
  expect_load_error(kBpe, R"({"model": {"ignore_merges": true}})", "ignore_merges");
  expect_load_error(kUnigram, R"({"model": {"byte_fallback": true}})", "byte_fallback");
}

TEST_F(TokenizerTest, AnotherClassIsNotMistakenForBertByItsFiles) {
  directory.write("tokenizer_config.json", R"({"tokenizer_class": "BertweetTokenizer"})");
  EXPECT_THAT([&] { load("vocab.txt", kWordPieces); },
              ThrowsMessage<InputError>(HasSubstr("class BertweetTokenizer")));
}

TEST_F(TokenizerTest, RejectsCorruptTablesWithTheReason) {
  expect_load_error(kUnigram, R"({"model": {"unk_id": 8}})", "unk_id");
  expect_load_error(kUnigram, R"({"model": {"vocab": []}})", "empty");
  expect_load_error(kUnigram, R"({"model": {"vocab": [["a", 0], ["b"]]}})", "piece 2");
  expect_load_error(kUnigram, R"({"post_processor": {"cls": ["x", 8]}})", "control token 8");
  expect_load_error(kBpe, R"({"model": {"vocab": {"a": -1}}})", "-1 is not a token id");
  expect_load_error(kBpe, R"({"model": {"vocab": {"a": 4000000000}}})", "not a token id");
  expect_load_error(kBpe, R"({"model": {"merges": ["b b"]}})", R"(lacks the piece "bb")");
}

TEST_F(TokenizerTest, RejectsPipelinesOverTheSizeOrExpansionLimit) {
  const auto make_repeated_steps = [](const char* key, const char* list, int count,
                                      const char* step) {
    return Json{{key, {{"type", "Sequence"}, {list, Json(count, Json::parse(step))}}}}.dump();
  };
  const char* doubling = R"({"type": "Replace", "pattern": {"String": "a"}, "content": "aa"})";
  const char* bytes = R"({"type": "ByteLevel", "add_prefix_space": false})";
  expect_load_error(kBpe, make_repeated_steps("normalizer", "normalizers", 40, doubling),
                    "factor of over 1000");
  expect_load_error(kBpe, make_repeated_steps("pre_tokenizer", "pretokenizers", 40, bytes),
                    "factor of over 1000");
  expect_load_error(kBpe, make_repeated_steps("post_processor", "processors", 999, bytes),
                    "1000 settings");
}

TEST_F(TokenizerTest, RejectsTooManySpecialTokens) {
  directory.write("vocab.txt", kWordPieces);
  const Json options{{"additional_special_tokens", Json(10'001, "a")}};
  EXPECT_THAT([&] { load("tokenizer_config.json", options.dump()); },
              ThrowsMessage<InputError>(HasSubstr("over 10000 special tokens")));
}

TEST_F(TokenizerTest, LegacyFileErrorsNameTheFile) {
  EXPECT_THAT([&] { load("config.json", "{}"); },
              ThrowsMessage<InputError>(HasSubstr("has no tokenizer.json")));
  EXPECT_THAT([&] { load("vocab.txt", "[UNK]\n\xff\n"); },
              ThrowsMessage<InputError>(HasSubstr("vocab.txt, line 2")));
  EXPECT_THAT([&] { load("vocab.txt", "[UNK]\n[SEP]\n"); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("vocab.txt"), HasSubstr("cls_token"))));
}

TEST_F(TokenizerTest, AMutatedFileIsRejectedOrGivesIdsInRange) {
  const Json values =
      Json::parse(R"([null, true, -1, 0, 99, 1.5, "", "a", [], [[]], {}, {"a": 1}])");
  for (const std::string_view original : {kUnigram, kBpe}) {
    const Json leaves = Json::parse(original).flatten();
    for (const auto& leaf : leaves.items()) {
      std::mt19937 random(leaf.key().size());
      for (Json::json_pointer pointer(leaf.key()); !pointer.empty(); pointer.pop_back()) {
        Json json = Json::parse(original);
        json[pointer] = values[random() % values.size()];
        try {
          const Tokenizer tokenizer = load("tokenizer.json", json.dump());
          for (const TokenId id : tokenizer.encode("aab s x"))
            EXPECT_LT(id, tokenizer.get_vocabulary_size());
        } catch (const InputError& error) {
          EXPECT_THAT(error.what(), HasSubstr("tokenizer.json"));
        }
      }
    }
  }
}

}  // namespace
}  // namespace comity::text
