#include "comity/sampling.h"

#include <gmock/gmock.h>

#include "library/sample_data.h"

namespace comity::testing {
namespace {

TEST(Sample, SelectsTheAmbiguousPostFirstAndSkipsExcludedPosts) {
  DataTable table = make_labelled_table(1000, 40);
  table.rows.push_back({"ambiguous", "You are such a person in thread 5.", "", "mail"});
  const SampleResult result =
      sample(get_ngram_classifier(), {.input = {.source = table},
                                      .count = 3,
                                      .excluded_files = {make_labelled_table(1000, 10)},
                                      .passthrough_columns = {"platform"}});
  EXPECT_EQ(result.row_count, 41);
  EXPECT_EQ(result.excluded_count, 10);
  ASSERT_EQ(result.posts.size(), 3U);
  EXPECT_EQ(result.posts[0].id, "ambiguous");
  EXPECT_THAT(result.posts[0].passthrough, ::testing::ElementsAre("mail"));
  EXPECT_THAT(result.posts[1].passthrough, ::testing::ElementsAre("forum"));
}

TEST(Sample, RejectsACountOfZero) {
  EXPECT_THROW(sample(get_ngram_classifier(), {.input = {.texts = {"A post"}}, .count = 0}),
               InputError);
}

}  // namespace
}  // namespace comity::testing
