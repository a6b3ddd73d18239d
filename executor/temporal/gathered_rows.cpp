#include "executor/temporal/gathered_rows.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// Bounds what one write copies.
constexpr size_t max_spill_write_bytes = size_t{4} << 20;

void describe_times(GatheredRows::Chunk& chunk, uint32_t batch_rows) {
  const std::span<const Ordinal> times = gathered_times(chunk.rows);
  chunk.is_sorted = is_ascending(times);
  chunk.times = chunk.is_sorted ? OrdinalRange{times.front(), times.back()} : range_of(times);
  chunk.samples.clear();
  for (size_t row = 0; row < times.size(); row += (batch_rows + 1) / 2) {
    chunk.samples.push_back(times[row]);
  }
}

// A few rows must not keep all the strings of their block.
void own_gathered_strings(Vector& column) {
  if (column.layout() == Layout::String) column = column.compacted();
}

class GatherState final : public SinkState {
 public:
  GatherState(GatheredRows& whole, const SideColumns& columns, KeySpace& keys)
      : part(whole), columns_(columns), encoder_(columns, keys) {}

  void consume(Batch batch, MorselIndex morsel) override {
    const std::span<Vector> match(batch.columns.data(),
                                  batch.columns.size() - columns_.payload.size());
    Batch rows = encode(match, batch.size);
    for (size_t i = match.size(); i < batch.columns.size(); ++i)
      rows.columns.push_back(batch.columns[i]);
    const bool is_wide = !has_ordinals(match[0].type());
    if (is_wide) rows.columns.push_back(to_comparable(match[0]));
    if (!columns_.is_left) drop_rows_without_match(rows, wanted_);
    if (rows.size == 0) return;
    Vector wide_times;
    if (is_wide) {
      wide_times = std::move(rows.columns.back());
      rows.columns.pop_back();
    }
    part.add(std::move(rows), morsel, std::move(wide_times));
  }

  bool needs_pause() const override { return part.wants_to_spill(); }
  Task<void> pause() override { return part.spill(); }

  GatheredRows::Part part;

 private:
  Batch encode(std::span<Vector> match, uint32_t size) {
    // A small left side's exact keys will filter the right, so unused dictionary entries must not
    // get ids. A large one is not worth the look-up for each row.
    constexpr uint64_t max_exact_rows = 1 << 17;
    rows_seen_ += size;
    if (columns_.is_left && rows_seen_ <= max_exact_rows) {
      for (Vector& column : match) column = column.flattened();
    }
    VectorBuilder times(TypeId::Int8, size);
    VectorBuilder keys(TypeId::Int4, size);
    if (!has_ordinals(match[0].type())) std::fill_n(times.values<Ordinal>(), size, 0);
    encoder_.encode(match, place_for_nulls(match[0]), times.values<Ordinal>(),
                    keys.values<KeyId>());
    return {{times.finish(), keys.finish()}, size};
  }

  // Near their neighbours, so that they do not all crowd into one slice.
  Ordinal place_for_nulls(const Vector& times) {
    if (!times.may_have_nulls() || !has_ordinals(times.type())) return 0;
    for (uint32_t row = 0; row < times.size(); ++row) {
      if (!times.is_null(row)) return last_null_place_ = to_ordinal(times.value_at(row));
    }
    return last_null_place_ < latest_ordinal ? ++last_null_place_ : last_null_place_;
  }

  const SideColumns& columns_;
  MatchEncoder encoder_;
  uint64_t rows_seen_ = 0;
  Ordinal last_null_place_ = 0;
  std::vector<uint32_t> wanted_;
};

class GatherSink final : public Sink {
 public:
  GatherSink(GatheredRows& rows, const SideColumns& columns, KeySpace& keys)
      : rows_(rows), columns_(columns), keys_(keys) {}

  std::unique_ptr<SinkState> open() override {
    return std::make_unique<GatherState>(rows_, columns_, keys_);
  }

  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    std::vector<GatheredRows::Part*> parts;
    for (const auto& state : states) parts.push_back(&static_cast<GatherState&>(*state).part);
    rows_.adopt(parts);
    co_return;
  }

 private:
  GatheredRows& rows_;
  const SideColumns& columns_;
  KeySpace& keys_;
};

}  // namespace

std::span<const Ordinal> gathered_times(const Batch& batch) {
  return {batch.columns[gathered_time_column].values<Ordinal>(), batch.size};
}

std::span<const KeyId> gathered_keys(const Batch& batch) {
  return {batch.columns[gathered_key_column].values<KeyId>(), batch.size};
}

