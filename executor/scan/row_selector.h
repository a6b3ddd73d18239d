#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/async/task.h"
#include "executor/scan/scan_filters.h"
#include "functions/expr/evaluator.h"
#include "storage/part/segment.h"

namespace asofdb {

// Ascending rows of a segment: `count` of them from `begin`, unless `rows` lists them.
struct Selection {
  uint32_t begin = 0;
  uint32_t count = 0;
  const uint32_t* rows = nullptr;

  uint32_t operator[](uint32_t index) const {
    return rows != nullptr ? rows[index] : begin + index;
  }
};

Task<std::vector<ColumnDataPtr>> load_columns(const Segment& segment,
                                              std::span<const ScanColumn> columns);
Vector read_selection(const ColumnData& column, Selection selection);
Batch read_selection(std::span<const ColumnDataPtr> columns, Selection selection);

// Finds the live rows of a segment that pass a scan's filters. Tests on encoded values come first,
// so that only the rows which pass them are decoded for the others. One for each worker.
class RowSelector {
 public:
  // A segment's candidates are given only the `candidate_tests`, if those are set.
  RowSelector(const ScanFilters& filters, const FunctionContext& context,
              const ColumnTests* candidate_tests = nullptr);

  // Starts on rows [begin, end), which must also pass `also`. False if none can pass.
  Task<bool> start(const Segment& segment, uint32_t begin, uint32_t end,
                   std::span<const ColumnTest> also = {});
  // For live rows, in any order, that pass the stored tests: drops those that fail the others. Not
  // between `start` and the last `next`.
  Task<void> keep_passing(const Segment& segment, std::vector<uint32_t>& rows);
  // At most `max_rows` more rows, and perhaps none, valid until the next call. Nothing at the end.
  // If a filter fails on a row, the rows before that one come first, since they may satisfy a
  // LIMIT.
  std::optional<Selection> next(uint32_t max_rows);
  // Whether every row given to `start` passes.
  bool passes_all() const { return !is_masked_ && listed_.empty() && !tests_decoded_values(); }
  // After `start`: how many rows pass the stored tests.
  uint32_t marked_rows() const;

 private:
  // A run-time filter is dropped once it is seen to pass most rows.
  struct KeyTest {
    const ScanFilters::Keyed* filter;
    ColumnDataPtr column;
    uint64_t rows_seen = 0;
    uint64_t rows_passed = 0;
  };

  uint64_t* mask();
  Task<bool> apply_all_stored(const Segment& segment, std::span<const ColumnTest> also);
  Task<void> list_candidates(const Segment& segment);
  void keep_sampled(const Segment& segment, std::vector<uint32_t>& rows) const;
  Task<bool> apply_stored(const Segment& segment, const ColumnTest& test);
  void apply_sample(const ScanFilters::Sample& sample, const Segment& segment);
  Selection select_next(uint32_t max_rows);
  void compile_residual();
  Selection next_unmasked(uint32_t max_rows);
  Selection next_listed(uint32_t max_rows);
  uint32_t whole_words_from(uint32_t bit, uint32_t max_rows) const;
  Selection next_masked(uint32_t max_rows);
  Selection keep_marked(Selection selection);
  Selection keep_passed(Selection selection, uint32_t passed);
  bool tests_decoded_values() const { return residual_.has_value() || !key_tests_.empty(); }

  const ScanFilters& filters_;
  const FunctionContext& context_;
  const ColumnTests& candidate_tests_;
  std::optional<Evaluator> residual_;
  std::vector<ColumnDataPtr> residual_columns_;
  std::vector<KeyTest> key_tests_;

  uint32_t begin_ = 0;
  uint32_t end_ = 0;
  uint32_t position_ = 0;
  uint32_t max_rows_ = UINT32_MAX;  // shrinks as it closes in on a row that fails
  bool is_masked_ = false;
  bool is_mask_deferred_ = false;  // until after the key tests
  std::vector<uint64_t> mask_;     // bit i is row begin_ + i
  std::vector<uint32_t> listed_;   // instead of a mask, for a segment with candidates
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> passed_;
};

}  // namespace asofdb
