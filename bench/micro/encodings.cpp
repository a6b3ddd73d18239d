// The cost of filtering, reading and writing one block's column. docs/encodings.md has results.
#include <benchmark/benchmark.h>

#include <functional>
#include <random>
#include <vector>

#include "common/error.h"
#include "common/settings.h"
#include "common/vector/vector_builder.h"
#include "storage/encoding/column_codec.h"

namespace asofdb {
namespace {

using Random = std::mt19937_64;
using MakeColumn = Vector (*)();

Vector column_of(Type type, const std::function<Value(Random&)>& next) {
  Random random(1);
  VectorBuilder values(type, max_block_rows);
  for (uint32_t row = 0; row < max_block_rows; ++row) values.set_value(row, next(random));
  return values.finish();
}

Value date_after(uint64_t days) {
  return Value::of<int32_t>(TypeId::Date, 9000 + days);
}

Vector dates_within(uint32_t days) {
  return column_of(TypeId::Date, [days](Random& random) { return date_after(random() % days); });
}

// 2,000 symbols, 25 million times in a day, and prices with two decimals.
Vector symbols() {
  return column_of(TypeId::Text,
                   [](Random& random) { return Value::text(fmt::format("S{}", random() % 2000)); });
}

Vector times() {
  int64_t time = 750'000'000'000'000;
  return column_of(TypeId::Timestamp, [&](Random& random) {
    return Value::of(TypeId::Timestamp, time += 1 + static_cast<int64_t>(random() % 6912));
  });
}

template <int cents>
Vector prices() {
  return column_of(TypeId::Float8, [](Random& random) {
    return Value::float8(static_cast<double>(random() % cents) / 100);
  });
}

std::shared_ptr<const ColumnData> stored(const Vector& values,
                                         std::optional<Encoding> encoding = std::nullopt) {
  return open_column(encode_column(values, nullptr, encoding).bytes, values.type(), values.size())
      .data;
}

void report_time_for_each(benchmark::State& state, size_t values) {
  using benchmark::Counter;
  state.counters["per_value"] =
      Counter(static_cast<double>(values), Counter::kIsIterationInvariantRate | Counter::kInvert);
}

// Keeps the middle half of the dates.
void date_filter(benchmark::State& state, uint32_t days, Encoding encoding) {
  const auto column = stored(dates_within(days), encoding);
  const ColumnFilter filter{.lower = {{date_after(days / 4)}},
                            .upper = {{date_after(days * 3 / 4)}}};
  std::vector<uint64_t> mask(bits::word_count(max_block_rows), ~uint64_t{0});
  for ([[maybe_unused]] auto turn : state) {
    column->filter(filter, 0, max_block_rows, mask.data());
    benchmark::DoNotOptimize(mask.data());
  }
  report_time_for_each(state, max_block_rows);
}

void date_filter_scalar(benchmark::State& state) {
  constexpr uint32_t days = 60000;
  const Vector column = dates_within(days);
  const auto* dates = column.values<int32_t>();
  const auto low = date_after(days / 4).as<int32_t>();
  const auto high = date_after(days * 3 / 4).as<int32_t>();
  for ([[maybe_unused]] auto turn : state) {
    for (uint32_t row = 0; row < max_block_rows; row += 64) {
      uint64_t word = 0;
#pragma clang loop vectorize(disable)
      for (uint32_t bit = 0; bit < 64; ++bit) {
        word |= uint64_t{dates[row + bit] >= low && dates[row + bit] <= high} << bit;
      }
      benchmark::DoNotOptimize(word);
    }
  }
  report_time_for_each(state, max_block_rows);
}

void decode(benchmark::State& state, MakeColumn make) {
  const auto column = stored(make());
  for ([[maybe_unused]] auto turn : state) {
    for (uint32_t row = 0; row < max_block_rows; row += max_batch_rows) {
      benchmark::DoNotOptimize(column->read(row, max_batch_rows));
    }
  }
  report_time_for_each(state, max_block_rows);
}

// A batch of rows at random from the first `within`.
template <uint32_t within>
void gather(benchmark::State& state, MakeColumn make) {
  const auto column = stored(make());
  Random random(2);
  std::vector<uint32_t> rows(max_batch_rows);
  for (uint32_t& row : rows) row = random() % within;
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(column->gather(rows));
  report_time_for_each(state, rows.size());
}

constexpr auto gather_near = gather<5 * max_batch_rows>;
constexpr auto gather_far = gather<max_block_rows>;

void encode(benchmark::State& state, MakeColumn make) {
  const Vector values = make();
  size_t bytes = 0;
  for ([[maybe_unused]] auto turn : state) bytes = encode_column(values).bytes.size();
  report_time_for_each(state, max_block_rows);
  state.counters["bytes_per_value"] = static_cast<double>(bytes) / max_block_rows;
}

BENCHMARK_CAPTURE(date_filter, u8_offsets, 250, Encoding::Truncated);
BENCHMARK_CAPTURE(date_filter, u16_offsets, 60000, Encoding::Truncated);
BENCHMARK_CAPTURE(date_filter, plain_32_bits, 60000, Encoding::Plain);
BENCHMARK(date_filter_scalar);

#define ASOFDB_FOR_TICK_COLUMNS(operation)             \
  BENCHMARK_CAPTURE(operation, symbols, symbols);      \
  BENCHMARK_CAPTURE(operation, times, times);          \
  BENCHMARK_CAPTURE(operation, prices, prices<50000>); \
  BENCHMARK_CAPTURE(operation, wide_prices, prices<1000000>)

ASOFDB_FOR_TICK_COLUMNS(decode);
ASOFDB_FOR_TICK_COLUMNS(gather_near);
ASOFDB_FOR_TICK_COLUMNS(gather_far);
ASOFDB_FOR_TICK_COLUMNS(encode);

}  // namespace
}  // namespace asofdb