void drop_rows_without_match(Batch& rows, std::vector<uint32_t>& scratch) {
  const std::span<const KeyId> keys = gathered_keys(rows);
  const auto can_match = [](KeyId key) { return key >= first_matching_key; };
  if (std::ranges::count_if(keys, can_match) == rows.size) return;
  scratch.resize(rows.size);
  uint32_t count = 0;
  for (uint32_t row = 0; row < rows.size; ++row) {
    scratch[count] = row;
    count += can_match(keys[row]) ? 1 : 0;
  }
  rows = rows.take({scratch.data(), count});
}

SpillFile& LazySpillFile::get() {
  const std::lock_guard lock(mutex_);
  if (!file_) file_.emplace(context_.query, context_.stats);
  return *file_;
}

void GatheredRows::Part::add(Batch rows, MorselIndex morsel, Vector wide_times) {
  Chunk chunk{morsel, std::move(rows)};
  chunk.bytes = chunk.rows.byte_size() + wide_times.byte_size();
  chunk.charge = MemoryCharge(whole_.join_.memory());
  // Charged before it is copied, since any number of values may be sharing one string.
  chunk.charge.add(chunk.bytes);
  for (Vector& column : chunk.rows.columns) own_gathered_strings(column);
  if (wide_times.size() > 0) own_gathered_strings(wide_times);
  // Ranks are made from all the times at once, so those rows stay in memory.
  if (wide_times.size() == 0) unspilled_rows_ += chunk.rows.size;
  chunk.wide_times = std::move(wide_times);
  describe_times(chunk, whole_.join_.query.batch_rows());
  chunks_.push_back(std::move(chunk));
}

bool GatheredRows::Part::wants_to_spill() const {
  const QueryContext& query = whole_.join_.query;
  return unspilled_rows_ >= size_t{query.batch_rows()} * 4 && should_spill(query);
}

Task<void> GatheredRows::Part::spill() {
  while (spilled_chunks_ < chunks_.size()) {
    std::vector<std::vector<Batch>> groups;
    size_t bytes = 0;
    for (size_t i = spilled_chunks_; i < chunks_.size() && bytes < max_spill_write_bytes; ++i) {
      groups.push_back({chunks_[i].rows});
      bytes += chunks_[i].bytes;
    }
    for (const SpillExtent& extent : co_await whole_.spill_file_.get().write_groups(groups)) {
      Chunk& chunk = chunks_[spilled_chunks_++];
      chunk.spilled = extent;
      chunk.rows.columns.clear();
      chunk.charge.resize(0);
    }
  }
  unspilled_rows_ = 0;
}

Task<void> GatheredRows::read(Stream stream, const SideColumns& columns) {
  GatherSink sink(*this, columns, join_.keys);
  co_await drain(std::move(stream), sink, join_.query, &join_.stats);
}

void GatheredRows::adopt(std::span<Part* const> parts) {
  std::vector<Chunk*> order;
  for (Part* part : parts) {
    for (Chunk& chunk : part->chunks_) order.push_back(&chunk);
  }
  std::stable_sort(order.begin(), order.end(),
                   [](const Chunk* a, const Chunk* b) { return a->morsel < b->morsel; });
  chunks_.reserve(chunks_.size() + order.size());
  for (Chunk* chunk : order) chunks_.push_back(std::move(*chunk));
}

std::vector<Vector> GatheredRows::wide_times() const {
  std::vector<Vector> times;
  for (const Chunk& chunk : chunks_) times.push_back(chunk.wide_times);
  return times;
}

Task<void> GatheredRows::assign_ranks(const TimeRanks& ranks) {
  co_await join_.for_each(chunks_.size(), [&](size_t index) {
    Chunk& chunk = chunks_[index];
    VectorBuilder times(TypeId::Int8, chunk.rows.size);
    ranks.to_ordinals(chunk.wide_times, times.values<Ordinal>());
    chunk.rows.columns[gathered_time_column] = times.finish();
    describe_times(chunk, join_.query.batch_rows());
  });
}

uint64_t GatheredRows::row_count() const {
  uint64_t rows = 0;
  for (const Chunk& chunk : chunks_) rows += chunk.rows.size;
  return rows;
}

Task<Batch> GatheredRows::load(const Chunk& chunk) {
  if (!chunk.spilled) co_return chunk.rows;
  co_return (co_await spill_file_.get().read(*chunk.spilled)).at(0);
}

}  // namespace asofdb
