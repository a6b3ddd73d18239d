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

Vector timestamps_to_char(const ScalarCall& call) {
  const TimeZone* zone = zone_for(call.args[0].type(), call);
  TextMemo<TimePicture> pictures;
  std::string text;
  return map_rows(call, [&](int64_t timestamp, std::string_view picture) -> TextOrNull {
    if (picture.empty() || !is_finite_timestamp(timestamp)) return std::nullopt;
    text.clear();
    format_timestamp(pictures.get(picture, parse_time_picture), timestamp, zone, text);
    return text;
  });
}

Vector intervals_to_char(const ScalarCall& call) {
  TextMemo<TimePicture> pictures;
  std::string text;
  return map_rows(call, [&](Interval interval, std::string_view picture) -> TextOrNull {
    if (picture.empty()) return std::nullopt;
    text.clear();
    format_interval(pictures.get(picture, parse_time_picture), interval, text);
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

Vector texts_to_timestamp(const ScalarCall& call) {
  TextMemo<TimePicture> pictures;
  return map_rows(call, [&](std::string_view text, std::string_view picture) {
    return scan_timestamp(pictures.get(picture, parse_time_picture), text, session_zone(call));
  });
}

}  // namespace

void register_formatting_functions(FunctionRegistry& registry) {
  constexpr TypeId text = TypeId::Text;
  const std::pair<ParamType, Vector (*)(const ScalarCall&)> printers[] = {
      {TypeId::Timestamp, timestamps_to_char}, {TypeId::TimestampTz, timestamps_to_char},
      {TypeId::Interval, intervals_to_char},   {TypeId::Int4, numerics_to_char},
      {TypeId::Int8, numerics_to_char},        {Pseudo::AnyNumeric, numerics_to_char},
      {TypeId::Float4, floats_to_char<float>}, {TypeId::Float8, floats_to_char<double>},
  };
  for (const auto& [type, kernel] : printers) {
    registry.add_kernel("to_char", {{type, text}, text}, kernel).function.volatility =
        volatility_of(type.type.id);
  }
  registry.add_kernel("to_number", {{text, text}, TypeId::Numeric}, texts_to_number);
  registry.add_kernel("to_date", {{text, text}, TypeId::Date}, texts_to_date);
  registry.add_kernel("to_timestamp", {{text, text}, TypeId::TimestampTz}, texts_to_timestamp)
      .stable();
}

}  // namespace asofdb
