#include "train/config/recipe.h"

#include <gmock/gmock.h>

#include "comity/recipes.h"
#include "support/temporary_directory.h"
#include "train/config/settings.h"

namespace comity::training {
namespace {

auto throws_recipe_error(const char* substring) {
  return ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(substring));
}

TEST(Recipe, OverridesTakePrecedenceOverTheFileAndDefaults) {
  testing::TemporaryDirectory scratch;
  const auto file = scratch.write("mine.toml", "epochs = 7\nbatch_size = 4\nlearning_rate = 1\n");
  const Recipe recipe =
      load_recipe(file, std::vector<std::string>{"epochs=9", "dropout=0", "encoder=2024"});
  EXPECT_EQ(recipe.epochs, 9);
  EXPECT_EQ(recipe.batch_size, 4);
  EXPECT_EQ(recipe.learning_rate, 1);
  EXPECT_EQ(recipe.dropout, 0);
  EXPECT_THAT(recipe.encoders, ::testing::ElementsAre("2024"));
  EXPECT_EQ(recipe.max_tokens, 128);
}

TEST(Recipe, LoraRaisesOnlyABuiltInLearningRate) {
  using Overrides = std::vector<std::string>;
  EXPECT_DOUBLE_EQ(load_recipe("plain", Overrides{"lora_rank=8"}).learning_rate, 5e-4);
  EXPECT_DOUBLE_EQ(load_recipe("best", Overrides{"lora_rank=8"}).learning_rate, 3e-4);
  EXPECT_EQ(load_recipe("plain", Overrides{"learning_rate=5e-5", "lora_rank=8"}).learning_rate,
            5e-5);
  testing::TemporaryDirectory scratch;
  const auto file = scratch.write("mine.toml", "lora_rank = 8\nlearning_rate = 2e-4\n");
  EXPECT_EQ(load_recipe(file, {}).learning_rate, 2e-4);
}

TEST(Recipe, DefaultStartsFromTheBuiltInModelUnlessAnotherStartIsNamed) {
  const auto describe_start = [](const std::string& name,
                                 const std::vector<std::string>& overrides) {
    const Json json = to_json(load_recipe(name, overrides));
    return to_json_line(Json::array({json["init"], json["keep_other_tasks"], json["head"]}));
  };
  EXPECT_EQ(describe_start("default", {}), R"(["builtin:moderation",false,"mean"])");
  EXPECT_EQ(describe_start("default", {"encoder=a"}), R"(["none",true,"standard"])");
  EXPECT_EQ(describe_start("default", {"init=none"}), R"(["none",true,"standard"])");
  EXPECT_EQ(describe_start("best", {}), R"(["none",true,"mean"])");
  EXPECT_EQ(describe_start("default", {"init=builtin:moderation"}),
            R"(["builtin:moderation",true,"mean"])");
  testing::TemporaryDirectory scratch;
  const auto file = scratch.write("mine.toml", "extends = 'default'\nkeep_other_tasks = false\n");
  EXPECT_EQ(describe_start(file, {"init=a"}), R"(["a",false,"standard"])");
}

TEST(Recipe, AnotherEncoderReplacesTheBuiltInInitOfTheSameFile) {
  testing::TemporaryDirectory scratch;
  const std::string init_line = "init = 'builtin:moderation'\n";
  EXPECT_EQ(load_recipe(scratch.write("other.toml", init_line + "encoder = 'a'"), {}).init, "none");
  const std::string encoder_line = "encoder = '" + load_recipe("plain", {}).encoders.front() + "'";
  EXPECT_EQ(load_recipe(scratch.write("same.toml", init_line + encoder_line), {}).init,
            "builtin:moderation");
}

TEST(Recipe, LoraRequiresALayerToAdapt) {
  const std::vector<std::string> overrides{"lora_rank=8", "train_layers=none"};
  EXPECT_THAT([&] { load_recipe("plain", overrides); }, throws_recipe_error("train_layers"));
}

TEST(Recipe, PlainDefinesEverySetting) {
  const Json settings = to_json(load_recipe("plain", {}));
  for (const auto& [key, value] : settings.items()) {
    EXPECT_THAT(get_built_in_recipe("plain").toml, ::testing::HasSubstr("\n" + key + " = "));
  }
}

TEST(Recipe, BuiltInRecipesRoundTripThroughJson) {
  for (const BuiltInRecipe& built_in : get_built_in_recipes()) {
    const Json settings = to_json(load_recipe(std::string(built_in.name), {}));
    Recipe copy;
    for (const auto& [key, value] : settings.items()) apply_setting(copy, key, value, "");
    EXPECT_EQ(to_json(copy), settings) << built_in.name;
  }
}

TEST(Recipe, InheritsTheSettingsOfTheExtendedRecipe) {
  const Recipe recipe = load_recipe("mishra-all-mtl", {});
  EXPECT_EQ(recipe.loss, Loss::kMultiTask);
  EXPECT_EQ(recipe.epochs, 5);
  EXPECT_THAT(recipe.encoders, ::testing::ElementsAre(::testing::HasSubstr("multilingual")));
}

TEST(Recipe, ErrorNamesTheFileAndLine) {
  testing::TemporaryDirectory scratch;
  const auto load = [&](const char* toml) {
    return [file = scratch.write("mine.toml", toml)] { load_recipe(file, {}); };
  };
  EXPECT_THAT(load("\nepoch = 3"), throws_recipe_error("line 2: unknown setting 'epoch'"));
  EXPECT_THAT(load("epochs = true"),
              throws_recipe_error("line 1: epochs must be \"auto\" or an integer"));
  EXPECT_THAT(load("\n\nepochs = "), throws_recipe_error("mine.toml, line 3"));
  EXPECT_THAT(load("[\n"), throws_recipe_error("mine.toml, line 1"));
}

TEST(Recipe, AcceptsNonAsciiLettersInAnUnquotedValue) {
  for (const std::string name : {"tröll", "1é", "брань", "0、"}) {
    const std::string assignment = "drop_labels=" + name;
    EXPECT_THAT(load_recipe("plain", {&assignment, 1}).drop_labels, ::testing::ElementsAre(name));
  }
}

TEST(Recipe, RejectsADeeplyNestedKey) {
  std::string key = "a";
  while (key.size() < 400'000) key += ".a";
  testing::TemporaryDirectory scratch;
  EXPECT_THAT([&] { load_recipe(scratch.write("mine.toml", key + " = 1"), {}); },
              throws_recipe_error("mine.toml contains more than 1000 dots"));
  const std::string assignment = "encoder={" + key + " = 1}";
  EXPECT_THAT([&] { load_recipe("plain", {&assignment, 1}); },
              throws_recipe_error("more than 1000 dots"));
}

TEST(Recipe, RejectsAValueOfTheWrongTypeOrOutOfRange) {
  for (const std::string assignment :
       {"epochs=0", "epochs=2.5", "epochs=two", "epochs=1e300", "warmup=nan", "dropout=1",
        "head=cnn", "cleaning=soap", "cleaning=[lowercase]", "encoder=[]", "train_layers=4-2",
        "train_layers=1-2x", "train_layers=5", "train_layers=-5", "seed"}) {
    EXPECT_THAT([&] { load_recipe("plain", {&assignment, 1}); },
                throws_recipe_error(assignment.c_str()));
  }
}

}  // namespace
}  // namespace comity::training
