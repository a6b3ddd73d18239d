#include "executor/rows/batch_list.h"

#include <algorithm>
#include <atomic>

#include "executor/rows/positions.h"

namespace asofdb {
namespace {

// With the small allocations behind any vector. Its padding takes a full batch just past a power of
// two, where the allocator rounds up by a quarter.
size_t allocated_for_vector(size_t bytes) {
  return 384 + bytes + bytes / 4;
}

class CollectSink final : public Sink {
 public:
  explicit CollectSink(MemoryPool& pool) : pool_(pool), list_(pool) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(pool_); }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (const auto& state : states) list_.merge(static_cast<State&>(*state).list.take());
    co_return;
  }
  BatchList take() { return list_.take(); }

 private:
  struct State final : SinkState {
    explicit State(MemoryPool& pool) : list(pool) {}
    void consume(Batch batch, MorselIndex morsel) override { list.add(std::move(batch), morsel); }
    BatchList list;
  };

  MemoryPool& pool_;
  BatchList list_;
};

class ListSource final : public Source {
 public:
  ListSource(std::shared_ptr<const BatchList> list, Positions positions)
      : list_(std::move(list)), positions_(std::move(positions)) {}

  size_t max_workers() const override { return divide_up(list_->entries().size(), morsel_batches); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  static constexpr size_t morsel_batches = 8;

  class Reader final : public SourceReader {
   public:
    explicit Reader(ListSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const MorselIndex morsel = source_.next_morsel_++;
      next_ = morsel * morsel_batches;
      end_ = std::min(next_ + morsel_batches, source_.list_->entries().size());
      co_return next_ < end_ ? std::optional(morsel) : std::nullopt;
    }
    std::optional<Batch> next_batch() override {
      if (next_ == end_) return std::nullopt;
      return pick(source_.list_->entries()[next_++].batch, source_.positions_);
    }

   private:
    ListSource& source_;
    size_t next_ = 0;
    size_t end_ = 0;
  };

  std::shared_ptr<const BatchList> list_;
  Positions positions_;
  std::atomic<MorselIndex> next_morsel_ = 0;
};

// What the vector will take once it is kept. A dictionary of strings stays one unless it is large
// beside its rows; `last_entries` is the last that was kept and paid for.
size_t bytes_to_keep(const Vector& vector, std::shared_ptr<const Vector>& last_entries) {
  const bool is_string = vector.layout() == Layout::String;
  if (vector.is_constant()) {
    const size_t text_bytes = is_string && !vector.is_null(0) ? vector.string_at(0).size() : 0;
    return text_bytes + vector.size() * layout_width(vector.layout());
  }
  if (vector.is_dictionary() && is_string) {
    const size_t code_bytes = vector.size() * sizeof(uint32_t);
    if (vector.entries() == last_entries) return code_bytes;
    if (vector.entries()->size() <= size_t{8} * vector.size()) {
      last_entries = vector.entries();
      return code_bytes + last_entries->byte_size();
    }
  }
  return vector.byte_size();
}

// A copy that keeps nothing else alive, except for a dictionary whose entries are paid for.
Vector copy_to_keep(const Vector& vector, const std::shared_ptr<const Vector>& paid_entries) {
  if (vector.is_constant()) return Vector::constant(vector.value_at(0), vector.size());
  if (vector.layout() != Layout::String) return vector.flattened();
  return vector.is_dictionary() && vector.entries() == paid_entries ? vector : vector.compacted();
}

}  // namespace

void BatchList::add(Batch batch, MorselIndex morsel) {
  columns_.resize(batch.columns.size());
  size_t total = sizeof(Entry);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const size_t bytes =
        allocated_for_vector(bytes_to_keep(batch.columns[i], columns_[i].last_entries));
    columns_[i].bytes += bytes;
    total += bytes;
  }
  // Charged before it is copied, since any number of values may be sharing one string.
  charge_.add(total);
  for (size_t i = 0; i < columns_.size(); ++i) {
    batch.columns[i] = copy_to_keep(batch.columns[i], columns_[i].last_entries);
  }
  rows_ += batch.size;
  entries_.push_back({std::move(batch), morsel});
}

void BatchList::merge(BatchList other) {
  if (other.entries_.empty()) return;
  if (entries_.empty()) {
    *this = std::move(other);
    return;
  }
  std::vector<Entry> merged;
  merged.reserve(entries_.size() + other.entries_.size());
  std::merge(std::move_iterator(entries_.begin()), std::move_iterator(entries_.end()),
             std::move_iterator(other.entries_.begin()), std::move_iterator(other.entries_.end()),
             std::back_inserter(merged),
             [](const Entry& a, const Entry& b) { return a.morsel < b.morsel; });
  entries_ = std::move(merged);
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].bytes += other.columns_[i].bytes;
  rows_ += other.rows_;
  const size_t bytes = other.bytes();
  other.charge_.resize(0);
  charge_.add(bytes);
}

BatchList::Column BatchList::take_column(size_t position) {
  Column column{{}, MemoryCharge(*pool_)};
  if (entries_.empty()) return column;
  column.parts.reserve(entries_.size());
  for (Entry& entry : entries_) column.parts.push_back(std::move(entry.batch.columns[position]));
  const size_t bytes = std::exchange(columns_[position], {}).bytes;
  charge_.resize(charge_.bytes() - bytes);
  column.charge.add(bytes);
  return column;
}

Task<BatchList> collect(Stream stream, OperatorContext context) {
  CollectSink sink(context.memory());
  co_await drain(std::move(stream), sink, context.query, &context.stats);
  co_return sink.take();
}

std::shared_ptr<Source> make_list_source(std::shared_ptr<const BatchList> list,
                                         Positions positions) {
  return std::make_shared<ListSource>(std::move(list), std::move(positions));
}

}  // namespace asofdb
