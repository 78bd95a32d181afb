#include "data/table/json/record_path.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/strings.h"
#include "data/columns/names.h"
#include "data/table/cells.h"
#include "data/table/json/syntax.h"

namespace comity::data {
namespace {

/// A profile of the start of a JSON stream.
struct JsonSample {
  JsonArrayIndex index;
  bool has_several_roots = false;  ///< Several top-level values, or an array of them.
  bool has_one_line_root = false;  ///< The first value is an object on a line of its own.
  bool may_be_json_lines = false;  ///< The extension or an open pipe suggests further lines.
};

JsonSample read_json_sample(TextInput& input, const DataOptions& options) {
  constexpr std::size_t kMaxRootCount = 200;
  JsonSample sample{.index = JsonArrayIndex(options.text_column)};
  JsonCursor cursor(input, JsonCursor::Mode::kLookahead);
  JsonWalker walker(cursor, std::nullopt);
  const bool is_array = cursor.peek_token() == '[';
  bool has_syntax_error = false;
  try {
    while (walker.get_root_count() <= kMaxRootCount) {
      const JsonEvent event = walker.read_event();
      if (event.kind == JsonEvent::Kind::kEnd) break;
      sample.index.add_event(event);
      if (walker.get_depth() == 0 && walker.get_root_count() == 1) {
        sample.has_one_line_root = !is_array && !trim(cursor.get_visited_text()).contains('\n');
      }
      const bool ends_root = walker.get_depth() == 0 || (is_array && walker.get_depth() == 1 &&
                                                         cursor.get_visited_text().ends_with('}'));
      const bool has_found_posts = sample.index.get_best_rank() >= ArrayProfile::kNamedProseRank &&
                                   input.get_text().size() >= TextInput::kBlockBytes;
      const bool is_string_array =
          is_array && event.kind == JsonEvent::Kind::kString && walker.get_depth() == 1;
      if (ends_root || has_found_posts || is_string_array) cursor.stop_reading();
    }
  } catch (const JsonSyntaxError&) {
    // The sample ends inside a value. If the input is at fault, reading it reports that.
    has_syntax_error = walker.get_root_count() <= 1;
  }
  const std::string extension = get_extension(input.get_source().file);
  // Without this, a bad first line would make the file one invalid document.
  if (input.get_bad_rows() != nullptr && has_syntax_error && !is_array &&
      (extension == ".jsonl" || extension == ".ndjson")) {
    sample.has_one_line_root = true;
  }
  sample.has_several_roots = is_array || walker.get_root_count() > 1;
  sample.may_be_json_lines =
      sample.has_one_line_root && (extension == ".jsonl" || extension == ".ndjson" ||
                                   (extension.empty() && !input.is_at_end() &&
                                    input.get_text().size() < TextInput::kBlockBytes));
  return sample;
}

[[noreturn]] void throw_ambiguous_records(const std::string& file,
                                          const std::vector<std::string>& paths) {
  throw InputError(
      std::format("{} has several JSON paths that may hold the posts. Give --records one of: {}.",
                  file, list_json_paths(paths)));
}

/// The arrays of the best rank, and those with more prose unless a key such as `comments` decides.
std::vector<std::string> find_candidate_paths(const JsonArrayIndex& index) {
  std::vector<std::string> paths = index.find_outermost_paths(std::max(index.get_best_rank(), 1));
  if (paths.size() != 1) return paths;
  const std::string best_path = paths.front();
  const ArrayProfile& best = index.get_profiles().at(best_path);
  if (best.has_text_key || best.has_specified_field) return paths;
  for (const auto& [path, profile] : index.get_profiles()) {
    if (path.empty() || is_nested_path(path, best_path)) continue;
    if (profile.prose_bytes > best.prose_bytes) paths.push_back(path);
  }
  return paths;
}

/// For a document in which no array has prose, such as an empty result or a file of labels.
std::string find_path_without_prose(const JsonArrayIndex& index) {
  constexpr std::array<std::string_view, 5> kCommonKeys{"data", "items", "records", "results",
                                                        "rows"};
  const ArrayProfile& root = index.get_root();
  if (root.has_specified_field || root.has_field_named_text || root.get_rank() > 1) return {};
  std::vector<std::string> paths;
  for (const auto& [path, profile] : index.get_profiles()) {
    if (profile.has_text_key || std::ranges::contains(kCommonKeys, path) ||
        (profile.has_several_objects && root.get_rank() == 0)) {
      paths.push_back(path);
    }
  }
  return paths.size() == 1 ? paths.front() : "";
}

/// The top-level values are the records, unless they are only envelopes, as pages of an API are.
std::string choose_path_of_several_roots(const JsonArrayIndex& index, const std::string& file) {
  if (index.get_best_rank() < ArrayProfile::kNamedProseRank) return {};
  const std::vector<std::string> paths = find_candidate_paths(index);
  const bool would_join_posts = std::ranges::any_of(paths, [&](const std::string& path) {
    return index.get_profiles().at(path).has_several_objects;
  });
  if (index.get_root().get_rank() > 0 || !would_join_posts) return {};
  if (paths.size() > 1) throw_ambiguous_records(file, paths);
  return paths.front();
}

std::string choose_path_of_one_root(const JsonSample& sample, const std::string& file) {
  const JsonArrayIndex& index = sample.index;
  std::vector<std::string> paths = find_candidate_paths(index);
  if (paths.empty()) return sample.may_be_json_lines ? "" : find_path_without_prose(index);

  const ArrayProfile& root = index.get_root();
  const ArrayProfile& best = index.get_profiles().at(paths.front());
  const bool is_named = best.get_rank() >= ArrayProfile::kNamedProseRank;
  // One line of JSON Lines, whose only array holds tags.
  if (!is_named && root.has_text_field && sample.has_one_line_root &&
      classify_name(paths.front()) == NameKind::kCategory) {
    return {};
  }
  // An envelope may have a title, or `"message": "OK"`.
  const bool may_be_post = root.has_specified_field || root.has_field_named_text ||
                           root.get_rank() >= (is_named ? ArrayProfile::kNamedProseRank : 1);
  if (may_be_post && (root.has_specified_field || !best.has_specified_field)) {
    const bool is_post =
        (root.has_specified_field && !best.has_specified_field) ||
        (!is_named && (root.has_field_named_text || best.prose_bytes <= root.prose_bytes));
    if (is_post || sample.may_be_json_lines) return {};
    paths.emplace_back(". (the top-level object)");
  }
  if (paths.size() > 1) throw_ambiguous_records(file, paths);
  return paths.front();
}

/// An object that maps ids or row numbers to posts would be read as one row.
void check_root_is_one_record(const ArrayProfile& root, const std::string& file) {
  if (root.has_specified_field || root.has_field_named_text || root.text_field_count < 2) return;
  throw InputError(std::format(
      "{} is one JSON object with posts under several keys. Write an array of records, as pandas' "
      "to_json(orient=\"records\") does, or name the one post with --text-column.",
      file));
}

}  // namespace

JsonLayout infer_json_layout(TextInput& input, const DataOptions& options) {
  const std::string file = input.get_source().file;
  JsonLayout layout{.record_path = options.records.substr(options.records.starts_with('.') ? 1 : 0),
                    .is_specified = !options.records.empty()};
  if (!layout.record_path.empty()) return layout;

  const JsonSample sample = read_json_sample(input, options);
  if (!layout.is_specified) {
    layout.record_path = sample.has_several_roots ? choose_path_of_several_roots(sample.index, file)
                                                  : choose_path_of_one_root(sample, file);
    if (layout.record_path.empty() && !sample.has_several_roots && !sample.may_be_json_lines) {
      check_root_is_one_record(sample.index.get_root(), file);
    }
  }
  layout.is_json_lines = layout.record_path.empty() && sample.has_one_line_root;
  layout.rank = sample.index.get_profiles().at(layout.record_path).get_rank();
  for (const auto& [path, profile] : sample.index.get_profiles()) {
    if (is_nested_path(path, layout.record_path) && layout.rank > 0 &&
        profile.get_rank() >= ArrayProfile::kNamedProseRank) {
      layout.nested_paths.push_back(path);
    }
  }
  return layout;
}

void check_record_path_is_unique(const JsonLayout& layout, const JsonArrayIndex& index,
                                 const std::string& file) {
  if (layout.is_specified) return;
  std::vector<std::string> paths = index.find_outermost_paths(std::max(layout.rank, 1));
  if (paths.empty()) return;
  paths.insert(paths.begin(), layout.record_path);
  throw_ambiguous_records(file, paths);
}

std::string list_json_paths(const std::vector<std::string>& paths) {
  constexpr std::size_t kMaxPathCount = 10;
  return join(paths | std::views::take(kMaxPathCount)) +
         (paths.size() > kMaxPathCount ? " and others" : "");
}

}  // namespace comity::data
