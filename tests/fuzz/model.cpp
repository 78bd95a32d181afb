// Fuzzes a model directory: comity.json, ngrams.bin and config.json, or a PEFT adapter whose base
// model is in base/. A model that loads must score.

#include "model/model.h"

#include <algorithm>
#include <cstring>

#include "base/hash.h"
#include "fuzz/file_bundle.h"
#include "fuzz/target.h"
#include "hub/adapter.h"
#include "model/card.h"

namespace comity::fuzzing {
namespace {

/// Without this, every mutated n-gram file would fail its checksum.
void repair_checksum(std::string& bytes) {
  if (bytes.size() < sizeof(std::uint64_t)) return;
  const std::size_t end = bytes.size() - sizeof(std::uint64_t);
  const std::uint64_t checksum = hash_text(std::string_view(bytes).substr(0, end));
  std::memcpy(&bytes[end], &checksum, sizeof checksum);
}

FileSource make_model_source(const FileBundle& directory) {
  FileSource files = make_file_source(directory);
  if (!directory.contains(hub::kAdapterConfigFileName)) return files;
  const auto find_base_file = [files](std::string_view name) {
    return files.find_file("base/" + std::string(name));
  };
  return hub::inherit_base_files(files, {.name = "base", .find_file = find_base_file});
}

bool is_probability(float value) { return value >= 0 && value <= 1; }

}  // namespace

void try_input(std::string_view input) {
  FileBundle directory = unpack_bundle(input);
  for (auto& [name, bytes] : directory) {
    if (name.ends_with("ngrams.bin")) repair_checksum(bytes);
  }
  const model::Model model = model::load_model(make_model_source(directory), {}, {});
  const Classifier classifier = model::make_classifier(model);
  for (const Prediction& prediction : classifier.classify({&directory["post"], 1})) {
    check(is_probability(prediction.score) &&
              is_probability(classifier.map_to_old_scale(prediction.score)),
          "A score is a probability.");
    for (std::size_t task = 0; task < model.scheme.tasks.size(); ++task) {
      check(std::cmp_less(prediction.labels[task], model.scheme.tasks[task].labels.size()) &&
                std::ranges::all_of(prediction.scores[task], is_probability),
            "Each task has one of its labels, and a probability for each.");
    }
  }
  model::format_model_card(model);
}

}  // namespace comity::fuzzing
