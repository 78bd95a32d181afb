#include "api/resumable_output.h"

#include <exception>
#include <filesystem>
#include <format>
#include <system_error>
#include <utility>

#include "api/overwrite_check.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/strings.h"
#include "comity/error.h"
#include "data/output/format.h"
#include "hub/digest.h"

namespace comity::api {
namespace {

/// Empty if a run with `options` can be resumed.
std::string find_resume_obstacle(const Classifier& classifier, const PredictOptions& options) {
  const auto is_special_file = [](const std::filesystem::path& file) {
    std::error_code ignored;
    return std::filesystem::exists(file, ignored) &&
           !std::filesystem::is_regular_file(file, ignored);
  };
  const std::string file = options.output ? options.output->file : "";
  if (file.empty() || file == "-" || is_special_file(file))
    return "-o must name a regular .jsonl, .csv or .tsv file";
  if (data::detect_output_format(file) == data::OutputFormat::kParquet)
    return std::format("{} is Parquet, which cannot be appended to. Use .jsonl, .csv or .tsv",
                       file);
  if (is_special_file(options.policy.file)) return "--policy must name a regular file";
  if (classifier.get_name().empty()) return "the classifier must come from Classifier::load";
  return {};
}

/// What determines the output, other than the rows. The keys are for error messages.
Json describe_output_settings(const Classifier& classifier, const PredictOptions& options,
                              const std::string& policy_hash) {
  const LoadOptions& load = classifier.get_load_options();
  const OutputOptions output = options.output.value_or(OutputOptions());
  const bool is_table = !output.submission.empty() ||
                        data::detect_output_format(output.file) != data::OutputFormat::kJsonLines;
  const Json settings{
      {"the version of Comity", COMITY_VERSION},
      {"the model", classifier.get_content_hash()},
      {"the classifier's threshold", classifier.get_threshold()},
      {"--benign", load.benign},
      {"--multi-label", load.multi_label},
      {"--no-unmask", !load.unmask},
      {"--precision", std::to_underlying(load.hardware.precision)},
      {"--policy", policy_hash},
      {"--threshold", options.policy.threshold ? Json(*options.policy.threshold) : Json()},
      {"--keep", options.passthrough_columns},
      {"--shard", std::format("{}/{}", options.shard.index, options.shard.count)},
      {"--explain", options.explain},
      {"--submission", output.submission},
      {"--submission-header", output.submission_header},
      {"--assume-parent", output.assume_parent},
      {"--no-header", !output.header},
      {"--on-error, which adds columns to a table,",
       is_table && options.on_error == ErrorHandling::kSkip}};
  // Invalid UTF-8 is replaced, as it is in the checkpoint.
  return Json::parse(to_json_line(settings));
}

}  // namespace

std::unique_ptr<ResumableOutput> ResumableOutput::open_if_supported(const Classifier& classifier,
                                                                    const PredictOptions& options,
                                                                    const Reporter& reporter) {
  const std::string obstacle = find_resume_obstacle(classifier, options);
  if (!obstacle.empty() && options.resume) throw InputError(std::format("--resume: {}.", obstacle));
  if (!obstacle.empty() || !options.output) return nullptr;
  const std::string& file = options.output->file;
  for (const char* suffix : {".partial", ".checkpoint"})
    check_input_not_overwritten(options.input.source, options.input.data, file + suffix);
  return std::make_unique<ResumableOutput>(classifier, options, file, reporter);
}

ResumableOutput::ResumableOutput(const Classifier& classifier, const PredictOptions& options,
                                 std::string file, const Reporter& reporter)
    : classifier_(classifier),
      options_(options),
      output_name_(std::move(file)),
      policy_hash_(options.policy.file.empty() ? ""
                                               : hub::compute_file_sha256(options.policy.file)),
      file_(output_name_) {
  if (!std::filesystem::exists(file_.get_checkpoint_path())) {
    if (options.resume)
      reporter.note(std::format("{} has no checkpoint. Starting at the first row.", output_name_));
  } else if (options.resume) {
    load_checkpoint(reporter);
  } else {
    reporter.warn(std::format("Replacing the unfinished {}, since --resume was not given.",
                              file_.get_path().string()));
  }
}

void ResumableOutput::load_checkpoint(const Reporter& reporter) {
  const Json checkpoint = read_json(file_.get_checkpoint_path());
  const Json settings = describe_output_settings(classifier_, options_, policy_hash_);
  const Position saved = with_file_context(file_.get_checkpoint_path(), [&] {
    for (const auto& [name, value] : settings.items()) {
      if (checkpoint.at("settings").at(name) != value) throw_mismatch(name + " has changed");
    }
    return Position{.row_count = checkpoint.at("row_count").get<std::uint64_t>(),
                    .row_hash = checkpoint.at("row_hash").get<std::uint64_t>(),
                    .byte_count = checkpoint.at("byte_count").get<std::uint64_t>()};
  });
  if (file_.get_size() < saved.byte_count) {
    reporter.warn(std::format("{} is missing or truncated. Starting at the first row.",
                              file_.get_path().string()));
    return;
  }
  saved_position_ = saved;
  skip_count_ = saved.row_count;
  reporter.note(std::format("Resuming after {}.", format_count(saved.row_count, "row")));
}

void ResumableOutput::throw_mismatch(const std::string& reason) const {
  throw InputError(std::format(
      "Cannot resume {}: {} since the checkpoint. Undo that, or omit --resume to start over.",
      output_name_, reason));
}

void ResumableOutput::advance_position(const data::PostBatch& rows) {
  std::uint64_t& hash = position_.row_hash;
  for (std::size_t row = 0; row < rows.ids.size(); ++row) {
    hash = hash_text(rows.texts[row], hash_text(rows.ids[row], hash));
    for (const auto& cells : rows.passthrough) hash = hash_text(cells[row], hash);
    if (!options_.policy.file.empty() && !rows.contexts.empty())
      hash = hash_text(rows.contexts[row].community, hash_text(rows.contexts[row].language, hash));
    if (const auto error = rows.errors.find(row); error != rows.errors.end())
      hash = combine_hash(hash, error->second.line);
  }
  position_.row_count += rows.ids.size();
}

void ResumableOutput::skip_rows(const data::PostBatch& rows) {
  advance_position(rows);
  skip_count_ -= rows.ids.size();
  if (skip_count_ == 0 && position_.row_hash != saved_position_.row_hash) {
    throw_mismatch(
        std::format("the first {} of the input, or the options that read them, have changed",
                    format_count(saved_position_.row_count, "row")));
  }
}

void ResumableOutput::prepare_write() {
  if (is_writing_) return;
  if (skip_count_ > 0) throw_mismatch("the input has become shorter");
  // Removed first, so that an old checkpoint never describes new contents.
  if (saved_position_.row_count == 0) std::filesystem::remove(file_.get_checkpoint_path());
  file_.truncate(saved_position_.byte_count);
  position_.byte_count = saved_position_.byte_count;
  is_writing_ = true;
}

void ResumableOutput::record_rows(const data::PostBatch& rows) {
  constexpr std::uint64_t kCheckpointRowInterval = 65'536;
  constexpr std::chrono::seconds kCheckpointTimeInterval{1};
  advance_position(rows);
  position_.byte_count = file_.get_size();
  if (position_.row_count - saved_position_.row_count >= kCheckpointRowInterval ||
      Clock::now() - save_time_ >= kCheckpointTimeInterval) {
    save_checkpoint();
  }
}

void ResumableOutput::save_checkpoint() {
  if (position_.row_count == saved_position_.row_count) return;
  Json settings;
  try {
    settings = describe_output_settings(classifier_, options_, policy_hash_);
  } catch (const InputError&) {
    return;  // The model's files were replaced, so no later run could load the same model.
  }
  file_.sync();
  write_json(file_.get_checkpoint_path(), {{"settings", settings},
                                           {"row_count", position_.row_count},
                                           {"row_hash", position_.row_hash},
                                           {"byte_count", position_.byte_count}});
  saved_position_ = position_;
  save_time_ = Clock::now();
}

void ResumableOutput::keep_recorded_rows(const Reporter& reporter) {
  if (!is_writing_) return;
  try {
    save_checkpoint();
  } catch (const std::exception& error) {
    reporter.warn(std::format("Cannot save a checkpoint. {}", error.what()));
  }
  if (saved_position_.row_count == 0) return;
  reporter.warn(std::format("Kept {} in {}. Repeat the command with --resume to continue.",
                            format_count(saved_position_.row_count, "row"),
                            file_.get_path().string()));
}

}  // namespace comity::api
