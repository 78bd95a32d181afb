#include <algorithm>
#include <cstddef>
#include <format>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/toml_section.h"
#include "comity/error.h"
#include "model/policy/rules.h"
#include "model/policy/threshold_keys.h"

namespace comity::model {
namespace {

/// The end of the TOML string that starts at `begin`.
std::size_t find_toml_string_end(std::string_view text, std::size_t begin) {
  const char quote = text[begin];
  const std::string triple_quote(3, quote);
  const bool is_multiline = text.substr(begin).starts_with(triple_quote);
  for (std::size_t index = begin + (is_multiline ? 3 : 1); index < text.size(); ++index) {
    if (text[index] == '\\' && quote == '"') {
      ++index;
    } else if (!is_multiline && text[index] == quote) {
      return index + 1;
    } else if (text.substr(index).starts_with(triple_quote)) {
      return text.find_first_not_of(quote, index);
    }
  }
  return text.size();
}

/// The limit of `parse_toml`, applied only to the dots that can be part of a key, since a list of
/// terms may hold any number of domain names.
void check_unquoted_dot_count(std::string_view text, const std::string& source_name) {
  constexpr int kMaxDotCount = 5000;
  int dot_count = 0;
  for (std::size_t index = 0; index < text.size();) {
    if (text[index] == '"' || text[index] == '\'') {
      index = find_toml_string_end(text, index);
    } else if (text[index] == '#') {
      index = text.find('\n', index);
    } else if (text[index++] == '.' && ++dot_count > kMaxDotCount) {
      throw InputError(std::format(
          "{} has more than {} dots outside strings and comments, the limit. Shorten it.",
          source_name, kMaxDotCount));
    }
  }
}

toml::table parse_policy_document(std::string_view text, const std::string& source_name) {
  check_unquoted_dot_count(text, source_name);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(std::format("{}, line {}: {}.", source_name, error.source().begin.line,
                                 error.description()));
  }
}

/// Reads the list at `key` without its duplicates, and adds the folded terms to `used_terms`.
/// Throws for a term that is already there.
std::vector<std::string> read_term_list(const TomlSection& root, std::string_view key,
                                        const std::string& source_name,
                                        std::set<text::Chars>& used_terms) {
  constexpr std::size_t kMaxTermLength = 200;
  const toml::node* list = root.find_node(key);
  if (list == nullptr) return {};
  if (!list->is_array()) root.throw_error(key, std::format("'{}' must be a list of strings", key));
  std::vector<std::string> terms;
  std::set<text::Chars> folded_terms;
  for (const toml::node& element : *list->as_array()) {
    const auto make_error = [&](const std::string& message) {
      return InputError(std::format("{}, line {}, {}: {}.", source_name,
                                    element.source().begin.line, key, message));
    };
    if (!element.is_string()) throw make_error("a term must be a string");
    const std::string& term = element.as_string()->get();
    text::Chars folded = text::fold_for_matching(term).characters;
    if (folded.empty()) throw make_error(std::format("the term '{}' is blank", term));
    if (folded.size() > kMaxTermLength) {
      throw make_error(std::format("a term has {} characters, and the limit is {}", folded.size(),
                                   kMaxTermLength));
    }
    if (used_terms.contains(folded))
      throw make_error(std::format("the term '{}' is both allowed and blocked", term));
    if (folded_terms.insert(std::move(folded)).second) terms.push_back(term);
  }
  used_terms.merge(folded_terms);
  return terms;
}

ThresholdRule read_threshold_rule(const TomlSection& section, const std::string& key,
                                  const LabelScheme& scheme) {
  ThresholdRule rule{.key = key};
  try {
    rule.source = resolve_threshold_key(scheme, key);
  } catch (const InputError& error) {
    section.throw_error(key, error.what());
  }
  if (!section.find_node(key)->is_table()) {
    section.throw_error(
        key, std::format("'{}' must be a table, such as {{ review = 0.5, remove = 0.9 }}", key));
  }
  const TomlSection entry = section.get_section(key);
  entry.check_keys({"review", "remove"});
  rule.review = entry.find_number("review", 0, 1);
  rule.remove = entry.find_number("remove", 0, 1);
  if (rule.review && rule.remove && *rule.review > *rule.remove) {
    entry.throw_error("review", std::format("review = {} must not exceed remove = {}", *rule.review,
                                            *rule.remove));
  }
  return rule;
}

/// In the order of the file.
ThresholdRules read_threshold_rules(const TomlSection& section, const LabelScheme& scheme) {
  std::vector<std::string> keys = section.get_keys();
  std::ranges::stable_sort(keys, {}, [&](const std::string& key) {
    return section.find_node(key)->source().begin.line;
  });
  ThresholdRules rules;
  for (const std::string& key : keys) {
    ThresholdRule rule = read_threshold_rule(section, key, scheme);
    if (const auto other = std::ranges::find(rules, rule.source, &ThresholdRule::source);
        other != rules.end()) {
      section.throw_error(
          key, std::format("'{}' and '{}' name the same output. Remove one", other->key, key));
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

ThresholdOverrides read_threshold_overrides(const TomlSection& section, bool is_language,
                                            const LabelScheme& scheme) {
  ThresholdOverrides overrides;
  for (const std::string& name : section.get_keys()) {
    std::string normalized = normalize_context_name(name, is_language);
    if (normalized.empty()) section.throw_error(name, "a name must not be blank");
    if (overrides.contains(normalized))
      section.throw_error(name, std::format("'{}' occurs twice, ignoring case", name));
    overrides.emplace(std::move(normalized),
                      read_threshold_rules(section.get_section(name), scheme));
  }
  return overrides;
}

}  // namespace

PolicyRules parse_policy_rules(std::string_view text, const std::string& source_name,
                               const Classifier& classifier) {
  const toml::table document = parse_policy_document(text, source_name);
  // A reload must not take a file that an editor has just truncated for a policy.
  if (document.empty())
    throw InputError(std::format("{} has no settings. Add [thresholds] or terms.", source_name));
  const TomlSection root(document, source_name);
  root.check_keys(
      {"ignore_quotes", "allow_terms", "block_terms", "thresholds", "languages", "communities"});
  std::set<text::Chars> used_terms;
  const auto allowed_terms = read_term_list(root, "allow_terms", source_name, used_terms);
  const LabelScheme& scheme = classifier.get_scheme();
  PolicyRules rules{
      .ignore_quotes = root.find_boolean("ignore_quotes").value_or(false),
      .terms = {allowed_terms, read_term_list(root, "block_terms", source_name, used_terms)},
      .thresholds = read_threshold_rules(root.get_section("thresholds"), scheme),
      .languages =
          read_threshold_overrides(root.get_section("languages"), /*is_language=*/true, scheme),
      .communities =
          read_threshold_overrides(root.get_section("communities"), /*is_language=*/false, scheme)};
  if (rules.thresholds.empty())
    rules.thresholds.push_back({.key = "score", .review = classifier.get_threshold()});
  return rules;
}

}  // namespace comity::model
