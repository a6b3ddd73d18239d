// Rows are taken a stretch at a time. If the values of a stretch's frames fit in memory, they are
// loaded and ranked. Otherwise all the values are sorted on disk, once, and cut into bands that do
// fit. Counting a frame's values band by band finds the one in which its quantile lies.
#include "executor/operators/window/paged_quantiles.h"

#include <algorithm>
#include <optional>

#include "common/types/comparable.h"
#include "executor/operators/sort/sorter.h"
#include "executor/operators/window/sliding_ranks.h"
#include "executor/rows/extent_source.h"
#include "executor/rows/select_rows.h"
#include "executor/rows/spill_budget.h"
#include "functions/aggregates/percentiles.h"
#include "functions/expr/truth.h"

namespace asofdb {
namespace {

// The columns of the bands.
constexpr uint32_t band_value = 0;
constexpr uint32_t band_place = 1;
constexpr uint32_t band_key = 2;

uint32_t rows_in_frame(std::span<const PlaceRanges> parts, uint32_t index) {
  uint32_t rows = 0;
  for (const PlaceRanges& part : parts) rows += part.end[index] - part.begin[index];
  return rows;
}

// The same frames, as ranges of the rows of a band that has these ascending places.
std::vector<PlaceRanges> frames_in_band(std::span<const PlaceRanges> parts, Rows places) {
  const auto convert = [&](const PodArray<uint32_t>& edges, const PodArray<uint32_t>& rows) {
    size_t row = std::ranges::lower_bound(places, edges[0]) - places.begin();
    for (size_t i = 0; i < edges.size(); ++i) {
      while (row < places.size() && places[row] < edges[i]) ++row;
      while (row > 0 && places[row - 1] >= edges[i]) --row;
      rows[i] = row;
    }
  };
  std::vector<PlaceRanges> converted;
  for (const PlaceRanges& part : parts) {
    const PlaceRanges& rows = converted.emplace_back(part.begin.size());
    convert(part.begin, rows.begin);
    convert(part.end, rows.end);
  }
  return converted;
}

// Looks for the two values around the quantile of each of a page's frames, as the bands go by.
class BandSearch {
 public:
  BandSearch(const QuantileFrames& frames, Type type, MemoryPool& pool)
      : frames_(frames),
        ranks_(&pool),
        weights_(&pool),
        lows_(type, frames.size(), &pool),
        highs_(type, frames.size(), &pool) {
    ranks_.resize(frames.size(), 0);
    weights_.resize(frames.size(), 0);
    lows_.zero_slots();
    highs_.zero_slots();
  }

  std::span<const PlaceRanges> parts() const { return frames_.parts; }

  // First, all the frames' values are counted.
  void count(std::span<const PlaceRanges> parts) {
    for (uint32_t i = 0; i < frames_.size(); ++i) ranks_[i] += rows_in_frame(parts, i);
  }

  void locate() {
    for (uint32_t i = 0; i < frames_.size(); ++i) {
      if (ranks_[i] == 0 || frames_.fractions.is_null(i)) {
        lows_.set_null(i);
        ranks_[i] = found;
        continue;
      }
      const auto [rank, weight] =
          continuous_percentile(checked_fraction(frames_.fractions.at<double>(i)), ranks_[i]);
      ranks_[i] = static_cast<int64_t>(rank);
      weights_[i] = weight;
    }
  }

  // Then each band passes, from the least values up. `parts` are the frames in it.
  bool needs_values_of(std::span<const PlaceRanges> parts) const {
    for (uint32_t i = 0; i < frames_.size(); ++i) {
      if (is_among(i, rows_in_frame(parts, i))) return true;
    }
    return false;
  }

  void take_values(std::span<const PlaceRanges> parts, const Vector& values, SlidingRanks& ranks) {
    for (uint32_t i = 0; i < frames_.size(); ++i) {
      const uint32_t count = rows_in_frame(parts, i);
      if (!is_among(i, count)) continue;
      ranks.move_to(parts, i);
      if (ranks_[i] >= 0) lows_.copy_row(i, values, ranks.row_at(ranks_[i]));
      if (ranks_[i] + 1 < count) highs_.copy_row(i, values, ranks.row_at(ranks_[i] + 1));
    }
  }

  void pass(std::span<const PlaceRanges> parts) {
    for (uint32_t i = 0; i < frames_.size(); ++i) ranks_[i] -= rows_in_frame(parts, i);
  }

  bool is_done() const {
    return std::ranges::all_of(ranks_, [](int64_t rank) { return rank <= found; });
  }

