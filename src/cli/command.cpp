#include "cli/command.h"

#include <memory>
#include <utility>

#include "cli/options.h"
#include "cli/python_support.h"
#include "cli/terminal.h"
#include "comity/hardware.h"
#include "data/output/table_writer.h"

namespace comity::cli {

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& summary,
                      std::function<void(const Reporter&)> run) {
  constexpr int kMaxThreads = 1024;
  struct CommonOptions {
    int thread_count = 0;
    bool quiet = false;
  };
  const auto options = std::make_shared<CommonOptions>();
  CLI::App& command = *app.add_subcommand(name, summary);
  command.add_option("--threads", options->thread_count, "Thread count (default: one per core)")
      ->type_name("N")
      ->check(make_range_validator(1, kMaxThreads));
  command.add_flag("--quiet", options->quiet, "Print no progress or notes");
  command.callback([options, run = std::move(run)] {
    if (options->thread_count > 0) set_thread_count(options->thread_count);
    Terminal terminal(options->quiet);
    Reporter reporter = terminal.make_reporter();
    if (is_event_stream_enabled()) add_progress_events(reporter);
    run(reporter);
  });
  return command;
}

void write_stdout(std::string_view text) { data::OutputSink("-").write(text); }

void print_report(const FormattedReport& report, bool as_json) {
  write_stdout(as_json ? report.json + '\n' : report.text);
}

}  // namespace comity::cli
