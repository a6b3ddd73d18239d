#include "executor/operators/asof/seek.h"

#include <algorithm>
#include <list>

#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

struct Probe {
  Ordinal time;
  KeyId key;
};

// Walks a sorted table away from the probes' times, in the direction of the search. A probe waits
// from the moment that the walk passes its time until its key is met. While none waits, the walk
// jumps to the next probe, so no row is read twice and most are not read at all.
class Seeker {
 public:
  // `probes` ascend in time.
  Seeker(std::span<const Probe> probes, Search search, std::optional<Int128> reach,
         TableSide& table, const JoinContext& join, GatheredRows& candidates)
      : found(candidates),
        probes_(probes),
        search_(search),
        reach_(reach),
        table_(table),
        join_(join),
        reader_(table),
        rows_(join.memory()),
        keys_(&join.memory()) {
    keys_.resize(join.keys.size(), KeyState{});
    segment_ = search.is_forward ? 0 : table.segments().size() - 1;
    row_ = search.is_forward ? 0 : segment_rows();
  }

  Task<void> run() {
    const uint32_t first_step = join_.query.batch_rows() * 2;
    uint32_t step = first_step;
    while (true) {
      if (waiting_count_ == 0 && !is_within_tie_) {
        if (started_ == probes_.size()) break;
        if (co_await jump_to(next_probe().time)) step = first_step;
      }
      if (!enter_unread_segment()) break;
      {
        const NodeTimer timer(join_.query, &join_.stats);
        co_await read_step(step);
      }
      step = std::min(step * 2, max_block_rows);
      if (found.wants_to_spill()) co_await found.spill();
      co_await YieldPoint{join_.query.scheduler};
    }
  }

  GatheredRows::Part found;

 private:
  struct KeyState {
    Ordinal found_time = 0;
    bool is_waiting = false;
    bool is_listed = false;  // in `wanted_`
  };

  uint32_t segment_rows() const { return table_.segments()[segment_].segment->row_count(); }

  const Probe& probe_in_turn(size_t turn) const {
    return probes_[search_.is_forward ? turn : probes_.size() - 1 - turn];
  }
  const Probe& next_probe() const { return probe_in_turn(started_); }

  // Whether a right row at `time` lies where the probe looks.
  bool can_match(const Probe& probe, Ordinal time) const {
    return time == probe.time ? !search_.is_strict : (time > probe.time) == search_.is_forward;
  }

  // Moves to the closest row that a probe at `time` could match, unless the walk is past it.
  Task<bool> jump_to(Ordinal time) {
    const bool or_equal = search_.is_forward == search_.is_strict;
    const auto& segments = table_.segments();
    const auto after =
        std::partition_point(segments.begin(), segments.end() - 1, [&](const auto& timed) {
          return or_equal ? timed.times.last <= time : timed.times.last < time;
        });
    const size_t segment = after - segments.begin();
    const std::pair target(segment, co_await reader_.count_before(segment, time, or_equal));
    const std::pair current(segment_, row_);
    if (search_.is_forward ? target <= current : target >= current) co_return false;
    std::tie(segment_, row_) = target;
    co_return true;
  }

  // False at the end of the table.
  bool enter_unread_segment() {
    if (row_ != (search_.is_forward ? segment_rows() : 0)) return true;
    if (segment_ == (search_.is_forward ? table_.segments().size() - 1 : 0)) return false;
    segment_ += search_.is_forward ? 1 : -1;
    row_ = search_.is_forward ? 0 : segment_rows();
    return true;
  }

  Task<void> read_step(uint32_t step) {
    const uint32_t begin = search_.is_forward ? row_ : row_ - std::min(row_, step);
    const uint32_t end = search_.is_forward ? std::min(segment_rows(), row_ + step) : row_;
    row_ = search_.is_forward ? end : begin;
    const uint32_t far_row = search_.is_forward ? end - 1 : begin;
    Ordinal far_time = 0;
    co_await reader_.read_times(segment_, {&far_row, 1}, &far_time);
    const ColumnTests key_test = test_for_wanted_keys(far_time);
    reader_.clear(rows_);
    co_await reader_.append(segment_, begin, end, all_ordinals, key_test, rows_);
    keep(find_hits());
    start_probes(far_time);
    // Looking forward, the last of equal times wins, so a hit is not final until the time moves on.
    is_within_tie_ = search_.is_forward && last_hit_time_ == far_time;
    std::erase_if(wanted_, [&](KeyId key) {
      KeyState& state = keys_[key];
      state.is_listed = state.is_waiting || (is_within_tie_ && state.found_time == far_time);
      return !state.is_listed;
    });
    give_up_beyond_reach(far_time);
  }

