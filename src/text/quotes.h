#pragma once

#include <string_view>
#include <vector>

#include "comity/labels.h"

namespace comity::text {

/// The block quotes of a post, with their markup: lines that start with `>` or `&gt;`, and closed
/// `<blockquote>` and `[quote]` elements. The spans may overlap, and are not sorted. Linear time.
std::vector<Span> find_block_quotes(std::string_view post);

}  // namespace comity::text
