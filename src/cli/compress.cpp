#include <format>
#include <memory>
#include <string>

#include "base/json.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/model_options.h"
#include "comity/training.h"

namespace comity::cli {
namespace {

struct CompressArguments {
  CompressOptions options;
  bool json = false;
};

std::string format_compress_result(const CompressResult& result, const std::string& directory) {
  if (result.candidates.empty()) {
    return std::format("No faster model can be distilled from n-grams, so {} is a copy.\n",
                       directory);
  }
  std::string text = std::format(
      "On {} held-out posts{}:\n\n  posts/s  flag F1  task F1  recall  in bound  candidate\n",
      result.row_count, result.uses_teacher_labels ? ", against the teacher's own decisions" : "");
  for (const CompressionCandidate& candidate : result.candidates) {
    text += std::format("{:9.0f}{:9.3f}{:9.3f}{:8.3f}  {:8}  {}\n", candidate.posts_per_second,
                        candidate.flag_f1, candidate.task_f1, candidate.recall,
                        candidate.within_bound ? "yes" : "no", candidate.name);
  }
  if (result.chosen_index == 0) {
    return text + std::format(
                      "\nNo faster model is within the bound, so {} contains the teacher. Add "
                      "posts, or increase --max-loss.\n",
                      directory);
  }
  const CompressionCandidate& chosen = result.candidates[result.chosen_index];
  return text + std::format("\nSaved \"{}\" in {}. It is {:.1f} times as fast as the teacher.\n",
                            chosen.name, directory,
                            chosen.posts_per_second / result.candidates.front().posts_per_second);
}

Json compress_result_to_json(const CompressResult& result, const std::string& directory) {
  Json json{{"model", directory},
            {"rows", result.row_count},
            {"teacher_labels", result.uses_teacher_labels},
            {"chosen", result.chosen_index},
            {"candidates", Json::array()}};
  for (const CompressionCandidate& candidate : result.candidates) {
    json["candidates"].push_back({{"name", candidate.name},
                                  {"posts_per_second", candidate.posts_per_second},
                                  {"flag_f1", candidate.flag_f1},
                                  {"task_f1", candidate.task_f1},
                                  {"recall", candidate.recall},
                                  {"within_bound", candidate.within_bound}});
  }
  return json;
}

void run_compress(CompressArguments& arguments, const TorchDispatch& dispatch,
                  const Reporter& reporter) {
  CompressOptions& options = arguments.options;
  options.load.benign = options.data.benign;
  const CompressResult result = dispatch.get_functions_or_exec().compress(options, reporter);
  const std::string directory = options.output.string();
  print_report({.json = to_json_line(compress_result_to_json(result, directory)),
                .text = format_compress_result(result, directory)},
               arguments.json);
}

}  // namespace

void add_compress_command(CLI::App& app, const TorchDispatch& dispatch) {
  const auto arguments = std::make_shared<CompressArguments>();
  CompressOptions& options = arguments->options;
  CLI::App& command = add_command(app, "compress", "Distil a model into a faster one",
                                  [arguments, &dispatch](const Reporter& reporter) {
                                    run_compress(*arguments, dispatch, reporter);
                                  });
  add_model_options(command, options.model, options.load);
  command
      .add_option("FILE", options.files,
                  "The model's training files, and any other posts, with or without labels")
      ->required();
  add_output_directory_option(command, options.output);
  command.add_option("--max-loss", options.max_loss, "The maximum decrease in macro-F1")
      ->type_name("X")
      ->capture_default_str();
  command.add_flag("--flags-only", options.flags_only,
                   "Apply the bound to flags only, not to each task's labels");
  command
      .add_option("--dev", options.dev_files,
                  "Labelled posts for model selection (default: the model's validation rows); "
                  "repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_flag("--unlabelled", options.ignore_labels,
                   "Ignore any labels, and select by agreement with the model");
  command.add_option("--set", options.settings, "Override a setting of the students; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--json", arguments->json, "Print the result as JSON");
  add_data_options(command, options.data);
}

}  // namespace comity::cli
