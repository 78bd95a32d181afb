#pragma once

#include <filesystem>
#include <format>
#include <stdexcept>
#include <string_view>

#include "base/json.h"

namespace comity::text {

/// A corrupt or unsupported tokenizer file, thrown by code that does not know the path. The message
/// is a predicate that follows the path.
class TokenizerConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline TokenizerConfigError make_corrupt_error(std::string_view reason) {
  return TokenizerConfigError{
      std::format("is damaged ({}). Restore it, or download it again.", reason)};
}

inline TokenizerConfigError make_unsupported_error(std::string_view kind, std::string_view name) {
  return TokenizerConfigError{std::format(
      "needs the {} {}, which Comity does not support. Choose a model with the tokenizer of BERT, "
      "DistilBERT, RoBERTa, XLM-R, ALBERT or ModernBERT.",
      kind, name)};
}

/// Like `with_file_context`, and also converts `TokenizerConfigError` into `InputError`.
template <class Function>
auto with_tokenizer_file_context(const std::filesystem::path& file, Function function) {
  try {
    return with_file_context(file, function);
  } catch (const TokenizerConfigError& error) {
    throw InputError(std::format("{} {}", file.string(), error.what()));
  }
}

}  // namespace comity::text
