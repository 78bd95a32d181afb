#include "train/transformer/lora.h"

#include <filesystem>
#include <format>
#include <system_error>
#include <utility>

#include "base/hash.h"
#include "hub/builtin.h"
#include "nn/lora.h"
#include "torch_backend/lora.h"
#include "torch_backend/network.h"

namespace comity::training {
namespace {

namespace fs = std::filesystem;

/// Whether `directory` is `parent` or is inside it.
bool is_within_directory(const fs::path& directory, const fs::path& parent) {
  std::error_code ignored;
  fs::path path = fs::canonical(directory, ignored);
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (fs::equivalent(path, parent, ignored)) return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> find_base_model_problem(const FileSource& base,
                                                   const TrainingContext& context) {
  if (hub::is_builtin_name(base.name)) {
    return std::format(
        "a new version of Comity may replace the base model {0}. For a separate adapter, pass "
        "--init none, or start from the directory that `comity export {0}` writes.",
        base.name);
  }
  const fs::path path = base.name;
  std::error_code ignored;
  if (path.filename().string().starts_with("member-") && !fs::is_directory(path, ignored)) {
    return std::format(
        "an adapter cannot name {}, a subdirectory of a hub model, as its base model. For a "
        "separate adapter, start from a directory that `comity export` writes.",
        base.name);
  }
  for (const FileSource* source = &base; source != nullptr; source = source->base.get()) {
    if (!is_within_directory(source->name, context.output_directory)) continue;
    return std::format("-o {} replaces the base model {}. For a separate adapter, pass another -o.",
                       context.output_directory.string(), source->name);
  }
  return std::nullopt;
}

void initialize_adapters(model::Transformer& transformer, const Recipe& recipe) {
  transformer.adapter.reset();
  if (recipe.lora_rank == 0) return;
  nn::add_adapters(
      transformer.network,
      {.rank = recipe.lora_rank, .alpha = recipe.lora_alpha, .layers = recipe.train_layers},
      torch_backend::make_normal_initializer(hash_text("lora", recipe.seed)));
}

void set_trained_network(model::Transformer& transformer, nn::Network network,
                         const TrainingContext& context) {
  if (nn::has_adapters(network) && !find_base_model_problem(transformer.files, context)) {
    transformer.adapter =
        model::make_peft_adapter(network, context.recipe.lora_alpha, transformer.files);
  }
  transformer.network = torch_backend::merge_adapters(std::move(network));
}

}  // namespace comity::training
