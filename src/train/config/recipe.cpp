#include "train/config/recipe.h"

#include <algorithm>
#include <format>
#include <functional>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/toml.h"
#include "comity/recipes.h"
#include "hub/builtin.h"
#include "train/config/settings.h"

namespace comity::training {
namespace {

constexpr int kMaxRecipeDotCount = 1000;

Json convert_toml_to_json(const toml::node& node) {
  std::stringstream text;
  text << toml::json_formatter(node);
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

/// The keys that are set outside the recipes `plain` and `default`.
using CustomKeys = std::set<std::string, std::less<>>;

/// An `encoder` takes precedence over a built-in `init`, unless that is applied later.
void drop_builtin_init(Recipe& recipe) {
  if (hub::is_builtin_name(recipe.init)) recipe.init = kNoInit;
}

/// `default` has these values only for its own `init`.
void revert_builtin_settings(Recipe& recipe, const Recipe& plain, const CustomKeys& custom_keys) {
  const bool has_builtin_init = hub::is_builtin_name(recipe.init);
  if (!has_builtin_init && !custom_keys.contains("head")) recipe.head = plain.head;
  if ((!has_builtin_init || custom_keys.contains("init")) &&
      !custom_keys.contains("keep_other_tasks"))
    recipe.keep_other_tasks = plain.keep_other_tasks;
}

void apply_toml(Recipe& recipe, std::string_view toml, std::string_view source,
                CustomKeys& custom_keys) {
  const auto format_location = [&](const toml::source_region& region) {
    return std::format("{}, line {}", source, region.begin.line);
  };
  toml::table table;
  try {
    table = parse_toml(toml, source, kMaxRecipeDotCount);
  } catch (const toml::parse_error& error) {
    throw InputError(std::format("{}: {}.", format_location(error.source()), error.description()));
  }
  if (const toml::node* base = table.get("extends")) {
    const BuiltInRecipe& extended = get_built_in_recipe(base->value_or(""));
    apply_toml(recipe, extended.toml, extended.name, custom_keys);
    table.erase("extends");
  }
  if (table.contains("encoder")) drop_builtin_init(recipe);
  const std::vector<std::string> inherited_encoders = recipe.encoders;
  for (const auto& [key, node] : table) {
    apply_setting(recipe, key.str(), convert_toml_to_json(node), format_location(key.source()));
    if (source != "plain" && source != "default") custom_keys.emplace(key.str());
  }
  // A copy of `default` has a built-in `init`, and a copy of `plain` has the inherited `encoder`.
  if (recipe.encoders != inherited_encoders) drop_builtin_init(recipe);
}

/// The value is parsed as TOML, except that strings need no quotes.
void apply_override(Recipe& recipe, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw InputError(std::format("--set {}: expected KEY=VALUE.", assignment));
  }
  const std::string text = assignment.substr(equals + 1);
  Json value = text;
  try {
    const std::string line = "value = " + (text.starts_with('.') ? '0' + text : text);
    value = convert_toml_to_json(*parse_toml(line, "--set", kMaxRecipeDotCount).get("value"));
  } catch (const toml::parse_error&) {
    if (text.starts_with('[')) {
      throw InputError(
          std::format(R"(--set {}: expected a list such as '["a", "b"]'.)", assignment));
    }
  }
  apply_setting(recipe, assignment.substr(0, equals), value, assignment);
}

void configure_lora(Recipe& recipe, bool has_custom_rate) {
  if (recipe.lora_rank == 0) return;
  if (recipe.train_layers.last < 1) {
    throw InputError(
        std::format("lora_rank = {} adapts the layers in train_layers, which has none. Set "
                    "train_layers=all, or "
                    "lora_rank=0.",
                    recipe.lora_rank));
  }
  // The built-in rates are for full fine-tuning.
  constexpr double kLoraRateFactor = 10;
  if (!has_custom_rate) recipe.learning_rate *= kLoraRateFactor;
}

}  // namespace

Recipe load_recipe(const std::string& name_or_file, std::span<const std::string> overrides) {
  Recipe recipe;
  CustomKeys custom_keys;
  apply_toml(recipe, get_built_in_recipe("plain").toml, "plain", custom_keys);
  const Recipe plain = recipe;
  const bool is_file = name_or_file.find_first_of("./") != std::string::npos;
  const std::string toml =
      is_file ? read_file(name_or_file) : std::string(get_built_in_recipe(name_or_file).toml);
  apply_toml(recipe, toml, name_or_file, custom_keys);
  bool has_custom_rate =
      is_file && parse_toml(toml, name_or_file, kMaxRecipeDotCount).contains("learning_rate");
  if (std::ranges::any_of(overrides, [](const auto& text) { return text.starts_with("encoder="); }))
    drop_builtin_init(recipe);
  for (const std::string& assignment : overrides) {
    apply_override(recipe, assignment);
    custom_keys.insert(assignment.substr(0, assignment.find('=')));
    has_custom_rate |= assignment.starts_with("learning_rate=");
  }
  revert_builtin_settings(recipe, plain, custom_keys);
  configure_lora(recipe, has_custom_rate);
  if (recipe.encoders.empty() && !recipe.ngrams) {
    throw InputError("encoder=[] leaves nothing to train. Name an encoder, or set ngrams=true.");
  }
  if (recipe.tiers == Tiers::kSeparate && recipe.loss == Loss::kMultiTask) {
    throw InputError(
        R"(loss = "multi_task" trains one head on all tiers, so it needs tiers = "joint".)");
  }
  return recipe;
}

}  // namespace comity::training
