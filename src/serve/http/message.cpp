#include "serve/http/message.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <random>

#include "base/ascii.h"
#include "base/strings.h"
#include "data/table/cells.h"

namespace comity::serve {
namespace {

std::string decode_percent_encoding(std::string_view text) {
  std::string decoded;
  for (std::size_t index = 0; index < text.size(); ++index) {
    auto byte = static_cast<unsigned char>(text[index]);
    if (unsigned char value = 0; byte == '%' && index + 2 < text.size()) {
      const char* digits = text.data() + index + 1;
      if (std::from_chars(digits, digits + 2, value, 16).ptr == digits + 2) {
        byte = value;
        index += 2;
      }
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

bool is_same_header_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && to_ascii_lowercase(a) == to_ascii_lowercase(b);
}

}  // namespace

std::string_view get_header(const Headers& headers, std::string_view name) {
  for (const auto& [header_name, value] : headers) {
    if (is_same_header_name(name, header_name)) return value;
  }
  return {};
}

std::vector<std::string_view> get_header_list(const Headers& headers, std::string_view name) {
  std::vector<std::string_view> elements;
  for (const auto& [header_name, value] : headers) {
    if (!is_same_header_name(name, header_name)) continue;
    for (std::string_view remaining = value; !remaining.empty();) {
      elements.push_back(data::trim(take_until(remaining, ',')));
    }
  }
  return elements;
}

std::string Request::get_path() const {
  std::string_view remaining = target;
  return decode_percent_encoding(take_until(remaining, '?'));
}

std::string Request::get_query_parameter(std::string_view name) const {
  std::string_view query = target;
  take_until(query, '?');
  while (!query.empty()) {
    std::string_view pair = take_until(query, '&');
    if (take_until(pair, '=') == name) return decode_percent_encoding(pair);
  }
  return {};
}

std::string generate_unique_id() {
  thread_local auto generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return std::format("{:016x}{:016x}", generator(), generator());
}

}  // namespace comity::serve
