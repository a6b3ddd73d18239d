#include "storage/table/row_splicer.h"

#include <algorithm>

#include "common/vector/vector_builder.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {
namespace {

// This many main rows in a row are passed on as a batch of their own, rather than copied.
constexpr uint32_t min_uncopied_rows = 256;

}  // namespace

Task<RowSplicer> RowSplicer::open(std::span<const SideRows> side, std::span<const uint32_t> columns,
                                  MemoryPool* own_memory) {
  RowSplicer splicer;
  for (const auto& [segment, rows] : side) {
    if (rows.empty()) continue;
    std::vector<ColumnDataPtr> loaded;
    for (const uint32_t column : columns)
      loaded.push_back(co_await segment.load(column, own_memory));
    const Vector ids = loaded.back()->gather(rows);
    const auto source = static_cast<uint32_t>(splicer.sources_.size());
    std::vector<SideRow>& all = splicer.side_;
    for (uint32_t i = 0; i < rows.size(); ++i) all.push_back({ids.at<RowId>(i), source, rows[i]});
    std::ranges::inplace_merge(all, all.end() - rows.size(), {}, &SideRow::id);
    splicer.sources_.push_back(std::move(loaded));
  }
  co_return splicer;
}

std::optional<Batch> RowSplicer::next(uint32_t max_rows, const NextMain& next_main) {
  while (main_.size == 0 && !has_main_ended_) {
    std::optional<Batch> batch = next_main();
    has_main_ended_ = !batch;
    if (batch) main_ = *std::move(batch);
  }
  const bool has_side = next_side_ < side_.size();
  if (main_.size == 0) return has_side ? std::optional(interleave(max_rows)) : std::nullopt;
  const Vector& ids = main_.columns.back();
  if (!has_side || ids.at<RowId>(main_.size - 1) < side_[next_side_].id) {
    return std::exchange(main_, {});
  }
  const uint32_t before = count_ids_below(*wrap_vector(ids), main_.size, side_[next_side_].id);
  if (before < min_uncopied_rows) return interleave(max_rows);
  return std::exchange(main_, main_.slice(before, main_.size - before)).slice(0, before);
}

Batch RowSplicer::interleave(uint32_t max_rows) {
  std::vector<uint32_t> main_targets;
  std::vector<Picks> picks(sources_.size());
  uint32_t size = 0;
  for (; size < max_rows; ++size) {
    const bool has_main = main_targets.size() < main_.size;
    const bool has_side = next_side_ < side_.size();
    // The next main batch may start before the next side row.
    if (!has_main && !(has_side && has_main_ended_)) break;
    if (has_main &&
        (!has_side || main_.columns.back().at<RowId>(main_targets.size()) < side_[next_side_].id)) {
      main_targets.push_back(size);
      continue;
    }
    const SideRow& row = side_[next_side_++];
    picks[row.source].rows.push_back(row.row);
    picks[row.source].targets.push_back(size);
    const size_t far_row = main_targets.size() + min_uncopied_rows;
    const RowId next_id = next_side_ < side_.size() ? side_[next_side_].id : no_row_id;
    if (far_row < main_.size && main_.columns.back().at<RowId>(far_row) < next_id) max_rows = size;
  }

  const auto main_count = static_cast<uint32_t>(main_targets.size());
  Batch batch{{}, size};
  for (size_t column = 0; column < sources_[0].size(); ++column) {
    std::optional<VectorBuilder> builder;
    const auto scatter = [&](const Vector& values, Rows targets) {
      if (!builder) builder.emplace(values.type(), size);
      builder->scatter(values, targets);
    };
    if (main_count > 0) scatter(main_.columns[column].slice(0, main_count), main_targets);
    for (size_t source = 0; source < picks.size(); ++source) {
      const auto& [rows, targets] = picks[source];
      if (!rows.empty()) scatter(sources_[source][column]->gather(rows), targets);
    }
    batch.columns.push_back(builder->finish());
  }
  main_ = main_count < main_.size ? main_.slice(main_count, main_.size - main_count) : Batch();
  return batch;
}

}  // namespace asofdb
