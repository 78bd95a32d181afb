// Compiled once for every file of a sanitized build, along with the templates that it uses, which
// would otherwise take over half of each file's time.

#include <algorithm>
#include <filesystem>
#include <format>
#include <functional>
#include <map>
#include <ranges>

#include <nlohmann/json.hpp>

inline std::string instantiate_common_templates(const std::string& text) {
  return std::format("{}{}", nlohmann::json::parse(text).dump(),
                     nlohmann::ordered_json::parse(text).dump());
}
