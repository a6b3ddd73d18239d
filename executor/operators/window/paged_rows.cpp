#include "executor/operators/window/paged_rows.h"

#include <algorithm>
#include <numeric>

#include "common/memory/heap.h"
#include "common/vector/vector_builder.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

constexpr size_t cached_pages_per_worker = 6;

}  // namespace

PagedRows::PagedRows(std::vector<Type> types, std::optional<Positions> peer_keys,
                     Positions searched, OperatorContext context)
    : types_(std::move(types)),
      searched_(std::move(searched)),
      context_(context),
      file_(context.query, context.stats),
      entries_(&context.memory()),
      firsts_(&context.memory()),
      first_rows_so_far_(context.memory()) {
  if (peer_keys) peer_changes_.emplace(*std::move(peer_keys));
  firsts_.push_back(0);
}

// The cache, and what the workers compute for a page each, stay within half of the budget.
uint32_t PagedRows::rows_per_page(const SortedBatch& rows) const {
  const QueryContext& query = context_.query;
  const size_t most = size_t{4} * query.batch_rows();
  const size_t budget = spill_budget(query);
  if (budget == 0) return std::clamp<size_t>(rows.size() / 8, 2, most);
  constexpr size_t working_bytes_per_row = 64;
  const Batch& stored = rows.stored.batch;
  const size_t row_bytes = stored.byte_size() / stored.size + working_bytes_per_row;
  const size_t page_bytes = budget / 2 / cached_pages_per_worker / query.scheduler.worker_count();
  return std::clamp<size_t>(page_bytes / row_bytes, 1, most);
}

Task<void> PagedRows::append(const SortedBatch& rows, uint32_t begin, uint32_t end) {
  if (begin == end) co_return;
  if (uint64_t{size()} + (end - begin) > max_stored_rows) {
    throw SqlError(SqlState::ProgramLimitExceeded,
                   "a window partition cannot have more than {} rows", max_stored_rows);
  }
  const Positions all = first_positions(types_.size());
  const size_t page_rows = rows_per_page(rows);
  const size_t write_rows = page_rows * 2 * context_.query.scheduler.worker_count();
  std::vector<uint32_t> first_rows;
  for (size_t done = begin; done < end; done += write_rows) {
    const size_t count = std::min(write_rows, end - done);
    std::vector<std::vector<Batch>> pages(divide_up(count, page_rows));
    co_await context_.for_ranges(count, page_rows, [&](size_t from, size_t to) {
      pages[from / page_rows].push_back(rows.read(all, done + from, to - from));
    });
    for (size_t i = 0; i < pages.size(); ++i) {
      add_entry(pages[i]);
      first_rows.push_back(rows.order[done + i * page_rows]);
    }
    Entry* entry = entries_.end() - pages.size();
    for (const SpillExtent& extent : co_await file_.write_groups(pages)) (entry++)->extent = extent;
  }
  first_rows_so_far_.add(pick(rows.stored.batch, searched_).take(first_rows));
}

// If any peer groups start in the page, it gains a second batch with their places.
void PagedRows::add_entry(std::vector<Batch>& page) {
  const uint32_t first = size();
  firsts_.push_back(first + page[0].size);
  const Rows starts = peer_changes_ ? peer_changes_->starts_in(page[0]) : Rows();
  entries_.push_back(
      {{}, group_count_, last_start_, starts.empty() ? null_row : first + starts[0]});
  if (starts.empty()) return;
  const uint32_t count = starts.size();
  VectorBuilder places(TypeId::Int4, count);
  for (uint32_t i = 0; i < count; ++i) places.set<uint32_t>(i, first + starts[i]);
  page.push_back({{places.finish()}, count});
  group_count_ += count;
  last_start_ = first + starts.back();
}

Task<void> PagedRows::finish() {
  uint32_t next_start = size();
  for (size_t page = page_count(); page-- > 0;) {
    next_start = entries_[page].first_start = std::min(entries_[page].first_start, next_start);
  }
  first_rows_ =
      co_await sort_rows(first_rows_so_far_.take(), pick(types_, searched_), {}, context_);
  // The columns go back to their own positions.
  std::vector<Vector>& columns = first_rows_.stored.batch.columns;
  const std::vector<Vector> keys = std::exchange(columns, std::vector<Vector>(types_.size()));
  for (size_t i = 0; i < keys.size(); ++i) columns[searched_[i]] = keys[i];
}

uint32_t PagedRows::page_of(uint32_t place, uint32_t guess) const {
  if (firsts_[guess] <= place && place < firsts_[guess + 1]) return guess;
  return std::ranges::upper_bound(firsts_, place) - firsts_.begin() - 1;
}

