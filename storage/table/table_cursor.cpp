#include "storage/table/table_cursor.h"

#include <algorithm>

#include "common/memory/buffer.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {

TableCursor::TableCursor(std::span<const TableVersion> versions, Run run, ColumnTests tests)
    : versions_(versions), run_(run), tests_(std::move(tests)) {}

const MarkedPart* TableCursor::next_part() {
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
      if (may_match(part, columns, tests_)) return version_->parts().find(part.id());
    } else if (index < node.children.size()) {
      const PartTree::Node& child = *node.children[index].second;
      if (may_match(child, columns, tests_)) path_.emplace_back(&child, 0);
    } else {
      path_.pop_back();
    }
  }
  return nullptr;
}

Task<std::optional<Segment>> TableCursor::next() {
  while (true) {
    while (part_ && block_ < part_->part->shape().block_count) {
      Segment segment(*part_, footer_, block_++, version_->columns());
      if (may_match(segment, tests_)) co_return segment;
    }
    part_ = nullptr;
    const MarkedPart* part = next_part();
    if (!part) co_return std::nullopt;
    footer_ = co_await load_footer(*part->part);
    part_ = part;
    block_ = 0;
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
    if (rows.empty() || segment.test(column, *filter) == FilterOutcome::AllRows) continue;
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
