#include "executor/operators/window/paged_window.h"

#include <algorithm>
#include <numeric>

#include "common/vector/vector_builder.h"
#include "executor/operators/sort/sorter.h"
#include "executor/operators/window/frame_groups.h"
#include "executor/operators/window/paged_aggregator.h"
#include "executor/operators/window/paged_quantiles.h"
#include "executor/operators/window/window_functions.h"
#include "executor/rows/extent_source.h"

namespace asofdb {
namespace {

Vector place_vector(Rows places) {
  VectorBuilder values(TypeId::Int8, places.size());
  std::ranges::copy(places, values.values<int64_t>());
  return values.finish();
}

std::vector<uint32_t> places_in(const RowPage& page) {
  std::vector<uint32_t> places(page.rows.size());
  std::iota(places.begin(), places.end(), page.first);
  return places;
}

class PagedWindow {
 public:
  PagedWindow(std::shared_ptr<const WindowLayout> layout, std::unique_ptr<PagedRows> rows,
              OperatorContext context)
      : layout_(std::move(layout)), rows_(std::move(rows)), context_(context) {}

  Task<void> prepare() {
    co_await rows_->finish();
    for (const PlacedWindowCall& call : layout_->calls) {
      CallState& state = states_.emplace_back();
      if (call.ignores_nulls) state.present = co_await find_present_places(call.args[0]);
      if (call.is_quantile()) {
        const FindPageFrames find = [&](const RowPage& page) { return find_frames(call, page); };
        state.results = co_await quantiles_in_pages(call, *rows_, find, context_);
      } else if (call.aggregate) {
        state.aggregator = std::make_unique<PagedAggregator>(call, *rows_, context_);
      } else if (call.has_scattered_sources()) {
        state.at_sources = co_await gather_by_sorting(call, state);
      }
    }
  }

  Task<std::vector<Batch>> evaluate_page(uint32_t number) const {
    const std::shared_ptr<const RowPage> page = co_await rows_->load(number);
    const PlaceContext places = rows_->context_of(*page);
    Batch results = detached_from_extent(pick(page->rows.stored.batch, layout_->output));
    for (size_t i = 0; i < states_.size(); ++i) {
      results.columns.push_back(co_await evaluate(layout_->calls[i], states_[i], *page, places));
    }
    co_return slices_of(results);
  }

 private:
  struct CallState {
    std::unique_ptr<PagedAggregator> aggregator;
    // The first argument at each row's source, if those are scattered.
    std::unique_ptr<PagedRows> at_sources;
    std::unique_ptr<PagedRows> results;  // of a quantile
    std::unique_ptr<PresentPlaces> present;

    WindowArguments arguments_in(const RowPage& page) const {
      const auto read = [&page](const Operand& operand) {
        return operand.read(page.rows, 0, page.rows.size());
      };
      return {read, present.get()};
    }
  };

  Task<std::unique_ptr<PresentPlaces>> find_present_places(const Operand& operand) const {
    auto present = std::make_unique<PresentPlaces>(context_.memory());
    for (uint32_t number = 0; number < rows_->page_count(); ++number) {
      const std::shared_ptr<const RowPage> page = co_await rows_->load(number);
      context_.query.check_in();
      present->add(operand.read(page->rows, 0, page->rows.size()));
    }
    co_return present;
  }

  std::vector<Batch> slices_of(const Batch& rows) const {
    std::vector<Batch> batches;
    append_slices(rows, context_.query.batch_rows(), batches);
    return batches;
  }

