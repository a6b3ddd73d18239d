#include "executor/operators/join/chunked_join.h"

#include <atomic>
#include <deque>
#include <functional>
#include <numeric>

#include "executor/operators/join/build_side.h"
#include "executor/operators/join/probes.h"
#include "executor/operators/join/row_test.h"
#include "executor/rows/batch_step.h"
#include "executor/rows/kept_rows.h"
#include "executor/rows/key_table.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

using LayoutPtr = std::shared_ptr<const JoinLayout>;

// The build rows that can match, as one table after another.
class BuildChunks {
 public:
  BuildChunks(const PartitionRun& build, LayoutPtr layout, OperatorContext context)
      : spill_(build.spill),
        extents_(build.extents()),
        layout_(std::move(layout)),
        can_match_(RowTest::of_build(layout_->matches[0])),
        context_(context),
        most_rows_(spill_budget(context.query) == 0 ? divide_up(build.rows(), 3) : INT32_MAX) {}

  OperatorContext context() const { return context_; }
  bool has_more() const { return next_extent_ < extents_.size() || !waiting_.empty(); }

  // The last one may be empty.
  Task<std::shared_ptr<const JoinTable>> next() {
    BatchList rows(context_.memory());
    const size_t budget = spill_budget(context_.query);
    while (has_more() && rows.rows() < most_rows_ &&
           (budget == 0 || bytes_to_index_spilled(rows.bytes(), rows.rows()) <= budget)) {
      if (waiting_.empty()) {
        std::ranges::move(co_await spill_->read(extents_[next_extent_++]),
                          std::back_inserter(waiting_));
      }
      Batch batch = can_match_.filter(take_waiting(most_rows_ - rows.rows()), true);
      if (batch.size > 0) rows.add(std::move(batch));
    }
    const auto table = std::make_shared<JoinTable>(layout_, context_);
    co_await table->build(std::move(rows));
    co_return table;
  }

 private:
  Batch take_waiting(size_t most) {
    Batch batch = std::move(waiting_.front());
    waiting_.pop_front();
    if (batch.size <= most) return batch;
    waiting_.push_front(batch.slice(most, batch.size - most));
    return batch.slice(0, most);
  }

  const std::shared_ptr<const PartitionedSpill> spill_;
  const std::vector<SpillExtent> extents_;
  const LayoutPtr layout_;
  const RowTest can_match_;
  const OperatorContext context_;
  const size_t most_rows_;
  size_t next_extent_ = 0;
  std::deque<Batch> waiting_;
};

std::function<Stream()> opener_of(const KeptRows& rows, size_t columns) {
  return [rows, columns] { return Stream::from(rows.open(first_positions(columns)), {}, nullptr); };
}

// ---- Joins that ask only whether a probe row has a match

// From probe rows that have their mark as a last column, to the join's result.
Stream settle_marked(Stream marked, const LayoutPtr& layout) {
  const uint32_t mark = layout->probe.types().size();
  Positions output = layout->probe_output;
  if (layout->type == JoinType::Mark) {
    output.push_back(mark);
  } else {
    marked = RowTest{{}, mark}.filter(std::move(marked), layout->type == JoinType::Semi);
  }
  append_step(marked, [output](const Batch& batch) { return pick(batch, output); });
  return marked;
}

// Rows leave as soon as they have a match, so only the others meet the next chunk.
Task<Stream> test_against_chunks(Stream probe, std::shared_ptr<BuildChunks> chunks,
                                 LayoutPtr layout) {
  Stream marked = probe_table(std::move(probe), co_await chunks->next(), false);
  if (!chunks->has_more()) co_return settle_marked(std::move(marked), layout);
  const uint32_t mark = layout->probe.types().size();
  const RowTest is_matched{{}, mark};
  std::atomic<size_t> matches = 0;
  append_step(marked, [&](Batch batch) {
    matches += is_matched.count_passing(batch);
    return batch;
  });
  const KeptRows kept = co_await keep_rows(std::move(marked), chunks->context());
  const auto open_marked = opener_of(kept, mark + 1);
  Stream result;
  if (matches > 0) result = settle_marked(is_matched.filter(open_marked(), true), layout);
  if (matches == kept.rows) co_return result;
  Stream rest = is_matched.filter(open_marked(), false);
  append_step(
      rest, [columns = first_positions(mark)](const Batch& batch) { return pick(batch, columns); });
  result.append_rows_of(Stream::opened_later(
      [rest, chunks, layout] { return test_against_chunks(rest, chunks, layout); }, {}));
  co_return result;
}