  Vector finish(MemoryPool& pool) {
    return interpolate_quantiles(lows_.finish(), highs_.finish(), weights_, pool);
  }

 private:
  static constexpr int64_t found = -2;

  bool is_among(uint32_t i, uint32_t count) const {
    return count > 0 && ranks_[i] > found && ranks_[i] < count;
  }

  const QuantileFrames& frames_;
  // Of each lower value, among those of the bands to come. Before `locate`, the counts.
  PodArray<int64_t> ranks_;
  PodArray<double> weights_;
  VectorBuilder lows_;
  VectorBuilder highs_;
};

class PagedQuantiles {
 public:
  PagedQuantiles(const PlacedWindowCall& call, const PagedRows& rows, OperatorContext context)
      : call_(call), rows_(rows), type_(call.aggregate->result_type()), context_(context) {
    constexpr size_t working_bytes_per_row = 256;
    const size_t budget = spill_budget(context.query);
    // Forced spilling has a few stretches and bands, however few the rows.
    const size_t wanted = budget == 0 ? rows.size() / 8 : budget / working_bytes_per_row;
    stretch_rows_ = std::clamp<size_t>(wanted, 1, rows.size());
  }

  Task<std::unique_ptr<PagedRows>> run(FindPageFrames find_frames) {
    auto results =
        std::make_unique<PagedRows>(std::vector{type_}, std::nullopt, Positions(), context_);
    std::optional<Value> shared;
    for (uint32_t page = 0; page < rows_.page_count();) {
      std::vector<QuantileFrames> stretch;
      for (size_t count = 0; count < stretch_rows_ && page < rows_.page_count(); ++page) {
        const std::shared_ptr<const RowPage> loaded = co_await rows_.load(page);
        const Vector fractions = call_.args[0].read(loaded->rows, 0, loaded->rows.size());
        stretch.push_back({co_await find_frames(*loaded), fractions});
        count += fractions.size();
      }
      std::vector<Vector> answers;
      if (shared) {
        for (const QuantileFrames& frames : stretch) {
          answers.push_back(Vector::constant(*shared, frames.size()));
        }
      } else {
        answers = co_await answer(stretch);
        if (has_one_answer(stretch[0])) shared = answers[0].value_at(0);
      }
      co_await append(answers, *results);
    }
    co_await results->finish();
    co_return results;
  }

 private:
  bool has_one_answer(const QuantileFrames& any) const {
    return call_.args[0].constant && any.parts.size() == 1 && call_.frames.start().is_unbounded() &&
           call_.frames.end().is_unbounded();
  }

  Task<void> append(std::span<const Vector> answers, PagedRows& results) const {
    BatchList batches(context_.memory());
    for (const Vector& answer : answers) batches.add({{answer}, answer.size()});
    const SortedBatch stored = co_await sort_rows(std::move(batches), {type_}, {}, context_);
    co_await results.append(stored, 0, stored.size());
  }

  Task<std::vector<Vector>> answer(std::span<const QuantileFrames> stretch) {
    const PlaceSpan span = span_of(stretch);
    constexpr size_t loaded_stretches = 4;
    if (span.size() > loaded_stretches * stretch_rows_) co_return co_await search_bands(stretch);
    const Vector values = co_await load_values(span);
    context_.query.check_in();
    co_return slide_quantiles(stretch, values, span.begin, context_);
  }

  static Task<Vector> load(const PagedRows& rows, uint32_t position, Type type, PlaceSpan span) {
    std::vector<Vector> pieces;
    for (uint32_t place = span.begin, number = 0; place < span.end;) {
      number = rows.page_of(place, number);
      const std::shared_ptr<const RowPage> page = co_await rows.load(number);
      const uint32_t count = std::min(page->end(), span.end) - place;
      pieces.push_back(page->rows.read(position, place - page->first, count));
      place += count;
    }
    co_return concatenate(type, pieces);
  }

  Task<Vector> load(const Operand& operand, Type type, PlaceSpan span) const {
    if (operand.constant) co_return Vector::constant(*operand.constant, span.size());
    co_return co_await load(rows_, operand.position, type, span);
  }

  Task<Vector> load_values(PlaceSpan span) const {
    const Vector values = co_await load(call_.args[1], type_, span);
    if (!call_.filter) co_return values.flattened();
    const Vector filter = co_await load(*call_.filter, TypeId::Bool, span);
    co_return null_unless(filter, values);
  }