  Task<Vector> evaluate(const PlacedWindowCall& call, const CallState& state, const RowPage& page,
                        const PlaceContext& places) const {
    if (state.results) co_return co_await state.results->gather(0, places_in(page));
    if (call.aggregate) {
      co_return co_await aggregate(*call.aggregate, *state.aggregator,
                                   co_await find_frames(call, page, places), places);
    }
    Vector at_sources;
    if (state.at_sources) {
      at_sources = co_await state.at_sources->gather(0, places_in(page));
    } else if (call.has_source()) {
      const std::vector<uint32_t> sources = co_await sources_of(call, state, page, places);
      const Operand& value = call.args[0];
      if (value.constant) {
        at_sources = take_or_null(Vector::constant(*value.constant, rows_->size()), sources);
      } else {
        at_sources = co_await rows_->gather(value.position, sources);
      }
    }
    co_return evaluate_window_function(call, places, at_sources, state.arguments_in(page));
  }

  static Task<Vector> aggregate(const AggregateFunction& function, PagedAggregator& aggregator,
                                std::vector<PlaceRanges> frames, const PlaceContext& places) {
    if (!function.has_large_states()) {
      co_return co_await aggregator.aggregate(std::move(frames), places);
    }
    std::vector<Vector> results;
    for (FrameGroup& group : small_groups_of(frames, places)) {
      results.push_back(co_await aggregator.aggregate(std::move(group.parts), group.places));
    }
    co_return concatenate(function.result_type(), results);
  }

  Task<std::vector<uint32_t>> sources_of(const PlacedWindowCall& call, const CallState& state,
                                         const RowPage& page, const PlaceContext& places) const {
    std::vector<PlaceRanges> frames;
    if (call.uses_frame()) frames = co_await find_frames(call, page, places);
    co_return find_sources(call, places, frames, state.arguments_in(page));
  }

  Task<std::vector<PlaceRanges>> find_frames(const PlacedWindowCall& call,
                                             const RowPage& page) const {
    const PlaceContext places = rows_->context_of(page);
    co_return co_await find_frames(call, page, places);
  }

  Task<std::vector<PlaceRanges>> find_frames(const PlacedWindowCall& call, const RowPage& page,
                                             const PlaceContext& places) const {
    PlaceRanges frames(places.count);
    co_await find_edge(call.frames.start(), page, places, frames.begin.data());
    co_await find_edge(call.frames.end(), page, places, frames.end.data());
    co_return call.frames.parts_of(std::move(frames), places);
  }

  Task<void> find_edge(const FrameEdge& edge, const RowPage& page, const PlaceContext& places,
                       uint32_t* found) const {
    if (edge.by_value) co_return co_await search(*edge.by_value, page, places, found);
    if (!edge.is_in_other_group()) co_return edge.find_nearby(places, found);
    std::vector<int64_t> groups(places.count);
    for (uint32_t i = 0; i < places.count; ++i) groups[i] = places.peer_group[i] + edge.step();
    co_await rows_->find_group_starts(groups, found);
  }

  // Searches the pages' first rows, and then the last page whose first row is before the bound.
  Task<void> search(const RangeBound& bound, const RowPage& own_page, const PlaceContext& places,
                    uint32_t* found) const {
    const Vector targets = bound.targets_of(own_page.rows, 0, places.count);
    const std::vector<uint32_t> begins(places.count, 0);
    std::vector<uint32_t> ends(places.count, rows_->page_count());
    std::vector<uint32_t> pages(places.count, null_row);
    bound.search(rows_->first_rows(), targets, begins.data(), ends.data(), pages.data());
    for (uint32_t& page : pages) page -= page != null_row && page > 0 ? 1 : 0;
    co_await rows_->visit(pages, [&](const RowPage& page, uint32_t begin, uint32_t end) {
      std::fill_n(ends.begin(), end - begin, page.rows.size());
      bound.search(page.rows, targets.slice(begin, end - begin), begins.data(), ends.data(),
                   found + begin);
      for (uint32_t i = begin; i < end; ++i) found[i] += page.first;
    });
    bound.set_for_null_targets(targets, places, found);
  }

