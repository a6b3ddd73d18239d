#include "executor/operators/asof/seek.h"

#include <algorithm>
#include <atomic>
#include <list>

#include "common/vector/vector_builder.h"
#include "executor/temporal/time_walk.h"

namespace asofdb {
namespace {

struct Probe {
  Ordinal time;
  KeyId key;
};

// Walks a table away from the probes' times, in the direction of the search. A probe waits from the
// moment that the walk passes its time until its key is met. While none waits, the walk jumps to
// the next probe, so most rows are not read at all. Of tied rows it keeps only the last, unless
// the join chooses among them.
class Seeker {
 public:
  // `probes` ascend in time. All seekers stop once one has set `is_futile`.
  Seeker(std::span<const Probe> probes, Search search, const JoinShape& shape, TableSide& table,
         const JoinContext& join, GatheredRows& candidates, std::atomic<bool>& is_futile)
      : found(candidates),
        probes_(probes),
        search_(search),
        reach_(shape.reach),
        keeps_ties_(shape.orders_ties()),
        key_column_(table.key_column()),
        join_(join),
        is_futile_(is_futile),
        walk_(table, search.is_forward, join),
        rows_(join.memory()),
        keys_(&join.memory()) {
    keys_.resize(join.keys.size(), KeyState{});
    if (join.query.settings().debug_asof_strategy == AsofStrategy::Seek) walk_.insist();
  }

  Task<void> run() {
    while (!is_futile_ && (!waiting_.empty() || started_ < probes_.size())) {
      if (waiting_.empty()) {
        const int past_probe = !search_.is_strict ? 0 : search_.is_forward ? 1 : -1;
        walk_.jump_to(Int128{next_probe().time} + past_probe);
      }
      if (!co_await take_step()) break;
      if (found.wants_to_spill()) co_await found.spill();
      co_await YieldPoint{join_.query.scheduler};
    }
    if (walk_.is_futile()) is_futile_ = true;
  }

  GatheredRows::Part found;

 private:
  struct KeyState {
    bool is_waiting = false;
    bool is_listed = false;  // in `waiting_`
    // Where its latest hit is among those of the part being read, if that still has this key.
    uint32_t hit = 0;
  };

  const Probe& probe_in_turn(size_t turn) const {
    return probes_[search_.is_forward ? turn : probes_.size() - 1 - turn];
  }
  const Probe& next_probe() const { return probe_in_turn(started_); }

  // Whether a right row at `time` lies where the probe looks.
  bool can_match(const Probe& probe, Ordinal time) const {
    return time == probe.time ? !search_.is_strict : (time > probe.time) == search_.is_forward;
  }

  // False at the walk's end.
  Task<bool> take_step() {
    const NodeTimer timer(join_.query, &join_.stats);
    const std::optional<OrdinalRange> times = co_await walk_.next_step();
    if (!times) co_return false;
    const Ordinal far_time = search_.is_forward ? times->last : times->first;
    do {
      co_await walk_.read_part(test_for_wanted_keys(far_time), rows_);
      // The parts of one long tie would be kept out of their order.
      if (keeps_ties_ && walk_.has_unread_part()) is_futile_ = true;
      keep(find_hits());
      start_probes(far_time);
      for (const KeyId key : waiting_) keys_[key].is_listed = keys_[key].is_waiting;
      std::erase_if(waiting_, [&](KeyId key) { return !keys_[key].is_listed; });
    } while (!waiting_.empty() && walk_.has_unread_part());
    give_up_beyond_reach(far_time);
    co_return true;
  }

  // While few keys are wanted, storage can test for them without decoding.
  std::vector<ColumnTest> test_for_wanted_keys(Ordinal far_time) const {
    constexpr size_t max_tested_keys = 8;
    if (!key_column_ || waiting_.size() > max_tested_keys) return {};
    std::vector<KeyId> keys = waiting_;
    for (size_t turn = started_; turn < probes_.size(); ++turn) {
      const Probe& probe = probe_in_turn(turn);
      if (!can_match(probe, far_time)) break;
      if (std::find(keys.begin(), keys.end(), probe.key) == keys.end()) keys.push_back(probe.key);
      if (keys.size() > max_tested_keys) return {};
    }
    auto filter = join_.keys.values_of(keys);
    if (!filter) return {};
    return {{*key_column_, std::make_shared<const ColumnFilter>(std::move(*filter))}};
  }

  void start_probes(Ordinal time) {
    for (; started_ < probes_.size() && can_match(next_probe(), time); ++started_) {
      KeyState& state = keys_[next_probe().key];
      state.is_waiting = true;
      if (!std::exchange(state.is_listed, true)) waiting_.push_back(next_probe().key);
    }
  }

