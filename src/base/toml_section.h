#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/toml.h"

namespace comity {

/// Typed access to one table of a TOML document, which must outlive it. A value of the wrong type
/// throws `InputError` with the file, the line, the table's description and the key.
class TomlSection {
 public:
  /// `description` is such as "source 'forum'", and is empty for the root table.
  TomlSection(const toml::table& table, std::string file, std::string description = {});

  [[nodiscard]] TomlSection with_description(std::string description) const;

  /// Throws for a key that is not in `known_keys`.
  void check_keys(const std::vector<std::string_view>& known_keys) const;
  /// Throws if both keys are present.
  void check_exclusive(std::string_view key, std::string_view other_key) const;
  /// Throws if `key` is absent.
  void require_key(std::string_view key) const;

  [[nodiscard]] std::vector<std::string> get_keys() const;
  /// Null if `key` is absent.
  [[nodiscard]] const toml::node* find_node(std::string_view key) const { return table_->get(key); }
  /// The elements of an array, or the value itself. Empty if `key` is absent.
  [[nodiscard]] std::vector<const toml::node*> get_elements(std::string_view key) const;

  /// A string, or the spelling of a number or a boolean. Empty if `key` is absent.
  [[nodiscard]] std::string get_string(std::string_view key) const;
  /// `get_string` for each of `get_elements`.
  [[nodiscard]] std::vector<std::string> get_strings(std::string_view key) const;
  [[nodiscard]] std::optional<double> find_number(std::string_view key, double min,
                                                  double max) const;
  [[nodiscard]] std::optional<std::size_t> find_count(std::string_view key) const;
  [[nodiscard]] std::optional<bool> find_boolean(std::string_view key) const;
  /// The index of the value in `choices`.
  [[nodiscard]] std::optional<std::size_t> find_choice(
      std::string_view key, const std::vector<std::string_view>& choices) const;

  /// The table at `key`; an empty one if `key` is absent.
  [[nodiscard]] TomlSection get_section(std::string_view key) const;
  /// The table `element`, which is one of `get_elements(key)`.
  [[nodiscard]] TomlSection get_section(std::string_view key, const toml::node& element) const;

  [[noreturn]] void throw_error(std::string_view key, std::string_view message) const;

 private:
  [[nodiscard]] std::string format_scalar(std::string_view key, const toml::node& node) const;
  [[noreturn]] void throw_type_error(std::string_view key, const toml::node& node,
                                     std::string_view expected) const;

  const toml::table* table_;
  std::string file_;
  std::string description_;
};

}  // namespace comity
