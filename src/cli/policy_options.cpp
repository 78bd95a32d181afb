#include "cli/policy_options.h"

#include <string>

#include "cli/options.h"

namespace comity::cli {
namespace {

constexpr const char* kPolicyGroup = "Policy";

}  // namespace

void add_policy_options(CLI::App& command, PolicyOptions& options) {
  const auto set_file = [&options](const std::string& path) {
    if (path.empty()) throw CLI::ValidationError("--policy", "expected a file, got ''");
    options.file = path;
  };
  command
      .add_option_function<std::string>("--policy", set_file,
                                        "Rules that allow, review or remove each post")
      ->type_name("FILE.toml")
      ->group(kPolicyGroup);
  command
      .add_option_function<double>(
          "--threshold", [&options](double threshold) { options.threshold = threshold; },
          "Flag and review the posts whose score is at least X")
      ->type_name("X")
      ->check(make_range_validator(0.0, 1.0))
      ->group(kPolicyGroup);
}

void add_context_column_options(CLI::App& command, DataOptions& options) {
  const auto add_column = [&](const char* name, std::string& column, const char* help) {
    command.add_option(name, column, help)
        ->type_name("COLUMN")
        ->needs("--policy")
        ->group(kPolicyGroup);
  };
  add_column("--language-column", options.language_column,
             "The column of language tags (default: language)");
  add_column("--community-column", options.community_column,
             "The column of communities (default: community)");
}

}  // namespace comity::cli