  std::vector<uint32_t> find_hits() {
    std::vector<uint32_t> hits;
    for (uint32_t i = 0; i < rows_.size(); ++i) {
      const uint32_t row = search_.is_forward ? i : rows_.size() - 1 - i;
      const Ordinal time = rows_.times[row];
      start_probes(time);
      KeyState& state = keys_[key_of(row)];
      if (std::exchange(state.is_waiting, false)) {
        state.hit = static_cast<uint32_t>(hits.size());
        hits.push_back(row);
      } else if ((keeps_ties_ || search_.is_forward) && state.hit < hits.size()) {
        uint32_t& hit = hits[state.hit];
        if (rows_.times[hit] != time || key_of(hit) != key_of(row)) continue;
        if (keeps_ties_) {
          hits.push_back(row);
        } else {
          hit = row;  // the last of equal times wins, and looking forward it is met last
        }
      }
    }
    if (!search_.is_forward) std::reverse(hits.begin(), hits.end());
    return hits;
  }

  KeyId key_of(uint32_t row) const {
    return rows_.keys.empty() ? first_matching_key : rows_.keys[row];
  }

  void keep(Rows hits) {
    while (!hits.empty()) {
      const auto count =
          static_cast<uint32_t>(std::min<size_t>(hits.size(), join_.query.batch_rows()));
      VectorBuilder times(TypeId::Int8, count);
      VectorBuilder keys(TypeId::Int4, count);
      for (uint32_t i = 0; i < count; ++i) {
        times.set(i, rows_.times[hits[i]]);
        keys.set(i, key_of(hits[i]));
      }
      Batch batch{{times.finish(), keys.finish()}, count};
      for (const Vector& column : walk_.payload(hits.first(count)).columns) {
        batch.columns.push_back(column);
      }
      found.add(std::move(batch), 0);
      hits = hits.subspan(count);
    }
  }

  void give_up_beyond_reach(Ordinal time) {
    if (!reach_ || waiting_.empty()) return;
    const Int128 distance = Int128{time} - probe_in_turn(started_ - 1).time;
    if ((search_.is_forward ? distance : -distance) <= *reach_) return;
    for (const KeyId key : waiting_) keys_[key] = {};
    waiting_.clear();
  }

  std::span<const Probe> probes_;
  Search search_;
  std::optional<Int128> reach_;
  bool keeps_ties_;
  std::optional<uint32_t> key_column_;
  JoinContext join_;
  std::atomic<bool>& is_futile_;
  TimeWalk walk_;
  SliceRows rows_;

  size_t started_ = 0;
  PodArray<KeyState> keys_;
  std::vector<KeyId> waiting_;
};

Task<void> collect_probes(GatheredRows& left, PodArray<Probe>& probes) {
  for (const GatheredRows::Chunk& chunk : left.chunks()) {
    const Batch rows = co_await left.load(chunk);
    const std::span<const Ordinal> times = gathered_times(rows);
    const std::span<const KeyId> keys = gathered_keys(rows);
    for (uint32_t row = 0; row < rows.size; ++row) {
      if (keys[row] != unmatched_left_key) probes.push_back({times[row], keys[row]});
    }
  }
  const auto by_time = [](const Probe& a, const Probe& b) { return a.time < b.time; };
  if (!std::is_sorted(probes.begin(), probes.end(), by_time)) {
    std::sort(probes.begin(), probes.end(), by_time);
  }
}

}  // namespace

Task<bool> seek_candidates(GatheredRows& left, TableSide& right, const JoinShape& shape,
                           const JoinContext& join, GatheredRows& candidates) {
  PodArray<Probe> probes(&join.memory());
  co_await collect_probes(left, probes);
  if (probes.empty()) co_return true;

  // A row that two groups find is kept twice, which changes no match.
  const size_t probes_worth_a_worker = join.query.batch_rows() / 16 + 1;
  const size_t groups = std::clamp<size_t>(probes.size() / probes_worth_a_worker, 1,
                                           join.query.scheduler.worker_count());
  std::atomic<bool> is_futile = false;
  std::list<Seeker> seekers;
  std::vector<Task<void>> tasks;
  std::vector<GatheredRows::Part*> parts;
  for (const Search search : shape.searches) {
    for (size_t group = 0; group < groups; ++group) {
      const std::span<const Probe> share(probes.begin() + probes.size() * group / groups,
                                         probes.begin() + probes.size() * (group + 1) / groups);
      Seeker& seeker =
          seekers.emplace_back(share, search, shape, right, join, candidates, is_futile);
      tasks.push_back(seeker.run());
      parts.push_back(&seeker.found);
    }
  }
  co_await when_all(join.query.scheduler, std::move(tasks));
  if (is_futile) co_return false;
  candidates.adopt(parts);
  co_return true;
}

}  // namespace asofdb
