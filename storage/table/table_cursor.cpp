#include "storage/table/table_cursor.h"

#include <algorithm>

#include "common/memory/buffer.h"
#include "storage/encoding/vector_column.h"
#include "storage/table/key_search.h"

namespace asofdb {

PartCursor::PartCursor(std::span<const TableVersion> versions, Run run, ColumnTests tests,
                       TailPruning tail_pruning)
    : versions_(versions), run_(run), tests_(std::move(tests)), tail_pruning_(tail_pruning) {}

const MarkedPart* PartCursor::next() {
  const bool spares_tail = tail_pruning_ == TailPruning::Off;
  while (!path_.empty() || !versions_.empty()) {
    if (path_.empty()) {
      version_ = &versions_.front();
      versions_ = versions_.subspan(1);
      if (const auto& root = version_->tree(run_).root()) path_.emplace_back(root.get(), 0);
      continue;
    }
    const PartTree::Node& node = *path_.back().first;
    const size_t index = path_.back().second++;
    const StoredColumns& columns = *version_->columns();
    if (index < node.entries.size()) {
      const Part& part = *node.entries[index].second;
      if ((spares_tail && part.chunk()) || may_match(part, columns, tests_)) {
        return version_->parts().find(part.id());
      }
    } else if (index < node.children.size()) {
      const PartTree::Node& child = *node.children[index].second;
      const bool is_last = index + 1 == node.children.size();
      if ((spares_tail && is_last) || may_match(child, columns, tests_)) {
        path_.emplace_back(&child, 0);
      }
    } else {
      path_.pop_back();
    }
  }
  return nullptr;
}

std::vector<const MarkedPart*> parts_that_may_match(std::span<const TableVersion> versions,
                                                    const ColumnTests& tests,
                                                    TailPruning tail_pruning) {
  std::vector<const MarkedPart*> parts;
  for (size_t run = 0; run < run_count; ++run) {
    PartCursor cursor(versions, static_cast<Run>(run), tests, tail_pruning);
    while (const MarkedPart* part = cursor.next()) parts.push_back(part);
  }
  return parts;
}

TableCursor::TableCursor(std::span<const TableVersion> versions, Run run, ColumnTests tests,
                         IndexLookup* lookup)
    : parts_(versions, run, std::move(tests),
             lookup && lookup->keys ? TailPruning::Off : TailPruning::On),
      lookup_(lookup) {}

std::optional<Segment> TableCursor::next_in_part() {
  if (positions_) return next_with_candidates();
  while (block_ < part_->part->shape().block_count) {
    Segment segment(*part_, footer_, block_++, parts_.version().columns());
    if (may_match(segment, parts_.tests())) return segment;
  }
  return std::nullopt;
}

std::optional<Segment> TableCursor::next_with_candidates() {
  const std::vector<uint32_t>& positions = *positions_;
  while (used_positions_ < positions.size()) {
    const uint32_t block = block_at(positions[used_positions_]);
    std::vector<uint32_t> rows;
    for (; used_positions_ < positions.size() && block_at(positions[used_positions_]) == block;
         ++used_positions_) {
      rows.push_back(row_at(positions[used_positions_]));
    }
    Segment segment(*part_, footer_, block, parts_.version().columns());
    std::erase_if(rows, [&](uint32_t row) { return segment.deleted().contains(row); });
    if (rows.empty() || (footer_ && !may_match(segment, lookup_->further_tests))) continue;
    segment.set_candidates(std::move(rows));
    return segment;
  }
  return std::nullopt;
}

Task<std::optional<Segment>> TableCursor::next() {
  while (true) {
    if (part_) {
      if (std::optional<Segment> segment = next_in_part()) co_return segment;
    }
    part_ = nullptr;
    const MarkedPart* part = parts_.next();
    if (!part) co_return std::nullopt;
    if (lookup_) positions_ = co_await look_up(part->part, *lookup_, parts_.version().columns());
    if (positions_ && positions_->empty()) continue;
    footer_ = co_await load_footer(*part->part);
    part_ = part;
    block_ = 0;
    used_positions_ = 0;
  }
}

Task<std::vector<Segment>> TableCursor::all() {
  std::vector<Segment> segments;
  while (std::optional<Segment> segment = co_await next()) segments.push_back(*std::move(segment));
  co_return segments;
}

bool may_match(const Segment& segment, std::span<const ColumnTest> tests) {
  return segment.deleted().count() < segment.row_count() &&
         std::ranges::none_of(
             tests,
             [&](const ColumnTest& test) {
               return segment.test(test.column, *test.filter) == FilterOutcome::NoRows;
             });
}

Task<std::vector<uint32_t>> matching_rows(const Segment& segment, std::span<const ColumnTest> tests,
                                          MemoryPool* own_memory) {
  if (segment.candidates()) {
    std::vector<uint32_t> rows = *segment.candidates();
    co_await keep_matching(segment, tests, rows);
    co_return rows;
  }
  const uint32_t size = segment.row_count();
  std::vector<uint64_t> mask(bits::word_count(size) + buffer_padding / sizeof(uint64_t),
                             ~uint64_t{0});
  for (const auto& [column, filter] : tests) {
    if (segment.test(column, *filter) == FilterOutcome::AllRows) continue;
    (co_await segment.load(column, own_memory))->filter(*filter, 0, size, mask.data());
  }
  segment.deleted().clear_in(mask.data(), 0, size);
  std::vector<uint32_t> rows(bits::count(mask.data(), size));
  bits::to_indexes(mask.data(), size, 0, rows.data());
  co_return rows;
}

Task<void> keep_matching(const Segment& segment, std::span<const ColumnTest> tests,
                         std::vector<uint32_t>& rows) {
  std::erase_if(rows, [&](uint32_t row) { return segment.deleted().contains(row); });
  for (const auto& [column, filter] : tests) {
    // The statistics of a chunk would cost more than the test.
    const bool passes =
        segment.extent(column) && segment.test(column, *filter) == FilterOutcome::AllRows;
    if (rows.empty() || passes) continue;
    const auto size = static_cast<uint32_t>(rows.size());
    std::vector<uint64_t> mask(bits::word_count(size) + buffer_padding / sizeof(uint64_t),
                               ~uint64_t{0});
    const ColumnDataPtr values = wrap_vector((co_await segment.load(column))->gather(rows));
    values->filter(*filter, 0, size, mask.data());
    size_t kept = 0;
    for (uint32_t i = 0; i < size; ++i) {
      if (bits::get(mask.data(), i)) rows[kept++] = rows[i];
    }
    rows.resize(kept);
  }
}

}  // namespace asofdb
