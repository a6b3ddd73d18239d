#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "functions/regex/subset_builder.h"

namespace asofdb::regex {

// The states and transitions of one pass that texts have needed so far.
class Dfa {
 public:
  // A state, as the offset of its row in the table.
  using Row = uint32_t;
  // The Row that a transition leads to, with these flags. They are in order of rarity, so that one
  // comparison tells an ordinary transition from the rest.
  using Entry = uint32_t;
  static constexpr Entry accepts = 1U << 29;  // a match ends before the symbol
  static constexpr Entry is_dead = 1U << 30;  // none can end after it
  static constexpr Entry is_fork = 1U << 31;  // no Row: the outcome depends on a lookaround
  static constexpr Entry unknown = UINT32_MAX;
  static constexpr Entry row_mask = accepts - 1;

  // Empty, with room for at least this many symbols.
  explicit Dfa(size_t symbol_count);

  size_t width() const { return width_; }
  size_t bytes() const { return bytes_; }
  // Valid until a state is added.
  const Entry* table() const { return table_.data(); }

  Row& start(Neighbor behind) { return starts_[static_cast<size_t>(behind)]; }
  const Subset& subset(Row row) const { return *subsets_[row / width_]; }
  Row add_state(Subset subset);

  // Never a fork, but perhaps `unknown`.
  Entry find(Row row, Symbol symbol, const LookaroundTruths& truths, size_t position) const {
    Entry entry = table_[row + symbol];
    while (entry >= is_fork && entry != unknown) {
      const Fork& fork = forks_[entry & row_mask];
      entry = fork.outcomes[truths[fork.lookaround][position] ? 1 : 0];
    }
    return entry;
  }
  Entry add_transition(Row row, Symbol symbol, SubsetBuilder::Transition transition,
                       const LookaroundTruths& truths, size_t position);

 private:
  struct Fork {
    uint32_t lookaround;
    std::array<Entry, 2> outcomes{unknown, unknown};
  };
  struct SubsetHash {
    size_t operator()(const Subset& subset) const;
  };

  size_t width_;
  size_t bytes_ = 0;
  std::vector<Entry> table_;
  std::vector<Fork> forks_;
  std::array<Row, 4> starts_{unknown, unknown, unknown, unknown};
  std::unordered_map<Subset, Row, SubsetHash> rows_;
  std::vector<const Subset*> subsets_;
};

}  // namespace asofdb::regex
