#include "functions/regex/dfa.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace asofdb::regex {
namespace {

constexpr size_t min_dfa_width = 16;
constexpr size_t hash_node_bytes = 96;

}  // namespace

size_t Dfa::SubsetHash::operator()(const Subset& subset) const {
  return std::hash<std::u32string>()(subset.states) + static_cast<size_t>(subset.behind);
}

Dfa::Dfa(size_t symbol_count) : width_(std::max(std::bit_ceil(symbol_count), min_dfa_width)) {}

Dfa::Row Dfa::add_state(Subset subset) {
  const auto [state, is_new] =
      rows_.try_emplace(std::move(subset), static_cast<Row>(table_.size()));
  if (is_new) {
    table_.resize(table_.size() + width_, unknown);
    subsets_.push_back(&state->first);
    bytes_ += hash_node_bytes + (width_ + state->first.states.capacity()) * sizeof(Entry);
  }
  return state->second;
}

Dfa::Entry Dfa::add_transition(Row row, Symbol symbol, SubsetBuilder::Transition transition,
                               const LookaroundTruths& truths, size_t position) {
  Entry entry = transition.accepts ? accepts : 0;
  entry |= transition.target.states.empty() ? is_dead : add_state(std::move(transition.target));
  // Reserve first, so that adding forks cannot invalidate `slot`.
  const size_t most_forks = forks_.size() + transition.lookarounds.size();
  if (most_forks > forks_.capacity()) forks_.reserve(2 * most_forks);
  Entry* slot = &table_[row + symbol];
  for (const uint32_t lookaround : transition.lookarounds) {
    if (*slot == unknown) {
      *slot = is_fork | static_cast<Entry>(forks_.size());
      forks_.push_back({lookaround});
      bytes_ += sizeof(Fork);
    }
    slot = &forks_[*slot & row_mask].outcomes[truths[lookaround][position] ? 1 : 0];
  }
  return *slot = entry;
}

}  // namespace asofdb::regex
