#include "cli/python_support.h"

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "api/post_input.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/data_options.h"

namespace comity::cli {
namespace {

void print_post_batch(const data::PostBatch& batch) {
  std::string lines;
  for (std::size_t row = 0; row < batch.texts.size(); ++row) {
    const PostContext context = batch.contexts.empty() ? PostContext() : batch.contexts[row];
    lines += to_json_line(
        Json::array({batch.ids[row], batch.texts[row], context.language, context.community}));
    lines += '\n';
  }
  write_stdout(lines);
}

}  // namespace

bool is_event_stream_enabled() { return std::getenv("COMITY_EVENTS") != nullptr; }

void add_progress_events(Reporter& reporter) {
  using Clock = std::chrono::steady_clock;
  reporter.progress = [last_time = Clock::time_point()](const Progress& progress) mutable {
    const auto now = Clock::now();
    if (now - last_time < std::chrono::milliseconds(100) && progress.completed != progress.total)
      return;
    last_time = now;
    const Json fields{{"activity", progress.activity},
                      {"unit", progress.unit},
                      {"completed", progress.completed},
                      {"total", progress.total},
                      {"detail", progress.detail}};
    std::fputs((to_json_line(Json::object({{"progress", fields}})) + '\n').c_str(), stderr);
  };
}

void add_print_posts_command(CLI::App& app) {
  const auto input = std::make_shared<PostInput>();
  CLI::App& command = add_command(app, "print-posts", "", [input](const Reporter& reporter) {
    default_to_stdin(*input);
    api::for_each_batch(*input, {}, reporter, print_post_batch);
  });
  command.group("");
  add_post_input_options(command, *input);
  command.add_option("--language-column", input->data.language_column);
  command.add_option("--community-column", input->data.community_column);
}

}  // namespace comity::cli
