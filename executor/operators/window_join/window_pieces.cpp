#include "executor/operators/window_join/window_pieces.h"

#include <algorithm>

#include "common/vector/indexed_loop.h"
#include "executor/operators/asof/sweep_kernels.h"
#include "executor/operators/window_join/piece_kernels.h"

namespace asofdb {

static_assert(piece_overrun <= sweep_overrun);

WindowPieces::WindowPieces(MemoryPool& memory)
    : sorter_(memory),
      row_of_window_(&memory),
      starts_(memory),
      ends_(memory),
      edge_times_(&memory),
      edge_keys_(&memory),
      edge_pieces_(&memory),
      edge_open_windows_(&memory),
      frame_begins_(&memory),
      frame_ends_(&memory),
      frame_of_row_(&memory),
      cursors_(&memory),
      current_(&memory),
      used_keys_(&memory),
      scratch_(&memory) {}

void WindowPieces::cut(LeftRun& run, KeyId key_count) {
  for (const KeyId key : used_keys_) {
    cursors_[key] = {};
    current_[key] = no_piece;
  }
  cursors_.resize(std::max<size_t>(cursors_.size(), key_count), {});
  admit_keys(key_count);
  run.first_times.resize(run.size(), earliest_ordinal);
  run.last_times.resize(run.size(), latest_ordinal);
  drop_empty(run);
  sort(run.first_times, starts_);
  sort(run.last_times, ends_);
  merge_edges(run.keys);
  number_pieces(run.keys);
  list_frames(run.size());
  next_edge_ = 0;
}

void WindowPieces::admit_keys(KeyId key_count) {
  current_.resize(std::max<size_t>(current_.size(), key_count), no_piece);
}

void WindowPieces::drop_empty(LeftRun& run) {
  const size_t size = run.keys.size();
  KeyId* keys = run.keys.data();
  Ordinal* firsts = run.first_times.data();
  Ordinal* lasts = run.last_times.data();
  const auto can_hold_rows = [=](size_t row) {
    return static_cast<uint32_t>(keys[row] != unmatched_left_key) &
           static_cast<uint32_t>(firsts[row] <= lasts[row]);
  };
  row_of_window_.clear();
  size_t kept = 0;
  for (size_t row = 0; row < size; ++row) kept += can_hold_rows(row);
  if (kept == size) return;
  row_of_window_.resize(size);
  kept = 0;
  for (size_t row = 0; row < size; ++row) {
    const uint32_t is_kept = can_hold_rows(row);
    row_of_window_[kept] = row;
    keys[kept] = keys[row];
    firsts[kept] = firsts[row];
    lasts[kept] = lasts[row];
    kept += is_kept;
  }
  run.keys.resize(kept);
  run.first_times.resize(kept);
  run.last_times.resize(kept);
}

void WindowPieces::sort(PodArray<Ordinal>& times, Edges& edges) {
  std::swap(edges.times, times);
  edges.windows.clear();
  if (!is_ascending(edges.times)) sorter_.sort(edges.times, edges.windows);
  const size_t size = edges.times.size();
  edges.times.resize(size + sweep_overrun, latest_ordinal);
  edges.times.resize(size);
  edges.places.resize(size);
}

// Merges the windows' starts and ends by time. Leaves in `edge_open_windows_` how each edge changes
// the number of open windows.
void WindowPieces::merge_edges(std::span<const KeyId> keys) {
  const size_t size = keys.size();
  edge_times_.resize(2 * size);
  edge_keys_.resize(2 * size);
  edge_open_windows_.resize(2 * size);
  const auto place = [&](Edges& edges, const Edges& others, bool is_end) {
    uint32_t* places = edges.places.data();
    count_preceding(edges.times, others.times, is_end, places);
    for (uint32_t i = 0; i < size; ++i) places[i] += i;
    const KeyId* sorted_keys = keys.data();
    if (!edges.windows.empty()) {
      scratch_.resize(size);
      for (size_t i = 0; i < size; ++i) scratch_[i] = keys[edges.windows[i]];
      sorted_keys = scratch_.data();
    }
    const uint64_t past = is_end ? 1 : 0;
    const uint32_t change = is_end ? -1 : 1;
    for_each_index(edges.places, [=, times = edges.times.data(), to_times = edge_times_.data(),
                                  to_keys = edge_keys_.data(),
                                  to_changes = edge_open_windows_.data()](size_t i, uint32_t at) {
      to_times[at] = static_cast<Ordinal>(static_cast<uint64_t>(times[i]) + past);
      to_keys[at] = sorted_keys[i];
      to_changes[at] = change;
    });
  };
  place(starts_, ends_, false);
  place(ends_, starts_, true);
  reachable_edges_ =
      size + (std::ranges::lower_bound(ends_.times, latest_ordinal) - ends_.times.begin());
}

void WindowPieces::number_pieces(std::span<const KeyId> keys) {
  KeyCursor* cursors = cursors_.data();
  used_keys_.clear();
  for_each_index(keys, [&, cursors](size_t, KeyId key) {
    if (cursors[key].piece++ == 0) used_keys_.push_back(key);
  });
  uint32_t pieces = 0;
  for (const KeyId key : used_keys_) pieces += 2 * std::exchange(cursors[key].piece, pieces);
  edge_pieces_.resize(edge_keys_.size());
  for_each_index(edge_keys_, [cursors, numbers = edge_pieces_.data(),
                              open = edge_open_windows_.data()](size_t edge, KeyId key) {
    const KeyCursor cursor{cursors[key].piece + 1, cursors[key].open_windows + open[edge]};
    cursors[key] = cursor;
    numbers[edge] = cursor.piece;
    open[edge] = cursor.open_windows;
  });
}

void WindowPieces::list_frames(uint32_t row_count) {
  const auto size = static_cast<uint32_t>(starts_.times.size());
  uint32_t* __restrict pieces = edge_pieces_.data();
  const uint32_t* __restrict open = edge_open_windows_.data();
  frame_begins_.resize(size + 1);
  frame_ends_.resize(size + 1);
  frame_begins_[size] = frame_ends_[size] = piece_count();

  // An edge's piece counts the starts and ends up to it, and its open windows their difference.
  const auto frame_at = [&](uint32_t start) { return (pieces[start] + open[start]) / 2 - 1; };
  scratch_.resize(size);
  for (uint32_t i = 0; i < size; ++i) scratch_[i] = frame_at(starts_.places[i]);
  const auto set_frames = [&](const Edges& edges, Rows frames, uint32_t* bounds) {
    for_each_index(frames, [=, places = edges.places.data()](size_t i, uint32_t frame) {
      bounds[frame] = pieces[places[i]];
    });
  };
  const auto scatter = [&](const PodArray<uint32_t>& targets, size_t count) {
    if (targets.empty()) return;
    frame_of_row_.clear();
    frame_of_row_.resize(count, size);
    for (uint32_t i = 0; i < size; ++i) frame_of_row_[targets[i]] = scratch_[i];
    std::swap(frame_of_row_, scratch_);
  };
  set_frames(starts_, scratch_, frame_begins_.data());
  scatter(starts_.windows, size);
  for (uint32_t& window : ends_.windows) window = scratch_[window];
  set_frames(ends_, ends_.windows.empty() ? scratch_ : ends_.windows, frame_ends_.data());
  scatter(row_of_window_, row_count);
  std::swap(frame_of_row_, scratch_);

  static_assert(no_piece == 0);
  for (size_t edge = 0, end = edge_pieces_.size(); edge < end; ++edge) {
    // A mask, since a conditional store would be mispredicted.
    pieces[edge] &= static_cast<uint32_t>(-static_cast<int32_t>(open[edge]) >> 31);
  }
}

bool WindowPieces::has_window_in(OrdinalRange times) const {
  return std::ranges::upper_bound(starts_.times, times.last) - starts_.times.begin() >
         std::ranges::lower_bound(ends_.times, times.first) - ends_.times.begin();
}

size_t WindowPieces::end_of_edges_until(Ordinal time) const {
  const Ordinal* times = edge_times_.data();
  return std::upper_bound(times + next_edge_, times + reachable_edges_, time) - times;
}

void WindowPieces::advance_to(Ordinal time) {
  for (const size_t end = end_of_edges_until(time); next_edge_ < end; ++next_edge_) {
    current_[edge_keys_[next_edge_]] = edge_pieces_[next_edge_];
  }
}

void WindowPieces::find_current(std::span<const KeyId> keys, KeyId key_count,
                                PodArray<uint32_t>& pieces) {
  admit_keys(key_count);
  pieces.resize(keys.size());
  std::ranges::transform(keys, pieces.begin(),
                         [current = current_.data()](KeyId key) { return current[key]; });
}

void WindowPieces::sweep(const SliceRows& rows, KeyId key_count, PodArray<uint32_t>& pieces) {
  admit_keys(key_count);
  const size_t first = std::exchange(next_edge_, end_of_edges_until(rows.times.back()));
  scratch_.resize(next_edge_ - first);
  count_preceding({edge_times_.data() + first, scratch_.size()}, rows.times, false,
                  scratch_.data());
  pieces.resize(rows.size() + piece_overrun);
  assign_pieces(rows.keys, {scratch_, edge_keys_.data() + first, edge_pieces_.data() + first},
                current_.data(), pieces.data());
  pieces.resize(rows.size());
}

}  // namespace asofdb
