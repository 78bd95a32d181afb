#include "cli/model_options.h"

#include "cli/options.h"

namespace comity::cli {

void add_hardware_options(CLI::App& command, Hardware& hardware) {
  add_enum_option(command, "--device", hardware.device,
                  {{"auto", Device::kAuto}, {"cpu", Device::kCpu}, {"cuda", Device::kCuda}},
                  "The device for transformers; auto selects a GPU if one is available");
  add_enum_option(
      command, "--precision", hardware.precision,
      {{"auto", Precision::kAuto},
       {"fp32", Precision::kFp32},
       {"int8", Precision::kInt8},
       {"bf16", Precision::kBf16}},
      "The compute type; auto is bf16 on a GPU, and integers on a CPU if accuracy is preserved");
}

void add_benign_option(CLI::App& command, LoadOptions& options) {
  command.add_option("--benign", options.benign, "The benign labels of a hub classifier")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_pretrained_options(CLI::App& command, LoadOptions& options) {
  command.add_flag("--multi-label", options.multi_label,
                   "Treat the labels of a hub classifier as independent");
  command.add_flag_callback(
      "--no-unmask", [&options] { options.unmask = false; },
      "Pass posts to a hub classifier without markup stripping or deobfuscation");
}

void add_model_argument(CLI::App& command, std::string& model) {
  command
      .add_option("MODEL", model,
                  "A model directory, the hub name of a classifier, or builtin:moderation")
      ->required();
}

void make_model_optional(CLI::App& command) {
  command.get_option("MODEL")->required(false)->default_str(kModerationModel);
}

void add_model_options(CLI::App& command, std::string& model, LoadOptions& options) {
  add_model_argument(command, model);
  add_pretrained_options(command, options);
  add_hardware_options(command, options.hardware);
}

void add_output_directory_option(CLI::App& command, std::filesystem::path& output_directory) {
  const auto assign = [&output_directory](const std::string& path) { output_directory = path; };
  command
      .add_option_function<std::string>("-o,--output", assign, "The directory to save the model in")
      ->type_name("DIR")
      ->required();
}

}  // namespace comity::cli
