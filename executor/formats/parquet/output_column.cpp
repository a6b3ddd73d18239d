#include "executor/formats/parquet/output_column.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "common/types/bytes.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/nested/array.h"
#include "common/types/numeric/numeric.h"
#include "common/types/text_form.h"
#include "executor/formats/parquet/arrow_schema.h"

namespace asofdb::parquet {
namespace {

PhysicalType::type physical_type_for(Layout layout) {
  switch (layout) {
    case Layout::I8: return PhysicalType::Boolean;
    case Layout::I16:
    case Layout::I32: return PhysicalType::Int32;
    case Layout::I64: return PhysicalType::Int64;
    case Layout::I128: return PhysicalType::FixedByteArray;
    case Layout::F32: return PhysicalType::Float;
    case Layout::F64: return PhysicalType::Double;
    default: return PhysicalType::ByteArray;
  }
}

ClockType clock_of(Type type) {
  ClockType clock;
  clock.is_utc = type.is_timestamptz();
  type.has_nanoseconds() ? clock.unit.__set_nanos({}) : clock.unit.__set_micros({});
  return clock;
}

// Older readers know only the converted type, whose clocks are all in UTC.
void annotate(Type type, SchemaElement& element) {
  LogicalType logical;
  switch (type.id) {
    case TypeId::Int2: return element.__set_converted_type(ConvertedType::Int16);
    case TypeId::Text:
      logical.__set_text({});
      element.__set_converted_type(ConvertedType::Utf8);
      break;
    case TypeId::Date:
      logical.__set_date({});
      element.__set_converted_type(ConvertedType::Date);
      break;
    case TypeId::Numeric:
      logical.__isset.decimal = true;
      logical.decimal.precision = std::max(type.digits, type.scale);
      logical.decimal.scale = type.scale;
      element.__set_converted_type(ConvertedType::Decimal);
      element.__set_precision(logical.decimal.precision);
      element.__set_scale(type.scale);
      break;
    case TypeId::Time: logical.__set_time(clock_of(type)); break;
    case TypeId::Timestamp:
    case TypeId::TimestampNs:
    case TypeId::TimestampTzNs: logical.__set_timestamp(clock_of(type)); break;
    case TypeId::TimestampTz:
      logical.__set_timestamp(clock_of(type));
      element.__set_converted_type(ConvertedType::TimestampMicros);
      break;
    case TypeId::Uuid: logical.__set_uuid({}); break;
    default: return;
  }
  element.__set_logical_type(logical);
}

SchemaElement schema_element(std::string name, Repetition::type repetition) {
  SchemaElement element;
  element.name = std::move(name);
  element.__set_repetition(repetition);
  return element;
}

// Has `set(out, row)` write each row that is not NULL.
template <typename Set>
Vector map_values(const Vector& values, Type type, MemoryPool* pool, Set set) {
  VectorBuilder out(type, values.size(), pool);
  for (uint32_t row = 0; row < values.size(); ++row) {
    values.is_null(row) ? out.set_null(row) : set(out, row);
  }
  return out.finish();
}

Vector to_text(const Vector& values, const Settings& settings, MemoryPool* pool) {
  const TextPrinter print = text_printer(values.type());
  const bool is_interval = values.type().is_interval();
  std::string text;
  return map_values(values, TypeId::Text, pool, [&](VectorBuilder& out, uint32_t row) {
    text.clear();
    print(values, row, settings, text);
    // A plus sign says nothing in this style, and DuckDB's cast refuses it.
    if (is_interval) std::erase(text, '+');
    out.set_string(row, text);
  });
}

Vector to_leaf_type(const Vector& values, const StoredForm& form, const Settings& session,
                    MemoryPool* pool) {
  const Type type = values.type();
  if (form.note.spelled_type) return to_text(values, Settings(), pool);
  if (form.leaf.is(TypeId::Text) && !type.is_text_like()) return to_text(values, session, pool);
  if (form.duration_unit) {
    const int64_t per_day = type.has_nanoseconds() ? Nanos::per_day : Micros::per_day;
    return map_values(values, form.leaf, pool, [&](VectorBuilder& out, uint32_t row) {
      const auto interval = values.at<Interval>(row);
      out.set(row, interval.days * per_day + interval.ticks);
    });
  }
  if (type.is(TypeId::Numeric) && !type.is_fixed_numeric()) {
    return map_values(values, form.leaf, pool, [&](VectorBuilder& out, uint32_t row) {
      set_numeric(out, row, numeric_at(values, row));
    });
  }
  return values.retyped(form.leaf);
}

StoredEntries list_entries(const Vector& arrays, MemoryPool* pool) {
  StoredEntries entries{{}, PodArray<uint8_t>(pool), PodArray<uint8_t>(pool)};
  for (uint32_t row = 0; row < arrays.size(); ++row) {
    const uint32_t size = arrays.is_null(row) ? 0 : ArrayReader(arrays, row).size();
    entries.repetitions.push_back(0);
    if (size > 1) std::fill_n(entries.repetitions.extend(size - 1), size - 1, 1);
  }
  ASOFDB_CHECK(entries.repetitions.size() < null_row);
  entries.definitions.resize(entries.repetitions.size());
  VectorBuilder out(arrays.type().element(), entries.definitions.size(), pool);
  for (uint32_t row = 0, entry = 0; row < arrays.size(); ++row) {
    const ArrayReader array(arrays.is_null(row) ? "" : arrays.string_at(row), out.type());
    for (uint32_t i = 0; i < array.size(); ++i, ++entry) {
      array.copy_to(out, entry, i);
      entries.definitions[entry] =
          array.is_null(i) ? list_level::null_element : list_level::element;
    }
    if (array.size() > 0) continue;
    out.set_null(entry);
    entries.definitions[entry++] =
        arrays.is_null(row) ? list_level::null_list : list_level::empty_list;
  }
  entries.values = out.finish();
  return entries;
}

template <typename T, typename Convert>
void append_converted(const Vector& values, Rows rows, std::string& out, Convert convert) {
  constexpr size_t width = sizeof(convert(T{}));
  const Vector flat = values.flattened();
  const T* slots = flat.values<T>();
  out.resize(out.size() + rows.size() * width);
  char* next = out.data() + out.size() - rows.size() * width;
  for (const uint32_t row : rows) {
    const auto stored = convert(slots[row]);
    std::memcpy(std::exchange(next, next + width), &stored, width);
  }
}

template <typename T, typename Stored = T>
void append_number(const Vector& values, Rows rows, std::string& out) {
  append_converted<T>(values, rows, out, [](T value) { return Stored{value}; });
}

template <typename T, int64_t unix_epoch>
void append_since_1970(const Vector& values, Rows rows, std::string& out) {
  append_converted<T>(values, rows, out, [](T value) {
    constexpr T greatest = std::numeric_limits<T>::max();
    T stored = value == greatest ? greatest : -greatest;
    if (value != greatest && value != std::numeric_limits<T>::min() &&
        __builtin_sub_overflow(value, unix_epoch, &stored)) {
      throw SqlError(SqlState::DatetimeFieldOverflow, "timestamp is too late for Parquet");
    }
    return stored;
  });
}

void append_wide_decimal(const Vector& values, Rows rows, std::string& out) {
  append_converted<Int128>(values, rows, out, unaligned::byte_swapped<Int128>);
}

void append_uuid(const Vector& values, Rows rows, std::string& out) {
  append_converted<UInt128>(values, rows, out, [](UInt128 value) {
    return unaligned::byte_swapped(value ^ UInt128{1} << 127);
  });
}

void append_string(const Vector& values, Rows rows, std::string& out) {
  for (const uint32_t row : rows) out += values.string_at(row);
}

}  // namespace

std::vector<SchemaElement> OutputColumn::schema() const {
  SchemaElement leaf = schema_element(form.is_list ? "element" : name, Repetition::Optional);
  leaf.__set_type(physical_type_for(form.leaf.layout()));
  if (leaf.type == PhysicalType::FixedByteArray) leaf.__set_type_length(sizeof(Int128));
  annotate(form.leaf, leaf);
  if (!form.is_list) return {leaf};
  SchemaElement list = schema_element(name, Repetition::Optional);
  list.__set_child_count(1);
  list.__set_converted_type(ConvertedType::List);
  list.__isset.logical_type = true;
  list.logical_type.__set_list_group({});
  SchemaElement repeated = schema_element("list", Repetition::Repeated);
  repeated.__set_child_count(1);
  return {list, repeated, leaf};
}

StoredEntries OutputColumn::to_stored(const Vector& values, const Settings& settings,
                                      MemoryPool* pool) const {
  StoredEntries entries = form.is_list ? list_entries(values, pool) : StoredEntries{values};
  entries.values = to_leaf_type(entries.values, form, settings, pool);
  return entries;
}

OutputColumn::Appender OutputColumn::appender() const {
  switch (form.leaf.id) {
    case TypeId::Bool: return append_number<int8_t>;
    case TypeId::Int2: return append_number<int16_t, int32_t>;
    case TypeId::Int4:
    case TypeId::Float4: return append_number<int32_t>;
    case TypeId::Int8:
    case TypeId::Time:
    case TypeId::Float8: return append_number<int64_t>;
    case TypeId::Date: return append_since_1970<int32_t, unix_epoch_days>;
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return append_since_1970<int64_t, unix_epoch_micros>;
    case TypeId::TimestampNs:
    case TypeId::TimestampTzNs: return append_since_1970<int64_t, 0>;
    case TypeId::Numeric:
      return form.leaf.layout() == Layout::I64 ? append_number<int64_t> : append_wide_decimal;
    case TypeId::Uuid: return append_uuid;
    default: return append_string;
  }
}

void describe_columns(std::span<const OutputColumn> columns, Footer& footer) {
  SchemaElement& root = footer.schema.emplace_back();
  root.name = "schema";
  root.__set_child_count(static_cast<int32_t>(columns.size()));
  std::unordered_map<std::string, ClockUnit> durations;
  for (const OutputColumn& column : columns) {
    for (SchemaElement& element : column.schema()) footer.schema.push_back(std::move(element));
    add_type_note(column.name, column.form.note, footer);
    if (column.form.duration_unit) durations.emplace(column.name, *column.form.duration_unit);
  }
  if (!durations.empty()) add_arrow_schema(durations, footer);
  ColumnOrder order;
  order.__set_by_type({});
  footer.__set_column_orders(std::vector(columns.size(), order));
}

}  // namespace asofdb::parquet
