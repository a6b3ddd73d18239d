#include "executor/scan/row_selector.h"

#include <algorithm>
#include <bit>

#include "common/hash.h"
#include "common/memory/buffer.h"
#include "executor/pipeline/row_error.h"
#include "executor/rows/select_rows.h"
#include "storage/table/table_cursor.h"

namespace asofdb {
namespace {

uint64_t sample_seed(const ScanFilters::Sample& sample, const Segment& segment) {
  return hash_combine(sample.seed, segment.stats(row_id_column).min.as<RowId>());
}

bool is_sampled(const ScanFilters::Sample& sample, uint64_t seed, uint32_t row) {
  // About the rows of one of PostgreSQL's pages. Whole blocks would make small samples useless.
  constexpr uint32_t run_rows = 128;
  return hash_combine(seed, sample.by_runs ? row / run_rows : row) >> 11 < sample.threshold;
}

}  // namespace

Task<std::vector<ColumnDataPtr>> load_columns(const Segment& segment,
                                              std::span<const ScanColumn> columns) {
  std::vector<ColumnDataPtr> loaded;
  loaded.reserve(columns.size());
  for (const ScanColumn& column : columns) loaded.push_back(co_await segment.load(column.index));
  co_return loaded;
}

Vector read_selection(const ColumnData& column, Selection selection) {
  if (selection.rows == nullptr) return column.read(selection.begin, selection.count);
  return column.gather({selection.rows, selection.count});
}

Batch read_selection(std::span<const ColumnDataPtr> columns, Selection selection) {
  Batch batch{{}, selection.count};
  batch.columns.reserve(columns.size());
  for (const ColumnDataPtr& column : columns) {
    batch.columns.push_back(read_selection(*column, selection));
  }
  return batch;
}

RowSelector::RowSelector(const ScanFilters& filters, const FunctionContext& context,
                         const ColumnTests* candidate_tests)
    : filters_(filters),
      context_(context),
      candidate_tests_(candidate_tests ? *candidate_tests : filters.stored) {
  if (!filters.residual.empty()) compile_residual();
  for (const ScanFilters::Keyed& keyed : filters.keyed) key_tests_.push_back({&keyed});
}

void RowSelector::compile_residual() {
  residual_.emplace(filters_.residual, ids_of(filters_.residual_columns), context_);
}

Task<bool> RowSelector::start(const Segment& segment, uint32_t begin, uint32_t end,
                              std::span<const ColumnTest> also) {
  begin_ = begin;
  position_ = end_ = end;
  is_masked_ = false;
  listed_.clear();
  if (segment.candidates()) {
    ASOFDB_CHECK(also.empty());
    co_await list_candidates(segment);
    if (listed_.empty()) co_return false;
  } else {
    if (!co_await apply_all_stored(segment, also)) co_return false;
    if (filters_.sample) apply_sample(*filters_.sample, segment);
  }
  const uint32_t size = end_ - begin_;
  const size_t marked = marked_rows();
  if (is_masked_ && marked == 0) co_return false;

  constexpr uint64_t rows_to_judge = 16384;
  std::erase_if(key_tests_, [](const KeyTest& test) {
    return test.rows_seen >= rows_to_judge && test.rows_passed > test.rows_seen / 4 * 3;
  });
  // Consecutive keys are much cheaper to read than listed ones.
  is_mask_deferred_ = is_masked_ && !key_tests_.empty() && marked > size / 4 * 3;
  for (KeyTest& test : key_tests_) test.column = co_await segment.load(test.filter->column);
  if (residual_) residual_columns_ = co_await load_columns(segment, filters_.residual_columns);
  position_ = begin_;
  co_return true;
}

uint32_t RowSelector::marked_rows() const {
  if (!listed_.empty()) return listed_.size();
  return is_masked_ ? bits::count(mask_.data(), end_ - begin_) : end_ - begin_;
}

Task<bool> RowSelector::apply_all_stored(const Segment& segment, std::span<const ColumnTest> also) {
  for (const auto tests : {also, std::span(filters_.stored)}) {
    for (const ColumnTest& test : tests) {
      if (!co_await apply_stored(segment, test)) co_return false;
    }
  }
  if (!segment.deleted().empty()) segment.deleted().clear_in(mask(), begin_, end_ - begin_);
  co_return true;
}

Task<void> RowSelector::list_candidates(const Segment& segment) {
  const std::vector<uint32_t>& rows = *segment.candidates();
  listed_.assign(std::ranges::lower_bound(rows, begin_), std::ranges::lower_bound(rows, end_));
  if (!candidate_tests_.empty()) co_await keep_matching(segment, candidate_tests_, listed_);
  keep_sampled(segment, listed_);
}

void RowSelector::keep_sampled(const Segment& segment, std::vector<uint32_t>& rows) const {
  if (!filters_.sample) return;
  const uint64_t seed = sample_seed(*filters_.sample, segment);
  std::erase_if(rows, [&](uint32_t row) { return !is_sampled(*filters_.sample, seed, row); });
}

uint64_t* RowSelector::mask() {
  if (!is_masked_) {
    constexpr size_t padding_words = buffer_padding / sizeof(uint64_t);
    mask_.assign(bits::word_count(end_ - begin_) + padding_words, ~uint64_t{0});
    is_masked_ = true;
  }
  return mask_.data();
}

Task<bool> RowSelector::apply_stored(const Segment& segment, const ColumnTest& test) {
  const FilterOutcome outcome = segment.test(test.column, *test.filter);
  if (outcome != FilterOutcome::SomeRows) co_return outcome == FilterOutcome::AllRows;
  const ColumnDataPtr column = co_await segment.load(test.column);
  if (!column->may_match(*test.filter)) co_return false;
  column->filter(*test.filter, begin_, end_ - begin_, mask());
  co_return true;
}

void RowSelector::apply_sample(const ScanFilters::Sample& sample, const Segment& segment) {
  const uint64_t seed = sample_seed(sample, segment);
  uint64_t* kept = mask();
  for (uint32_t row = begin_; row < end_; ++row) {
    if (!is_sampled(sample, seed, row)) bits::clear(kept, row - begin_);
  }
}

// Run-time filters only save work, so they are left out.
Task<void> RowSelector::keep_passing(const Segment& segment, std::vector<uint32_t>& rows) {
  keep_sampled(segment, rows);
  if (!residual_) co_return;
  constexpr size_t step = 2048;
  const auto columns = co_await load_columns(segment, filters_.residual_columns);
  std::vector<uint32_t> passed(std::min(step, rows.size()));
  size_t kept = 0;
  for (size_t begin = 0; begin < rows.size(); begin += step) {
    const Selection some{0, static_cast<uint32_t>(std::min(step, rows.size() - begin)),
                         &rows[begin]};
    const uint32_t count = residual_->select(read_selection(columns, some), passed.data());
    for (uint32_t i = 0; i < count; ++i) rows[kept++] = some[passed[i]];
  }
  rows.resize(kept);
}

std::optional<Selection> RowSelector::next(uint32_t max_rows) {
  if (position_ == end_) return std::nullopt;
  const uint32_t first = position_;
  const uint32_t rows = std::min(max_rows, max_rows_);
  try {
    return select_next(rows);
  } catch (const SqlError& error) {
    if (!residual_ || rows == 1 || !is_row_error(error, context_)) throw;
  }
  position_ = first;
  max_rows_ = rows / 2;
  compile_residual();
  return Selection{first, 0};
}

Selection RowSelector::select_next(uint32_t max_rows) {
  if (!passes_all()) {
    const size_t most = listed_.empty() ? max_rows : std::min<size_t>(max_rows, listed_.size());
    rows_.resize(std::max(rows_.size(), most));
    passed_.resize(rows_.size());
  }
  Selection selection = !listed_.empty()                   ? next_listed(max_rows)
                        : is_masked_ && !is_mask_deferred_ ? next_masked(max_rows)
                                                           : next_unmasked(max_rows);
  for (KeyTest& test : key_tests_) {
    if (selection.count == 0) break;
    test.rows_seen += selection.count;
    const Vector keys = read_selection(*test.column, selection);
    selection = keep_passed(selection, test.filter->keys->select(keys, passed_.data()));
    test.rows_passed += selection.count;
  }
  if (is_mask_deferred_) selection = keep_marked(selection);
  if (residual_ && selection.count > 0) {
    const Batch batch = read_selection(residual_columns_, selection);
    selection = keep_passed(selection, residual_->select(batch, passed_.data()));
  }
  return selection;
}

Selection RowSelector::next_unmasked(uint32_t max_rows) {
  const Selection selection{position_, std::min(max_rows, end_ - position_)};
  position_ += selection.count;
  return selection;
}

Selection RowSelector::next_listed(uint32_t max_rows) {
  const Rows rest(std::ranges::lower_bound(listed_, position_), listed_.end());
  const uint32_t count = std::min<size_t>(max_rows, rest.size());
  position_ = count < rest.size() ? rest[count] : end_;
  std::copy_n(rest.begin(), count, rows_.begin());
  return {0, count, rows_.data()};
}

// The length of the longest stretch of whole words of the mask that has at most `max_rows` rows.
uint32_t RowSelector::whole_words_from(uint32_t bit, uint32_t max_rows) const {
  if (bit % 64 != 0) return 0;
  uint32_t end = bit;
  for (uint32_t rows = 0; end + 64 <= end_ - begin_; end += 64) {
    rows += std::popcount(mask_[end / 64]);
    if (rows > max_rows) break;
  }
  return end - bit;
}

// Fills the batch from as far ahead as it takes, so that a selective filter gives full batches.
Selection RowSelector::next_masked(uint32_t max_rows) {
  const uint32_t size = end_ - begin_;
  uint32_t bit = position_ - begin_;
  uint32_t count = 0;
  while (bit < size && count < max_rows) {
    if (const uint32_t span = whole_words_from(bit, max_rows - count); span > 0) {
      count += bits::to_indexes(&mask_[bit / 64], span, begin_ + bit, &rows_[count]);
      bit += span;
      continue;
    }
    const uint32_t span = std::min(64 - bit % 64, size - bit);
    uint64_t word = mask_[bit / 64] >> bit % 64 & ~uint64_t{0} >> (64 - span);
    for (; word != 0 && count < max_rows; word &= word - 1) {
      rows_[count++] = begin_ + bit + std::countr_zero(word);
    }
    bit += word == 0 ? span : std::countr_zero(word);
  }
  position_ = begin_ + bit;
  if (count > 0 && rows_[count - 1] - rows_[0] == count - 1) return {rows_[0], count};
  return {0, count, rows_.data()};
}

Selection RowSelector::keep_marked(Selection selection) {
  const auto is_marked = [selection, mask = mask_.data(), begin = begin_](size_t i) {
    return bits::get(mask, selection[i] - begin);
  };
  return keep_passed(selection, select_rows(selection.count, passed_.data(), is_marked));
}

// `passed_` indexes the selection.
Selection RowSelector::keep_passed(Selection selection, uint32_t passed) {
  if (passed == selection.count) return selection;
  if (selection.rows == nullptr) {
    for (uint32_t i = 0; i < passed; ++i) rows_[i] = selection.begin + passed_[i];
  } else {
    for (uint32_t i = 0; i < passed; ++i) rows_[i] = rows_[passed_[i]];
  }
  return {0, passed, rows_.data()};
}

}  // namespace asofdb
