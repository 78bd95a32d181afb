#include "data/mixture/spec.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <system_error>
#include <utility>

#include "base/files.h"
#include "base/strings.h"
#include "base/toml_section.h"
#include "comity/error.h"
#include "data/mixture/label_spec.h"
#include "data/table/cells.h"

namespace comity::data {
namespace {

using SearchDirectories = std::vector<std::filesystem::path>;

std::string resolve_data_path(const TomlSection& section, const std::string& path,
                              const SearchDirectories& directories) {
  std::vector<std::string> candidates;
  for (const std::filesystem::path& directory : directories) {
    candidates.push_back((directory / path).string());
    std::error_code ignored;
    if (std::filesystem::is_regular_file(candidates.back(), ignored)) return candidates.back();
  }
  section.throw_error("path", std::format("found no file '{}' (tried {}). Correct the path, or "
                                          "pass --data-directory DIR",
                                          path, join(candidates)));
}

/// Parses the keys that `source` and `exclude` share. `known_keys` are the section's other keys.
MixtureFiles parse_mixture_files(const TomlSection& section,
                                 std::vector<std::string_view> known_keys,
                                 const SearchDirectories& directories) {
  known_keys.insert(known_keys.begin(), {"path", "text_column", "header", "separator", "quoting",
                                         "encoding", "sheet", "records"});
  section.check_keys(known_keys);
  section.require_key("path");
  MixtureFiles files{.options = {.text_column = section.get_string("text_column"),
                                 .encoding = section.get_string("encoding"),
                                 .sheet = section.get_string("sheet"),
                                 .records = section.get_string("records")}};
  files.options.header_line =
      section.get_string("header") == "none" ? 0 : section.find_count("header");
  if (const auto quoting = section.find_choice("quoting", {"csv", "none"}))
    files.options.quoting = *quoting == 0 ? Quoting::kCsv : Quoting::kNone;
  if (section.find_node("separator") != nullptr) {
    const std::string separator = section.get_string("separator");
    if (separator.size() != 1 || separator.find_first_of("\"\r\n") == 0) {
      section.throw_error(
          "separator", std::format("'separator' must be one ASCII character, got '{}'", separator));
    }
    files.options.separator = separator.front();
  }
  for (const std::string& path : section.get_strings("path"))
    files.paths.push_back(resolve_data_path(section, path, directories));
  return files;
}

void parse_row_filters(const TomlSection& section, bool keeps_matches, SourceSpec& source) {
  for (const std::string& column : section.get_keys()) {
    RowFilter filter{.column = column, .keeps_matches = keeps_matches};
    for (const std::string& value : section.get_strings(column))
      filter.values.push_back(normalize_cell_value(value));
    source.filters.push_back(std::move(filter));
  }
}

void parse_split_keys(const TomlSection& section, SourceSpec& source) {
  const auto get_split = [](const TomlSection& parent, std::string_view key) {
    return static_cast<Split>(parent.find_choice(key, {"train", "dev", "test"}).value_or(0));
  };
  section.check_exclusive("split", "split_column");
  source.split = get_split(section, "split");
  source.split_column = section.get_string("split_column");
  const TomlSection values = section.get_section("split_values");
  for (const std::string& key : values.get_keys()) {
    section.require_key("split_column");
    source.split_values.emplace(normalize_cell_value(key), get_split(values, key));
  }
}

/// Parses the keys that the root table sets for every source, and that a source may override.
void parse_dev_keys(const TomlSection& section, SourceSpec& source) {
  source.dev_fraction = section.find_number("dev_fraction", 0, 1).value_or(source.dev_fraction);
  if (const auto count = section.find_count("max_dev_rows")) source.max_dev_rows = count;
}

/// `source` has the name and the root table's defaults.
SourceSpec parse_source(const TomlSection& section, SourceSpec source, const LabelScheme& scheme,
                        const SearchDirectories& directories) {
  constexpr double kMaxWeight = 100;
  source.files = parse_mixture_files(
      section,
      {"name", "license", "attribution", "language", "language_column", "keep", "drop", "split",
       "split_column", "split_values", "dev_fraction", "max_dev_rows", "max_rows", "weight",
       "labels", "infer_positives", "infer_negatives"},
      directories);
  source.license = section.get_string("license");
  source.attribution = section.get_string("attribution");
  source.language = section.get_string("language");
  if (source.language.empty()) source.language = "unknown";
  source.language_column = section.get_string("language_column");
  parse_row_filters(section.get_section("keep"), true, source);
  parse_row_filters(section.get_section("drop"), false, source);
  parse_split_keys(section, source);
  parse_dev_keys(section, source);
  source.max_rows = section.find_count("max_rows");
  source.weight = section.find_number("weight", 0, kMaxWeight).value_or(1);
  source.rules = parse_label_rules(section, scheme);
  source.infer_positives = section.find_boolean("infer_positives").value_or(true);
  source.infer_negatives = section.find_boolean("infer_negatives").value_or(true);
  return source;
}

toml::table read_mixture_document(const std::string& file) {
  constexpr int kMaxDotCount = 5000;
  try {
    return parse_toml(read_file(file), file, kMaxDotCount);
  } catch (const toml::parse_error& error) {
    throw InputError(std::format("{}, line {}: {}. --data takes a mixture in TOML.", file,
                                 error.source().begin.line, error.description()));
  }
}

}  // namespace

std::string normalize_cell_value(std::string_view cell) {
  cell = trim(cell);
  // Longer numbers, such as ids, may not be exact as doubles.
  constexpr std::size_t kMaxNumberLength = 15;
  const auto number = cell.size() <= kMaxNumberLength ? parse_double(cell) : std::nullopt;
  return number ? std::format("{:.15g}", *number) : std::string(cell);
}

std::optional<LabelDistribution> find_label_distribution(const Task& task, std::string_view name) {
  const auto label = std::ranges::find(task.labels, name, &Label::name);
  if (label == task.labels.end()) return std::nullopt;
  LabelDistribution distribution(task.labels.size());
  distribution[label - task.labels.begin()] = 1;
  return distribution;
}

std::vector<std::string> list_mixture_paths(const MixtureSpec& spec) {
  std::vector<std::string> paths{spec.file.string()};
  for (const SourceSpec& source : spec.sources) paths.append_range(source.files.paths);
  for (const MixtureFiles& files : spec.exclusions) paths.append_range(files.paths);
  return paths;
}

MixtureSpec read_mixture_spec(const MixtureOptions& options) {
  const toml::table document = read_mixture_document(options.file.string());
  const TomlSection root(document, options.file.string());
  root.check_keys(
      {"tasks", "implies", "seed", "dev_fraction", "max_dev_rows", "source", "exclude"});
  SearchDirectories directories = options.directories;
  directories.push_back(options.file.parent_path());

  MixtureSpec spec{.file = options.file,
                   .scheme = parse_mixture_tasks(root),
                   .seed = root.find_count("seed").value_or(0)};
  spec.implications = parse_implications(root, spec.scheme);
  SourceSpec defaults{.dev_fraction = 0.1};
  parse_dev_keys(root, defaults);
  root.require_key("source");
  for (const toml::node* element : root.get_elements("source")) {
    const TomlSection section = root.get_section("source", *element);
    defaults.name = section.get_string("name");
    if (is_blank(defaults.name) ||
        std::ranges::contains(spec.sources, defaults.name, &SourceSpec::name)) {
      section.throw_error(
          "name", std::format("each source requires a unique 'name', got '{}'", defaults.name));
    }
    spec.sources.push_back(
        parse_source(section.with_description(std::format("source '{}'", defaults.name)), defaults,
                     spec.scheme, directories));
  }
  for (const toml::node* element : root.get_elements("exclude")) {
    spec.exclusions.push_back(
        parse_mixture_files(root.get_section("exclude", *element), {}, directories));
  }
  return spec;
}

}  // namespace comity::data
