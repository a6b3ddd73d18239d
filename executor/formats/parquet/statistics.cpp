#include "executor/formats/parquet/statistics.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>
#include <utility>

namespace asofdb::parquet {
namespace {

using WriterVersion = std::pair<int, int>;

struct ProvenWriter {
  // What `created_by` has before the version.
  std::string_view prefix;
  WriterVersion since;
};

// Writers that count NULLs rightly and know the order of every type, and since when. Polars is not
// among them, and names no version: as of 1.44 it counts NULLs once for each page, leaves pages
// with a NaN out of the bounds, and merges pages' bounds in the wrong order for strings, decimals
// and unsigned integers.
constexpr ProvenWriter proven_writers[] = {
    {"parquet-cpp-arrow version ", {6, 0}},
    {"parquet-mr version ", {1, 10}},
    {"DuckDB version v", {1, 2}},
};

// Zero where the text has no number.
WriterVersion leading_version(std::string_view text) {
  WriterVersion version;
  const char* begin = text.data();
  const char* end = begin + text.size();
  const char* dot = std::from_chars(begin, end, version.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, version.second);
  return version;
}

bool is_proven_writer(std::string_view created_by) {
  return created_by == own_writer_name ||
         std::ranges::any_of(proven_writers, [&](const ProvenWriter& writer) {
           return created_by.starts_with(writer.prefix) &&
                  leading_version(created_by.substr(writer.prefix.size())) >= writer.since;
         });
}

// NULL if it is no value of the leaf's type, as when a string was cut within a character.
Value bound_from_bytes(const LeafType& type, std::string_view bytes) {
  const size_t width = type.layout().width;
  if (width != 0 && width != bytes.size()) return Value::null(type.type());
  const auto padded = std::make_shared<Buffer>(bytes.size());
  bytes = {padded->as<char>(), bytes.copy(padded->as<char>(), bytes.size())};
  try {
    VectorBuilder out(type.type(), 1);
    type.convert({1, width, padded->as<char>(), &bytes, padded}, out);
    return out.finish().value_at(0);
  } catch (const SqlError&) {
    return Value::null(type.type());
  }
}

bool is_nan_bound(const Value& bound) {
  if (!bound.type().is_float()) return false;
  return std::isnan(bound.type().is(TypeId::Float8) ? bound.as<double>() : bound.as<float>());
}

// Bounds that are no values, or are the wrong way round, show that the writer was at fault.
bool are_sound(const ColumnStats& stats) {
  if (stats.min.is_null() || stats.max.is_null()) return false;
  if (is_nan_bound(stats.min) || is_nan_bound(stats.max)) return false;
  const ColumnFilter up_to_max{.upper = ColumnFilter::Bound{stats.max}};
  return test_stats(up_to_max, {stats.min, stats.min}, 1) != FilterOutcome::NoRows;
}

}  // namespace

TrustedStatistics::TrustedStatistics(const Footer& footer)
    : footer_(footer), has_proven_writer_(is_proven_writer(footer.created_by)) {}

bool TrustedStatistics::trusts_bounds(const Leaf& leaf, const Statistics& stored) const {
  // Bounds mean nothing unless the file says in which order they are.
  if (leaf.chunk >= footer_.column_orders.size() ||
      !footer_.column_orders[leaf.chunk].__isset.by_type) {
    return false;
  }
  if (!stored.__isset.min_value || !stored.__isset.max_value) return false;
  // A writer may shorten the bounds of strings. Other values would be changed by that.
  const Type type = leaf.type.type();
  const bool is_string = type.is(TypeId::Text) || type.is(TypeId::Bytea);
  if (!is_string && !(stored.is_min_exact && stored.is_max_exact)) return false;
  return leaf.type.has_sql_order() && (has_proven_writer_ || leaf.type.is_signed_integer());
}

bool TrustedStatistics::may_match(const RowGroup& group, const FileColumn& column,
                                  const ColumnFilter& filter) const {
  if (column.is_nested() || column.leaves()[0].type.unsupported_kind()) return true;
  const Leaf& leaf = column.leaves()[0];
  const Statistics& stored = group.columns[leaf.chunk].metadata.statistics;
  const bool counts_nulls = has_proven_writer_ && stored.__isset.null_count;
  if (filter.kind == ColumnFilter::Kind::IsNull) return !counts_nulls || stored.null_count != 0;
  if (counts_nulls && stored.null_count == group.row_count && !stored.__isset.min_value) {
    return false;
  }
  if (!trusts_bounds(leaf, stored)) return true;
  ColumnStats stats{bound_from_bytes(leaf.type, stored.min_value),
                    bound_from_bytes(leaf.type, stored.max_value)};
  if (!are_sound(stats)) return true;
  // Parquet leaves NaN, which is SQL's greatest float, out of its bounds.
  if (column.type().is(TypeId::Float8)) stats.max = Value::float8(NAN);
  if (column.type().is(TypeId::Float4)) stats.max = Value::of<float>(column.type(), NAN);
  return test_stats(filter, stats, 1) != FilterOutcome::NoRows;
}

}  // namespace asofdb::parquet