Task<Stream> test_in_chunks(PartitionRun probe, PartitionRun build, LayoutPtr layout,
                            OperatorContext context) {
  const RowTest can_match = RowTest::of_probe(layout->matches[0]);
  Stream result;
  if (!layout->ignores_unmatched_probe_rows()) {
    Stream unmatched = can_match.filter(probe.open(), false);
    append_step(unmatched, [](Batch batch) {
      batch.columns.push_back(Vector::constant(Value::boolean(false), batch.size));
      return batch;
    });
    result = settle_marked(std::move(unmatched), layout);
  }
  auto chunks = std::make_shared<BuildChunks>(
      build, std::make_shared<const JoinLayout>(layout->marking(0)), context);
  result.append_rows_of(co_await test_against_chunks(can_match.filter(probe.open(), true),
                                                     std::move(chunks), layout));
  co_return result;
}

// ---- Joins that visit every matching pair

// For a type of join in which a probe row's matches in one chunk do not bear on another chunk.
Task<Stream> pair_with_chunks(std::function<Stream()> open_probe,
                              std::shared_ptr<BuildChunks> chunks) {
  Stream result = probe_table(open_probe(), co_await chunks->next(), false);
  if (chunks->has_more()) {
    result.append_rows_of(Stream::opened_later(
        [open_probe, chunks] { return pair_with_chunks(open_probe, chunks); }, {}));
  }
  co_return result;
}

// A bit for each numbered probe row, which says whether any chunk has matched it.
class MatchedProbeRows {
 public:
  MatchedProbeRows(size_t rows, MemoryPool& pool) : words_(&pool) {
    words_.resize(bits::word_count(rows), 0);
  }

  // Thread-safe. Returns whether any of the rows had been matched before.
  bool add(const Vector& numbers) const {
    bool has_repeats = false;
    for (uint32_t row = 0; row < numbers.size(); ++row) {
      if (numbers.is_null(row)) continue;
      const auto number = numbers.at<uint64_t>(row);
      const std::atomic_ref word(words_[number / 64]);
      const uint64_t bit = uint64_t{1} << number % 64;
      if ((word.load(std::memory_order_relaxed) & bit) != 0 ||
          (word.fetch_or(bit, std::memory_order_relaxed) & bit) != 0) {
        has_repeats = true;
      }
    }
    return has_repeats;
  }

  // For after the last `add`. The batch has the numbers as its last column.
  Batch unmatched_among(const Batch& batch) const {
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < batch.size; ++row) {
      if (!bits::get(words_.data(), batch.columns.back().at<uint64_t>(row))) rows.push_back(row);
    }
    return batch.take(rows);
  }

 private:
  PodArray<uint64_t> words_;
};

void add_null_columns(Batch& batch, const InputColumns& side, const Positions& positions) {
  for (const uint32_t position : positions) {
    batch.columns.push_back(Vector::constant(Value::null(side.types()[position]), batch.size));
  }
}

Task<KeptRows> keep_numbered(Stream stream, OperatorContext context) {
  std::atomic<uint64_t> count = 0;
  append_step(stream, [&](Batch batch) {
    VectorBuilder numbers(TypeId::Int8, batch.size);
    uint64_t* first = numbers.values<uint64_t>();
    std::iota(first, first + batch.size, count.fetch_add(batch.size));
    batch.columns.push_back(numbers.finish());
    return batch;
  });
  co_return co_await keep_rows(std::move(stream), context);
}

