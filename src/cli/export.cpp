#include <filesystem>
#include <format>
#include <memory>
#include <string>

#include "cli/command.h"
#include "cli/model_options.h"
#include "comity/classifier.h"

namespace comity::cli {
namespace {

struct ExportArguments {
  std::string model;
  std::filesystem::path output_directory;
  LoadOptions load;
};

void run_export(const ExportArguments& arguments, const Reporter& reporter) {
  export_model(arguments.model, arguments.output_directory, arguments.load, reporter);
  reporter.note(std::format("Saved {} in {}, which needs no network.", arguments.model,
                            arguments.output_directory.string()));
}

}  // namespace

void add_export_command(CLI::App& app) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App& command =
      add_command(app, "export", "Save a model as a directory that needs no network",
                  [=](const Reporter& reporter) { run_export(*arguments, reporter); });
  add_model_argument(command, arguments->model);
  add_output_directory_option(command, arguments->output_directory);
  add_benign_option(command, arguments->load);
  add_pretrained_options(command, arguments->load);
}

}  // namespace comity::cli
