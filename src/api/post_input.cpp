#include "api/post_input.h"

#include <format>

#include "comity/error.h"

namespace comity::api {
namespace {

data::PostBatch make_batch_from_texts(const std::vector<std::string>& texts,
                                      const std::vector<std::string>& passthrough_columns) {
  data::PostBatch batch{.texts = texts};
  while (batch.ids.size() < texts.size()) batch.ids.push_back(std::to_string(batch.ids.size() + 1));
  for (const std::string& name : passthrough_columns) {
    if (name != "text")
      throw InputError(std::format("--keep {}: with --text, the only column is 'text'.", name));
    batch.passthrough_columns.push_back({.name = name});
    batch.passthrough.push_back(texts);
  }
  return batch;
}

}  // namespace

void for_each_batch(const PostInput& input, const std::vector<std::string>& passthrough_columns,
                    const Reporter& reporter,
                    const std::function<void(const data::PostBatch&)>& visit,
                    ErrorHandling on_error) {
  if (input.source == DataSource()) {
    if (!input.texts.empty() || !passthrough_columns.empty())
      visit(make_batch_from_texts(input.texts, passthrough_columns));
    return;
  }
  if (!input.texts.empty()) {
    throw InputError(std::format("PostInput has both a source ({}) and texts. Set only one.",
                                 input.source.get_name()));
  }
  data::PostReader reader(input.source, input.data, reporter, passthrough_columns,
                          on_error == ErrorHandling::kSkip);
  data::PostBatch batch = reader.read_batch();
  if (batch.texts.empty() && !batch.passthrough_columns.empty()) visit(batch);
  for (; !batch.texts.empty(); batch = reader.read_batch()) visit(batch);
}

}  // namespace comity::api
