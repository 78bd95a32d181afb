#include "model/model.h"

#include <set>
#include <string>

#include "base/files.h"
#include "labels/scheme.h"
#include "model/card.h"
#include "model/manifest.h"
#include "model/peft_adapter.h"
#include "model/rule_json.h"

namespace comity::model {
namespace {

namespace fs = std::filesystem;

std::set<std::string> list_files_recursively(const fs::path& directory) {
  std::set<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    names.insert(entry.path().lexically_relative(directory).string());
  }
  return names;
}

void write_card_and_manifest(const Model& model, const Json& scorer, const fs::path& directory) {
  write_file(directory / "README.md", format_model_card(model));
  Json manifest{{"format_version", kFormatVersion},
                {"labels", labels::scheme_to_json(model.scheme)}};
  manifest.update(serialize_rule(model.rule, model.scheme));
  manifest.update({{"calibration", labels::calibration_to_json(model.calibration)},
                   {"old_scale", model.old_score_mapping.points},
                   {"scorer", scorer},
                   {"files", list_files_recursively(directory)},
                   {"origin", serialize_provenance(model.provenance)}});
  for (const auto& [source, mapping] : model.old_label_score_mappings)
    manifest["old_label_scales"][source] = mapping.points;
  write_json(directory / kManifestFileName, manifest);
}

}  // namespace

bool Model::remove_old_score_mappings() {
  const bool had_mappings = has_old_score_mappings();
  old_score_mapping = {};
  old_label_score_mappings.clear();
  return had_mappings;
}

std::vector<labels::Scores> Model::score_texts(std::span<const std::string_view> texts) const {
  std::vector<labels::Scores> scores = scorer->score_texts(texts);
  for (labels::Scores& text_scores : scores) labels::apply_calibration(calibration, text_scores);
  return scores;
}

void save_model(const Model& model, const fs::path& directory) {
  const Json scorer = model.scorer->save_to_directory(directory);
  const std::string log = model.read_training_log ? model.read_training_log() : "";
  if (!log.empty()) write_file(directory / kTrainingLogFileName, log);
  // With a manifest of its own, the adapter is a complete model over its base model.
  if (scorer.contains("has_adapter"))
    write_card_and_manifest(model, scorer, directory / kAdapterDirectoryName);
  write_card_and_manifest(model, scorer, directory);
}

void copy_out_of_fold_file(const FileSource& files, const fs::path& directory) {
  if (const auto file = files.find_file(kOutOfFoldFileName))
    fs::copy_file(*file, directory / kOutOfFoldFileName);
}

Json save_members(std::span<const Model> members, const fs::path& directory) {
  Json names;
  for (const Model& member : members) {
    const std::string name = get_member_directory_name(names.size());
    fs::create_directory(directory / name);
    save_model(member, directory / name);
    names.push_back(name);
  }
  return names;
}

std::optional<fs::path> find_foreign_file(const fs::path& directory) {
  const std::set<std::string> model_files = list_model_files(directory);
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    if (!model_files.contains(entry.path().lexically_relative(directory).string()))
      return entry.path();
  }
  return std::nullopt;
}

}  // namespace comity::model
