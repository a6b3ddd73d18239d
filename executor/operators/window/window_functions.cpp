#include "executor/operators/window/window_functions.h"

#include <algorithm>

#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// One call, on some consecutive places.
class WindowEvaluation {
 public:
  WindowEvaluation(const PlacedWindowCall& call, const PlaceContext& places,
                   const WindowArguments& arguments)
      : call_(call), places_(places), read_(arguments.read), present_(arguments.present) {}

  Vector row_numbers() const {
    return each_row(TypeId::Int8, [&](uint32_t i) { return rows_before(i, place(i)) + 1; });
  }
  Vector ranks() const {
    return each_row(TypeId::Int8,
                    [&](uint32_t i) { return rows_before(i, places_.peers_begin(i)) + 1; });
  }
  Vector dense_ranks() const {
    return each_row(TypeId::Int8, [&](uint32_t i) -> uint64_t {
      return places_.peer_group[i] - places_.partition_first_group[i] + 1;
    });
  }

  Vector percent_ranks() const {
    return each_row(TypeId::Float8, [&](uint32_t i) {
      return rows_before(i, places_.peers_begin(i)) /
             static_cast<double>(std::max<uint64_t>(size(i) - 1, 1));
    });
  }
  Vector cumulative_shares() const {
    return each_row(TypeId::Float8, [&](uint32_t i) {
      return rows_before(i, places_.peers_end(i)) / static_cast<double>(size(i));
    });
  }

  // The number of tiles is that of the partition's first row. The longer tiles come first.
  Vector tiles(const Vector& counts) const {
    VectorBuilder tiles(TypeId::Int4, places_.count);
    tiles.add_nulls_of(counts);
    for (uint32_t i = 0; i < places_.count; ++i) {
      const uint32_t count =
          counts.is_null(i) ? 1 : positive(counts, i, SqlState::InvalidArgumentForNtile, "ntile");
      const uint64_t length = size(i) / count;
      const uint64_t long_tiles = size(i) % count;
      const uint64_t row = rows_before(i, place(i));
      const bool is_long = row < long_tiles * (length + 1);
      tiles.set<int32_t>(i, 1 + (is_long ? row / (length + 1) : (row - long_tiles) / length));
    }
    return tiles.finish();
  }

  std::vector<uint32_t> neighbours(const Vector& offsets) const {
    const int64_t sign = call_.function == WindowFunction::Lag ? -1 : 1;
    std::vector<uint32_t> sources(places_.count);
    if (present_ != nullptr) {
      for (uint32_t i = 0; i < places_.count; ++i) {
        sources[i] =
            offsets.is_null(i) ? null_row : present_neighbour(i, sign * offsets.at<int32_t>(i));
      }
      return sources;
    }
    for (uint32_t i = 0; i < places_.count; ++i) {
      const int64_t source = place(i) + sign * offsets.at<int32_t>(i);
      const bool is_inside = source >= begin(i) && source < places_.partition_end[i];
      sources[i] = is_inside && !offsets.is_null(i) ? source : null_row;
    }
    return sources;
  }
  // For the rows whose neighbours lie outside their partitions.
  Vector with_defaults(const Vector& values) const {
    const std::optional<Value>& fixed_default = call_.args[2].constant;
    if (!values.may_have_nulls() || (fixed_default && fixed_default->is_null())) return values;
    const Vector offsets = read(1);
    const std::vector<uint32_t> sources = neighbours(offsets);
    std::vector<uint32_t> outside;
    for (uint32_t i = 0; i < places_.count; ++i) {
      if (sources[i] == null_row && !offsets.is_null(i)) outside.push_back(i);
    }
    if (outside.empty()) return values;
    VectorBuilder merged(values.type(), places_.count);
    merged.copy(values, 0);
    merged.scatter(read(2).take(outside), outside);
    return merged.finish();
  }

  std::vector<uint32_t> nth_rows(std::span<const PlaceRanges> frames) const {
    const Vector numbers = read(1);
    return frame_rows(frames, [&](uint32_t i, uint32_t) {
      if (numbers.is_null(i)) return null_row;
      return positive(numbers, i, SqlState::InvalidArgumentForNthValue, "nth_value") - 1;
    });
  }

  // `choose` gives an index into the frame from the row and the frame's size. Past it is no row.
  template <typename Choose>
  std::vector<uint32_t> frame_rows(std::span<const PlaceRanges> parts, Choose choose) const {
    if (present_ == nullptr) return choose_rows(parts, choose);
    // The same choice, among the numbers of the rows that count.
    const auto number_at = [&](uint32_t place) { return present_->count_before(place); };
    std::vector<PlaceRanges> numbered;
    for (const PlaceRanges& part : parts) {
      const PlaceRanges& numbers = numbered.emplace_back(places_.count);
      std::ranges::transform(part.begin, numbers.begin.begin(), number_at);
      std::ranges::transform(part.end, numbers.end.begin(), number_at);
    }
    std::vector<uint32_t> sources = choose_rows(numbered, choose);
    for (uint32_t& source : sources) {
      if (source != null_row) source = present_->place_of(source);
    }
    return sources;
  }

