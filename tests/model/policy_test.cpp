#include "comity/policy.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "comity/error.h"
#include "model/model.h"
#include "model/policy/rules.h"
#include "support/schemes.h"

namespace comity::model {
namespace {

/// A policy for a model without a scorer, whose threshold is 0.5.
Policy parse_test_policy(std::string_view toml,
                         const LabelScheme& scheme = testing::make_binary_scheme()) {
  return Policy::parse(make_classifier({.scheme = scheme}), toml, "p.toml");
}

/// The decision for the probabilities of the binary tasks `toxic` and `threat`.
Decision decide_binary(const Policy& policy, float toxic, float threat,
                       const PostContext& context = {}, std::string_view post = "text") {
  const labels::Scores scores{.groups = {{1 - toxic, toxic}, {1 - threat, threat}}};
  return policy.get_rules().make_decision(
      post, context, labels::make_prediction(policy.get_classifier().get_scheme(), scores, {}));
}

TEST(Policy, TakesTheMostSevereActionWithItsReasons) {
  const Policy policy = parse_test_policy(
      "[thresholds]\nthreat = { review = 0.25, remove = 0.75 }\nscore = { review = 0.5 }");
  EXPECT_EQ(decide_binary(policy, 0.4F, 0.2F), Decision());
  EXPECT_EQ(decide_binary(policy, 0.5F, 0.25F), Decision(Action::kReview, {"threat", "score"}));
  EXPECT_EQ(decide_binary(policy, 1, 0.75F), Decision(Action::kRemove, {"threat"}));
}

TEST(Policy, SumsTheHarmfulLabelsOfATask) {
  const LabelScheme scheme = testing::make_hierarchical_scheme();
  const Policy policy =
      parse_test_policy("[thresholds]\ntask_2.review = 0.5\nhate.remove = 0.5", scheme);
  const auto decide = [&](std::vector<float> probabilities) {
    return policy.get_rules().make_decision(
        "text", {}, labels::make_prediction(scheme, {.groups = {std::move(probabilities)}}, {}));
  };
  EXPECT_EQ(decide({0.5F, 0.25F, 0.25F}), Decision(Action::kReview, {"task_2"}));
  EXPECT_EQ(decide({0.5F, 0.5F, 0}), Decision(Action::kRemove, {"hate"}));
}

TEST(Policy, OverridesByLanguageThenRegionThenCommunity) {
  const Policy policy = parse_test_policy(R"(
    thresholds = { score = { review = 0.9 }, threat = { remove = 0.5 } }
    languages = { pt = { score = { review = 0.5 } }, pt-BR = { score = { remove = 0.5 } } }
    communities = { Gaming = { score = {} } })");
  const auto get_action = [&](const PostContext& context, float threat = 0) {
    return decide_binary(policy, 0.6F, threat, context).action;
  };
  EXPECT_EQ(get_action({.language = "ptx"}), Action::kAllow);
  EXPECT_EQ(get_action({.language = " PT-pt"}), Action::kReview);
  EXPECT_EQ(get_action({.language = "pt_br"}), Action::kRemove);
  EXPECT_EQ(get_action({.language = "pt-BR", .community = "gaming"}), Action::kAllow);
  EXPECT_EQ(get_action({.community = "gaming"}, 0.5F), Action::kRemove);
}

TEST(Policy, BlocksDisguisedTermsAsWholeWords) {
  const Policy policy = parse_test_policy(R"(block_terms = ["badword", "examplebannedword"])");
  for (const char* post : {"a BadWord!", "b4dw0rd", "b a d w o r d", "baaaadword", "b\u0430dword",
                           "bad<b>word</b>", "e x a m p l e b a n n e d w o r d"}) {
    EXPECT_EQ(decide_binary(policy, 0, 0, {}, post).action, Action::kRemove) << post;
  }
  EXPECT_EQ(decide_binary(policy, 0, 0, {}, "badwords"), Decision());
  EXPECT_EQ(decide_binary(policy, 0.5F, 0), Decision(Action::kReview, {"score"}));
}

TEST(Policy, AnAllowedTermExcusesOnlyWhatItCovers) {
  const Policy policy = parse_test_policy(
      "allow_terms = ['kill the child process']\nblock_terms = ['kill', 'process you']");
  EXPECT_EQ(decide_binary(policy, 0, 0, {}, "Kill the child process."), Decision());
  EXPECT_THAT(decide_binary(policy, 0, 0, {}, "kill the child process you fool").reasons,
              ::testing::ElementsAre("block_terms:process you"));
  EXPECT_THAT(decide_binary(policy, 0, 0, {}, "kill the child process or I kill").reasons,
              ::testing::ElementsAre("block_terms:kill"));

  const std::string_view post = "So kill the child process now, fool";
  const MaskedPost masked = policy.get_rules().mask_post(post);
  ASSERT_EQ(masked.get_text(), "So now, fool");
  Prediction prediction{.worst_span = {.begin = 8, .end = 12}};
  masked.restore_spans(prediction);
  EXPECT_EQ(prediction.worst_span.get_text(post), "fool");
}

TEST(Policy, AnAllowedTermThatCleaningAssemblesExcusesNothing) {
  const Policy policy =
      parse_test_policy("allow_terms = ['kill the child process']\nblock_terms = ['kill']");
  for (const char* post :
       {"I will k1ll<!-- the child process -->", "I will ki<b>ll</b><img alt='the child process'>",
        "kill the child process or I k1ll<!-- the child process -->"}) {
    EXPECT_EQ(decide_binary(policy, 0, 0, {}, post).action, Action::kRemove) << post;
  }
  EXPECT_EQ(decide_binary(policy, 0, 0, {}, "<p>Kill the child process.</p>"), Decision());
}

TEST(Policy, DoesNotMaskAPartOfACompoundOrObfuscatedWord) {
  const Policy policy = parse_test_policy("allow_terms = ['dick', 'hole']");
  for (const char* post : {"you dick-head", "you dick_head", "you dick**head**", "you a$$hole"})
    EXPECT_EQ(policy.get_rules().mask_post(post).get_text(), post);
  EXPECT_EQ(policy.get_rules().mask_post("**Dick** - a hole").get_text(), "** ** - a");
}

TEST(Policy, MasksQuotesOnlyOnRequest) {
  const std::string_view post =
      "> a\r\nb > c\n&gt; d\n[QUOTE=Sam]e[quote]f[/quote]g[/quote]h<blockquote>i</blockquote>"
      "[quote]j";
  EXPECT_EQ(parse_test_policy("ignore_quotes = true").get_rules().mask_post(post).get_text(),
            "b > c\nh [quote]j");
  EXPECT_EQ(parse_test_policy("allow_terms = []").get_rules().mask_post(post).get_text(), post);
}

TEST(Policy, ReadsTensOfThousandsOfTermsWithDots) {
  std::string toml = "\xEF\xBB\xBF# It's a list.\r\nblock_terms = [\r\n";
  for (int index = 0; index < 30'000; ++index)
    toml += "\"site" + std::to_string(index) + ".example\",\r\n";
  EXPECT_THAT(
      decide_binary(parse_test_policy(toml + "]"), 0, 0, {}, "See site2999.example.").reasons,
      ::testing::ElementsAre("block_terms:site2999.example"));
}

TEST(Policy, ErrorsNameTheLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\nignore_quote = true", "p.toml, line 2: unknown key 'ignore_quote'"},
      {"\n\n[thresholds", "p.toml, line 3"},
      {"[thresholds]\nthret = { review = 0.5 }", "line 2, thresholds: 'thret' is not a task"},
      {"[thresholds]\n1 = { review = 0.5 }", "'1' is a label of several tasks"},
      {"[thresholds]\nscore = 0.5", "line 2, thresholds: 'score' must be a table"},
      {"[thresholds]\nscore = { delete = 0.5 }", "unknown key 'delete'"},
      {"[thresholds]\nscore = { review = nan }", "'review' must be a number from 0 to 1"},
      {"[languages.de]\nscore = { review = 0.9, remove = 0.5 }", "line 2, languages, de, score"},
      {"[thresholds]\nthreat = {}\nTHREAT = {}", "line 3, thresholds: 'threat' and 'THREAT'"},
      {"block_terms = [\n'a',\n' ']", "line 3, block_terms: the term ' ' is blank"},
      {"allow_terms = ['a']\nblock_terms = ['A']", "line 2, block_terms: the term 'A' is both"},
      {"# Nothing.", "p.toml has no settings"},
      {std::string(5001, '.'), "more than 5000 dots"}};
  for (const auto& test_case : cases) {
    EXPECT_THAT([&] { parse_test_policy(test_case.first); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(test_case.second)));
  }
}

}  // namespace
}  // namespace comity::model
