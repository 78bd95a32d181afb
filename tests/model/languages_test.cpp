#include "model/languages.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/model.h"

namespace comity::model {
namespace {

using ::testing::ElementsAre;

TEST(Languages, TrainedOnesAreThoseOfTheSourcesWithTrainingRows) {
  MixtureRecord mixture{.sources = {{.languages = {"fr", "de"}, .training_row_count = 5},
                                    {.languages = {"de"}, .training_row_count = 1},
                                    {.languages = {"fi"}, .dev_row_count = 9}}};
  EXPECT_THAT(make_classifier({.provenance = {.mixture = mixture}}).get_languages().trained,
              ElementsAre("de", "fr"));
  mixture.sources.push_back({.languages = {"unknown"}, .training_row_count = 1});
  EXPECT_THAT(make_classifier({.provenance = {.mixture = mixture}}).get_languages().trained,
              ElementsAre());
}

TEST(Languages, MatchByWholeSubtagsInAnyCase) {
  const ModelLanguages languages{.trained = {"de", "ur-Latn"}, .tested = {"fi"}};
  for (const char* tag : {"de", "DE-ch", "de_AT", "ur-latn", "fi"})
    EXPECT_TRUE(includes_language(languages, tag)) << tag;
  for (const char* tag : {"fil", "ur", "d", ""})
    EXPECT_FALSE(includes_language(languages, tag)) << tag;
}

}  // namespace
}  // namespace comity::model
