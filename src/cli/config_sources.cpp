#include "cli/config_sources.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <format>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ascii.h"
#include "base/files.h"
#include "base/strings.h"
#include "base/toml_section.h"
#include "comity/error.h"

namespace comity::cli {
namespace {

struct OptionSetting {
  std::string source;  ///< The variable, or the file and line, for error messages.
  std::vector<std::string> values;
};

/// Such as `max_queue` for `max-queue`.
std::string to_config_key(std::string name) {
  std::ranges::replace(name, '-', '_');
  return to_ascii_lowercase(name);
}

/// An empty variable counts as unset.
std::optional<OptionSetting> read_environment_setting(const std::string& key, bool is_list) {
  std::string variable = "COMITY_";
  for (const unsigned char letter : key) variable += static_cast<char>(std::toupper(letter));
  const char* text = std::getenv(variable.c_str());
  if (text == nullptr || *text == '\0') return std::nullopt;
  const std::string value = CLI::detail::trim_copy(text);
  // Kubernetes sets COMITY_PORT=tcp://ADDRESS:PORT in a namespace with a service named comity.
  if (key == "port" && value.starts_with("tcp://")) return std::nullopt;
  OptionSetting setting{.source = variable, .values = {value}};
  if (is_list) setting.values = CLI::detail::split(value, ',');
  for (std::string& element : setting.values) CLI::detail::trim(element);
  return setting;
}

toml::table parse_config_file(const std::string& file) {
  constexpr int kMaxConfigDotCount = 1000;
  try {
    return parse_toml(read_file(file), file, kMaxConfigDotCount);
  } catch (const toml::parse_error& error) {
    // The parser's description may quote an API key.
    throw InputError(
        std::format("{}, line {}, column {}: invalid TOML. Write each key once, as key = value, "
                    "with strings in quotes.",
                    file, error.source().begin.line, error.source().begin.column));
  }
}

std::map<std::string, OptionSetting> read_config_file(
    const std::string& file, const std::map<std::string, CLI::Option*>& options) {
  const toml::table table = parse_config_file(file);
  const TomlSection section(table, file);
  std::map<std::string, OptionSetting> settings;
  for (const auto& [name, node] : table) {
    const std::string key = to_config_key(std::string(name.str()));
    if (!options.contains(key)) {
      section.throw_error(name.str(), std::format("unknown key '{}'. Use one of: {}", name.str(),
                                                  join(options | std::views::keys)));
    }
    if (settings.contains(key))
      section.throw_error(name.str(), std::format("'{}' is set twice", key));
    OptionSetting& setting = settings[key];
    setting.source = std::format("{}, line {}", file, node.source().begin.line);
    if (const toml::array* array = node.as_array(); array == nullptr || !array->empty())
      setting.values = section.get_strings(name.str());
  }
  return settings;
}

bool parse_flag_setting(const std::string& text) {
  const std::string word = to_ascii_lowercase(text);
  if (word == "true" || word == "1" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "0" || word == "no" || word == "off") return false;
  throw CLI::ValidationError(std::format("expected true or false, got '{}'", text));
}

void apply_option_setting(CLI::Option& option, const OptionSetting& setting) {
  const bool is_flag = option.get_items_expected_max() == 0;
  // A template with a missing secret must not start a server without its API key or policy.
  const auto is_blank_value = [](const std::string& value) {
    return value.find_first_not_of(", \t\r\n") == std::string::npos;
  };
  if (!setting.values.empty() && std::ranges::all_of(setting.values, is_blank_value)) {
    throw InputError(std::format("{}: the value of {} is blank. Set it, or remove it.",
                                 setting.source, option.get_name()));
  }
  try {
    for (const std::string& value : setting.values) {
      // A false flag stays unset, so that it excludes no other option.
      if (value.empty() || (is_flag && !parse_flag_setting(value))) continue;
      option.add_result(is_flag ? std::string("true") : value);
    }
    if (option.count() > 0) option.run_callback();
  } catch (const CLI::Error& error) {
    throw InputError(std::format("{}: {}.", setting.source, error.what()));
  }
}

void apply_config_sources(CLI::App& command, std::string file) {
  std::map<std::string, CLI::Option*> options;
  for (CLI::Option* option : command.get_options())
    options[to_config_key(option->get_single_name())] = option;
  options.erase("help");
  options.erase("config");

  if (const auto setting = read_environment_setting("config", /*is_list=*/false);
      setting && file.empty()) {
    file = setting->values.front();
  }
  std::map<std::string, OptionSetting> file_settings;
  if (!file.empty()) file_settings = read_config_file(file, options);
  for (const auto& [key, option] : options) {
    if (option->count() > 0) continue;
    const bool is_list = option->get_items_expected_max() > 1 ||
                         option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
    if (const auto setting = read_environment_setting(key, is_list)) {
      apply_option_setting(*option, *setting);
    } else if (file_settings.contains(key)) {
      apply_option_setting(*option, file_settings.at(key));
    }
  }
}

}  // namespace

void add_config_sources(CLI::App& command) {
  // CLI11 runs a forced callback even if another command was selected.
  const auto apply_if_selected = [&command](const std::string& file) {
    if (command.parsed()) apply_config_sources(command, file);
  };
  command
      .add_option_function<std::string>(
          "--config", apply_if_selected,
          "Read options from this file. Variables such as COMITY_PORT override it, and the command "
          "line overrides both")
      ->type_name("FILE.toml")
      ->callback_priority(CLI::CallbackPriority::First)
      ->force_callback();
}

}  // namespace comity::cli
