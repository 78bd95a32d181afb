#include "model/provenance.h"

#include <concepts>
#include <format>
#include <type_traits>
#include <utility>

namespace comity::model {
namespace {

/// `Record` is `Expected`, const or not.
template <class Record, class Expected>
concept RecordOf = std::same_as<std::remove_const_t<Record>, Expected>;

// Each overload calls `visit(key, field)` in the order of the keys in `comity.json`.

void visit_fields(RecordOf<FileRecord> auto& record, const auto& visit) {
  visit("name", record.name);
  visit("sha256", record.sha256);
}

void visit_fields(RecordOf<SourceRecord> auto& record, const auto& visit) {
  visit("name", record.name);
  visit("files", record.files);
  visit("languages", record.languages);
  visit("license", record.license);
  visit("attribution", record.attribution);
  visit("training_rows", record.training_row_count);
  visit("rows_per_epoch", record.epoch_row_count);
  visit("dev_rows", record.dev_row_count);
}

void visit_fields(RecordOf<MixtureRecord> auto& record, const auto& visit) {
  visit("file", record.file);
  visit("sources", record.sources);
  visit("excluded_files", record.excluded_files);
}

void visit_fields(RecordOf<HeldOutRecord> auto& record, const auto& visit) {
  visit("share", record.fraction);
  visit("seed", record.seed);
  visit("digest", record.digest);
}

void visit_fields(RecordOf<LanguageRecord> auto& record, const auto& visit) {
  visit("trained", record.trained);
  visit("tested", record.tested);
}

void visit_fields(RecordOf<CalibrationRecord> auto& record, const auto& visit) {
  visit("comity_version", record.comity_version);
  visit("files", record.files);
  visit("rows", record.row_count);
  visit("prevalence", record.prevalence);
}

void visit_fields(RecordOf<CompressionRecord> auto& record, const auto& visit) {
  visit("comity_version", record.comity_version);
  visit("scorer", record.scorer_name);
  visit("files", record.files);
  visit("dev_files", record.dev_files);
  visit("max_loss", record.max_loss);
  visit("flags_only", record.flags_only);
  visit("compression", record.previous);
}

void visit_fields(RecordOf<Provenance> auto& record, const auto& visit) {
  visit("members", record.members);
  visit("epochs", record.epochs);
  visit("kept_epoch", record.kept_epoch);
  visit("kept_step", record.kept_step);
  visit("run", record.run);
  visit("fitted_rows", record.fitted_row_count);
  visit("comity_version", record.comity_version);
  visit("models", record.models);
  visit("recipe", record.recipe);
  visit("initial_model", record.initial_model);
  visit("encoder_revisions", record.encoder_revisions);
  visit("mixture", record.mixture);
  visit("languages", record.languages);
  visit("training_files", record.training_files);
  visit("dev_files", record.dev_files);
  visit("split_column", record.split_column);
  visit("training_rows", record.training_row_count);
  visit("held_out", record.held_out);
  visit("folds", record.folds);
  visit("validation", record.validation);
  visit("collapsed", record.collapsed);
  visit("unlearned_tasks", record.unlearned_tasks);
  visit("calibrations", record.calibrations);
  visit("compression", record.compression);
}

template <class Value>
concept RecordType = requires(Value value) { value.unparsed; };

/// `std::optional` or `std::shared_ptr`.
template <class Value>
concept NullableType = requires(Value value) { value.reset(); };

template <class Value>
concept VectorType = std::same_as<Value, std::vector<typename Value::value_type>>;

template <class Value>
bool is_omitted(const Value& value) {
  if constexpr (std::same_as<Value, Json>) {
    return value.is_null();
  } else if constexpr (NullableType<Value>) {
    return !value;
  } else if constexpr (VectorType<Value>) {
    return value.empty();
  } else {
    return false;
  }
}

template <class Value>
Json serialize_value(const Value& value) {
  Json json;
  if constexpr (RecordType<Value>) {
    visit_fields(value, [&](const char* key, const auto& field) {
      if (!is_omitted(field)) json[key] = serialize_value(field);
    });
    if constexpr (std::same_as<Value, Provenance>) {
      // The format has null, not [], for a model without encoders.
      if (value.encoder_revisions && value.encoder_revisions->empty())
        json["encoder_revisions"] = nullptr;
    }
    if (json.is_null()) return value.unparsed;
    for (const auto& item : value.unparsed.items()) json.emplace(item.key(), Json(item.value()));
  } else if constexpr (NullableType<Value>) {
    if (value) json = serialize_value(*value);
  } else if constexpr (VectorType<Value>) {
    json = Json::array();
    for (const auto& element : value) json.push_back(serialize_value(element));
  } else {
    json = value;
  }
  return json;
}

template <class Value>
bool has_json_type(const Json& json) {
  if constexpr (RecordType<Value>) return json.is_object() || json.is_null();
  if constexpr (VectorType<Value>) return json.is_array();
  if constexpr (std::same_as<Value, std::string>) return json.is_string();
  if constexpr (std::same_as<Value, bool>) return json.is_boolean();
  if constexpr (std::same_as<Value, std::int64_t>) return json.is_number_integer();
  if constexpr (std::same_as<Value, double>) return json.is_number();
  return true;
}

/// Returns false, with `output` unchanged, if `json` has another type or lacks a required key.
template <class Value>
bool parse_value(const Json& json, Value& output) {
  if (!has_json_type<Value>(json)) return false;
  Value value{};
  if constexpr (RecordType<Value>) {
    bool is_complete = true;
    value.unparsed = json;
    visit_fields(value, [&](const char* key, auto& field) {
      const bool is_parsed = json.contains(key) && parse_value(json.at(key), field);
      if (is_omitted(field)) return;
      if (is_parsed) value.unparsed.erase(key);
      is_complete &= is_parsed;
    });
    if (!is_complete) return false;
  } else if constexpr (NullableType<Value>) {
    std::remove_cvref_t<decltype(*value)> element{};
    if (!parse_value(json, element)) return false;
    if constexpr (requires { value.get(); }) {
      value = std::make_shared<decltype(element)>(std::move(element));
    } else {
      value.emplace(std::move(element));
    }
  } else if constexpr (VectorType<Value>) {
    for (const Json& element : json) {
      if (!parse_value(element, value.emplace_back())) return false;
    }
  } else {
    value = json.get<Value>();
  }
  output = std::move(value);
  return true;
}

}  // namespace

Json serialize_provenance(const Provenance& provenance) { return serialize_value(provenance); }

Provenance parse_provenance(const Json& json) {
  Provenance provenance;
  if (!parse_value(json, provenance))
    throw CorruptFileError(std::format("origin is a JSON {}, not an object", json.type_name()));
  return provenance;
}

}  // namespace comity::model
