#include "text/quotes.h"

#include <algorithm>
#include <cstddef>
#include <string>

#include "base/ascii.h"

namespace comity::text {
namespace {

void add_quoted_lines(std::string_view post, std::vector<Span>& quotes) {
  constexpr std::size_t kMaxIndentation = 3;  // In Markdown, more is a code block.
  for (std::size_t begin = 0; begin < post.size();) {
    const std::size_t end = std::min(post.find_first_of("\r\n", begin), post.size());
    std::string_view line = post.substr(begin, end - begin);
    line.remove_prefix(std::min({line.find_first_not_of(' '), line.size(), kMaxIndentation}));
    if (line.starts_with('>') || line.starts_with("&gt;"))
      quotes.push_back({.begin = begin, .end = end});
    begin = end + 1;
  }
}

/// `opening_prefix` is the opening tag up to the end of its name.
void add_quote_elements(std::string_view post, std::string_view opening_prefix,
                        std::string_view closing_tag, std::vector<Span>& quotes) {
  std::vector<std::size_t> opening_offsets;
  const char bracket = opening_prefix.front();
  for (std::size_t offset = post.find(bracket); offset != std::string_view::npos;
       offset = post.find(bracket, offset + 1)) {
    const std::string_view rest = post.substr(offset);
    if (rest.starts_with(opening_prefix) && rest.size() > opening_prefix.size()) {
      const char next = rest[opening_prefix.size()];
      if (next == closing_tag.back() || next == '=' || is_ascii_space(next))
        opening_offsets.push_back(offset);
    } else if (rest.starts_with(closing_tag) && !opening_offsets.empty()) {
      quotes.push_back({.begin = opening_offsets.back(), .end = offset + closing_tag.size()});
      opening_offsets.pop_back();
    }
  }
}

}  // namespace

std::vector<Span> find_block_quotes(std::string_view post) {
  const std::string lowercase = to_ascii_lowercase(post);
  std::vector<Span> quotes;
  add_quoted_lines(lowercase, quotes);
  add_quote_elements(lowercase, "<blockquote", "</blockquote>", quotes);
  add_quote_elements(lowercase, "[quote", "[/quote]", quotes);
  return quotes;
}

}  // namespace comity::text
