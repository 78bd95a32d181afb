#pragma once

#include <string>
#include <string_view>

#include "comity/classifier.h"

namespace comity::model {

/// "pt" for "PT-br" or "pt_BR". Empty unless it is two or three ASCII letters.
std::string get_primary_subtag(std::string_view tag);

/// Whether a trained or tested language is `tag` or a prefix of it, as in RFC 4647's basic
/// filtering: "zh" includes "zh-CN", but "ur-Latn" does not include "ur".
bool includes_language(const ModelLanguages& languages, std::string_view tag);

}  // namespace comity::model