  // While few keys are wanted, storage can test for them without decoding.
  ColumnTests test_for_wanted_keys(Ordinal far_time) const {
    constexpr size_t max_tested_keys = 8;
    const std::optional<uint32_t> column = table_.key_column();
    if (!column || wanted_.size() > max_tested_keys) return {};
    std::vector<KeyId> keys = wanted_;
    for (size_t turn = started_; turn < probes_.size(); ++turn) {
      const Probe& probe = probe_in_turn(turn);
      if (!can_match(probe, far_time)) break;
      if (std::find(keys.begin(), keys.end(), probe.key) == keys.end()) keys.push_back(probe.key);
      if (keys.size() > max_tested_keys) return {};
    }
    auto filter = join_.keys.values_of(keys);
    if (!filter) return {};
    return {{*column, std::make_shared<const ColumnFilter>(std::move(*filter))}};
  }

  void start_probes(Ordinal time) {
    for (; started_ < probes_.size() && can_match(next_probe(), time); ++started_) {
      KeyState& state = keys_[next_probe().key];
      if (std::exchange(state.is_waiting, true)) continue;
      ++waiting_count_;
      if (!std::exchange(state.is_listed, true)) wanted_.push_back(next_probe().key);
    }
  }

  std::vector<uint32_t> find_hits() {
    std::vector<uint32_t> hits;
    for (uint32_t i = 0; i < rows_.size(); ++i) {
      const uint32_t row = search_.is_forward ? i : rows_.size() - 1 - i;
      const Ordinal time = rows_.times[row];
      start_probes(time);
      KeyState& state = keys_[key_of(row)];
      const bool is_tie = search_.is_forward && state.is_listed && state.found_time == time;
      if (!state.is_waiting && !is_tie) continue;
      waiting_count_ -= std::exchange(state.is_waiting, false) ? 1 : 0;
      last_hit_time_ = state.found_time = time;
      hits.push_back(row);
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
      for (const Vector& column : reader_.payload(0, {0, count, hits.data()}).columns) {
        batch.columns.push_back(column);
      }
      found.add(std::move(batch), 0);
      hits = hits.subspan(count);
    }
  }

  void give_up_beyond_reach(Ordinal time) {
    if (!reach_ || waiting_count_ == 0) return;
    const Int128 distance = Int128{time} - probe_in_turn(started_ - 1).time;
    if ((search_.is_forward ? distance : -distance) <= *reach_) return;
    for (const KeyId key : wanted_) keys_[key].is_waiting = false;
    waiting_count_ = 0;
  }

  std::span<const Probe> probes_;
  Search search_;
  std::optional<Int128> reach_;
  TableSide& table_;
  JoinContext join_;
  TableReader reader_;
  SliceRows rows_;

  // The boundary between the rows that the walk has passed and the others.
  size_t segment_;
  uint32_t row_;
  size_t started_ = 0;
  PodArray<KeyState> keys_;
  std::vector<KeyId> wanted_;  // the keys that wait, or whose hit may still have ties
  size_t waiting_count_ = 0;
  std::optional<Ordinal> last_hit_time_;
  bool is_within_tie_ = false;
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

Task<void> seek_candidates(GatheredRows& left, TableSide& right, const JoinShape& shape,
                           const JoinContext& join, GatheredRows& candidates) {
  PodArray<Probe> probes(&join.memory());
  co_await collect_probes(left, probes);
  if (probes.empty() || right.segments().empty()) co_return;

  // A row that two groups find is kept twice, which changes no match.
  const size_t probes_worth_a_worker = join.query.batch_rows() / 16 + 1;
  const size_t groups = std::clamp<size_t>(probes.size() / probes_worth_a_worker, 1,
                                           join.query.scheduler.worker_count());
  std::list<Seeker> seekers;
  std::vector<Task<void>> tasks;
  std::vector<GatheredRows::Part*> parts;
  for (const Search search : shape.searches) {
    for (size_t group = 0; group < groups; ++group) {
      const std::span<const Probe> share(probes.begin() + probes.size() * group / groups,
                                         probes.begin() + probes.size() * (group + 1) / groups);
      Seeker& seeker = seekers.emplace_back(share, search, shape.reach, right, join, candidates);
      tasks.push_back(seeker.run());
      parts.push_back(&seeker.found);
    }
  }
  co_await when_all(join.query.scheduler, std::move(tasks));
  candidates.adopt(parts);
}

}  // namespace asofdb
