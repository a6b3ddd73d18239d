#include "storage/table/key_blocks.h"

#include <algorithm>
#include <set>

#include "storage/table/segment_keys.h"
#include "storage/table/table_cursor.h"

namespace asofdb {
namespace {

// The parts that may pass the tests, among those listed.
std::vector<const MarkedPart*> parts_among(std::span<const TableVersion> versions,
                                           const ColumnTests& tests,
                                           const std::set<PartId>& listed) {
  std::vector<const MarkedPart*> found = parts_that_may_match(versions, tests, TailPruning::On);
  std::erase_if(found, [&](const MarkedPart* each) { return !listed.contains(each->part->id()); });
  return found;
}

// The first row whose key is taken, as each key is by the first row that has it.
std::optional<KeyValues> first_with_taken_key(const KeyBlock& block, std::vector<bool> is_taken) {
  for (uint32_t row = 0; row < block.keys[0].size(); ++row) {
    const uint32_t key = block.search.probe.number_at(row);
    if (key == null_row) continue;
    if (is_taken[key]) return key_values_at(block.keys, row);
    is_taken[key] = true;
  }
  return std::nullopt;
}

Task<std::optional<KeyValues>> find_duplicate_of_earlier(std::span<const TableVersion> versions,
                                                         const std::set<PartId>& earlier,
                                                         KeyBlocks& blocks,
                                                         const IndexBuild& build) {
  while (const std::optional<KeyBlock> block = co_await blocks.next()) {
    std::vector<bool> is_taken(block->search.probe.keys().size());
    for (const MarkedPart* other : parts_among(versions, block->search.bounds, earlier)) {
      for (const KeyMatch match :
           co_await find_keys(other->part, block->search, build.columns, build.cancellation)) {
        if (!is_marked_at(other->marks, match.position)) is_taken[match.key] = true;
      }
    }
    if (auto duplicate = first_with_taken_key(*block, std::move(is_taken))) co_return duplicate;
  }
  co_return std::nullopt;
}

}  // namespace

KeyBlocks::KeyBlocks(MarkedPart part, IndexSpecPtr index, bool nulls_match, const IndexBuild& build,
                     MayOverlap may_overlap)
    : part_(std::move(part)),
      index_(std::move(index)),
      nulls_match_(nulls_match),
      build_(build),
      may_overlap_(std::move(may_overlap)) {}

ColumnTests KeyBlocks::bounds_of(const Segment& segment) const {
  ColumnTests bounds;
  for (const std::optional<uint32_t> column : index_->key_columns) {
    if (!column) continue;
    auto test = bounds_test(*column, segment.stats(*column), nulls_match_);
    if (test) bounds.push_back(*std::move(test));
  }
  return bounds;
}

Task<std::optional<KeyBlock>> KeyBlocks::next() {
  const FooterPtr footer = co_await load_footer(*part_.part);
  while (block_ < part_.part->shape().block_count) {
    const Segment segment(part_, footer, block_++, build_.columns);
    if (!may_match(segment, {}) || !may_overlap_(bounds_of(segment))) continue;
    co_await pause_before(segment, build_.cancellation);
    const Batch values = read_live_rows(co_await load_key_columns(segment, *index_), segment);
    std::vector<Vector> keys = index_->keys_of(values, build_.cancellation).keys;
    KeySearch search(index_, keys, nulls_match_);
    if (!search.probe.empty()) co_return KeyBlock{std::move(keys), std::move(search)};
  }
  co_return std::nullopt;
}

KeyValues key_values_at(std::span<const Vector> keys, uint32_t row) {
  KeyValues values;
  for (const Vector& key : keys) values.push_back(key.value_at(row));
  return values;
}

Task<std::optional<KeyValues>> find_duplicate_in_part(MarkedPart part, const IndexSpec& index,
                                                      bool nulls_match, const IndexBuild& build) {
  const std::optional<RowAddress> row = co_await find_repeated_key(part, index, nulls_match, build);
  if (!row) co_return std::nullopt;
  const Segment segment(part, co_await load_footer(*part.part), block_at(*row), build.columns);
  const Batch values = read_rows(co_await load_key_columns(segment, index), row_at(*row), 1);
  co_return key_values_at(index.keys_of(values, build.cancellation).keys, 0);
}

Task<std::optional<KeyValues>> find_duplicate_in_table(std::span<const TableVersion> versions,
                                                       IndexSpecPtr index, bool nulls_match,
                                                       const IndexBuild& build) {
  std::set<PartId> earlier;
  for (const MarkedPart* part : parts_that_may_match(versions, {}, TailPruning::On)) {
    const bool is_stored = part->part->stored() != nullptr;
    std::optional<KeyValues> duplicate;
    if (is_stored) duplicate = co_await find_duplicate_in_part(*part, *index, nulls_match, build);
    if (duplicate) co_return duplicate;
    // A chunk is one block, whose own duplicates show only as it is read.
    KeyBlocks blocks(*part, index, nulls_match, build, [&](const ColumnTests& bounds) {
      return !is_stored || !parts_among(versions, bounds, earlier).empty();
    });
    duplicate = co_await find_duplicate_of_earlier(versions, earlier, blocks, build);
    if (duplicate) co_return duplicate;
    earlier.insert(part->part->id());
  }
  co_return std::nullopt;
}

Task<void> compute_all_keys(std::span<const TableVersion> versions, const IndexSpec& index,
                            Cancellation* cancellation) {
  for (size_t run = 0; run < run_count; ++run) {
    TableCursor cursor(versions, static_cast<Run>(run), {});
    while (const std::optional<Segment> segment = co_await cursor.next()) {
      co_await pause_before(*segment, cancellation);
      index.keys_of(read_live_rows(co_await load_key_columns(*segment, index), *segment),
                    cancellation);
    }
  }
}

}  // namespace asofdb
