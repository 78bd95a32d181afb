#include "cli/run.h"

#include <array>
#include <cstdio>
#include <exception>
#include <format>
#include <new>
#include <utility>

#include "base/memory.h"
#include "cli/command.h"
#include "cli/log.h"
#include "cli/python_support.h"
#include "cli/usage.h"
#include "comity/error.h"

namespace comity::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitInputError = 2;

/// The arguments of the example in each command's `--help`.
constexpr auto kExamples = std::to_array<std::pair<const char*, const char*>>({
    {"train", "posts.csv -o model"},
    {"predict", "model --explain --text 'You are a worthless idiot.'"},
    {"eval", "model test.csv --by language --html report.html"},
    {"serve", "model --port 8080"},
    {"calibrate", "model sample.csv -o tuned --target-precision 0.9"},
    {"sample", "model traffic.csv --count 200 -o sheet.csv"},
    {"compress", "model train.csv unlabelled.txt -o fast"},
    {"ensemble", "model-a model-b -o blend"},
    {"export", "builtin:moderation -o moderation"},
    {"inspect", "train.csv test.csv"},
    {"recipes", "plain"},
    {"tokenize", "model --text 'A post'"},
    {"augment", "posts.csv -o more.csv --language de"},
});

int parse_and_run(int argc, char** argv, const TorchFunctions* torch_functions) {
  const TorchDispatch dispatch(std::span(argv, argc), torch_functions);
  CLI::App app("Trains and runs hate and offensive speech classifiers.", "comity");
  set_usage_format(app);
  app.set_version_flag("--version", "comity " COMITY_VERSION);
  app.require_subcommand(0, 1);
  add_train_command(app, dispatch);
  add_predict_command(app, dispatch);
  add_eval_command(app, dispatch);
  add_serve_command(app, dispatch);
  add_calibrate_command(app, dispatch);
  add_sample_command(app, dispatch);
  add_compress_command(app, dispatch);
  add_ensemble_command(app);
  add_export_command(app);
  add_inspect_command(app);
  add_recipes_command(app);
  add_tokenize_command(app);
  add_augment_command(app);
  add_print_posts_command(app);
  for (const auto& [name, arguments] : kExamples) {
    app.get_subcommand(name)->footer(std::format("Example: comity {} {}", name, arguments));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitInputError;
  }
  if (!app.get_subcommands().empty()) return 0;
  std::fputs(app.help().c_str(), stderr);
  return kExitInputError;
}

int report_error(const char* message, int status) {
  write_log(LogLevel::kError, message);
  return status;
}

}  // namespace

int run_command_line(int argc, char** argv, const TorchFunctions* torch_functions) noexcept {
  retain_freed_memory();
  if (is_event_stream_enabled()) set_log_format(LogFormat::kJson);
  try {
    return parse_and_run(argc, argv, torch_functions);
  } catch (const InputError& error) {
    return report_error(error.what(), kExitInputError);
  } catch (const std::bad_alloc&) {
    return report_error("Out of memory.", kExitFailure);
  } catch (const std::exception& error) {
    return report_error(error.what(), kExitFailure);
  }
}

}  // namespace comity::cli
