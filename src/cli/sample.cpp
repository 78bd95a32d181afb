#include <memory>
#include <string>

#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/model_options.h"
#include "cli/options.h"
#include "comity/sampling.h"

namespace comity::cli {
namespace {

struct SampleArguments {
  std::string model;
  LoadOptions load;
  SampleOptions options;
  std::string output_file;
};

void run_sample(SampleArguments& arguments, const Reporter& reporter) {
  default_to_stdin(arguments.options.input);
  arguments.options.output_file = arguments.output_file;
  sample(Classifier::load(arguments.model, arguments.load, reporter), arguments.options, reporter);
}

}  // namespace

void add_sample_command(CLI::App& app, const TorchDispatch& dispatch) {
  const auto arguments = std::make_shared<SampleArguments>();
  SampleOptions& options = arguments->options;
  CLI::App& command = add_command(app, "sample", "Select the posts most worth labelling",
                                  [arguments, &dispatch](const Reporter& reporter) {
                                    dispatch.exec_if_gpu_selected(arguments->load.hardware);
                                    run_sample(*arguments, reporter);
                                  });
  add_model_options(command, arguments->model, arguments->load);
  add_benign_option(command, arguments->load);
  command.add_option("--count", options.count, "The number of posts to select")
      ->type_name("N")
      ->check(make_range_validator(1, static_cast<int>(SampleOptions::kMaxCount)))
      ->capture_default_str();
  command
      .add_option("--exclude", options.excluded_files,
                  "Skip the posts of this file, such as an earlier sheet; repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command
      .add_option("-o,--output", arguments->output_file,
                  "The .csv, .tsv, .jsonl or .parquet sheet to write (default: CSV on standard "
                  "output)")
      ->type_name("FILE");
  command.add_flag("--force", options.force, "Replace an existing sheet");
  add_list_option(command, "--keep", options.passthrough_columns,
                  "Input columns to copy to the sheet");
  add_post_input_options(command, options.input);
}

}  // namespace comity::cli