  // Looking up scattered places could read a page for each. So they are sorted, read in one pass,
  // and their values sorted back.
  Task<std::unique_ptr<PagedRows>> gather_by_sorting(const PlacedWindowCall& call,
                                                     const CallState& state) const {
    const uint32_t position = call.args[0].position;
    const Type place = TypeId::Int8;
    const auto request = [&](MorselIndex page) { return requests_of(call, state, page); };
    const std::shared_ptr<SortedSlabs> requests = co_await sort_stream(
        Stream::from(make_morsel_source(rows_->page_count(), request), {}, nullptr),
        {{place, place}, {SortBy{0}}}, context_);
    Stream answers;
    for (size_t i = 0; i < requests->count(); ++i) {
      answers.append_rows_of(
          Stream::opened_later([&] { return answer_next_slab(*requests, position); }, {}));
    }
    const Type type = layout_->types[position];
    const std::shared_ptr<SortedSlabs> sorted =
        co_await sort_stream(std::move(answers), {{type, place}, {SortBy{1}}}, context_);
    auto values =
        std::make_unique<PagedRows>(std::vector{type}, std::nullopt, Positions(), context_);
    for (size_t i = 0; i < sorted->count(); ++i) {
      const SortedBatch slab = co_await sorted->next();
      co_await values->append(slab, 0, slab.size());
    }
    co_await values->finish();
    co_return values;
  }

  // The source of each row of the page, and the row's own place.
  Task<std::vector<Batch>> requests_of(const PlacedWindowCall& call, const CallState& state,
                                       uint32_t number) const {
    const std::shared_ptr<const RowPage> page = co_await rows_->load(number);
    const PlaceContext places = rows_->context_of(*page);
    const std::vector<uint32_t> sources = co_await sources_of(call, state, *page, places);
    co_return slices_of({{place_vector(sources), place_vector(places_in(*page))}, places.count});
  }

  Task<Stream> answer_next_slab(SortedSlabs& requests, uint32_t position) const {
    const auto slab = std::make_shared<const SortedBatch>(co_await requests.next());
    const size_t step = context_.query.batch_rows();
    const auto read = [this, slab, position, step](MorselIndex index) {
      const size_t begin = index * step;
      return answer(slab->read(Positions{0, 1}, begin, std::min(step, slab->size() - begin)),
                    position);
    };
    co_return Stream::from(make_morsel_source(divide_up(slab->size(), step), read), {}, nullptr);
  }

  // Replaces each request's source by the value there.
  Task<std::vector<Batch>> answer(Batch requests, uint32_t position) const {
    std::vector<uint32_t> sources(requests.size);
    for (uint32_t i = 0; i < requests.size; ++i) sources[i] = requests.columns[0].at<int64_t>(i);
    requests.columns[0] = co_await rows_->gather(position, sources);
    co_return std::vector{std::move(requests)};
  }

  const std::shared_ptr<const WindowLayout> layout_;
  const std::unique_ptr<PagedRows> rows_;
  const OperatorContext context_;
  std::vector<CallState> states_;  // for each call
};

}  // namespace

std::unique_ptr<PagedRows> make_window_pages(const WindowLayout& layout, OperatorContext context) {
  Positions searched;
  for (const PlacedWindowCall& call : layout.calls) {
    for (const FrameEdge* edge : {&call.frames.start(), &call.frames.end()}) {
      if (!edge->by_value) continue;
      const uint32_t position = edge->by_value->searched_position();
      if (std::ranges::count(searched, position) == 0) searched.push_back(position);
    }
  }
  return std::make_unique<PagedRows>(layout.types, layout.peer_keys, std::move(searched), context);
}

Task<Stream> evaluate_in_pages(std::shared_ptr<const WindowLayout> layout,
                               std::unique_ptr<PagedRows> rows, OperatorContext context) {
  const uint32_t page_count = rows->page_count();
  const auto window = std::make_shared<PagedWindow>(std::move(layout), std::move(rows), context);
  co_await window->prepare();
  const auto read = [window](MorselIndex page) { return window->evaluate_page(page); };
  co_return Stream::from(make_morsel_source(page_count, read), {}, &context.stats);
}

}  // namespace asofdb
