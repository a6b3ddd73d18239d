#include "executor/temporal/unordered_table_side.h"

#include "executor/temporal/table_reader.h"

namespace asofdb {

Task<void> UnorderedTableSide::sample() {
  const std::vector<ChunkSize> sizes = chunk_sizes();
  std::vector<uint32_t> rows;
  std::vector<Ordinal> times;
  for (size_t segment = 0; segment < sizes.size(); ++segment) {
    join_.query.cancellation.check();
    const size_t count = divide_up(sizes[segment].rows, divide_up(join_.query.batch_rows(), 2));
    rows.clear();
    for (size_t i = 0; i < count; ++i) rows.push_back(sizes[segment].rows * i / count);
    times.resize(count);
    const TimeColumn& time_column = table_->time();
    const ColumnDataPtr stored =
        co_await table_->segments()[segment].segment.load(time_column.index());
    time_column.to_ordinals(stored->gather(rows), times.data());
    for (const Ordinal time : times)
      samples_.push_back({time, sample_weight(sizes[segment]) / count});
  }
}

void UnorderedTableSide::add_samples(std::vector<TimeSample>& samples) const {
  samples.insert(samples.end(), samples_.begin(), samples_.end());
}

std::vector<PartitionedSide::ChunkSize> UnorderedTableSide::chunk_sizes() const {
  constexpr size_t guessed_string_bytes = 48;
  size_t row_bytes = 0;
  for (const Type type : types_) {
    row_bytes += type.layout() == Layout::String ? guessed_string_bytes : type.width();
  }
  std::vector<ChunkSize> sizes;
  for (const TimedSegment& timed : table_->segments()) {
    sizes.push_back({timed.segment.row_count(), timed.segment.row_count() * row_bytes});
  }
  return sizes;
}

Task<std::vector<Batch>> UnorderedTableSide::take_chunks(size_t first, size_t end) {
  TableReader reader(*table_);
  std::vector<Batch> batches;
  for (size_t segment = first; segment < end; ++segment) {
    const TimedSegment& timed = table_->segments()[segment];
    const uint32_t stored_rows = timed.segment.row_count();
    const auto rows = std::make_shared<SliceRows>(join_.memory());
    rows->times.reserve(stored_rows);
    rows->keys.reserve(stored_rows);
    reader.clear(*rows);
    co_await reader.append(timed, {0, stored_rows}, all_ordinals, {}, *rows);
    const Batch match{
        {Vector::flat(TypeId::Int8, rows->size(), rows->times.data(), nullptr, rows),
         rows->keys.empty()
             ? Vector::constant(Value::int4(first_matching_key), rows->size())
             : Vector::flat(TypeId::Int4, rows->size(), rows->keys.data(), nullptr, rows)},
        rows->size()};
    for (uint32_t begin = 0; begin < match.size; begin += batches.back().size) {
      const Selection part{begin, std::min(join_.query.batch_rows(), match.size - begin)};
      Batch& batch = batches.emplace_back(match.slice(part.begin, part.count));
      for (Vector& column : reader.payload_at(part).columns) {
        batch.columns.push_back(std::move(column));
      }
      if (has_ids_) batch.columns.push_back(co_await reader.ids_at(part));
    }
  }
  co_return batches;
}

}  // namespace asofdb
