#include <filesystem>
#include <string>

#include "comity/classifier.h"
#include "hub/open.h"
#include "model/model.h"
#include "model/staging_directory.h"

namespace comity {

void export_model(const std::string& directory_or_name, const std::filesystem::path& output,
                  const LoadOptions& options, const Reporter& reporter) {
  model::StagingDirectory staging_directory(output);
  // No post is scored, so the weights are not quantized or copied to a GPU.
  LoadOptions load_options = options;
  load_options.hardware = {.device = Device::kCpu, .precision = Precision::kFp32};
  const FileSource files = hub::open_model(directory_or_name, reporter);
  const model::Model loaded = model::load_model(files, load_options, reporter);
  staging_directory.publish_model([&](const std::filesystem::path& directory) {
    model::copy_out_of_fold_file(files, directory);
    model::save_model(loaded, directory);
  });
}

}  // namespace comity