std::shared_ptr<const RowPage> PagedRows::find_cached(uint32_t page) const {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(cache_, [page](const auto& cached) { return cached->number == page; });
  if (found == cache_.end()) return nullptr;
  std::rotate(cache_.begin(), found, found + 1);
  return cache_.front();
}

Task<std::shared_ptr<const RowPage>> PagedRows::load(uint32_t page) const {
  if (auto cached = find_cached(page)) co_return cached;
  const Entry& entry = entries_[page];
  std::vector<Batch> batches = co_await file_.read(entry.extent);
  const auto loaded = std::make_shared<RowPage>();
  loaded->number = page;
  loaded->first = firsts_[page];
  loaded->rows.order = PodArray<uint32_t>(&context_.memory(), batches[0].size);
  std::iota(loaded->rows.order.begin(), loaded->rows.order.end(), 0);
  loaded->rows.stored.batch = std::move(batches[0]);
  loaded->groups_before = entry.groups_before;
  PodArray<uint32_t>& starts = loaded->group_starts;
  starts.push_back(entry.last_start_before);
  if (batches.size() > 1)
    starts.append({batches[1].columns[0].values<uint32_t>(), batches[1].size});
  starts.push_back(page + 1 < page_count() ? entries_[page + 1].first_start : size());

  const std::lock_guard lock(mutex_);
  cache_.push_front(loaded);
  if (cache_.size() > cached_pages_per_worker * context_.query.scheduler.worker_count()) {
    cache_.pop_back();
  }
  co_return loaded;
}

Task<void> PagedRows::visit(Rows pages, Visit visitor) const {
  for (uint32_t begin = 0, end = 0; begin < pages.size(); begin = end) {
    while (end < pages.size() && pages[end] == pages[begin]) ++end;
    if (pages[begin] == null_row) continue;
    const std::shared_ptr<const RowPage> page = co_await load(pages[begin]);
    context_.query.check_in();
    const NodeTimer timer(context_.query, &context_.stats);
    const HeapWatch watch;
    visitor(*page, begin, end);
  }
}

PlaceContext PagedRows::context_of(const RowPage& page) const {
  PlaceContext context{page.first, page.rows.size()};
  context.partition_begin.resize(context.count, 0);
  context.partition_end.resize(context.count, size());
  if (!peer_changes_) return context;
  context.group_starts = page.group_starts.data();
  context.first_group = page.groups_before;
  context.partition_first_group.resize(context.count, 1);
  context.peer_group.resize(context.count);
  for (uint32_t i = 0, group = 0; i < context.count; ++i) {
    group += page.group_starts[group + 1] == page.first + i ? 1 : 0;
    context.peer_group[i] = page.groups_before + group;
  }
  return context;
}

// Strings are copied, so that the result holds no pages, but only once for a run of one place.
Task<Vector> PagedRows::gather(uint32_t position, Rows places) const {
  std::vector<uint32_t> distinct;
  std::vector<uint32_t> pages;
  std::vector<uint32_t> indexes(places.size(), null_row);
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] == null_row) continue;
    if (distinct.empty() || distinct.back() != places[i]) {
      distinct.push_back(places[i]);
      pages.push_back(page_of(places[i], pages.empty() ? 0 : pages.back()));
    }
    indexes[i] = distinct.size() - 1;
  }
  if (distinct.empty()) co_return Vector::constant(Value::null(types_[position]), places.size());
  VectorBuilder values(types_[position], distinct.size());
  co_await visit(pages, [&](const RowPage& page, uint32_t begin, uint32_t end) {
    const std::span rows(&distinct[begin], end - begin);
    for (uint32_t& row : rows) row -= page.first;
    values.copy(page.rows.stored.batch.columns[position].take(rows), begin);
    values.own_strings(begin, end - begin);
  });
  co_return take_or_null(values.finish(), indexes);
}

Task<void> PagedRows::find_group_starts(std::span<const int64_t> groups, uint32_t* starts) const {
  std::vector<uint32_t> pages(groups.size(), null_row);
  for (size_t i = 0; i < groups.size(); ++i) {
    if (groups[i] <= 1 || groups[i] > group_count_) {
      starts[i] = groups[i] <= 1 ? 0 : size();
      continue;
    }
    const auto next = std::ranges::lower_bound(entries_, static_cast<uint32_t>(groups[i]), {},
                                               &Entry::groups_before);
    pages[i] = next - entries_.begin() - 1;
  }
  co_await visit(pages, [&](const RowPage& page, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i) {
      starts[i] = page.group_starts[groups[i] - page.groups_before];
    }
  });
}

}  // namespace asofdb
