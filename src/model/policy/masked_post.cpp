#include "model/policy/masked_post.h"

#include <algorithm>
#include <iterator>

#include "base/ascii.h"

namespace comity::model {

MaskedPost::MaskedPost(std::string_view post, std::vector<Span> masked_spans) {
  if (masked_spans.empty()) {
    text_ = post;
    return;
  }
  std::ranges::sort(masked_spans, {}, &Span::begin);
  masked_spans.push_back({.begin = post.size(), .end = post.size()});
  std::size_t position = 0;
  for (const Span& masked : masked_spans) {
    Span kept{.begin = position, .end = std::max(position, masked.begin)};
    position = std::max(position, masked.end);
    while (kept.begin < kept.end && is_ascii_space(post[kept.begin])) ++kept.begin;
    while (kept.begin < kept.end && is_ascii_space(post[kept.end - 1])) --kept.end;
    if (kept.begin == kept.end) continue;
    if (!segments_.empty()) {
      const Span gap{.begin = segments_.back().post_span.end, .end = kept.begin};
      text_ += gap.get_text(post).contains('\n') ? '\n' : ' ';
    }
    segments_.push_back({.text_offset = text_.size(), .post_span = kept});
    text_ += kept.get_text(post);
  }
}

Span MaskedPost::get_post_span(Span text_span) const {
  const auto convert_offset = [&](std::size_t offset) {
    const Segment& segment =
        *std::prev(std::ranges::upper_bound(segments_, offset, {}, &Segment::text_offset));
    return segment.post_span.begin + offset - segment.text_offset;
  };
  return {.begin = convert_offset(text_span.begin), .end = convert_offset(text_span.end)};
}

void MaskedPost::restore_spans(Prediction& prediction) const {
  if (segments_.empty()) return;
  prediction.worst_span = get_post_span(prediction.worst_span);
  if (!prediction.explanation) return;
  Explanation& explanation = *prediction.explanation;
  explanation.passage = get_post_span(explanation.passage);
  for (Explanation::Word& word : explanation.words) word.span = get_post_span(word.span);
}

}  // namespace comity::model
