#include <algorithm>

#include "common/vector/vector_builder.h"
#include "executor/operators/window/placed_window_call.h"

namespace asofdb {
namespace {

// One call, on some consecutive places.
class WindowEvaluation {
 public:
  WindowEvaluation(const PlacedWindowCall& call, const WindowRows& rows, const PlaceContext& places,
                   const OuterPartitions& outer)
      : call_(call), rows_(rows), places_(places), outer_(outer) {}

  Vector row_numbers() const {
    return each_row(TypeId::Int8, [&](uint32_t i) { return rows_before(i, place(i)) + 1; });
  }
  Vector ranks() const {
    return each_row(TypeId::Int8, [&](uint32_t i) { return rows_before_group(i, 0) + 1; });
  }
  Vector dense_ranks() const {
    return each_row(TypeId::Int8, [&](uint32_t i) -> uint64_t {
      const uint64_t dropped = begin(i) == 0 ? outer_.dropped.peer_groups : 0;
      return dropped + places_.peer_group[i] - places_.partition_first_group[i] + 1;
    });
  }

  Vector percent_ranks() const {
    return each_row(TypeId::Float8, [&](uint32_t i) {
      return rows_before_group(i, 0) / static_cast<double>(std::max<uint64_t>(size(i) - 1, 1));
    });
  }
  Vector cumulative_shares() const {
    return each_row(TypeId::Float8, [&](uint32_t i) {
      return rows_before_group(i, 1) / static_cast<double>(size(i));
    });
  }

  // The number of tiles is that of the partition's first row. The longer tiles come first.
  Vector tiles() const {
    std::vector<uint32_t> firsts(places_.partition_begin.begin(), places_.partition_begin.end());
    const Vector counts = rows_.gather(call_.args[0], firsts);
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

  Vector neighbours(int64_t sign) const {
    const Vector offsets = read(1);
    std::vector<uint32_t> sources(places_.count);
    std::vector<uint32_t> outside;
    for (uint32_t i = 0; i < places_.count; ++i) {
      const int64_t source = place(i) + sign * offsets.at<int32_t>(i);
      const bool is_inside = source >= begin(i) && source < places_.partition_end[i];
      sources[i] = is_inside && !offsets.is_null(i) ? source : null_row;
      if (!is_inside && !offsets.is_null(i)) outside.push_back(i);
    }
    Vector values = rows_.gather(call_.args[0], sources);
    const std::optional<Value>& fixed_default = call_.args[2].constant;
    if (outside.empty() || (fixed_default && fixed_default->is_null())) return values;
    VectorBuilder merged(values.type(), places_.count);
    merged.copy(values, 0);
    merged.scatter(read(2).take(outside), outside);
    return merged.finish();
  }

  Vector first_values() const {
    return frame_values([](uint32_t, uint32_t) { return 0U; });
  }
  Vector last_values() const {
    return frame_values([](uint32_t, uint32_t frame_rows) { return frame_rows - 1; });
  }
  Vector nth_values() const {
    const Vector numbers = read(1);
    return frame_values([&](uint32_t i, uint32_t) {
      if (numbers.is_null(i)) return null_row;
      return positive(numbers, i, SqlState::InvalidArgumentForNthValue, "nth_value") - 1;
    });
  }

 private:
  uint32_t place(uint32_t i) const { return places_.first + i; }
  uint32_t begin(uint32_t i) const { return places_.partition_begin[i]; }
  // These three count the rows of row i's partition, those not in hand too.
  uint64_t size(uint32_t i) const {
    const PartitionTotals* totals = outer_.totals_at(rows_, places_, i);
    return totals != nullptr ? totals->rows : places_.partition_end[i] - begin(i);
  }
  uint64_t rows_before(uint32_t i, uint32_t end) const {
    return (begin(i) == 0 ? outer_.dropped.rows : 0) + end - begin(i);
  }
  uint64_t rows_before_group(uint32_t i, uint32_t groups_ahead) const {
    return rows_before(i, rows_.start_of_group(places_.peer_group[i] + groups_ahead));
  }
  Vector read(size_t arg) const {
    return rows_.read(call_.args[arg], places_.first, places_.count);
  }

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

  // `choose` gives an index into the frame from the row and the frame's size. Past it is NULL.
  template <typename Choose>
  Vector frame_values(Choose choose) const {
    const std::vector<PlaceRanges> parts = call_.frames.find_parts(rows_, places_);
    std::vector<uint32_t> sources(places_.count, null_row);
    for (uint32_t i = 0; i < places_.count; ++i) {
      uint32_t frame_rows = 0;
      for (const PlaceRanges& part : parts) frame_rows += part.end[i] - part.begin[i];
      uint32_t index = choose(i, frame_rows);
      for (const PlaceRanges& part : parts) {
        if (index < part.end[i] - part.begin[i]) {
          sources[i] = part.begin[i] + index;
          break;
        }
        index -= part.end[i] - part.begin[i];
      }
    }
    return rows_.gather(call_.args[0], sources);
  }

  const PlacedWindowCall& call_;
  const WindowRows& rows_;
  const PlaceContext& places_;
  const OuterPartitions& outer_;
};

}  // namespace

Vector evaluate_window_function(const PlacedWindowCall& call, const WindowRows& rows,
                                const PlaceContext& places, const OuterPartitions& outer) {
  const WindowEvaluation evaluation(call, rows, places, outer);
  switch (call.function) {
    case WindowFunction::RowNumber: return evaluation.row_numbers();
    case WindowFunction::Rank: return evaluation.ranks();
    case WindowFunction::DenseRank: return evaluation.dense_ranks();
    case WindowFunction::PercentRank: return evaluation.percent_ranks();
    case WindowFunction::CumeDist: return evaluation.cumulative_shares();
    case WindowFunction::Ntile: return evaluation.tiles();
    case WindowFunction::Lag: return evaluation.neighbours(-1);
    case WindowFunction::Lead: return evaluation.neighbours(1);
    case WindowFunction::FirstValue: return evaluation.first_values();
    case WindowFunction::LastValue: return evaluation.last_values();
    case WindowFunction::NthValue: return evaluation.nth_values();
    case WindowFunction::Aggregate: break;
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace asofdb
