#include "storage/table/index_build.h"

#include <algorithm>

#include "storage/index/index_cursor.h"
#include "storage/index/index_writer.h"
#include "storage/part/stored_part.h"
#include "storage/table/segment_keys.h"

namespace asofdb {
namespace {

// A key that has the time is sought only in the few parts that overlap it in time.
bool follows_time(const Part& part, const IndexSpec& index, const StoredColumns& columns) {
  return std::ranges::any_of(index.key_columns, [&](std::optional<uint32_t> position) {
    if (!position || !columns[*position].type.is_timestamp()) return false;
    const ColumnStats stats = part.stats(columns[*position]);
    return stats.min != stats.max;
  });
}

// Sorts the keys of a stored part into a file, in runs if they do not fit in memory.
class PartSorter {
 public:
  enum class Goal : uint8_t {
    Index,
    // Only to find duplicates, in a part that needs no index file (see order_serves). The first key
    // column is in order already, so it is compared last, where it costs no sorting.
    EqualKeys,
  };

  PartSorter(PartPtr part, const IndexSpec& index, const IndexBuild& build, Goal goal)
      : part_{std::move(part)},
        files_(part_.part->stored()->file()->owner()),
        allowance_(files_.sort_allowance()),
        index_(index),
        build_(build),
        goal_(goal),
        unread_rows_(part_.part->row_count()) {}

  // Null if the goal is to find equal keys, and there prove to be none.
  Task<IndexFilePtr> sort() {
    constexpr size_t merge_width = 32;
    footer_ = co_await load_footer(*part_.part);
    std::vector<IndexFilePtr> runs;
    while (unread_rows_ > 0) {
      IndexFilePtr run = co_await sort_run(runs.empty());
      if (runs.empty() && unread_rows_ == 0) co_return run;
      runs.push_back(std::move(run));
      co_await run_blocking(files_.scheduler(), [&] {
        merge_last_runs({files_.indexes()}, runs, merge_width, build_.cancellation);
      });
    }
    IndexFilePtr merged;
    co_await run_blocking(files_.scheduler(), [&] {
      merged = merge_indexes(last_target(), runs, build_.cancellation);
      runs.clear();
      files_.indexes().remove_discarded();
    });
    co_return merged;
  }

 private:
  IndexTarget last_target() const {
    if (goal_ == Goal::EqualKeys) return {files_.indexes()};
    return {files_.indexes(), part_.part->id(), index_.id,
            !follows_time(*part_.part, index_, *build_.columns), !build_.is_temporary};
  }

  Task<IndexFilePtr> sort_run(bool is_first) {
    constexpr size_t usual_bytes_per_key = 96;
    constexpr size_t least_bytes_per_key = 24;
    const SortAllowance::Turn turn = co_await allowance_.take(unread_rows_ * usual_bytes_per_key);
    const size_t most_keys =
        std::min(unread_rows_, allowance_.run_bytes() / least_bytes_per_key + max_block_rows);
    EncodedKeys keys(&allowance_.pool());
    PodArray<uint32_t> positions(&allowance_.pool());
    keys.reserve(most_keys);
    positions.reserve(most_keys);
    do {
      co_await add_block(keys, positions);
    } while (unread_rows_ > 0 && SortedKeys::peak_bytes(keys) < allowance_.run_bytes());

    const bool is_whole = is_first && unread_rows_ == 0;
    IndexFilePtr file;
    co_await run_blocking(files_.scheduler(), [&] {
      const SortedKeys sorted(keys, &allowance_.pool());
      if (is_whole && goal_ == Goal::EqualKeys && !sorted.has_equal_keys()) return;
      file =
          write_index(is_whole ? last_target() : IndexTarget{files_.indexes()}, sorted, positions);
    });
    co_return file;
  }

