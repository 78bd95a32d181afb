#include "nn/architecture.h"

#include <array>

namespace comity::nn {
namespace {

constexpr Architecture kBert{.model_type = "bert",
                             .class_name = "BertForSequenceClassification",
                             .prefix = "bert.",
                             .pooler = "bert.pooler.dense"};

constexpr Architecture kDistilBert{.model_type = "distilbert",
                                   .class_name = "DistilBertForSequenceClassification",
                                   .prefix = "distilbert.",
                                   .pooler = "pre_classifier",
                                   .keys = {.hidden = "dim",
                                            .intermediate = "hidden_dim",
                                            .layers = "n_layers",
                                            .heads = "n_heads",
                                            .activation = "activation",
                                            .hidden_dropout = "dropout",
                                            .attention_dropout = "attention_dropout",
                                            .head_dropout = "seq_classif_dropout"},
                                   .names = {.layer = "transformer.layer.{0}",
                                             .query = "attention.q_lin",
                                             .key = "attention.k_lin",
                                             .value = "attention.v_lin",
                                             .attention_out = "attention.out_lin",
                                             .attention_norm = "sa_layer_norm",
                                             .up = "ffn.lin1",
                                             .down = "ffn.lin2",
                                             .output_norm = "output_layer_norm"},
                                   .has_token_types = false,
                                   .drops_attention_output = false,
                                   .pooler_uses_relu = true};

constexpr Architecture make_roberta(std::string_view model_type, std::string_view class_name) {
  return {.model_type = model_type,
          .class_name = class_name,
          .prefix = "roberta.",
          .pooler = "classifier.dense",
          .classifier = "classifier.out_proj",
          .pad_id = 1,
          .positions_follow_pad_id = true,
          .drops_before_pooler = true};
}

constexpr Architecture kAlbert{
    .model_type = "albert",
    .class_name = "AlbertForSequenceClassification",
    .prefix = "albert.",
    .pooler = "albert.pooler",
    .keys = {.head_dropout = "classifier_dropout_prob"},
    .names = {.layer = "encoder.albert_layer_groups.{1}.albert_layers.{2}",
              .query = "attention.query",
              .key = "attention.key",
              .value = "attention.value",
              .attention_out = "attention.dense",
              .attention_norm = "attention.LayerNorm",
              .up = "ffn",
              .down = "ffn_output",
              .output_norm = "full_layer_layer_norm"},
    .shares_layers = true,
    .drops_feed_forward_output = false};

/// mmBERT is this architecture with another tokenizer.
constexpr Architecture kModernBert{
    .model_type = "modernbert",
    .class_name = "ModernBertForSequenceClassification",
    .prefix = "model.",
    .pooler = "head.dense",
    .pooler_norm = "head.norm",
    .keys = {.activation = "hidden_activation",
             .hidden_dropout = "mlp_dropout",
             .attention_dropout = "attention_dropout",
             .norm_epsilon = "norm_eps"},
    .defaults = {.max_positions = 8192, .norm_epsilon = 1e-5, .dropout = 0},
    .names = {.word_embeddings = "embeddings.tok_embeddings",
              .embedding_norm = "embeddings.norm",
              .layer = "layers.{0}",
              .query = "attn.Wqkv",
              .key = "",
              .value = "",
              .attention_out = "attn.Wo",
              .attention_norm = "attn_norm",
              .up = "mlp.Wi",
              .down = "mlp.Wo",
              .output_norm = "mlp_norm"},
    .pad_id = 50283,
    .has_token_types = false,
    .has_rotary_positions = true,
    .is_pre_norm = true};

constexpr std::array kArchitectures{
    kBert,
    kDistilBert,
    make_roberta("roberta", "RobertaForSequenceClassification"),
    make_roberta("xlm-roberta", "XLMRobertaForSequenceClassification"),
    kAlbert,
    kModernBert};

}  // namespace

std::span<const Architecture> get_architectures() { return kArchitectures; }

}  // namespace comity::nn
