#include "catalog/schema/time_declaration.h"

#include <limits>

#include "common/error.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

SqlError invalid_parameter(std::string_view name, std::string_view text, std::string detail) {
  return SqlError(SqlState::InvalidParameterValue, "invalid value for parameter \"{}\": \"{}\"",
                  name, text)
      .with_detail(std::move(detail));
}

// No session's settings count, since the text is read again later.
Value parse_parameter(std::string_view name, std::string_view text, Type type) {
  try {
    return parse_value(text, type, Settings());
  } catch (const SqlError&) {
    throw invalid_parameter(name, text,
                            type.is_integer() ? "An integer time column takes an integer."
                                              : "It must be an interval, such as '30 days'.");
  }
}

Interval parse_duration(std::string_view name, std::string_view text) {
  // As an interval it would be seconds, and a retention of 90 is not meant to drop that much.
  if (text.find_first_not_of("0123456789+-. ") == std::string_view::npos) {
    throw invalid_parameter(name, text, "It needs a unit, as in '30 days'.");
  }
  const auto length = parse_parameter(name, text, TypeId::Interval).as<Interval>();
  if (length.months < 0 || length.days < 0 || length.ticks < 0 || interval_span(length) == 0) {
    throw invalid_parameter(name, text, "It must be positive.");
  }
  return length;
}

int64_t parse_partition_interval(std::string_view text, Type time) {
  constexpr std::string_view name = "partition_interval";
  if (time.is_integer()) {
    const auto length = parse_parameter(name, text, TypeId::Int8).as<int64_t>();
    if (length <= 0) throw invalid_parameter(name, text, "It must be positive.");
    return length;
  }
  Int128 length = interval_span(parse_duration(name, text));
  if (time.is(TypeId::Date)) {
    if (length % micros_per_day != 0) {
      throw invalid_parameter(name, text, "A time column of dates takes whole days.");
    }
    length /= micros_per_day;
  }
  if (time.has_nanoseconds()) length *= Nanos::per_micro;
  if (length > std::numeric_limits<int64_t>::max()) {
    throw invalid_parameter(name, text, "It is too long for the time column's type.");
  }
  return static_cast<int64_t>(length);
}

std::vector<std::string> parameters_of_view(const IncrementalOptions& view) {
  std::vector<std::string> parameters = {"incremental=true"};
  if (view.retention) parameters.push_back("retention=" + *view.retention);
  for (const auto& [name, text] : view.settings)
    parameters.push_back(fmt::format("{}={}", name, text));
  return parameters;
}

}  // namespace

std::optional<Partitioning> partitioning_of(const TableDefinition& table) {
  if (!table.time) return std::nullopt;
  const ColumnDefinition& column = table.columns[table.position_of(table.time->column)];
  if (!can_be_time_column(column.type)) {
    throw SqlError(SqlState::DatatypeMismatch, "time column \"{}\" cannot have type {}",
                   column.name, column.type.sql_name())
        .with_hint("Use a timestamp, a date or an integer.");
  }
  Partitioning partitioning{static_cast<uint32_t>(column.number)};
  if (table.time->partition_interval) {
    partitioning.interval = parse_partition_interval(*table.time->partition_interval, column.type);
  } else if (!column.type.is_integer()) {
    partitioning.interval = parse_partition_interval(default_partition_interval, column.type);
  }
  if (table.time->retention)
    partitioning.retention = parse_retention(*table.time->retention, column.type);
  return partitioning;
}

Interval parse_retention(std::string_view text, Type time) {
  if (time.is_integer()) {
    throw unsupported("retention on an integer time column")
        .with_detail("Nothing says which integer stands for now.")
        .with_hint("Drop old partitions with drop_chunks.");
  }
  return parse_duration("retention", text);
}

std::vector<std::string> storage_parameters(const TableDefinition& table) {
  if (table.is_incremental_view()) return parameters_of_view(*table.materialized->incremental);
  if (!table.time) return {};
  const TimeDeclaration& time = *table.time;
  std::vector<std::string> parameters = {"time_column=" +
                                         table.columns[table.position_of(time.column)].name};
  if (time.partition_interval) {
    parameters.push_back("partition_interval=" + *time.partition_interval);
  }
  if (time.retention) parameters.push_back("retention=" + *time.retention);
  return parameters;
}

}  // namespace asofdb
