#include "comity/prediction.h"

#include <algorithm>
#include <filesystem>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "base/files.h"
#include "library/sample_data.h"

namespace comity::testing {
namespace {

using ::testing::ElementsAre;

TEST(Predict, PassesTheRowsOfItsShardToTheCallback) {
  const DataTable table = make_labelled_table(1000, 8);
  std::vector<std::string> ids;
  std::vector<bool> flags;
  const auto collect = [&](std::string_view id, std::string_view, const Prediction& prediction) {
    ids.emplace_back(id);
    flags.push_back(prediction.flagged);
  };
  const PredictOptions options{
      .input = {.source = table}, .shard = {.index = 1, .count = 3}, .on_prediction = collect};
  EXPECT_EQ(predict(get_ngram_classifier(), options), 3);
  EXPECT_THAT(ids, ElementsAre("p1001", "p1004", "p1007"));
  EXPECT_THAT(flags, ElementsAre(false, true, false));
}

TEST(Predict, WritesASubmissionWithPassthroughColumns) {
  const TemporaryDirectory directory;
  const std::string file = directory.path() / "submission.csv";
  predict(get_ngram_classifier(), {.input = {.source = make_labelled_table(1000, 2)},
                                   .passthrough_columns = {"platform"},
                                   .output = OutputOptions{.file = file, .submission = "label"}});
  EXPECT_EQ(read_file(file), "id,label,platform\np1000,offensive,chat\np1001,neutral,chat\n");
}

TEST(Predict, ScoresNothingForAnEmptyInput) { EXPECT_EQ(predict(get_ngram_classifier(), {}), 0); }

TEST(Predict, RejectsAShardIndexThatIsNotBelowTheCount) {
  EXPECT_THROW(predict(get_ngram_classifier(), {.shard = {.index = 0, .count = 0}}), InputError);
}

TEST(Predict, DoesNotOverwriteItsInput) {
  TemporaryDirectory directory;
  const std::string file = directory.write("posts.csv", "text\nHello\n");
  const PredictOptions options{.input = {.source = file}, .output = OutputOptions{.file = file}};
  EXPECT_THROW(predict(get_ngram_classifier(), options), InputError);
  EXPECT_EQ(read_file(file), "text\nHello\n");
}

TEST(Predict, StopsAfterOneBatchWhenCancelledAndResumesWithTheRemainingRows) {
  const Classifier& classifier = get_ngram_classifier();
  const TemporaryDirectory directory;
  std::stop_source stop_source;
  int scored_count = 0;
  const PredictOptions options{
      .input = {.texts = std::vector<std::string>(1000, "Hello")},
      .output = OutputOptions{.file = directory.path() / "scores.csv"},
      .on_prediction = [&](std::string_view, std::string_view, const Prediction&) {
        ++scored_count;
        stop_source.request_stop();
      }};
  const int previous_thread_count = get_thread_count();
  set_thread_count(1);  // The batch size is proportional to the thread count.
  EXPECT_THROW(predict(classifier, options, {.stop_token = stop_source.get_token()}), Cancelled);
  set_thread_count(previous_thread_count);
  EXPECT_THAT(scored_count, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(1000)));
  EXPECT_FALSE(std::filesystem::exists(directory.path() / "scores.csv"));

  PredictOptions resume_options = options;
  resume_options.on_prediction = nullptr;
  resume_options.resume = true;
  EXPECT_EQ(predict(classifier, resume_options), 1000 - scored_count);
  EXPECT_EQ(std::ranges::count(read_file(directory.path() / "scores.csv"), '\n'), 1001);
}

TEST(Tokenize, AddsTheSpecialTokens) {
  std::vector<std::string> tokens;
  tokenize(get_tiny_bert_directory(), {.texts = {"a"}}, [&](std::span<const TokenizedPost> posts) {
    for (const TokenizedPost& post : posts) {
      EXPECT_EQ(post.ids.size(), post.tokens.size());
      for (const std::string_view token : post.tokens) tokens.emplace_back(token);
    }
  });
  EXPECT_THAT(tokens, ElementsAre("[CLS]", "a", "[SEP]"));
}

}  // namespace
}  // namespace comity::testing
