#include <format>
#include <memory>

#include <sys/resource.h>

#include "cli/command.h"
#include "cli/config_sources.h"
#include "cli/log.h"
#include "cli/model_options.h"
#include "cli/options.h"
#include "cli/policy_options.h"
#include "cli/signals.h"
#include "comity/server.h"

namespace comity::cli {
namespace {

/// The server derives its connection limit from the soft limit, which is usually only 1,024.
void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void run_serve(const ServerOptions& options, const Reporter& reporter) {
  raise_open_file_limit();
  Server server(options, reporter);
  install_signal_handlers();
  write_stdout(std::format("Listening on {}\n", server.get_url()));
  while (wait_for_signal() == SignalAction::kReload) server.reload_model();
}

}  // namespace

void add_serve_command(CLI::App& app, const TorchDispatch& dispatch) {
  const auto options = std::make_shared<ServerOptions>();
  const auto log_format = std::make_shared<LogFormat>(LogFormat::kText);
  CLI::App& command = add_command(app, "serve", "Serve moderation requests over HTTP",
                                  [options, log_format, &dispatch](const Reporter& reporter) {
                                    set_log_format(*log_format);
                                    dispatch.exec_if_gpu_selected(options->load.hardware);
                                    run_serve(*options, reporter);
                                  });
  add_model_options(command, options->model, options->load);
  make_model_optional(command);
  add_benign_option(command, options->load);
  add_policy_options(command, options->policy);
  const auto add_with_default = [&](const char* name, auto& value, const char* type_name,
                                    const char* summary) {
    command.add_option(name, value, summary)->type_name(type_name)->capture_default_str();
  };
  add_with_default("--host", options->host, "ADDRESS", "The IP address to listen on");
  add_with_default("--port", options->port, "N", "The port; 0 selects a free one");
  CLI::Option* keys = command
                          .add_option("--api-key", options->api_keys,
                                      "The accepted API keys (default: $COMITY_API_KEY)")
                          ->type_name("A,B")
                          ->delimiter(',')
                          ->allow_extra_args(false);
  command
      .add_flag("--open", options->allow_unauthenticated,
                "Allow a non-loopback --host without an API key")
      ->excludes(keys);
  command
      .add_option("--attribute", options->attributes,
                  "Map a Perspective attribute or OpenAI category to labels, score or none")
      ->type_name("NAME=SOURCE")
      ->allow_extra_args(false);
  command.add_flag("--drop-unsupported", options->drop_unsupported,
                   "Omit unsupported Perspective attributes instead of rejecting the request");
  command
      .add_option("--feedback", options->feedback_file,
                  "Append suggestscore calls to this JSON Lines file")
      ->type_name("FILE");
  command
      .add_option("--public-url", options->public_url,
                  "The server's external URL, for the discovery document and as an allowed origin")
      ->type_name("URL");
  command
      .add_option("--cors-origin", options->cors_origins,
                  "Allow web pages from this origin; * allows all")
      ->type_name("ORIGIN")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_with_default("--max-request-tokens", options->max_request_tokens, "N",
                   "The maximum token count of one request");
  add_with_default("--max-queue", options->max_queue_size, "N",
                   "The maximum number of queued small requests");
  add_with_default("--read-timeout", options->read_timeout_seconds, "SECONDS",
                   "The timeout for receiving a request");
  add_with_default("--shutdown-delay", options->shutdown_delay_seconds, "SECONDS",
                   "The time after SIGTERM in which /ready fails but requests are still accepted");
  add_with_default("--shutdown-timeout", options->shutdown_timeout_seconds, "SECONDS",
                   "The time from the end of --shutdown-delay until requests are cancelled");
  add_enum_option(command, "--log-format", *log_format,
                  {{"text", LogFormat::kText}, {"json", LogFormat::kJson}},
                  "The format of the log on standard error (default: text)");
  add_config_sources(command);
}

}  // namespace comity::cli
