#include "hub/pinned_model.h"

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <string>
#include <system_error>

#include "base/json.h"
#include "comity/error.h"
#include "hub/cache.h"
#include "hub/digest.h"
#include "hub/repository.h"

namespace comity::hub {
namespace fs = std::filesystem;
namespace {

struct ModelPin {
  ModelName name;                             ///< Its revision is a commit.
  std::map<std::string, std::string> hashes;  ///< By file name.
};

ModelPin read_model_pin(const fs::path& file) {
  return with_file_context(file, [&] {
    const Json json = read_json(file);
    const auto name = parse_model_name(json.at("model").get<std::string>());
    if (!name || !is_commit_hash(name->revision))
      throw CorruptFileError("model must have the form org/name@commit");
    return ModelPin{.name = *name,
                    .hashes = json.at("files").get<std::map<std::string, std::string>>()};
  });
}

void download_pinned_files(const ModelPin& pin, const Settings& settings,
                           std::string_view adapter_name, const Reporter& reporter) {
  if (!settings.offline) {
    reporter.note(std::format("Downloading {}, the encoder of {}, to {}. Later runs reuse it.",
                              pin.name.repository, adapter_name,
                              settings.cache_directory.string()));
  }
  try {
    Repository repository(pin.name, settings, reporter);
    for (const auto& entry : pin.hashes) {
      if (!repository.find_file(entry.first))
        throw Error(std::format("{} is neither cached nor available.", entry.first));
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    throw Error(std::format(
        "{0} needs its encoder {1} from the hub on first use. {2}\nTo work without a network, run "
        "`comity export {0} -o DIR` on a connected machine and copy DIR here. Then pass DIR as the "
        "model, or set COMITY_MODERATION_MODEL=DIR.",
        adapter_name, pin.name.repository, error.what()));
  }
}

/// A cached file is a link to a blob that is named by its hash, which the download verified. So
/// only a cache without links needs the file to be read.
bool has_pinned_hash(const fs::path& file, const std::string& hash) {
  std::error_code not_a_link;
  return fs::read_symlink(file, not_a_link).filename() == hash || has_content_hash(file, hash);
}

}  // namespace

FileSource open_pinned_model(const fs::path& pin_file, std::string_view adapter_name,
                             const Reporter& reporter) {
  const ModelPin pin = read_model_pin(pin_file);
  const std::string& commit = pin.name.revision;
  const Settings settings = read_settings_from_environment();
  const Cache cache(settings.cache_directory, pin.name);
  const auto is_cached = [&](const auto& entry) {
    return cache.find_file(commit, entry.first).has_value();
  };
  if (!std::ranges::all_of(pin.hashes, is_cached))
    download_pinned_files(pin, settings, adapter_name, reporter);
  for (const auto& [file, hash] : pin.hashes) {
    const auto path = cache.find_file(commit, file);
    if (!path || has_pinned_hash(*path, hash)) continue;
    throw Error(std::format(
        "{} does not have the hash {}, which {} requires. Delete it to download it again, and "
        "check any proxy or mirror.",
        path->string(), hash, adapter_name));
  }
  return {.name = std::format("{}@{}", pin.name.repository, commit),
          .revision = commit,
          .find_file = [pin, cache](std::string_view file) {
            return pin.hashes.contains(std::string(file)) ? cache.find_file(pin.name.revision, file)
                                                          : std::nullopt;
          }};
}

}  // namespace comity::hub
