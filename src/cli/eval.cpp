#include <algorithm>
#include <cstddef>
#include <format>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/model_options.h"
#include "cli/options.h"
#include "cli/policy_options.h"
#include "comity/evaluation.h"

namespace comity::cli {
namespace {

constexpr std::size_t kDefaultRobustnessSampleSize = 200;

struct EvalArguments {
  std::string model;
  LoadOptions load;
  std::vector<std::string> baselines;
  EvaluateOptions options;
  bool check_robustness = false;
  bool json = false;
};

void run_eval(EvalArguments& arguments, const Reporter& reporter) {
  EvaluateOptions& options = arguments.options;
  if (arguments.check_robustness && options.robustness_sample_size == 0)
    options.robustness_sample_size = kDefaultRobustnessSampleSize;
  arguments.load.benign = options.data.benign;
  const auto classifier = Classifier::load(arguments.model, arguments.load, reporter);
  for (const std::string& name : arguments.baselines) {
    if (!std::ranges::contains(options.baselines, name, &Classifier::get_name))
      options.baselines.push_back(Classifier::load(name, arguments.load, reporter));
  }
  const EvaluateResult result = evaluate(classifier, options, reporter);
  print_report(result.report, arguments.json);
  throw_if_gate_failed(result.gate);
  if (!result.gate.empty()) reporter.note("The model passed the quality gate.");
}

}  // namespace

void add_eval_command(CLI::App& app, const TorchDispatch& dispatch) {
  constexpr int kMaxRobustnessSampleSize = 100'000;
  const auto arguments = std::make_shared<EvalArguments>();
  EvaluateOptions& options = arguments->options;
  CLI::App& command = add_command(app, "eval", "Evaluate a model on labelled posts",
                                  [arguments, &dispatch](const Reporter& reporter) {
                                    dispatch.exec_if_gpu_selected(arguments->load.hardware);
                                    run_eval(*arguments, reporter);
                                  });
  add_model_options(command, arguments->model, arguments->load);
  command.add_option("FILE", options.files, "Labelled posts, or any posts with --against")
      ->required();
  command
      .add_option("--by", options.slice_columns,
                  "Add metrics for each value of this column; repeatable")
      ->type_name("COLUMN")
      ->allow_extra_args(false);
  command
      .add_option("--against", arguments->baselines,
                  "Compare with this baseline model, post by post; repeatable")
      ->type_name("MODEL")
      ->allow_extra_args(false);
  command
      .add_flag("--unlabelled", options.ignore_labels,
                "Ignore any labels, and report the agreement with the baselines")
      ->needs("--against");
  command.add_flag("--disguises", arguments->check_robustness,
                   "Test whether obfuscated posts are still flagged");
  command
      .add_option("--disguise-posts", options.robustness_sample_size,
                  std::format("Run that test on up to N flagged and N benign posts (default: {})",
                              kDefaultRobustnessSampleSize))
      ->type_name("N")
      ->check(make_range_validator(1, kMaxRobustnessSampleSize));
  command.add_flag("--identities", options.check_identities,
                   "Test for false positives on benign mentions of identities and names");
  const auto add_limit_option = [&](const char* name, Bound bound, const char* help) {
    const auto add_limits = [&options, bound](const std::vector<std::string>& texts) {
      for (const std::string& text : texts)
        options.limits.push_back(parse_metric_limit(text, bound));
    };
    command.add_option_function<std::vector<std::string>>(name, add_limits, help)
        ->type_name("METRIC=N")
        ->allow_extra_args(false);
  };
  add_limit_option("--min", Bound::kMin,
                   "Exit with status 1 if the metric is lower, as in macro_f1=0.75; repeatable");
  add_limit_option(
      "--max", Bound::kMax,
      "Exit with status 1 if the metric is higher, as in false_alarm_rate=0.05; repeatable");
  command.add_option("--html", options.html_file, "Also write a self-contained HTML report")
      ->type_name("FILE");
  command.add_flag("--json", arguments->json, "Print the metrics as JSON");
  add_policy_options(command, options.policy);
  add_context_column_options(command, options.data);
  add_mixture_options(command, options.mixture);
  add_enum_option<std::optional<Split>>(
      command, "--split", options.mixture_split,
      {{"train", Split::kTrain}, {"dev", Split::kDev}, {"test", Split::kTest}},
      "The mixture's rows to evaluate (default: test, or dev if it has no test rows)")
      ->needs("--data");
  add_data_options(command, options.data);
}

}  // namespace comity::cli
