#include "text/tokenizing/segmenter.h"

#include <string_view>

#include "text/tokenizing/config_error.h"
#include "text/utf8.h"

namespace comity::text {

Segmenter make_segmenter(const TokenizerSpec& spec, const ControlIds& control_ids) {
  const Json& model = spec.settings.at("model");
  const std::string type = model.at("type");
  for (const std::string_view option :
       {"byte_fallback", "ignore_merges", "dropout", "end_of_word_suffix"}) {
    if (type == "BPE" && option == "byte_fallback") continue;
    const Json value = model.value(option, Json());
    if (!value.is_null() && value != false && value != 0 && value != Json("")) {
      throw make_unsupported_error(type + " option", option);
    }
  }
  if (spec.pieces.empty()) throw make_corrupt_error("the vocabulary is empty");
  if (type == "WordPiece") return make_wordpiece(spec, control_ids);
  if (type == "Unigram") return make_unigram(spec, control_ids);
  if (type == "BPE") return make_bpe(spec, control_ids);
  throw make_unsupported_error("tokenizer model", type);
}

Trie build_piece_trie(const std::vector<Piece>& pieces, const ControlIds& control_ids,
                      std::size_t extra_capacity) {
  std::vector<Trie::Entry> entries;
  entries.reserve(pieces.size());
  std::size_t character_count = extra_capacity;
  for (const Piece& piece : pieces) {
    character_count += count_code_points(piece.text);
    if (!control_ids.contains(piece.id)) entries.emplace_back(piece.text, piece.id);
  }
  Trie trie(character_count);
  trie.insert_all(entries);
  return trie;
}

}  // namespace comity::text
