#include "functions/json/to_json.h"

#include "common/types/ascii.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/nested/array.h"
#include "common/types/nested/json.h"
#include "common/types/nested/record.h"
#include "common/types/text_form.h"
#include "functions/strings/characters.h"

namespace asofdb {
namespace {

void append_array_as_json(const ArrayReader& array, const Settings& settings, std::string& out,
                          std::string_view separator) {
  const Vector elements = array.elements();
  out += '[';
  for (uint32_t i = 0; i < elements.size(); ++i) {
    if (i > 0) append_checked(out, separator);
    append_as_json(elements, i, settings, out);
  }
  out += ']';
}

void append_record_as_json(std::string_view record, const Settings& settings, std::string& out,
                           std::string_view separator) {
  out += '{';
  std::string_view before;
  for (const RecordField& field : read_record(record)) {
    append_checked(out, std::exchange(before, separator));
    append_json_string(field.name, out);
    out += ':';
    append_as_json(Vector::constant(field.value, 1), 0, settings, out);
  }
  out += '}';
}

std::string scalar_text(const Vector& values, uint32_t row, const Settings& settings) {
  const Type type = values.type();
  if (type.is(TypeId::Bool)) return values.at<int8_t>(row) != 0 ? "true" : "false";
  std::string text;
  if (type.is_timestamp()) {
    const TimeZone* zone = type.is_timestamptz() ? settings.time_zone.get() : nullptr;
    dispatch_precision(type, [&]<typename P>(P) {
      append_iso8601_timestamp<P>(values.at<int64_t>(row), zone, text);
    });
  } else {
    text_printer(type)(values, row, settings, text);
  }
  return text;
}

bool is_json_type(Type type) {
  return type.is(TypeId::Json) || type.is(TypeId::Jsonb);
}

}  // namespace

void append_as_json(const Vector& values, uint32_t row, const Settings& settings, std::string& out,
                    std::string_view separator) {
  const Type type = values.type();
  if (values.is_null(row)) return append_checked(out, "null");
  if (has_array_form(type)) return append_array_as_json({values, row}, settings, out, separator);
  if (type.is(TypeId::Record)) {
    return append_record_as_json(values.string_at(row), settings, out, separator);
  }
  const std::string text = scalar_text(values, row, settings);
  // JSON has no numbers for NaN and the infinities, so those become strings.
  const bool is_bare = type.is(TypeId::Bool) || is_json_type(type) ||
                       (type.is_number() && ascii::is_digit(text.back()));
  is_bare ? append_checked(out, text) : append_json_string(text, out);
}

void append_as_json_key(const Vector& values, uint32_t row, const Settings& settings,
                        std::string& out) {
  const Type type = values.type();
  if (values.is_null(row))
    throw SqlError(SqlState::NullValueNotAllowed, "object key must not be null");
  if (has_array_form(type) || type.is(TypeId::Record) || is_json_type(type)) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "key value must be scalar, not array, composite, or json");
  }
  append_json_string(scalar_text(values, row, settings), out);
}

}  // namespace asofdb
