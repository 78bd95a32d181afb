#pragma once

#include <span>
#include <string>

#include "comity/labels.h"
#include "comity/sampling.h"
#include "data/output/format.h"

namespace comity::api {

/// Writes sampled posts with one blank label column per task.
class SheetWriter {
 public:
  /// Throws `InputError` if `file` has an unknown extension or a passthrough column has the name of
  /// one of the sheet's own. `scheme` and `passthrough_columns` must outlive this object.
  SheetWriter(const std::string& file, const LabelScheme& scheme,
              std::span<const std::string> passthrough_columns);

  /// Writes the whole sheet, atomically.
  void write_posts(std::span<const SampledPost> posts);

 private:
  const LabelScheme& scheme_;
  std::span<const std::string> passthrough_columns_;
  data::OutputFormat format_;
  bool is_standard_output_;
  data::OutputSink sink_;
};

}  // namespace comity::api
