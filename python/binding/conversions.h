#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nanobind/nanobind.h>

namespace comity::python {

/// Invalid UTF-8 is decoded as U+FFFD.
nanobind::str to_python_string(std::string_view text);

/// None and NaN become empty strings, and a lone surrogate becomes `?`. Raises `TypeError`, which
/// names the list as `parameter_name`, for any other element that is not a `str`.
std::vector<std::string> to_utf8_strings(const nanobind::list& values,
                                         std::string_view parameter_name);

}  // namespace comity::python
