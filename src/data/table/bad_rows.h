#pragma once

#include <cstddef>
#include <cstdint>
#include <format>
#include <map>
#include <string>

#include "comity/error.h"

namespace comity::data {

/// The error messages of the rows that a reader has dropped, by line. The consumer removes them.
using BadRows = std::map<std::int64_t, std::string>;

/// Calls `validate`, and returns whether it succeeded. An `InputError` that it throws is recorded
/// in `bad_rows`, or propagates if that is null.
template <class Function>
bool validate_row(BadRows* bad_rows, std::int64_t line, const Function& validate) {
  constexpr std::size_t kMaxPendingBadRows = 100'000;
  try {
    validate();
    return true;
  } catch (const InputError& error) {
    if (bad_rows == nullptr) throw;
    if (bad_rows->size() >= kMaxPendingBadRows) {
      throw InputError(
          std::format("More than {} nearby rows are bad, the limit of --on-error skip. {}",
                      kMaxPendingBadRows, error.what()));
    }
    bad_rows->try_emplace(line, error.what());
    return false;
  }
}

}  // namespace comity::data
