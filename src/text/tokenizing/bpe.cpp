#include <algorithm>
#include <format>
#include <unordered_map>

#include "text/tokenizing/config_error.h"
#include "text/tokenizing/segmenter.h"
#include "text/utf8.h"

namespace comity::text {
namespace {

constexpr std::uint32_t kNoRank = PairTable::kNone;

/// Holds the merge rank at each index of a word, and yields the lowest rank, leftmost first. Unlike
/// a heap it has no stale entries, and successive merges touch nearby memory.
class TournamentTree {
 public:
  template <class RankAt>
  void reset(std::uint32_t size, RankAt get_rank) {
    size_ = size;
    nodes_.resize(2 * size_);
    for (std::uint32_t index = 0; index < size; ++index)
      get_leaf(index) = make_key(get_rank(index), index);
    for (std::size_t node = size_ - 1; node > 0; --node) update_node(node);
  }

  void set_rank(std::uint32_t index, std::uint32_t rank) {
    get_leaf(index) = make_key(rank, index);
    for (std::size_t node = (size_ + index) / 2; node > 0; node /= 2) update_node(node);
  }

  [[nodiscard]] std::uint32_t get_min_rank() const { return nodes_[1] >> 32U; }
  [[nodiscard]] std::uint32_t get_min_index() const { return nodes_[1] & UINT32_MAX; }

 private:
  static std::uint64_t make_key(std::uint64_t rank, std::uint32_t index) {
    return rank << 32U | index;
  }
  std::uint64_t& get_leaf(std::uint32_t index) { return nodes_[size_ + index]; }
  void update_node(std::size_t node) {
    nodes_[node] = std::min(nodes_[2 * node], nodes_[(2 * node) + 1]);
  }

  std::size_t size_ = 0;
  std::vector<std::uint64_t> nodes_;
};

/// Byte-pair encoding: starts from single characters and merges adjacent symbols in rank order.
struct Bpe {
  Trie alphabet;
  PairTable ranks;                  ///< From a pair of ids to the rank of their merge.
  std::vector<TokenId> merged_ids;  ///< Indexed by rank.
  std::optional<TokenId> unknown_id;
  bool fuse_unknown;
  /// With `byte_fallback`, the id of each byte's piece, such as `<0x0A>`.
  std::unordered_map<std::uint8_t, TokenId> byte_ids;

  /// A node in the linked list of a word's pieces. `next` of the last node is the vector's size.
  struct Symbol {
    TokenId id;
    std::uint32_t previous;
    std::uint32_t next;
  };

  [[nodiscard]] bool has_byte_pieces(char32_t c) const {
    return std::ranges::all_of(Utf8Bytes(c),
                               [&](std::uint8_t byte) { return byte_ids.contains(byte); });
  }

  void init_symbols(CharsView word, std::vector<Symbol>& symbols) const {
    symbols.clear();
    symbols.reserve(word.size());
    const auto append_symbol = [&](TokenId id) {
      const std::uint32_t index = symbols.size();
      symbols.push_back({id, index - 1, index + 1});
    };
    bool is_after_unknown = false;
    for (const char32_t& c : word) {
      const Trie::Match match = alphabet.find_longest_prefix({&c, 1});
      const bool uses_bytes = match.length == 0 && has_byte_pieces(c);
      if (match.length > 0) {
        append_symbol(match.value);
      } else if (uses_bytes) {
        for (const std::uint8_t byte : Utf8Bytes(c)) append_symbol(byte_ids.at(byte));
      } else if (unknown_id && !(fuse_unknown && is_after_unknown)) {
        append_symbol(*unknown_id);
      }
      is_after_unknown = match.length == 0 && !uses_bytes;
    }
  }

  void apply_merges(std::vector<Symbol>& symbols, TournamentTree& merges) const {
    const auto get_rank = [&](std::uint32_t index) {
      const Symbol& left = symbols[index];
      if (left.next == symbols.size()) return kNoRank;
      return ranks.get_value(ranks.find(left.id, symbols[left.next].id));
    };
    merges.reset(symbols.size(), get_rank);
    while (merges.get_min_rank() != kNoRank) {
      const std::uint32_t index = merges.get_min_index();
      Symbol& left = symbols[index];
      left.id = merged_ids[merges.get_min_rank()];
      merges.set_rank(left.next, kNoRank);
      left.next = symbols[left.next].next;
      if (left.next < symbols.size()) symbols[left.next].previous = index;
      merges.set_rank(index, get_rank(index));
      if (index > 0) merges.set_rank(left.previous, get_rank(left.previous));
    }
  }

  void operator()(const Words& words, TokenIds& ids) const {
    std::vector<Symbol> symbols;
    TournamentTree merges;
    for (const Words::Span span : words.spans) {
      init_symbols(words[span], symbols);
      if (symbols.size() > 1) apply_merges(symbols, merges);
      for (std::size_t i = 0; i < symbols.size(); i = symbols[i].next) ids.push_back(symbols[i].id);
    }
  }
};

}  // namespace

Segmenter make_bpe(const TokenizerSpec& spec, const ControlIds& control_ids) {
  const Json& model = spec.settings.at("model");
  const auto get_string_option = [&](const char* key) {
    const Json value = model.value(key, Json());
    return value.is_null() ? std::string() : value.get<std::string>();
  };
  if (!get_string_option("continuing_subword_prefix").empty()) {
    throw make_unsupported_error("BPE option", "continuing_subword_prefix");
  }

  std::vector<Piece> characters;
  std::unordered_map<std::string_view, TokenId> ids(spec.pieces.size());
  for (const Piece& piece : spec.pieces) {
    ids[piece.text] = piece.id;
    if (from_utf8(piece.text).size() == 1) characters.push_back(piece);
  }
  const auto get_id = [&](const std::string& piece) {
    if (const auto match = ids.find(piece); match != ids.end()) return match->second;
    throw make_corrupt_error(std::format("the vocabulary lacks the piece {}", to_json_line(piece)));
  };

  // Most lookups miss, and a low load factor makes misses faster.
  constexpr std::size_t kCapacityFactor = 3;
  Bpe bpe{
      .alphabet = build_piece_trie(characters, control_ids, characters.size() * kCapacityFactor),
      .ranks = PairTable(spec.merges.size() * kCapacityFactor),
      .fuse_unknown = model.value("fuse_unk", false)};
  if (const std::string unknown = get_string_option("unk_token"); !unknown.empty()) {
    bpe.unknown_id = get_id(unknown);
  }
  if (model.value("byte_fallback", Json()) == true) {
    for (int byte = 0; byte <= UINT8_MAX; ++byte) {
      const auto match = ids.find(std::format("<0x{:02X}>", byte));
      if (match != ids.end() && !control_ids.contains(match->second))
        bpe.byte_ids[static_cast<std::uint8_t>(byte)] = match->second;
    }
  }
  for (const auto& [left, right] : spec.merges) {
    const TokenId id = get_id(left + right);
    if (control_ids.contains(id)) continue;
    bpe.ranks.set_value(bpe.ranks.insert(get_id(left), get_id(right)), bpe.merged_ids.size());
    bpe.merged_ids.push_back(id);
  }
  const std::optional<TokenId> unknown_id = bpe.unknown_id;
  return {std::move(bpe), unknown_id};
}

}  // namespace comity::text
