#include <format>
#include <utility>

#include "calibration/int8_check.h"
#include "comity/training.h"
#include "hub/open.h"
#include "hub/public_name.h"
#include "model/blend.h"
#include "model/staging_directory.h"

namespace comity {

void ensemble(const std::vector<std::string>& models, const std::filesystem::path& output,
              const LoadOptions& options, const Reporter& reporter) {
  if (models.size() < 2)
    throw InputError(std::format("ensemble requires two or more models; got {}.", models.size()));
  model::StagingDirectory staging_directory(output);
  // No post is scored, so the members are not quantized or copied to a GPU.
  LoadOptions load_options = options;
  load_options.hardware = {Device::kCpu, Precision::kFp32};
  std::vector<model::Model> members;
  std::vector<std::string> names;
  members.reserve(models.size());
  for (const std::string& name : models) {
    members.push_back(model::load_model(hub::open_model(name, reporter), load_options, reporter));
    names.push_back(hub::get_public_name(name));
    if (!members.back().has_old_score_mappings()) continue;
    reporter.warn(name +
                  " has a mapping to old scores, which does not apply to the blend. Fit one with "
                  "calibrate --old-scores.");
  }
  model::Model blend = model::make_blend(std::move(members));
  if (calibration::invalidate_int8_check(blend, load_options.hardware)) {
    reporter.note(
        "The members' int8 checks do not apply to the blend, so a CPU will score it in fp32. Run "
        "calibrate to check it in int8.");
  }
  blend.provenance.comity_version = COMITY_VERSION;
  blend.provenance.models = std::move(names);
  staging_directory.publish_model(
      [&](const std::filesystem::path& directory) { model::save_model(blend, directory); });
}

}  // namespace comity