// Yields the pairs, noting their probe rows, and then the probe rows that no chunk has matched.
Task<Stream> pair_keeping_probe_rows(PartitionRun probe, PartitionRun build, LayoutPtr layout,
                                     OperatorContext context) {
  const auto pairing = std::make_shared<JoinLayout>(*layout);
  pairing->type = layout->type == JoinType::Full ? JoinType::Right : JoinType::Inner;
  const uint32_t number = pairing->number_probe_rows();
  const KeptRows numbered = co_await keep_numbered(probe.open(), context);
  const auto open_probe = opener_of(numbered, number + 1);
  const auto matched = std::make_shared<const MatchedProbeRows>(numbered.rows, context.memory());
  Stream result =
      co_await pair_with_chunks(open_probe, std::make_shared<BuildChunks>(build, pairing, context));
  append_step(result, [matched, layout](Batch pairs) {
    if (matched->add(pairs.columns[0]) && layout->type == JoinType::Single) {
      throw second_match_error();
    }
    pairs.columns.erase(pairs.columns.begin());
    return pairs;
  });
  Stream unmatched = open_probe();
  append_step(unmatched, [matched, layout](const Batch& batch) {
    Batch padded = pick(matched->unmatched_among(batch), layout->probe_output);
    add_null_columns(padded, layout->build, layout->build_output);
    return padded;
  });
  result.append_rows_of(std::move(unmatched));
  co_return result;
}

// Where only keys decide which build rows have a match, one probe row of each key is enough. Just
// the repeats within a batch are dropped, which leaves few of a key that is frequent on both sides.
Task<Stream> pair_distinct_keys(PartitionRun probe, PartitionRun build, LayoutPtr layout,
                                OperatorContext context) {
  const Positions& keys = layout->matches[0].probe_keys;
  Stream stream = RowTest::of_probe(layout->matches[0]).filter(probe.open(), true);
  append_step(stream, [&](const Batch& batch) {
    if (keys.empty()) return batch.slice(0, 1);
    KeyTable table(pick(layout->probe.types(), keys), context.memory());
    const PodArray<uint32_t> ids(nullptr, batch.size);
    table.add(pick(batch, keys).columns, batch.size, ids.data());
    return batch.take(table.new_rows());
  });
  const KeptRows kept = co_await keep_rows(std::move(stream), context);
  co_return co_await pair_with_chunks(opener_of(kept, layout->probe.types().size()),
                                      std::make_shared<BuildChunks>(build, layout, context));
}

// The build rows that are in no chunk, as unmatched rows of the result.
Stream build_rows_with_null_keys(const PartitionRun& build, const LayoutPtr& layout) {
  const RowTest can_match = RowTest::of_build(layout->matches[0]);
  if (can_match.not_null.empty()) return {};
  Stream stream = can_match.filter(build.open(), false);
  append_step(stream, [layout](const Batch& batch) {
    Batch padded{{}, batch.size};
    add_null_columns(padded, layout->probe, layout->probe_output);
    std::ranges::move(pick(batch, layout->build_output).columns,
                      std::back_inserter(padded.columns));
    return padded;
  });
  return stream;
}

}  // namespace

Stream join_in_chunks(PartitionRun probe, PartitionRun build, LayoutPtr layout,
                      OperatorContext context) {
  const auto open = [=]() -> Task<Stream> {
    if (layout->yields_only_probe_rows()) return test_in_chunks(probe, build, layout, context);
    if (layout->keeps_unmatched_probe_rows()) {
      return pair_keeping_probe_rows(probe, build, layout, context);
    }
    if (layout->yields_only_build_rows() && layout->matches[0].residual.empty()) {
      return pair_distinct_keys(probe, build, layout, context);
    }
    return pair_with_chunks([probe] { return probe.open(); },
                            std::make_shared<BuildChunks>(build, layout, context));
  };
  Stream result = Stream::opened_later(open, {});
  if (layout->tracks_build_rows() && layout->type != JoinType::RightSemi) {
    result.append_rows_of(build_rows_with_null_keys(build, layout));
  }
  return result;
}

}  // namespace asofdb