  Task<std::vector<Vector>> search_bands(std::span<const QuantileFrames> stretch) {
    if (!bands_) co_await make_bands();
    std::vector<BandSearch> searches;
    for (const QuantileFrames& frames : stretch) {
      searches.emplace_back(frames, type_, context_.memory());
    }
    co_await count_values(searches);
    for (BandSearch& search : searches) search.locate();
    for (const PlaceSpan band : band_rows_) {
      if (std::ranges::all_of(searches, &BandSearch::is_done)) break;
      co_await search_band(band, searches);
    }
    std::vector<Vector> answers;
    for (BandSearch& search : searches) answers.push_back(search.finish(context_.memory()));
    co_return answers;
  }

  Task<void> count_values(std::span<BandSearch> searches) const {
    if (bands_->size() == rows_.size()) {
      for (BandSearch& search : searches) search.count(search.parts());
      co_return;
    }
    for (const PlaceSpan band : band_rows_) {
      const Vector places = co_await load(*bands_, band_place, TypeId::Int4, band);
      co_await context_.for_each(searches.size(), [&](size_t i) {
        searches[i].count(
            frames_in_band(searches[i].parts(), {places.values<uint32_t>(), places.size()}));
      });
    }
  }

  Task<void> search_band(PlaceSpan band, std::span<BandSearch> searches) const {
    const Vector places = co_await load(*bands_, band_place, TypeId::Int4, band);
    context_.query.check_in();
    Vector values;
    std::optional<SlidingRanks> ranks;
    for (BandSearch& search : searches) {
      const std::vector<PlaceRanges> parts =
          frames_in_band(search.parts(), {places.values<uint32_t>(), places.size()});
      if (search.needs_values_of(parts)) {
        if (!ranks) {
          values = co_await load(*bands_, band_value, type_, band);
          ranks.emplace(values, 0, context_.memory());
        }
        search.take_values(parts, values, *ranks);
      }
      search.pass(parts);
    }
  }

  // Each band's rows are stored in order of place.
  Task<void> make_bands() {
    const auto read = [this](MorselIndex page) { return values_to_sort(page); };
    const std::shared_ptr<SortedSlabs> sorted = co_await sort_stream(
        Stream::from(make_morsel_source(rows_.page_count(), read), {}, nullptr),
        {{type_, TypeId::Int4, comparable_type(type_)}, {SortBy{band_key}}}, context_);
    bands_ = std::make_unique<PagedRows>(std::vector<Type>{type_, TypeId::Int4}, std::nullopt,
                                         Positions(), context_);
    for (size_t i = 0; i < sorted->count(); ++i) {
      const SortedBatch slab = co_await sorted->next();
      const uint32_t first = bands_->size();
      co_await context_.for_ranges(slab.size(), stretch_rows_, [&](size_t begin, size_t end) {
        const Vector& places = slab.stored.batch.columns[band_place];
        std::ranges::sort(slab.order.begin() + begin, slab.order.begin() + end, {},
                          [&](uint32_t row) { return places.at<uint32_t>(row); });
      });
      co_await bands_->append(slab, 0, slab.size());
      for (uint32_t begin = first; begin < bands_->size(); begin = band_rows_.back().end) {
        band_rows_.push_back({begin, begin + std::min(stretch_rows_, bands_->size() - begin)});
      }
    }
    co_await bands_->finish();
  }

  Task<std::vector<Batch>> values_to_sort(uint32_t page) const {
    const PlaceSpan span{rows_.first_of(page), rows_.first_of(page + 1)};
    const Vector all = co_await load_values(span);
    std::vector<uint32_t> rows(span.size());
    rows.resize(select_rows(span.size(), rows.data(), [&](size_t i) { return !all.is_null(i); }));
    std::vector<Batch> batches;
    if (rows.empty()) co_return batches;
    const Vector values = all.take(rows);
    VectorBuilder places(TypeId::Int4, values.size());
    for (uint32_t i = 0; i < values.size(); ++i) places.set(i, span.begin + rows[i]);
    append_slices({{values, places.finish(), to_comparable(values)}, values.size()},
                  context_.query.batch_rows(), batches);
    co_return batches;
  }

  const PlacedWindowCall& call_;
  const PagedRows& rows_;
  const Type type_;
  const OperatorContext context_;
  uint32_t stretch_rows_;  // also the most in a band
  std::unique_ptr<PagedRows> bands_;
  std::vector<PlaceSpan> band_rows_;
};

}  // namespace

Task<std::unique_ptr<PagedRows>> quantiles_in_pages(const PlacedWindowCall& call,
                                                    const PagedRows& rows,
                                                    FindPageFrames find_frames,
                                                    OperatorContext context) {
  PagedQuantiles quantiles(call, rows, context);
  co_return co_await quantiles.run(std::move(find_frames));
}

}  // namespace asofdb
