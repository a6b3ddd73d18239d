#include "storage/merge/expiry.h"

#include "storage/table/partitions.h"

namespace asofdb {
namespace {

Task<PartMarks> live_rows_before(int64_t cut, const MarkedPart& part,
                                 const StoredColumnsPtr& columns, uint32_t column,
                                 MemoryPool* own_memory) {
  const FooterPtr footer = co_await load_footer(*part.part);
  PartMarks marks;
  for (uint32_t block = 0; block < part.part->shape().block_count; ++block) {
    const Segment segment(part, footer, block, columns);
    if (segment.deleted().count() == segment.row_count()) continue;
    const TimeBounds bounds = time_bounds(segment.stats(column));
    if (bounds.first >= cut) continue;
    std::vector<uint32_t> rows = segment.live_rows();
    if (bounds.last >= cut) {
      const std::vector<int64_t> times = co_await read_times(segment, column, rows, own_memory);
      size_t kept = 0;
      for (size_t i = 0; i < rows.size(); ++i) {
        if (times[i] < cut) rows[kept++] = rows[i];
      }
      rows.resize(kept);
    }
    RowMarks expired;
    expired.add(rows);
    marks.add(block, expired);
  }
  co_return marks;
}

}  // namespace

Task<Expiry> Expiry::find(std::span<const TableVersion> versions, uint32_t column, int64_t cut,
                          MemoryPool* own_memory) {
  Expiry expiry;
  expiry.cut_ = cut;
  for (const TableVersion& table : versions) {
    for (const auto& [id, entry] : table.parts()) {
      const TimeBounds times = time_bounds(entry.part->stats((*table.columns())[column]));
      // A chunk may yet gain rows that must stay.
      if (times.last < cut && entry.part->stored()) {
        expiry.parts_.push_back(id);
        expiry.row_count_ += entry.unmarked_rows();
      } else if (times.first < cut) {
        PartMarks rows = co_await live_rows_before(cut, entry, table.columns(), column, own_memory);
        expiry.row_count_ += rows.count();
        if (!rows.empty()) expiry.rows_.emplace_back(id, std::move(rows));
      }
    }
  }
  co_return expiry;
}

Task<MarkedParts> Expiry::mark(const TableVersion& table, uint32_t column, int64_t cut) {
  MarkedParts marked;
  for (const auto& [id, entry] : table.parts()) {
    if (time_bounds(entry.part->stats((*table.columns())[column])).first >= cut) continue;
    PartMarks rows = co_await live_rows_before(cut, entry, table.columns(), column, nullptr);
    if (!rows.empty()) marked.put(id, {entry.part, std::move(rows)});
  }
  co_return marked;
}

TableEdit Expiry::edit_for(const TableVersion& table) const {
  TableEdit edit{.expired_before = cut_};
  for (const PartId part : parts_) {
    if (table.parts().contains(part)) edit.removed.push_back(part);
  }
  for (const auto& [part, expired] : rows_) {
    const MarkedPart* now = table.parts().find(part);
    PartMarks live;
    for (uint32_t block = 0; now && block < expired.block_count(); ++block) {
      std::vector<uint32_t> rows = expired.of(block).rows();
      std::erase_if(rows, [&](uint32_t row) { return now->marks.of(block).contains(row); });
      RowMarks marks;
      marks.add(rows);
      live.add(block, marks);
    }
    if (!live.empty()) edit.deleted.emplace_back(part, std::move(live));
  }
  return edit;
}

}  // namespace asofdb
