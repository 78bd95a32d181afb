#include "base/toml_section.h"

#include <algorithm>
#include <cstdint>
#include <format>
#include <utility>

#include "base/strings.h"
#include "comity/error.h"

namespace comity {

TomlSection::TomlSection(const toml::table& table, std::string file, std::string description)
    : table_(&table), file_(std::move(file)), description_(std::move(description)) {}

TomlSection TomlSection::with_description(std::string description) const {
  return {*table_, file_, std::move(description)};
}

void TomlSection::check_keys(const std::vector<std::string_view>& known_keys) const {
  for (const std::string& key : get_keys()) {
    if (std::ranges::contains(known_keys, std::string_view(key))) continue;
    throw_error(key, std::format("unknown key '{}'. Use one of: {}", key, join(known_keys)));
  }
}

void TomlSection::check_exclusive(std::string_view key, std::string_view other_key) const {
  if (table_->contains(key) && table_->contains(other_key))
    throw_error(key, std::format("'{}' cannot be combined with '{}'", key, other_key));
}

void TomlSection::require_key(std::string_view key) const {
  if (!table_->contains(key)) throw_error(key, std::format("the key '{}' is required", key));
}

std::vector<std::string> TomlSection::get_keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, node] : *table_) keys.emplace_back(key.str());
  return keys;
}

std::vector<const toml::node*> TomlSection::get_elements(std::string_view key) const {
  const toml::node* node = find_node(key);
  if (node == nullptr) return {};
  const toml::array* array = node->as_array();
  if (array == nullptr) return {node};
  if (array->empty()) throw_error(key, std::format("'{}' is an empty list", key));
  std::vector<const toml::node*> elements;
  for (const toml::node& element : *array) elements.push_back(&element);
  return elements;
}

std::string TomlSection::format_scalar(std::string_view key, const toml::node& node) const {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return std::format("{}", number->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
  throw_type_error(key, node, "a string or a number");
}

std::string TomlSection::get_string(std::string_view key) const {
  const toml::node* node = find_node(key);
  return node == nullptr ? "" : format_scalar(key, *node);
}

std::vector<std::string> TomlSection::get_strings(std::string_view key) const {
  std::vector<std::string> strings;
  for (const toml::node* element : get_elements(key))
    strings.push_back(format_scalar(key, *element));
  return strings;
}

std::optional<double> TomlSection::find_number(std::string_view key, double min, double max) const {
  const toml::node* node = find_node(key);
  if (node == nullptr) return std::nullopt;
  const std::optional<double> number = node->is_number() ? node->value<double>() : std::nullopt;
  if (number && *number >= min && *number <= max) return number;
  throw_type_error(key, *node, std::format("a number from {} to {}", min, max));
}

std::optional<std::size_t> TomlSection::find_count(std::string_view key) const {
  const toml::node* node = find_node(key);
  if (node == nullptr) return std::nullopt;
  const std::int64_t count = node->value_exact<std::int64_t>().value_or(-1);
  if (count < 0) throw_type_error(key, *node, "a non-negative integer");
  return count;
}

std::optional<bool> TomlSection::find_boolean(std::string_view key) const {
  const toml::node* node = find_node(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) throw_type_error(key, *node, "true or false");
  return node->value_exact<bool>();
}

std::optional<std::size_t> TomlSection::find_choice(
    std::string_view key, const std::vector<std::string_view>& choices) const {
  const toml::node* node = find_node(key);
  if (node == nullptr) return std::nullopt;
  const auto choice = std::ranges::find(choices, node->value_or(std::string_view()));
  if (choice == choices.end()) throw_type_error(key, *node, "one of " + join(choices));
  return choice - choices.begin();
}

TomlSection TomlSection::get_section(std::string_view key) const {
  static const toml::table empty_table;
  const toml::node* node = find_node(key);
  return get_section(key, node == nullptr ? empty_table : *node);
}

TomlSection TomlSection::get_section(std::string_view key, const toml::node& element) const {
  const toml::table* table = element.as_table();
  if (table == nullptr) throw_type_error(key, element, "a table");
  return {*table, file_,
          std::format("{}{}{}", description_, description_.empty() ? "" : ", ", key)};
}

void TomlSection::throw_error(std::string_view key, std::string_view message) const {
  const toml::node* node = find_node(key);
  const auto line = (node == nullptr ? table_->source() : node->source()).begin.line;
  throw InputError(std::format("{}, line {}{}{}: {}.", file_, line,
                               description_.empty() ? "" : ", ", description_, message));
}

void TomlSection::throw_type_error(std::string_view key, const toml::node& node,
                                   std::string_view expected) const {
  std::string actual = "a date or a time";
  if (node.is_table() || node.is_array()) {
    actual = node.is_table() ? "a table" : "a list";
  } else if (node.is_string() || node.is_number() || node.is_boolean()) {
    actual = std::format("'{}'", format_scalar(key, node));
  }
  throw_error(key, std::format("'{}' must be {}, got {}", key, expected, actual));
}

}  // namespace comity
