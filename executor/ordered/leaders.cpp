#include "executor/ordered/leaders.h"

#include <algorithm>

namespace asofdb {

Leaders::Leaders(uint32_t count, bool keeps_ties, MemoryPool& memory)
    : count_(count),
      keeps_ties_(keeps_ties),
      memory_(memory),
      starts_(&memory),
      long_starts_(&memory),
      first_probes_(&memory),
      probes_(&memory),
      kept_(&memory) {}

uint32_t Leaders::first_probe_of(std::string_view start) const {
  const uint32_t group = starts_.find(StringRef(start));
  return group == null_row ? null_row : first_probes_[group];
}

uint32_t Leaders::add_probe(std::string_view start, RankRange ranks) {
  const uint32_t group = starts_.add(
      StringRef(start), [&](const StringRef& added) { return long_starts_.copy(added.view()); });
  first_probes_.resize(starts_.size(), null_row);
  probes_.push_back({ranks, all_ranks.last, group, first_probes_[group]});
  if (count_ > 1) best_ranks_.emplace_back(&memory_);
  return first_probes_[group] = probes_.size() - 1;
}

void Leaders::offer(uint32_t probe, Rank rank, RowAddress address) {
  if (rank > probes_[probe].cutoff) return;
  note_rank(probe, rank);
  kept_.push_back({rank, address, probe});
  constexpr size_t rows_always_kept = 4096;
  if (kept_.size() > 2 * kept_after_dropping_ + rows_always_kept) drop_beaten_rows();
}

void Leaders::note_rank(uint32_t probe, Rank rank) {
  if (count_ > 1) {
    PodArray<Rank>& best = best_ranks_[probe];
    best.push_back(rank);
    if (best.size() < count_) return;
    if (best.size() == count_) {
      std::make_heap(best.begin(), best.end());
    } else {
      std::push_heap(best.begin(), best.end());
      std::pop_heap(best.begin(), best.end());
      best.resize(count_);
    }
    rank = best[0];
  }
  Probe& state = probes_[probe];
  state.cutoff = rank;
  state.wanted.last = std::min(state.wanted.last, keeps_ties_ ? rank : rank - 1);
}

void Leaders::drop_beaten_rows() {
  const auto is_beaten = [&](const KeptRow& row) { return row.rank > probes_[row.probe].cutoff; };
  kept_.resize(std::remove_if(kept_.begin(), kept_.end(), is_beaten) - kept_.begin());
  kept_after_dropping_ = kept_.size();
}

void Leaders::append_rows(PodArray<RowAddress>& addresses) {
  drop_beaten_rows();
  for (const KeptRow& row : kept_) addresses.push_back(row.address);
}

}  // namespace asofdb
