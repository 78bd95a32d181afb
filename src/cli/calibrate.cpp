#include <format>
#include <memory>
#include <string>
#include <vector>

#include "base/json.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/model_options.h"
#include "cli/options.h"
#include "comity/policy_calibration.h"
#include "comity/training.h"

namespace comity::cli {
namespace {

struct CalibrateArguments {
  CalibrateOptions options;
  CalibratePolicyOptions policy;
  bool json = false;
};

std::string format_calibrate_result(const CalibrateResult& result,
                                    const CalibrateOptions& options) {
  std::string text =
      options.goal == CalibrationGoal::kOldScores
          ? std::format(
                "Mapped the scores of {} posts to the old scores. The Perspective route will use "
                "that scale.\n",
                result.row_count)
          : std::format("The threshold is {:.4g}, which flags {:.1f}% of these {} posts.\n",
                        result.threshold, 100 * result.flagged_fraction, result.row_count);
  if (result.precision && result.recall) {
    text += std::format("Precision {:.3f}, recall {:.3f}.\n", *result.precision, *result.recall);
  }
  if (options.prevalence) {
    text += std::format("The posts are reweighted so that {:.3g}% are harmful.\n",
                        100 * *options.prevalence);
  }
  for (const CalibratedTask& task : result.tasks) {
    text += std::format("Task {}: threshold {:.4g}, precision {:.3f}, recall {:.3f}.\n", task.name,
                        task.threshold, task.precision, task.recall);
  }
  return text + std::format("Saved the model in {}.\n", options.output.string());
}

Json calibrate_result_to_json(const CalibrateResult& result, const CalibrateOptions& options) {
  Json tasks = Json::object();
  for (const CalibratedTask& task : result.tasks) {
    tasks[task.name] = {
        {"threshold", task.threshold}, {"precision", task.precision}, {"recall", task.recall}};
  }
  return {{"model", options.output.string()},        {"rows", result.row_count},
          {"threshold", result.threshold},           {"flagged_share", result.flagged_fraction},
          {"precision", result.precision},           {"recall", result.recall},
          {"promised", result.is_target_guaranteed}, {"tasks", tasks}};
}

void run_calibrate(CalibrateArguments& arguments, const Reporter& reporter) {
  CalibrateOptions& options = arguments.options;
  options.load.benign = options.data.benign;
  if (CalibratePolicyOptions& policy = arguments.policy; !policy.output.empty()) {
    policy.file = options.file;
    policy.data = options.data;
    const auto classifier = Classifier::load(options.model, options.load, reporter);
    return print_report(calibrate_policy(classifier, policy, reporter).report, arguments.json);
  }
  const CalibrateResult result = calibrate(options, reporter);
  print_report({.json = to_json_line(calibrate_result_to_json(result, options)),
                .text = format_calibrate_result(result, options)},
               arguments.json);
}

/// Returns `--write-policy`, which replaces `-o`.
CLI::Option* add_policy_target_options(CLI::App& command, CalibratePolicyOptions& options) {
  constexpr const char* kGroup = "Policy (instead of a model)";
  CLI::Option* model_output = command.get_option("--output");
  const auto set_output = [&options, model_output](const std::string& path) {
    options.output = path;
    model_output->required(path.empty());
  };
  CLI::Option* output = command
                            .add_option_function<std::string>("--write-policy", set_output,
                                                              "The policy file to write")
                            ->type_name("FILE.toml")
                            ->trigger_on_parse()
                            ->excludes(model_output)
                            ->group(kGroup);
  const auto add_target = [&](const char* name, auto& value, const char* placeholder,
                              const char* help) {
    command.add_option(name, value, help)->type_name(placeholder)->needs(output)->group(kGroup);
  };
  add_target("--remove-precision", options.remove_precision, "FRACTION",
             "The minimum precision of removals");
  add_target("--review-recall", options.review_recall, "FRACTION",
             "The minimum fraction of harmful posts to review or remove");
  add_target("--review-budget", options.review_budget, "N",
             "The posts that moderators can review per day; requires no labels");
  add_target("--daily-posts", options.daily_post_count, "N", "The posts that arrive per day");
  return output;
}

}  // namespace

void add_calibrate_command(CLI::App& app, const TorchDispatch& dispatch) {
  const auto arguments = std::make_shared<CalibrateArguments>();
  CalibrateOptions& options = arguments->options;
  CLI::App& command =
      add_command(app, "calibrate", "Fit a model's probabilities and threshold to your posts",
                  [arguments, &dispatch](const Reporter& reporter) {
                    dispatch.exec_if_gpu_selected(arguments->options.load.hardware);
                    run_calibrate(*arguments, reporter);
                  });
  add_model_options(command, options.model, options.load);
  command
      .add_option("FILE", options.file,
                  "A sample of the posts to be scored, which the model was not trained on")
      ->required();
  add_output_directory_option(command, options.output);
  command.add_flag("--json", arguments->json, "Print the result as JSON");

  command
      .add_option_function<double>(
          "--prevalence", [&options](double fraction) { options.prevalence = fraction; },
          "Reweight the labelled rows to this fraction of harmful posts")
      ->type_name("FRACTION");

  std::vector<CLI::Option*> goal_options;
  const auto add_goal = [&](const char* name, CalibrationGoal goal, auto& value,
                            const char* placeholder, const char* help) {
    CLI::Option* option = command.add_option(name, value, help)
                              ->type_name(placeholder)
                              ->each([&options, goal](const std::string&) { options.goal = goal; })
                              ->group("Goal (default: the best macro-F1)");
    for (CLI::Option* other : goal_options) option->excludes(other);
    goal_options.push_back(option);
    return option;
  };
  add_goal("--target-precision", CalibrationGoal::kPrecision, options.target, "FRACTION",
           "The minimum precision of flags");
  add_goal("--target-recall", CalibrationGoal::kRecall, options.target, "FRACTION",
           "The minimum recall of harmful posts");
  add_goal("--flag-share", CalibrationGoal::kFlagFraction, options.target, "FRACTION",
           "The fraction of posts to flag; requires no labels");
  CLI::Option* old_scores = add_goal("--old-scores", CalibrationGoal::kOldScores,
                                     options.old_score_columns, "[ATTRIBUTE=]COLUMN,...",
                                     "Map scores to those of another service; requires no labels")
                                ->delimiter(',')
                                ->allow_extra_args(false);
  add_repeatable_option(command, "--attribute", options.attributes,
                        "The model output of an attribute of --old-scores, as for serve")
      ->type_name("NAME=SOURCE")
      ->needs(old_scores);
  add_mixture_options(command, options.mixture);
  CLI::Option* policy_output = add_policy_target_options(command, arguments->policy)
                                   ->excludes("--data")
                                   ->excludes("--prevalence");
  for (CLI::Option* goal : goal_options) policy_output->excludes(goal);
  add_data_options(command, options.data);
}

}  // namespace comity::cli
