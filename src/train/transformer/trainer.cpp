#include "train/transformer/trainer.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <format>
#include <future>
#include <string>
#include <utility>

#include "base/strings.h"
#include "comity/error.h"
#include "eval/evaluate.h"
#include "torch_backend/network.h"
#include "train/data/batch_loader.h"
#include "train/transformer/initialization.h"
#include "train/transformer/lora.h"
#include "train/transformer/training_engine.h"
#include "train/transformer/training_log.h"
#include "train/transformer/validation_record.h"

namespace comity::training {
namespace {

/// How many steps are queued on a GPU before the oldest loss is read.
constexpr std::size_t kMaxPendingSteps = 8;

void copy_tensors(const std::vector<at::Tensor>& sources,
                  const std::vector<at::Tensor>& destinations) {
  for (std::size_t i = 0; i < destinations.size(); ++i) destinations[i].copy_(sources[i]);
}

/// The training loop of one transformer, which every rank runs.
class Trainer {
 public:
  Trainer(const TrainingContext& context, const Encoder& encoder, const data::TrainingSet& set,
          const data::EvaluationSet& validation, CheckpointManager& checkpoints)
      : context_(context),
        validation_(validation),
        checkpoints_(checkpoints),
        set_(prepare_training_set(context.recipe, set)),
        transformer_(initialize_transformer(context, encoder, set_)),
        loader_(set_, transformer_, context.recipe, context.reporter),
        schedule_(loader_.get_schedule()),
        device_config_(select_training_device(context, transformer_, loader_)),
        engine_(std::exchange(transformer_.network, {}),
                loader_.get_dataset().get_distinct_token_ids(),
                torch_backend::GroupedSoftmax(transformer_.logits_per_group),
                {.epsilon = context.recipe.adam_epsilon,
                 .weight_decay = context.recipe.weight_decay,
                 .clip_norm = context.recipe.clip_norm},
                context.recipe.train_layers, device_config_, context.process_group,
                {.micro_batch_count = static_cast<int>(context.recipe.accumulation_steps),
                 .layer_decay = context.recipe.layer_decay}) {
    transformer_.name = "The model in training";
    for (const std::string& line : loader_.get_objective().describe_class_weights())
      context.reporter.note(std::format("Class weights of {}.", line));
    if (context.recipe.get_selection_metric() == EpochSelection::kLast || !should_evaluate())
      return;
    for (const at::Tensor& weight : engine_.get_weights()) best_weights_.push_back(weight.clone());
  }

  TrainedModel train() {
    restore_checkpoint();
    report_progress("");
    const std::int64_t first_step = state_.global_step;
    const std::int64_t step_count = schedule_.get_step_count();
    for (std::int64_t step = first_step; step < step_count; ++step) {
      const bool is_epoch_end = schedule_.is_epoch_end(step);
      const bool is_validation_step = is_epoch_end || is_validation_due(step + 1);
      const bool should_save = step + 1 < step_count && checkpoints_.is_save_due(step + 1);
      pending_losses_.push_back(engine_.run_step(loader_.make_batch(step)));
      // The weights may be read only while no step is pending.
      const bool should_wait = is_validation_step || should_save || device_config_.device.is_cpu();
      while (pending_losses_.size() > (should_wait ? 0 : kMaxPendingSteps)) record_oldest_loss();
      if (is_validation_step) validate(is_epoch_end);
      const bool should_stop = is_validation_step && step + 1 < step_count && should_stop_early();
      if (is_epoch_end || should_stop) finish_epoch();
      if (should_stop) break;
      if (should_save) checkpoints_.save(state_, get_checkpoint_tensors());
    }
    if (const std::int64_t byte_count = engine_.get_reduced_byte_count(); byte_count > 0) {
      context_.reporter.note(std::format("The ranks summed {:.2f} MB of gradients a step.",
                                         1e-6 * byte_count / (state_.global_step - first_step)));
    }
    return context_.process_group.is_main_process() ? export_best_model() : TrainedModel();
  }

