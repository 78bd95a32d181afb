#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <nanobind/nanobind.h>

#include "comity/labels.h"

namespace comity::python {

/// Predictions stay in C++ until Python reads them, since creating their objects would take longer
/// than an n-gram model's scoring.
struct ScoredBatch {
  LabelScheme scheme;
  std::vector<std::string> posts;
  std::vector<Prediction> predictions;
  bool has_explanations = false;
  bool has_decisions = false;
};

/// One prediction as nested tuples, whose layout is `Row` in _native.pyi. Offsets count code
/// points.
nanobind::tuple convert_row(const ScoredBatch& batch, std::size_t index);

/// The columns of the table that `predict` writes, except `id`, as a dict of lists.
nanobind::dict convert_columns(const ScoredBatch& batch);

}  // namespace comity::python
