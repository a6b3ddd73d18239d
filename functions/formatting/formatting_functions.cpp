#include "functions/datetime/text_memo.h"
#include "functions/datetime/zones.h"
#include "functions/formatting/number_picture.h"
#include "functions/formatting/time_picture.h"
#include "functions/numeric/numeric_kernels.h"
#include "functions/registry/builtins.h"
#include "functions/registry/function_registry.h"

namespace asofdb {
namespace {

using TextOrNull = std::optional<std::string_view>;

template <typename P>
Vector timestamps_to_char(const ScalarCall& call) {
  const TimeZone* zone = zone_for(call.args[0].type(), call);
  TextMemo<TimePicture> pictures;
  std::string text;
  return map_rows(call, [&](int64_t timestamp, std::string_view picture) -> TextOrNull {
    if (picture.empty() || !is_finite_timestamp(timestamp)) return std::nullopt;
    text.clear();
    format_timestamp<P>(pictures.get(picture, parse_time_picture), timestamp, zone, text);
    return text;
  });
}

template <typename P>
Vector intervals_to_char(const ScalarCall& call) {
  TextMemo<TimePicture> pictures;
  std::string text;
  return map_rows(call, [&](Interval interval, std::string_view picture) -> TextOrNull {
    if (picture.empty()) return std::nullopt;
    text.clear();
    format_interval<P>(pictures.get(picture, parse_time_picture), interval, text);
    return text;
  });
}

Vector numerics_to_char(const ScalarCall& call) {
  TextMemo<NumberPicture> pictures;
  return numeric_row_kernel([&](const ScalarCall&, uint32_t row) {
    return format_number(pictures.get(call.args[1].string_at(row), NumberPicture::parse),
                         numeric_at(call.args[0], row));
  })(call);
}

template <typename T>
Vector floats_to_char(const ScalarCall& call) {
  TextMemo<NumberPicture> pictures;
  return map_rows(call, [&](T value, std::string_view picture) {
    return format_number(pictures.get(picture, NumberPicture::parse), value);
  });
}

Vector texts_to_number(const ScalarCall& call) {
  TextMemo<NumberPicture> pictures;
  return map_rows(call,
                  [&](std::string_view text, std::string_view picture) -> std::optional<Numeric> {
                    if (picture.empty()) return std::nullopt;
                    return scan_number(pictures.get(picture, NumberPicture::parse), text);
                  });
}

Vector texts_to_date(const ScalarCall& call) {
  TextMemo<TimePicture> pictures;
  return map_rows(call, [&](std::string_view text, std::string_view picture) {
    return scan_date(pictures.get(picture, parse_time_picture), text);
  });
}

template <typename P>
Vector texts_to_timestamp(const ScalarCall& call) {
  TextMemo<TimePicture> pictures;
  return map_rows(call, [&](std::string_view text, std::string_view picture) {
    return scan_timestamp<P>(pictures.get(picture, parse_time_picture), text, session_zone(call));
  });
}

void bind_to_timestamp(BoundCall& call, ScalarFunction& function) {
  const Value* picture = call.constant(1);
  if (!picture || !has_nanosecond_field(parse_time_picture(picture->bytes()))) return;
  call.result = Nanos::timestamptz;
  function.kernel = texts_to_timestamp<Nanos>;
}

}  // namespace

void register_formatting_functions(FunctionRegistry& registry) {
  constexpr TypeId text = TypeId::Text;
  const std::pair<ParamType, Vector (*)(const ScalarCall&)> printers[] = {
      {Micros::timestamp, timestamps_to_char<Micros>},
      {Micros::timestamptz, timestamps_to_char<Micros>},
      {Micros::interval, intervals_to_char<Micros>},
      {Nanos::timestamp, timestamps_to_char<Nanos>},
      {Nanos::timestamptz, timestamps_to_char<Nanos>},
      {Nanos::interval, intervals_to_char<Nanos>},
      {TypeId::Int4, numerics_to_char},
      {TypeId::Int8, numerics_to_char},
      {Pseudo::AnyNumeric, numerics_to_char},
      {TypeId::Float4, floats_to_char<float>},
      {TypeId::Float8, floats_to_char<double>},
  };
  for (const auto& [type, kernel] : printers) {
    registry.add_kernel("to_char", {{type, text}, text}, kernel).function.volatility =
        volatility_of(type.type.id);
  }
  registry.add_kernel("to_number", {{text, text}, TypeId::Numeric}, texts_to_number);
  registry.add_kernel("to_date", {{text, text}, TypeId::Date}, texts_to_date);
  registry
      .add_kernel("to_timestamp", {{text, text}, TypeId::TimestampTz}, texts_to_timestamp<Micros>)
      .stable()
      .on_bind(bind_to_timestamp);
}

}  // namespace asofdb
