#pragma once

#include <cstdint>
#include <filesystem>
#include <format>
#include <string_view>

#include "base/json.h"

namespace comity::nn {

/// A Hugging Face `config.json`. Read it within `with_file_context`, which reports type errors.
class ConfigFile {
 public:
  static constexpr std::int64_t kMaxSize = 1 << 24;
  static constexpr std::int64_t kMaxLayers = 256;

  explicit ConfigFile(const std::filesystem::path& file) : file_(file), json_(read_json(file)) {}

  /// transformers writes null for a setting that takes its default.
  template <class T>
  T get(std::string_view key, const T& fallback) const {
    const auto entry = json_.find(key);
    return entry == json_.end() || entry->is_null() ? fallback : entry->get<T>();
  }

  [[nodiscard]] bool contains(std::string_view key) const { return json_.contains(key); }

  std::int64_t get_size(std::string_view key, std::int64_t fallback = 0,
                        std::int64_t max_value = kMaxSize) const {
    const std::int64_t value = get(key, fallback);
    if (value < 1 || value > max_value)
      throw_input_error(std::format("has {} = {}; expected a value from 1 to {}", key,
                                    json_.contains(key) ? to_json_line(json_.at(key)) : "null",
                                    max_value));
    return value;
  }

  double get_rate(std::string_view key, double fallback) const {
    const double value = get(key, fallback);
    if (value < 0 || value >= 1)
      throw_input_error(std::format("has {} = {}; expected a value in [0, 1)", key, value));
    return value;
  }

  [[noreturn]] void throw_input_error(std::string_view problem) const {
    throw InputError(std::format("{} {}. Choose another model.", file_.string(), problem));
  }

 private:
  std::filesystem::path file_;
  Json json_;
};

}  // namespace comity::nn
