#include "kernels/cpu/attend.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <hwy/aligned_allocator.h>

#include "base/parallel.h"

// clang-format off
#include "kernels/cpu/targets.h"
#define HWY_TARGET_INCLUDE "kernels/cpu/attend.cpp"
#include <hwy/foreach_target.h>
#include "kernels/cpu/tiles-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace comity::kernels::cpu::HWY_NAMESPACE {
namespace {

// Attention weights are stored as [keys, queries], for one block of queries at a time. Softmax then
// runs down the columns without horizontal reductions, and the block stays in cache.
constexpr Index kQueryBlock = 64;

void softmax(Matrix scores) {
  const Index stride = scores.stride;
  const float* const end = scores.row(scores.rows);
  for (float* column_start = scores.data; column_start < scores.data + stride;
       column_start += kLanes) {
    Vec max_score = load(column_start);
    for (const float* cursor = column_start; cursor < end; cursor += stride)
      max_score = hn::Max(max_score, load(cursor));
    Vec sum = broadcast(0);
    for (float* cursor = column_start; cursor < end; cursor += stride) {
      const Vec weight = exp_nonpositive(load(cursor) - max_score);
      store(weight, cursor);
      sum += weight;
    }
    const Vec scale = broadcast(1) / sum;
    for (float* cursor = column_start; cursor < end; cursor += stride)
      store(load(cursor) * scale, cursor);
  }
}

/// Converts `gradient` in place, from that of `dropped_weights` to that of the scores.
void softmax_backward(Matrix weights, Matrix dropped_weights, Matrix gradient) {
  const Index stride = weights.stride;
  const Index end = weights.rows * stride;
  for (Index column_start = 0; column_start < stride; column_start += kLanes) {
    Vec sum = broadcast(0);
    for (Index cursor = column_start; cursor < end; cursor += stride) {
      const Vec product = load(gradient.data + cursor) * load(dropped_weights.data + cursor);
      store(product, gradient.data + cursor);
      sum += product;
    }
    for (Index cursor = column_start; cursor < end; cursor += stride) {
      store(hn::NegMulAdd(load(weights.data + cursor), sum, load(gradient.data + cursor)),
            gradient.data + cursor);
    }
  }
}

/// Applies the rotary embedding to each row, at its index. A `direction` of -1 inverts it.
void rotate_rows(Matrix vectors, const float* rotary_table, float direction) {
  if (rotary_table == nullptr) return;
  const Index angle_count = vectors.columns / 2;
  for (Index position = 0; position < vectors.rows; ++position) {
    float* row = vectors.row(position);
    const float* cosines = rotary_table + (position * vectors.columns);
    for_each_vector(angle_count, [&](auto lanes) HWY_ATTR {
      const Vec cosine = lanes.read(cosines);
      const Vec sine = lanes.read(cosines + angle_count) * broadcast(direction);
      const Vec low = lanes.read(row);
      const Vec high = lanes.read(row + angle_count);
      lanes.write(row, hn::NegMulAdd(high, sine, low * cosine));
      lanes.write(row + angle_count, hn::MulAdd(low, sine, high * cosine));
    });
  }
}

/// Masks the scores of keys further than `radius` from the query. `key_offset` is the position of
/// the first key minus that of the first query.
void mask_outside_window(Matrix scores, Index key_offset, Index radius) {
  constexpr float kMaskedScore = -std::numeric_limits<float>::infinity();
  for (Index key = 0; key < scores.rows; ++key) {
    float* row = scores.row(key);
    const Index center = key + key_offset;
    std::fill(row, row + std::clamp<Index>(center - radius, 0, scores.columns), kMaskedScore);
    std::fill(row + std::clamp<Index>(center + radius + 1, 0, scores.columns), row + scores.columns,
              kMaskedScore);
  }
}

enum Part : Index { kQueries, kKeys, kValues };

/// One head of one sequence, copied into this thread's scratch memory.
class AttentionHead {
 public:
  AttentionHead(const AttentionInput& input, Index task_index)
      : input_(input),
        task_index_(task_index),
        sequence_(task_index / input.head_count),
        start_(input.offsets[sequence_]),
        length_(input.offsets[sequence_ + 1] - start_),
        radius_(input.window_radius.value_or(length_)),
        head_size_(input.hidden_size / input.head_count),
        column_(task_index % input.head_count * head_size_),
        scale_(1 / std::sqrt(static_cast<float>(head_size_))),
        next_free_(get_scratch_memory()),
        queries_(gather(kQueries, scale_)),
        keys_(gather(kKeys, 1)),
        values_(gather(kValues, 1)) {
    rotate_rows(queries_, input.rotary_table, 1);
    rotate_rows(keys_, input.rotary_table, 1);
  }

