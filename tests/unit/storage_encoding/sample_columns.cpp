#include "tests/unit/storage_encoding/sample_columns.h"

#include <bit>
#include <cmath>
#include <limits>

namespace asofdb::samples {
namespace {

using Int64Limits = std::numeric_limits<int64_t>;

ColumnPattern integers(std::string name, Type type, Encoding expected,
                       std::function<Int128(int64_t row, int64_t noise)> value) {
  return {std::move(name), type, expected, [=](uint32_t row, Random& random) {
            return Value::of_integer(type, value(row, static_cast<int64_t>(random() >> 1)));
          }};
}

ColumnPattern floats(std::string name, Type type, Encoding expected,
                     std::function<double(int64_t noise)> value) {
  return {std::move(name), type, expected, [=](uint32_t, Random& random) {
            const double raw = value(static_cast<int64_t>(random() >> 1));
            return type.is(TypeId::Float4) ? Value::of(type, static_cast<float>(raw))
                                           : Value::float8(raw);
          }};
}

ColumnPattern strings(std::string name, Type type, Encoding expected,
                      std::function<std::string(uint32_t row, uint64_t noise)> value) {
  return {std::move(name), type, expected, [=](uint32_t row, Random& random) {
            return Value::of_bytes(type, value(row, random()));
          }};
}

std::vector<ColumnPattern> integer_patterns() {
  using enum Encoding;
  const Type wide = Type::fixed_numeric(30, 2);
  return {
      integers("constant", TypeId::Int4, Constant, [](auto, auto) { return -7; }),
      integers("dates in a byte", TypeId::Date, Truncated,
               [](auto, auto n) { return n % 256 - 9; }),
      integers("two bytes", TypeId::Int8, Truncated, [](auto, auto n) { return n % 60000 - 99; }),
      integers("four bytes", TypeId::Int8, Truncated, [](auto, auto n) { return n % 4000000000; }),
      integers("small int2", TypeId::Int2, Truncated, [](auto, auto n) { return n % 200 - 32768; }),
      integers("all of int2", TypeId::Int2, Plain, [](auto, auto n) { return n % 65536 - 32768; }),
      integers("all of int4", TypeId::Int4, Plain, [](auto, auto n) { return int32_t(n); }),
      integers("all of int8", TypeId::Int8, Plain, [](auto r, auto n) { return r % 2 ? n : -n; }),
      integers("whole days", TypeId::Timestamp, Truncated,
               [](auto, auto n) { return (n % 2000 - 50) * 86'400'000'000; }),
      integers("flags", TypeId::Bool, BitPacked, [](auto, auto n) { return n % 2; }),
      integers("serial", TypeId::Int4, BitPacked, [](auto r, auto) { return r * 3 - 1000; }),
      integers("ticks", TypeId::Timestamp, BitPacked,
               [](auto r, auto n) { return 700'000'000'000'000 + r * 3456 + n % 3456; }),
      integers("ticks with nights", TypeId::TimestampTz, BitPacked,
               [](auto r, auto n) { return r / 700 * 50'000'000'001 + r * 900 + n % 900; }),
      integers("ticks with infinities", TypeId::Timestamp, BitPacked,
               [](auto r, auto n) {
                 return r == 3     ? Int64Limits::min()
                        : r == 900 ? Int64Limits::max()
                                   : r * 50 + n % 9;
               }),
      integers("runs", TypeId::Int8, RunLength,
               [](auto r, auto) { return r / 97 * 7919 % 100003 - 500; }),
      integers("few huge ids", TypeId::Int8, Dictionary,
               [](auto, auto n) { return static_cast<int64_t>(hash_integer(n % 50)); }),
      integers("narrow wide numeric", wide, Truncated, [](auto, auto n) { return n % 200 - 100; }),
      integers("wide numeric", wide, Plain, [](auto, auto n) { return Int128{n} * 1000 - n; }),
      integers("unsigned char", TypeId::Char, Plain, [](auto, auto n) { return int8_t(n); }),
  };
}

std::vector<ColumnPattern> float_patterns() {
  using enum Encoding;
  return {
      floats("prices", TypeId::Float8, Decimal, [](auto n) { return (n % 50000 - 900) / 100.0; }),
      floats("whole floats", TypeId::Float8, Decimal, [](auto n) { return n % 100; }),
      floats("float4 tenths", TypeId::Float4, Decimal, [](auto n) { return n % 900 / 10.0; }),
      floats("noise", TypeId::Float8, Plain,
             [](auto n) { return std::bit_cast<double>(n * 2ULL); }),
      floats("both zeros", TypeId::Float8, Dictionary, [](auto n) { return n % 2 ? 0.0 : -0.0; }),
      floats("special floats", TypeId::Float4, Dictionary,
             [](auto n) {
               constexpr double values[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1.5};
               return values[n % 7];
             }),
  };
}

std::vector<ColumnPattern> other_patterns() {
  using enum Encoding;
  const auto noise_bytes = [](uint64_t noise) {
    return std::string(reinterpret_cast<const char*>(&noise), sizeof(noise));
  };
  return {
      strings("one long text", TypeId::Text, Constant,
              [](auto, auto) { return std::string(300, 'x'); }),
      strings("symbols", TypeId::Text, Dictionary,
              [](auto, auto n) { return std::string(n % 3 * 7, 'S') + std::to_string(n % 300); }),
      strings("empty or not", TypeId::Text, Dictionary,
              [](auto r, auto) { return r / 100 % 2 ? "" : "\xc3\xa9"; }),
      strings("padded", TypeId::Bpchar, Dictionary,
              [](auto, auto n) { return char('a' + n % 5) + std::string(n / 5 % 3, ' '); }),
      strings("digits", TypeId::Text, Zstd, [](auto, auto n) { return std::to_string(n); }),
      strings("repeats", TypeId::Bytea, Lz4,
              [=](auto, auto n) {
                const std::string part =
                    noise_bytes(n) + noise_bytes(hash_integer(n)) + noise_bytes(hash_integer(~n));
                return part + part;
              }),
      strings("random bytes", TypeId::Bytea, Plain, [=](auto, auto n) { return noise_bytes(n); }),
      {"intervals", TypeId::Interval, Dictionary,
       [](uint32_t, Random& random) {
         const auto n = static_cast<int32_t>(random() % 12);
         return Value::of(TypeId::Interval, Interval{0, n % 3 * 30, n / 3 - 1});
       }},
  };
}

}  // namespace

const std::vector<ColumnPattern>& column_patterns() {
  static const std::vector<ColumnPattern> patterns = [] {
    std::vector<ColumnPattern> all;
    for (const auto& group : {integer_patterns(), float_patterns(), other_patterns()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return patterns;
}

std::vector<Value> sample_values(const ColumnPattern& pattern, uint32_t rows, double null_chance,
                                 Random& random) {
  std::bernoulli_distribution is_null(null_chance);
  std::vector<Value> values;
  values.reserve(rows);
  for (uint32_t row = 0; row < rows; ++row) {
    values.push_back(is_null(random) ? Value::null(pattern.type) : pattern.value(row, random));
  }
  return values;
}

}  // namespace asofdb::samples