  Task<void> add_block(EncodedKeys& keys, PodArray<uint32_t>& positions) {
    const Segment segment(part_, footer_, next_block_++, build_.columns);
    co_await pause_before(segment, build_.cancellation);
    const auto columns = co_await load_key_columns(segment, index_, &allowance_.pool());
    IndexedRows indexed =
        stored_keys_of(index_, read_rows(columns, 0, segment.row_count()), build_.cancellation);
    if (goal_ == Goal::EqualKeys) std::ranges::rotate(indexed.keys, indexed.keys.begin() + 1);
    keys.append(indexed.keys);
    const uint32_t count = indexed.size();
    const uint32_t first = position_of(segment.block());
    uint32_t* __restrict added = positions.extend(count);
    for (uint32_t i = 0; i < count; ++i) added[i] = first + indexed.row(i);
    unread_rows_ -= segment.row_count();
  }

  const MarkedPart part_;
  PartFiles& files_;
  SortAllowance& allowance_;
  const IndexSpec& index_;
  const IndexBuild& build_;
  Goal goal_;
  FooterPtr footer_;
  uint32_t next_block_ = 0;
  uint64_t unread_rows_;
};

// Blocks. Of the rows that repeat a key, the one that comes first in the part.
std::optional<uint32_t> first_repeat_in(const IndexFile& file, const PartMarks& deleted,
                                        bool nulls_match) {
  IndexCursor cursor(file, IndexAccess::Streaming);
  std::optional<uint32_t> first;
  std::string last_prefix;
  uint64_t last_suffix = 0;
  for (bool has_entry = cursor.has_equal_keys() && cursor.seek_first(); has_entry;
       has_entry = cursor.next()) {
    const EncodedKey key = cursor.key();
    const uint32_t position = cursor.position();
    if ((!nulls_match && key.has_null()) || is_marked_at(deleted, position)) continue;
    if (key.suffix == last_suffix && key.prefix.view() == last_prefix) {
      first = std::min(first.value_or(position), position);
    }
    last_prefix = key.prefix.view();
    last_suffix = key.suffix;
  }
  return first;
}

}  // namespace

bool has_scattered_keys(const Part& part, const IndexSpec& index, const StoredColumns& columns) {
  return !follows_time(part, index, columns) && !order_serves(part, index, columns);
}

bool lacks_index(const Part& part, const IndexSpec& index, const StoredColumns& columns) {
  return part.stored() != nullptr && part.stored()->file()->indexes().awaits_build(index.id) &&
         !order_serves(part, index, columns);
}

Task<void> build_index(PartPtr part, const IndexSpec& index, const IndexBuild& build) {
  if (order_serves(*part, index, *build.columns)) co_return;
  PartSorter sorter(part, index, build, PartSorter::Goal::Index);
  part->stored()->file()->indexes().attach(co_await sorter.sort());
}

Task<void> build_missing_indexes(PartPtr part, const IndexSpecs& indexes, const IndexBuild& build) {
  for (const IndexSpecPtr& index : indexes) {
    if (lacks_index(*part, *index, *build.columns)) co_await build_index(part, *index, build);
  }
}

Task<std::optional<RowAddress>> find_repeated_key(MarkedPart part, const IndexSpec& index,
                                                  bool nulls_match, const IndexBuild& build) {
  const PartFile& stored = *part.part->stored()->file();
  IndexFilePtr file = stored.indexes().find(index.id);
  if (!file) {
    const bool is_served = order_serves(*part.part, index, *build.columns);
    PartSorter sorter(part.part, index, build,
                      is_served ? PartSorter::Goal::EqualKeys : PartSorter::Goal::Index);
    file = co_await sorter.sort();
    if (!file) co_return std::nullopt;
    if (!is_served) stored.indexes().attach(file);
  }
  std::optional<uint32_t> position;
  co_await run_blocking(stored.owner().scheduler(),
                        [&] { position = first_repeat_in(*file, part.marks, nulls_match); });
  if (!position) co_return std::nullopt;
  co_return address_of(part.part->id(), 0) + *position;
}

}  // namespace asofdb