  void forward(float* out) {
    const Matrix context = allocate_matrix(length_, head_size_);
    for_each_query_block([&](Index first, Index first_key, const Matrix& weights) HWY_ATTR {
      if (input_.dropout_mask.rate > 0) drop_weights(weights, first, first_key, weights);
      multiply(make_transposed_operand(weights), slice_rows(values_, first_key, weights.rows),
               slice_rows(context, first, weights.columns));
    });
    for (Index i = 0; i < length_; ++i) {
      for_each_vector(head_size_, [&](auto lanes) HWY_ATTR {
        lanes.write(out + get_out_index(i), lanes.read(context.row(i)));
      });
    }
  }

  void backward(const AttentionGradients& gradients) {
    const Matrix d_context = allocate_matrix(length_, head_size_);
    for (Index i = 0; i < length_; ++i) {
      const float* d_out = gradients.d_out + get_out_index(i);
      for_each_vector(head_size_, [&](auto lanes) HWY_ATTR {
        store(lanes.read(d_out), d_context.row(i) + lanes.column);
      });
    }
    const Matrix d_queries = allocate_matrix(length_, head_size_);
    const Matrix d_keys = allocate_matrix(length_, head_size_);
    const Matrix d_values = allocate_matrix(length_, head_size_);
    // The first block overwrites the gradients of its keys, and later blocks add to theirs.
    for (const Matrix& matrix : {d_keys, d_values})
      std::fill(matrix.row(get_key_end(kQueryBlock)), matrix.row(length_), 0.0F);

    for_each_query_block([&](Index first, Index first_key, const Matrix& weights) HWY_ATTR {
      const Index count = weights.columns;
      const auto slice_keys = [&](const Matrix& matrix)
                                  HWY_ATTR { return slice_rows(matrix, first_key, weights.rows); };
      const WriteMode write_mode = first == 0 ? WriteMode::kOverwrite : WriteMode::kAdd;
      const Matrix dropped_weights =
          drop_weights(weights, first, first_key, allocate_matrix(weights.rows, count));
      multiply(make_operand(dropped_weights), slice_rows(d_context, first, count),
               slice_keys(d_values), write_mode);
      const Matrix d_scores =
          multiply_by_transpose(slice_keys(values_), slice_rows(d_context, first, count));
      softmax_backward(weights, dropped_weights, d_scores);
      multiply(make_operand(d_scores), slice_rows(queries_, first, count), slice_keys(d_keys),
               write_mode);
      multiply(make_transposed_operand(d_scores), slice_keys(keys_),
               slice_rows(d_queries, first, count));
    });
    rotate_rows(d_queries, input_.rotary_table, -1);
    rotate_rows(d_keys, input_.rotary_table, -1);
    scatter(kQueries, d_queries, scale_, gradients);
    scatter(kKeys, d_keys, 1, gradients);
    scatter(kValues, d_values, 1, gradients);
  }

 private:
  /// Large enough for all the allocations of `backward`.
  [[nodiscard]] float* get_scratch_memory() const {
    thread_local hwy::AlignedVector<float> memory;
    const Index required_size = (7 * length_ * round_up_to_lanes(head_size_)) +
                                (kQueryBlock * ((3 * length_) + (2 * head_size_)));
    memory.resize(std::max<Index>(memory.size(), required_size));
    return memory.data();
  }

  Matrix allocate_matrix(Index rows, Index columns) {
    const Matrix matrix{next_free_, rows, columns};
    next_free_ = matrix.row(rows);
    return matrix;
  }

  static Matrix slice_rows(const Matrix& matrix, Index first, Index count) {
    return {matrix.row(first), count, matrix.columns};
  }

  /// The index in [rows, 3 × hidden] of this head's query, key or value for `row`.
  [[nodiscard]] Index get_qkv_index(Index row, Part part) const {
    return (((3 * row) + part) * input_.hidden_size) + column_;
  }

  [[nodiscard]] Index get_out_index(Index token) const {
    return ((start_ + token) * input_.hidden_size) + column_;
  }

