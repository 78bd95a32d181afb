#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <format>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <unistd.h>

#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/highlight.h"
#include "cli/model_options.h"
#include "cli/options.h"
#include "cli/policy_options.h"
#include "comity/error.h"
#include "comity/prediction.h"

namespace comity::cli {
namespace {

constexpr const char* kOutputGroup = "Output";

struct PredictArguments {
  std::string model = kModerationModel;
  LoadOptions load;
  PredictOptions options;
  OutputOptions output;
};

Shard parse_shard(const std::string& text) {
  Shard shard;
  const char* end = text.data() + text.size();
  const auto [slash, index_error] = std::from_chars(text.data(), end, shard.index);
  if (index_error == std::errc() && *slash == '/') {
    const auto [parsed_end, count_error] = std::from_chars(slash + 1, end, shard.count);
    if (count_error == std::errc() && parsed_end == end) return shard;
  }
  throw InputError(std::format("--shard: expected I/N, such as 0/4, got '{}'.", text));
}

void print_highlighted_passage(std::string_view /*id*/, std::string_view text,
                               const Prediction& prediction) {
  std::fputs(format_highlighted_passage(text, prediction).c_str(), stderr);
}

/// In `predict FILE`, the parser takes FILE for MODEL. A model is never a file, so it is moved.
void resolve_file_without_model(PredictArguments& arguments) {
  PostInput& input = arguments.options.input;
  if (!input.texts.empty() || !input.source.get_name().empty()) return;
  std::error_code ignored;
  const auto status = std::filesystem::status(arguments.model, ignored);
  // A mistyped file name is also a valid hub name, and must not be sent to the hub.
  constexpr auto kFileExtensions = std::to_array<std::string_view>(
      {".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx", ".gz"});
  const auto has_extension = [&](auto extension) { return arguments.model.ends_with(extension); };
  if (!exists(status) && std::ranges::any_of(kFileExtensions, has_extension))
    throw InputError(std::format("There is no file {}.", arguments.model));
  if (arguments.model == "-" || (exists(status) && !is_directory(status)))
    input.source = std::exchange(arguments.model, kModerationModel);
}

void run_predict(PredictArguments& arguments, Reporter reporter) {
  resolve_file_without_model(arguments);
  const auto classifier = Classifier::load(arguments.model, arguments.load, reporter);
  PredictOptions& options = arguments.options;
  default_to_stdin(options.input);
  options.output = arguments.output;
  if (arguments.output.file.empty() && isatty(STDOUT_FILENO) != 0) {
    // The progress line would interleave with the results.
    reporter.progress = [](const Progress&) {};
    if (options.explain) options.on_prediction = print_highlighted_passage;
  }
  predict(classifier, options, reporter);
}

void add_output_options(CLI::App& command, OutputOptions& output,
                        std::vector<std::string>& passthrough_columns) {
  command.add_option("-o,--output", output.file, "A .jsonl, .csv, .tsv or .parquet file to write")
      ->type_name("FILE")
      ->group(kOutputGroup);
  add_list_option(command, "--keep", passthrough_columns, "Input columns to copy to the output")
      ->group(kOutputGroup);
  CLI::Option* submission =
      command.add_option("--submission", output.submission, "Write ids and this task's labels")
          ->type_name("TASK")
          ->group(kOutputGroup);
  add_list_option(command, "--submission-header", output.submission_header,
                  "The submission's column names (default: id,label)")
      ->needs(submission)
      ->group(kOutputGroup);
  command
      .add_flag("--assume-parent", output.assume_parent,
                "Assume that the parent tiers apply to every post")
      ->needs(submission)
      ->group(kOutputGroup);
  command
      .add_flag_callback(
          "--no-header", [&output] { output.header = false; }, "Write CSV or TSV without a header")
      ->group(kOutputGroup);
}

}  // namespace

void add_predict_command(CLI::App& app, const TorchDispatch& dispatch) {
  const auto arguments = std::make_shared<PredictArguments>();
  PredictOptions& options = arguments->options;
  CLI::App& command =
      add_command(app, "predict", "Score posts", [arguments, &dispatch](const Reporter& reporter) {
        dispatch.exec_if_gpu_selected(arguments->load.hardware);
        run_predict(*arguments, reporter);
      });
  add_model_options(command, arguments->model, arguments->load);
  make_model_optional(command);
  add_benign_option(command, arguments->load);
  command
      .add_option_function<std::string>(
          "--shard", [&options](const std::string& text) { options.shard = parse_shard(text); },
          "Score only rows I, I+N, I+2N and so on, counted from 0")
      ->type_name("I/N");
  command.add_flag("--explain", options.explain,
                   "Add the passage and the words that contribute most to each score");
  command.add_flag("--resume", options.resume, "Continue an interrupted run with the same -o");
  add_enum_option(command, "--on-error", options.on_error,
                  {{"stop", ErrorHandling::kStop}, {"skip", ErrorHandling::kSkip}},
                  "At a bad row, stop, or write an error record and continue (default: stop)");
  command.add_flag("--json", "Print JSON Lines, which is the default");
  add_policy_options(command, options.policy);
  add_context_column_options(command, options.input.data);
  add_post_input_options(command, options.input);
  add_output_options(command, arguments->output, options.passthrough_columns);
}

}  // namespace comity::cli
