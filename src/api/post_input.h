#pragma once

#include <functional>
#include <string>
#include <vector>

#include "comity/prediction.h"
#include "data/posts.h"

namespace comity::api {

/// Calls `visit` with consecutive batches of `input`. A batch is empty only if there are no posts
/// but `passthrough_columns`, whose names the output's header still needs.
void for_each_batch(const PostInput& input, const std::vector<std::string>& passthrough_columns,
                    const Reporter& reporter,
                    const std::function<void(const data::PostBatch&)>& visit,
                    ErrorHandling on_error = ErrorHandling::kStop);

}  // namespace comity::api