  Matrix gather(Part part, float scale) {
    const Matrix destination = allocate_matrix(length_, head_size_);
    const float* bias = input_.bias + get_qkv_index(0, part);
    for (Index i = 0; i < length_; ++i) {
      const float* source = input_.qkv + get_qkv_index(start_ + i, part);
      float* row = destination.row(i);
      for_each_vector(head_size_, [&](auto lanes) HWY_ATTR {
        store((lanes.read(source) + lanes.read(bias)) * broadcast(scale), row + lanes.column);
      });
    }
    return destination;
  }

  void scatter(Part part, Matrix source, float scale, const AttentionGradients& gradients) const {
    float* d_bias = gradients.d_bias + get_qkv_index(sequence_, part);
    for (Index i = 0; i < length_; ++i) {
      float* destination = gradients.d_qkv + get_qkv_index(start_ + i, part);
      for_each_vector(head_size_, [&](auto lanes) HWY_ATTR {
        const Vec gradient = lanes.read(source.row(i)) * broadcast(scale);
        lanes.write(destination, gradient);
        lanes.add(d_bias, gradient);
      });
    }
  }

  Matrix multiply_by_transpose(const Matrix& left, const Matrix& right) {
    const Matrix transposed = allocate_matrix(right.columns, right.rows);
    transpose(right, transposed);
    const Matrix product = allocate_matrix(left.rows, right.rows);
    multiply(make_operand(left), transposed, product);
    return product;
  }

  /// The end of the keys that the queries before `query_end` attend to.
  [[nodiscard]] Index get_key_end(Index query_end) const {
    return std::min(query_end + radius_, length_);
  }

  /// Calls `body(first query, first key, weights)`, and then releases the scratch memory that it
  /// allocated. `weights` has only the keys within the window of one of the block's queries.
  template <class Body>
  void for_each_query_block(const Body& body) {
    float* const saved_position = next_free_;
    for (Index first = 0; first < length_; first += kQueryBlock, next_free_ = saved_position) {
      const Index count = std::min(kQueryBlock, length_ - first);
      const Index first_key = std::max<Index>(first - radius_, 0);
      const Matrix weights = multiply_by_transpose(
          slice_rows(keys_, first_key, get_key_end(first + count) - first_key),
          slice_rows(queries_, first, count));
      if (radius_ < length_) mask_outside_window(weights, first_key - first, radius_);
      softmax(weights);
      body(first, first_key, weights);
    }
  }

  Matrix drop_weights(Matrix weights, Index first, Index first_key, Matrix dropped_weights) const {
    const RowMask mask(input_.dropout_mask, task_index_);
    for (Index key = 0; key < weights.rows; ++key) {
      for (Index i = 0; i < weights.columns; i += kLanes) {
        store(mask.apply(load(weights.row(key) + i), ((first_key + key) * length_) + first + i),
              dropped_weights.row(key) + i);
      }
    }
    return dropped_weights;
  }

  const AttentionInput& input_;
  Index task_index_;
  Index sequence_;
  Index start_;
  Index length_;
  Index radius_;
  Index head_size_;
  Index column_;
  float scale_;
  float* next_free_;
  Matrix queries_;
  Matrix keys_;
  Matrix values_;
};

HWY_FLATTEN void forward(const AttentionInput& input, Index task_index, float* out) {
  AttentionHead(input, task_index).forward(out);
}

HWY_FLATTEN void backward(const AttentionInput& input, Index task_index,
                          const AttentionGradients& gradients) {
  AttentionHead(input, task_index).backward(gradients);
}

}  // namespace
}  // namespace comity::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace comity::kernels::cpu {

HWY_EXPORT(forward);
HWY_EXPORT(backward);

namespace {

template <class Body>
void for_each_head(const AttentionInput& input, const Body& body) {
  // Adjacent heads share cache lines and pages, so each task covers half of a sequence's heads.
  parallel_for((input.offsets.size() - 1) * input.head_count, body, (input.head_count + 1) / 2);
}

}  // namespace

void attend(const AttentionInput& input, float* out) {
  for_each_head(input, [&](std::size_t task_index) {
    HWY_DYNAMIC_DISPATCH(forward)(input, task_index, out);
  });
}

void attend(const AttentionInput& input, const AttentionGradients& gradients) {
  for_each_head(input, [&](std::size_t task_index) {
    HWY_DYNAMIC_DISPATCH(backward)(input, task_index, gradients);
  });
}

}  // namespace comity::kernels::cpu
#endif