 private:
  [[nodiscard]] bool should_evaluate() const {
    return context_.process_group.is_main_process() && !validation_.texts.empty();
  }

  [[nodiscard]] std::vector<at::Tensor> get_checkpoint_tensors() const {
    std::vector<at::Tensor> tensors = engine_.get_state();
    tensors.append_range(best_weights_);
    return tensors;
  }

  /// The same on every rank.
  [[nodiscard]] bool is_validation_due(std::int64_t global_step) const {
    const std::int64_t interval = context_.recipe.validation_steps;
    return interval > 0 && global_step % interval == 0 && !validation_.texts.empty();
  }

  /// Requires at least one validation.
  [[nodiscard]] std::size_t count_validations_since_best() const {
    return state_.validations.size() - 1 -
           find_best_validation(state_.validations, context_.recipe.get_selection_metric());
  }

  /// Every rank must make this call, and receives the decision of rank 0.
  [[nodiscard]] bool should_stop_early() const {
    const std::int64_t round_count = context_.recipe.early_stopping_rounds;
    if (round_count == 0) return false;
    const bool has_stalled =
        should_evaluate() && std::cmp_greater_equal(count_validations_since_best(), round_count);
    return context_.process_group.broadcast_value(has_stalled ? 1 : 0) != 0;
  }

  /// Starts every rank from rank 0's checkpoint, or else from rank 0's initial weights.
  void restore_checkpoint() {
    state_ = checkpoints_.restore(get_checkpoint_tensors());
    state_.global_step = context_.process_group.broadcast_value(state_.global_step);
    const bool is_resumed = state_.global_step > 0;
    context_.process_group.broadcast(is_resumed ? engine_.get_state() : engine_.get_weights());
    engine_.sync_compute_weights();
    if (!is_resumed) return;
    context_.reporter.note(std::format("Resuming after step {} of {}.", state_.global_step,
                                       schedule_.get_step_count()));
  }

  void report_progress(std::string detail) const {
    context_.reporter.report_progress(
        {.activity = "Training",
         .unit = "posts",
         .completed = schedule_.count_rows_before(state_.global_step),
         .total = schedule_.count_rows_before(schedule_.get_step_count()),
         .detail = std::move(detail)});
  }

  void record_oldest_loss() {
    const auto loss = pending_losses_.front().get().item<double>();
    pending_losses_.pop_front();
    const std::int64_t step = state_.global_step++;
    if (!std::isfinite(loss)) {
      checkpoints_.discard();
      throw Error(std::format(
          "The loss became NaN at step {}, so training stopped and no model was saved. Lower "
          "learning_rate, which is {}, as in --set learning_rate=2e-5.",
          step + 1, context_.recipe.learning_rate));
    }
    state_.step_losses.push_back(loss);
    const std::int64_t row_count =
        schedule_.count_rows_before(step + 1) - schedule_.count_rows_before(step);
    state_.epoch_loss_sum += loss * row_count;
    state_.epoch_row_count += row_count;
    report_progress(std::format("epoch {}/{}, loss {:.3f}", schedule_.get_epoch(step) + 1,
                                schedule_.get_epoch(schedule_.get_step_count() - 1) + 1,
                                state_.epoch_loss_sum / state_.epoch_row_count));
  }

  void validate(bool is_epoch_end) {
    if (!should_evaluate()) return;
    predictions_ = eval::classify_all(make_classifier(make_model()), validation_.texts);
    const ValidationRecord& record = state_.validations.emplace_back(
        make_validation_record(state_.global_step, set_.scheme, validation_, predictions_));
    if (!is_epoch_end) {
      context_.reporter.note(std::format("Step {}: validation loss {:.3f}, macro-F1 {}",
                                         state_.global_step, record.loss.value_or(0),
                                         format_macro_f1_scores(record)));
    }
    if (count_validations_since_best() == 0) copy_tensors(engine_.get_weights(), best_weights_);
  }

