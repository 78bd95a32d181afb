#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "comity/labels.h"

namespace comity::model {

/// A post without some of its spans. One space or line break replaces each gap and the whitespace
/// around it.
class MaskedPost {
 public:
  MaskedPost() = default;

  /// `masked_spans` may overlap, and need not be sorted.
  MaskedPost(std::string_view post, std::vector<Span> masked_spans);

  [[nodiscard]] const std::string& get_text() const { return text_; }

  /// Converts the spans of a prediction for `get_text()` to spans of the original post.
  void restore_spans(Prediction& prediction) const;

 private:
  struct Segment {
    std::size_t text_offset = 0;
    Span post_span;
  };

  [[nodiscard]] Span get_post_span(Span text_span) const;

  std::string text_;
  std::vector<Segment> segments_;  ///< Empty if `text_` is the whole post, or is empty.
};

}  // namespace comity::model
