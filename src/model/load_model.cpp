#include <algorithm>
#include <format>
#include <future>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "hub/adapter.h"
#include "labels/scheme.h"
#include "model/blend.h"
#include "model/cascade.h"
#include "model/chain.h"
#include "model/content_hash.h"
#include "model/manifest.h"
#include "model/model.h"
#include "model/ngram/ngrams.h"
#include "model/pretrained_labels.h"
#include "model/rule_json.h"
#include "model/transformer.h"
#include "nn/device_config.h"

namespace comity::model {
namespace {

namespace fs = std::filesystem;

/// The state that a model passes to its members while loading.
struct LoadContext {
  Hardware hardware;
  const Reporter* reporter = nullptr;
  ContentHasher* hasher = nullptr;
  int depth = 0;
};

Model parse_manifest(const FileSource& files, const Json& manifest, LoadContext context);

/// A model with an n-gram scorer loads on another thread, concurrently with any transformer. Other
/// models load in `get()`, since `reporter` and `find_file` must be called on the calling thread.
std::future<Model> start_loading(FileSource files, LoadContext context) {
  const fs::path manifest_file = files.require_file(kManifestFileName);
  const Json manifest = read_json(manifest_file);
  const int version =
      with_file_context(manifest_file, [&] { return manifest.at("format_version").get<int>(); });
  if (version > kFormatVersion) {
    throw InputError(std::format(
        "{} has format version {}, and this Comity reads up to version {}. Upgrade Comity.",
        manifest_file.string(), version, kFormatVersion));
  }
  // A member may be an adapter too. Its manifest tells that without a hub request.
  if (std::ranges::contains(manifest.value("files", Json()), Json(hub::kAdapterConfigFileName)))
    files = hub::attach_base_model(std::move(files), *context.reporter);
  if (context.hasher != nullptr && files.base)
    files = context.hasher->record_files(std::move(files));
  const bool is_ngram =
      with_file_context(manifest_file, [&] { return manifest.at("scorer").at("kind") == "ngram"; });
  auto policy = std::launch::deferred;
  if (is_ngram && context.depth > 0) {
    files.find_file = [ngram_file = files.find_file(kNgramFileName)](std::string_view /*file*/) {
      return ngram_file;
    };
    policy |= std::launch::async;
  }
  return std::async(policy, [=] {
    return with_file_context(manifest_file,
                             [&] { return parse_manifest(files, manifest, context); });
  });
}

std::vector<Model> load_members(const FileSource& files, const Json& entry, LoadContext context) {
  constexpr int kMaxDepth = 16;
  if (++context.depth > kMaxDepth)
    throw CorruptFileError(std::format("members are nested more than {} levels deep", kMaxDepth));
  std::vector<std::future<Model>> pending_members;
  for (const Json& member_name : entry.at("members")) {
    const std::string directory = get_member_directory_name(pending_members.size());
    if (member_name != directory)
      throw CorruptFileError(
          std::format("members has {} where {} is expected", to_json_line(member_name), directory));
    const auto find_member_file = [files, directory](std::string_view file) {
      return files.find_file(std::format("{}/{}", directory, file));
    };
    pending_members.push_back(start_loading(
        {.name = files.name + '/' + directory, .find_file = find_member_file}, context));
  }
  if (pending_members.empty()) throw CorruptFileError("members is empty");
  std::vector<Model> members;
  members.reserve(pending_members.size());
  for (std::future<Model>& member : pending_members) members.push_back(member.get());
  return members;
}

Model compose_members(const LabelScheme& scheme, const Json& entry, std::vector<Model> members) {
  const Json& kind = entry.at("kind");
  if (kind == "chain") return make_chain(scheme, std::move(members));
  if (kind == "blend")
    return make_blend(std::move(members), entry.value("weights", std::vector<double>()));
  if (kind != "cascade")
    throw CorruptFileError(std::format("unknown scorer kind {}", to_json_line(kind)));
  return make_cascade(std::move(members), {entry.at("unsure_above"), entry.at("unsure_below")});
}

std::shared_ptr<const Scorer> load_scorer(const FileSource& files, const LabelScheme& scheme,
                                          const Json& entry, LoadContext context) {
  const Json& kind = entry.at("kind");
  if (kind == "ngram") return make_scorer(read_ngram_model(files, scheme, entry), scheme);
  if (kind == "transformer") {
    return load_transformer(files, scheme, entry, context.hardware, *context.reporter);
  }
  if (!entry.contains("members"))
    throw CorruptFileError(std::format("unknown scorer kind {}", to_json_line(kind)));
  const Model composite = compose_members(scheme, entry, load_members(files, entry, context));
  if (composite.scheme != scheme)
    throw CorruptFileError("labels do not match the labels of the members");
  return composite.scorer;
}

Model parse_manifest(const FileSource& files, const Json& manifest, LoadContext context) {
  Model model{.scheme = labels::scheme_from_json(manifest.at("labels")),
              .provenance = parse_provenance(manifest.at("origin")),
              .old_score_mapping = {manifest.value("old_scale", Json::array())}};
  if (!model.old_score_mapping.is_valid())
    throw CorruptFileError("old_scale must be increasing, with values from 0 to 1");
  const Json label_scales = manifest.value("old_label_scales", Json::object());
  for (const auto& [source, points] : label_scales.items()) {
    labels::QuantileMapping& mapping = model.old_label_score_mappings[source];
    points.get_to(mapping.points);
    if (!mapping.is_valid())
      throw CorruptFileError("old_label_scales must be increasing, with values from 0 to 1");
  }
  model.rule = parse_rule(manifest, model.scheme);
  model.calibration =
      labels::calibration_from_json(manifest.value("calibration", Json::array()), model.scheme);
  model.scorer = load_scorer(files, model.scheme, manifest.at("scorer"), context);
  if (std::ranges::contains(manifest.value("files", Json::array()), Json(kTrainingLogFileName))) {
    model.read_training_log = [files] {
      const std::optional<fs::path> file = files.find_file(kTrainingLogFileName);
      return file ? read_file(*file) : std::string();
    };
  }
  return model;
}

/// Reports tokenizer problems that degrade scores without causing an error.
void report_tokenizer_limitations(const Transformer& transformer, const Reporter& reporter) {
  // Embedding tables are often padded to a round size, and some are much larger by design, so this
  // is only a warning.
  constexpr std::int64_t kMaxVocabularyPadding = 1024;
  const text::Tokenizer& tokenizer = transformer.tokenizer;
  const std::int64_t vocabulary_size = transformer.network.config.vocab_size;
  if (std::cmp_less(tokenizer.get_vocabulary_size(), vocabulary_size - kMaxVocabularyPadding)) {
    reporter.warn(
        std::format("The tokenizer of {} has {} tokens, but the encoder's vocab_size is {}. Check "
                    "that it is the one that came with the weights.",
                    transformer.name, tokenizer.get_vocabulary_size(), vocabulary_size));
  }
  if (tokenizer.encode("🖕") == tokenizer.encode("👍")) {
    reporter.note(std::format("{} cannot distinguish emoji, since they are not in its vocabulary.",
                              transformer.name));
  }
}

Model load_pretrained_model(const FileSource& files, const LoadOptions& options,
                            const Reporter& reporter) {
  Transformer transformer = read_pretrained_classifier(files);
  const fs::path config = files.require_file("config.json");
  const PretrainedLabels pretrained = with_file_context(config, [&] {
    return infer_pretrained_labels(files.name, transformer.config, transformer.network.output_count,
                                   options, reporter);
  });
  report_tokenizer_limitations(transformer, reporter);
  transformer.logits_per_group = pretrained.logits_per_group;
  if (options.unmask) transformer.set_cleaning_steps({"strip_markup", "unmask"});
  return {
      .scheme = pretrained.scheme,
      .scorer = make_scorer(std::move(transformer), pretrained.scheme, options.hardware, reporter)};
}

}  // namespace

Model load_model(const FileSource& files, const LoadOptions& options, const Reporter& reporter,
                 ContentHasher* hasher) {
  nn::check_hardware(options.hardware);
  const FileSource source = hasher != nullptr ? hasher->record_files(files) : files;
  if (!source.find_file(kManifestFileName)) return load_pretrained_model(source, options, reporter);
  return start_loading(source,
                       {.hardware = options.hardware, .reporter = &reporter, .hasher = hasher})
      .get();
}

}  // namespace comity::model
