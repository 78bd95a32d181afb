#pragma once

#include <string>
#include <vector>

#include "calibration/calibration_set.h"
#include "comity/training.h"

namespace comity::compression {

struct CompressionData {
  calibration::CalibrationSet held_out;  ///< Neither the teacher nor any student trains on these.
  std::vector<std::string> distillation_texts;  ///< Distinct; none duplicates a held-out post.
  bool uses_teacher_labels = false;  ///< The labels of `held_out` are the teacher's decisions.
};

/// Throws `InputError` unless there are enough labelled rows that the teacher has not trained on,
/// or, without labels, enough posts on each side of its threshold.
CompressionData read_compression_data(const CompressOptions& options, const model::Model& teacher,
                                      const Reporter& reporter);

}  // namespace comity::compression