 private:
  template <typename Choose>
  std::vector<uint32_t> choose_rows(std::span<const PlaceRanges> parts, Choose choose) const {
    std::vector<uint32_t> sources(places_.count, null_row);
    for (uint32_t i = 0; i < places_.count; ++i) {
      uint32_t frame_size = 0;
      for (const PlaceRanges& part : parts) frame_size += part.end[i] - part.begin[i];
      uint32_t index = choose(i, frame_size);
      for (const PlaceRanges& part : parts) {
        if (index < part.end[i] - part.begin[i]) {
          sources[i] = part.begin[i] + index;
          break;
        }
        index -= part.end[i] - part.begin[i];
      }
    }
    return sources;
  }

  // At no distance it is the row itself, NULL or not.
  uint32_t present_neighbour(uint32_t i, int64_t distance) const {
    if (distance == 0) return place(i);
    const int64_t number = distance < 0 ? present_->count_before(place(i)) + distance
                                        : present_->count_before(place(i) + 1) + distance - 1;
    const bool is_inside = number >= present_->count_before(begin(i)) &&
                           number < present_->count_before(places_.partition_end[i]);
    return is_inside ? present_->place_of(number) : null_row;
  }

  uint32_t place(uint32_t i) const { return places_.first + i; }
  uint32_t begin(uint32_t i) const { return places_.partition_begin[i]; }
  // These two count the rows of row i's partition.
  uint64_t size(uint32_t i) const { return places_.partition_end[i] - begin(i); }
  uint64_t rows_before(uint32_t i, uint32_t end) const { return end - begin(i); }
  Vector read(size_t arg) const { return read_(call_.args[arg]); }

  static uint32_t positive(const Vector& values, uint32_t row, SqlState state,
                           std::string_view function) {
    if (values.at<int32_t>(row) > 0) return values.at<int32_t>(row);
    throw SqlError(state, "argument of {} must be greater than zero", function);
  }

  template <typename ValueAt>
  Vector each_row(Type type, ValueAt value_at) const {
    const uint32_t count = places_.count;
    VectorBuilder values(type, count);
    for (uint32_t i = 0; i < count; ++i) values.set(i, value_at(i));
    return values.finish();
  }

  const PlacedWindowCall& call_;
  const PlaceContext& places_;
  const ReadOperand& read_;
  const PresentPlaces* present_;
};

}  // namespace

std::vector<uint32_t> find_sources(const PlacedWindowCall& call, const PlaceContext& places,
                                   std::span<const PlaceRanges> frames,
                                   const WindowArguments& arguments) {
  const WindowEvaluation evaluation(call, places, arguments);
  switch (call.function) {
    case WindowFunction::Ntile:
      return {places.partition_begin.begin(), places.partition_begin.end()};
    case WindowFunction::Lag:
    case WindowFunction::Lead: return evaluation.neighbours(arguments.read(call.args[1]));
    case WindowFunction::FirstValue:
      return evaluation.frame_rows(frames, [](uint32_t, uint32_t) { return 0U; });
    case WindowFunction::LastValue:
      return evaluation.frame_rows(frames, [](uint32_t, uint32_t size) { return size - 1; });
    case WindowFunction::NthValue: return evaluation.nth_rows(frames);
    default: ASOFDB_UNREACHABLE();
  }
}

Vector evaluate_window_function(const PlacedWindowCall& call, const PlaceContext& places,
                                const Vector& at_sources, const WindowArguments& arguments) {
  const WindowEvaluation evaluation(call, places, arguments);
  switch (call.function) {
    case WindowFunction::RowNumber: return evaluation.row_numbers();
    case WindowFunction::Rank: return evaluation.ranks();
    case WindowFunction::DenseRank: return evaluation.dense_ranks();
    case WindowFunction::PercentRank: return evaluation.percent_ranks();
    case WindowFunction::CumeDist: return evaluation.cumulative_shares();
    case WindowFunction::Ntile: return evaluation.tiles(at_sources);
    case WindowFunction::Lag:
    case WindowFunction::Lead: return evaluation.with_defaults(at_sources);
    case WindowFunction::FirstValue:
    case WindowFunction::LastValue:
    case WindowFunction::NthValue: return at_sources;
    case WindowFunction::Aggregate: break;
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace asofdb