  /// Requires `validate` to have run at this step.
  void finish_epoch() {
    const double loss =
        std::exchange(state_.epoch_loss_sum, 0) / std::exchange(state_.epoch_row_count, 0);
    EpochRecord& epoch = state_.epoch_history.emplace_back(state_.global_step, loss);
    std::string message = std::format("Epoch {}: loss {:.3f}", state_.epoch_history.size(), loss);
    if (should_evaluate()) {
      epoch.validation = state_.validations.back().tasks;
      message += ", validation macro-F1 " + format_macro_f1_scores(state_.validations.back());
    }
    context_.reporter.note(message);
  }

  /// The model shares tensors with `engine_`, so the next step invalidates it.
  model::Model make_model() {
    model::Transformer transformer = transformer_;
    set_trained_network(transformer, engine_.get_network(), context_);
    return {.scheme = set_.scheme,
            .scorer = model::make_scorer(std::move(transformer), set_.scheme, context_.hardware),
            .rule = {.decoding = context_.recipe.decode}};
  }

  TrainedModel export_best_model() {
    const Recipe& recipe = context_.recipe;
    if (state_.global_step < schedule_.get_step_count()) {
      context_.reporter.note(std::format(
          "Stopped early at step {} of {}, after {} without improvement.", state_.global_step,
          schedule_.get_step_count(), format_count(recipe.early_stopping_rounds, "validation")));
    }
    std::int64_t kept_step = state_.global_step;
    if (!best_weights_.empty()) {
      kept_step =
          state_
              .validations[find_best_validation(state_.validations, recipe.get_selection_metric())]
              .global_step;
      context_.reporter.note(
          recipe.validation_steps > 0
              ? std::format("Keeping step {}.", kept_step)
              : std::format("Keeping epoch {}.", schedule_.get_epoch(kept_step - 1) + 1));
    }
    if (kept_step < state_.global_step) {
      copy_tensors(best_weights_, engine_.get_weights());
      predictions_.clear();
    }
    TrainedModel trained{.model = make_model(), .predictions = std::move(predictions_)};
    model::Provenance& provenance = trained.model.provenance;
    provenance.epochs = serialize_epoch_history(state_.epoch_history);
    provenance.kept_epoch = schedule_.get_epoch(kept_step - 1) + 1;
    if (recipe.validation_steps > 0) provenance.kept_step = kept_step;
    trained.model.read_training_log = [log = format_training_log(state_, schedule_)] {
      return log;
    };
    return trained;
  }

  const TrainingContext& context_;
  const data::EvaluationSet& validation_;
  CheckpointManager& checkpoints_;
  data::TrainingSet set_;
  model::Transformer transformer_;  ///< Its network has been moved into `engine_`.
  BatchLoader loader_;
  const Schedule& schedule_;
  nn::DeviceConfig device_config_;
  TrainingEngine engine_;
  std::deque<std::future<at::Tensor>> pending_losses_;
  TrainerState state_;
  std::vector<at::Tensor> best_weights_;  ///< Empty if the last epoch is kept.
  std::vector<Prediction> predictions_;   ///< Of the latest evaluation.
};

}  // namespace

TrainedModel train_transformer(const TrainingContext& context, const Encoder& encoder,
                               const data::TrainingSet& set, const data::EvaluationSet& validation,
                               CheckpointManager& checkpoints) try {
  context.reporter.note(std::format("Training {} on {}, with {} for validation.",
                                    encoder.files.name, format_count(set.texts.size(), "post"),
                                    validation.texts.size()));
  return Trainer(context, encoder, set, validation, checkpoints).train();
} catch (...) {
  torch_backend::translate_out_of_memory(
      std::format("Lower --batch-size, which is {}, or max_tokens, as in --set max_tokens={}.",
                  context.recipe.batch_size, context.recipe.max_tokens / 2));
}

}  // namespace comity::training
