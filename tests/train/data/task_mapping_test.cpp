#include "train/data/task_mapping.h"

#include <initializer_list>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/chain.h"
#include "support/schemes.h"
#include "train/pipeline/continuation/targets.h"

namespace comity::training {
namespace {

using MappedLabels = std::vector<std::vector<int>>;

LabelScheme make_feedback_scheme(std::initializer_list<const char*> names) {
  LabelScheme scheme;
  for (const char* name : names)
    labels::add_independent_task(scheme, labels::make_binary_task(name));
  return scheme;
}

TEST(TaskMapping, MapsOnlyASingleGroupsTopTierToToxicity) {
  const LabelScheme model_scheme = make_feedback_scheme({"threat", "toxicity"});
  const TaskMapping mapping =
      map_harm_to_toxicity(testing::make_hierarchical_scheme(), model_scheme)
          .value_or(TaskMapping());
  EXPECT_EQ(mapping.model_task, 1);
  EXPECT_EQ(mapping.model_labels, (MappedLabels{{0}, {1}}));
  EXPECT_FALSE(map_harm_to_toxicity(make_feedback_scheme({"spam", "rude"}), model_scheme));
  EXPECT_FALSE(map_harm_to_toxicity(model_scheme, make_feedback_scheme({"threat"})));
}

TEST(TaskMapping, MatchesBinaryTasksByNameOrAliasOnly) {
  const LabelScheme scheme = make_feedback_scheme({"threat", "spam", "toxicity"});
  const auto mappings = map_tasks(scheme, testing::make_binary_scheme());
  EXPECT_EQ(describe_mappings(mappings, scheme, testing::make_binary_scheme()),
            "threat, toxicity (its toxic)");
  EXPECT_EQ(list_unmapped_tasks(scheme, mappings, &TaskMapping::data_task), "spam");
  EXPECT_FALSE(covers_all_labels(mappings, scheme));
}

TEST(TaskMapping, MatchesAttributesToTheLabelsOfTiers) {
  const LabelScheme scheme = make_feedback_scheme({"toxicity", "insult"});
  const auto mappings = map_tasks(scheme, testing::make_hierarchical_scheme());
  ASSERT_TRUE(covers_all_labels(mappings, scheme));
  EXPECT_EQ(mappings[0].model_task, 0U);
  EXPECT_EQ(mappings[0].model_labels, (MappedLabels{{0}, {1}}));
  EXPECT_EQ(mappings[1].model_task, 1U);
  EXPECT_EQ(mappings[1].model_labels, (MappedLabels{{0, 1}, {2}}));
}

TEST(TaskMapping, MatchesARenamedColumnByItsLabelsButNotANewLabel) {
  LabelScheme renamed;
  labels::add_independent_task(renamed, {"label", {{"hof"}, {"not", true}}});
  const auto mappings = map_tasks(renamed, testing::make_hierarchical_scheme());
  ASSERT_TRUE(covers_all_labels(mappings, renamed));
  EXPECT_EQ(mappings[0].model_labels, (MappedLabels{{1}, {0}}));

  LabelScheme extended;
  labels::add_independent_task(extended, {"task_1", {{"NOT", true}, {"HOF"}, {"SPAM"}}});
  const auto partial_mappings = map_tasks(extended, testing::make_hierarchical_scheme());
  EXPECT_EQ(partial_mappings.size(), 1U);
  EXPECT_FALSE(covers_all_labels(partial_mappings, extended));
}

TEST(TaskMapping, ReachesOnlyTheChainMemberOfItsTask) {
  const LabelScheme scheme = testing::make_hierarchical_scheme();
  const auto members = model::find_conditional_tasks(scheme);
  const auto mappings = map_tasks(make_feedback_scheme({"insult"}), scheme);
  EXPECT_TRUE(map_to_member(mappings, scheme, members[0].scheme).empty());
  const auto member_mappings = map_to_member(mappings, scheme, members[1].scheme);
  ASSERT_EQ(member_mappings.size(), 1U);
  EXPECT_EQ(member_mappings[0].model_labels, (MappedLabels{{0}, {1}}));  // HATE, OFFN
}

TEST(TaskMapping, ScoresToxicityAgainstFlaggedIfSeveralLabelsAreHarmful) {
  LabelScheme model_scheme;
  labels::add_independent_task(model_scheme, {"class", {{"abuse"}, {"neither", true}, {"spam"}}});
  const LabelScheme scheme = make_feedback_scheme({"toxicity"});
  data::EvaluationSet rows{.texts = {"a", "b", "c"},
                           .columns = {data::make_gold_column(scheme, 0)}};
  rows.columns[0].values = {1, labels::kUnknown, 0};
  const data::EvaluationSet mapped =
      map_evaluation_set(rows, map_tasks(scheme, model_scheme), scheme, model_scheme);
  ASSERT_EQ(mapped.columns.size(), 1U);
  EXPECT_FALSE(mapped.columns[0].task.has_value());
  EXPECT_EQ(mapped.columns[0].values, rows.columns[0].values);
}

auto has_probabilities(const std::vector<float>& expected) {
  return ::testing::Pointwise(::testing::FloatNear(1e-6), expected);
}

TEST(CorrectionSet, ConditionsTheScoresOnEachKnownLabel) {
  const LabelScheme model_scheme = testing::make_hierarchical_scheme();
  const data::TrainingSet set{.scheme = make_feedback_scheme({"toxicity", "insult"}),
                              .texts = {"a", "b", "c", "d"},
                              .label_ids = {{1, -1}, {-1, 0}, {1, 0}, {0, 1}}};
  const auto targets =
      make_correction_set(set, map_tasks(set.scheme, model_scheme), model_scheme,
                          std::vector(4, labels::Scores{.groups = {{0.6F, 0.1F, 0.3F}}}))
          .teacher_scores;
  EXPECT_THAT(targets[0].groups[0], has_probabilities({0, 0.25F, 0.75F}));
  EXPECT_THAT(targets[1].groups[0], has_probabilities({6.0F / 7, 1.0F / 7, 0}));
  EXPECT_THAT(targets[2].groups[0], has_probabilities({0, 1, 0}));
  EXPECT_THAT(targets[3].groups[0], has_probabilities({1, 0, 0}));  // The labels conflict.
}

TEST(CorrectionSet, OverridesACertainScoreAndKeepsTheOtherTasks) {
  const LabelScheme model_scheme = testing::make_binary_scheme();
  const data::TrainingSet set{
      .scheme = make_feedback_scheme({"toxicity"}), .texts = {"a"}, .label_ids = {{1}}};
  const auto targets = make_correction_set(set, map_tasks(set.scheme, model_scheme), model_scheme,
                                           {labels::Scores{.groups = {{1, 0}, {0.8F, 0.2F}}}})
                           .teacher_scores;
  EXPECT_THAT(targets[0].groups[0], has_probabilities({0, 1}));
  EXPECT_THAT(targets[0].groups[1], has_probabilities({0.8F, 0.2F}));
}

}  // namespace
}  // namespace comity::training
