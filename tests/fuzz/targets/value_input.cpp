// The text and binary input of every type, time zones' names, and the format strings of to_date,
// to_timestamp, to_number and to_char. An accepted value must read back from what it prints.

#include <algorithm>
#include <optional>

#include "common/types/binary_form.h"
#include "common/types/comparable.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/time_zone.h"
#include "common/types/text_form.h"
#include "functions/formatting/number_picture.h"
#include "functions/formatting/time_picture.h"
#include "tests/fuzz/harness/fuzz_target.h"
#include "tests/unit/common_types/random_values.h"

namespace asofdb::fuzz {
namespace {

enum Mode : uint8_t { TextValue, BinaryValue, ZoneName, TimeFormat, NumberFormat, ModeCount };

std::vector<Type> list_input_types() {
  using enum TypeId;
  const auto numeric = [](int digits, int scale) {
    return Type::declared(Numeric, (digits << 16 | (scale & 0x7ff)) + 4);
  };
  constexpr int year_to_month = 0x0006ffff;
  constexpr int minute_to_second_2 = 0x18000002;
  constexpr int day_to_hour = 0x0408ffff;
  std::vector<Type> types = {numeric(5, 2),
                             numeric(18, 0),
                             numeric(38, 10),
                             numeric(3, -2),
                             numeric(2, 5),
                             {Varchar, 4 + 3},
                             {Bpchar, 4 + 3},
                             {Time, 0},
                             {Timestamp, 2},
                             {TimestampTz, 0},
                             {Interval, year_to_month},
                             {Interval, minute_to_second_2},
                             {Interval, day_to_hour}};
  for (const TypeInfo& info : all_types()) {
    types.emplace_back(info.id);
    if (info.array_oid != 0) types.push_back(types.back().array_of());
  }
  types.insert(types.end(), {TimestampNs, TimestampTzNs, IntervalNs, {TimestampNs, 7}});
  return types;
}

const std::vector<Type>& input_types() {
  static const std::vector<Type> types = list_input_types();
  return types;
}

Settings settings_of(uint8_t choice) {
  static const TimeZonePtr zones[] = {utc_time_zone(), find_time_zone("America/St_Johns"),
                                      find_time_zone("Pacific/Apia"), find_time_zone("UTC-3:30")};
  return {.time_zone = zones[choice & 3],
          .date_order = static_cast<DateOrder>((choice >> 2 & 3) % 3),
          .interval_style = static_cast<IntervalStyle>(choice >> 4 & 3),
          .bytea_as_escapes = (choice >> 6 & 1) != 0};
}

void check_reads_back(const Value& value, const Settings& settings) {
  const Type type = value.type();
  const std::string text = print_value(value, settings);
  require(is_utf8(text), "a value prints as UTF-8");
  std::optional<Value> again;
  accepts([&] { again = parse_value(text, type, settings); });
  require(again && print_value(*again, settings) == text,
          fmt::format("{} reads back from the text {}", type.declaration(), text));
  if (type.is_orderable()) {
    require(compare_values(value, *again) == 0, fmt::format("{} equals its text", text));
  }
  again.reset();
  accepts([&] { again = parse_binary_value(print_binary_value(value, {}), type, {}); });
  // The binary form has only microseconds.
  require(again == value || (again && type.has_nanoseconds()),
          fmt::format("{} reads back from its binary form", text));
}

void read_value(Input& input, bool is_binary, const Settings& settings) {
  const Type type = input.pick(input_types());
  const std::string_view bytes = input.rest();
  if (!is_binary && !is_utf8(bytes)) return;
  Value value;
  const auto parse = [&] {
    value = is_binary ? parse_binary_value(bytes, type, {}) : parse_value(bytes, type, settings);
  };
  if (accepts(parse)) check_reads_back(value, settings);
}

void read_zone_name(std::string_view name) {
  for (const auto find : {time_zone_for_setting, time_zone_for_conversion}) {
    Settings settings;
    if (!accepts([&] { settings.time_zone = find(name); })) continue;
    for (const int64_t instant : {int64_t{0}, 200 * micros_per_day, -99'999 * micros_per_day}) {
      settings.time_zone->to_instant(instant);
      print_value(Value::of(TypeId::TimestampTz, instant), settings);
    }
  }
}

void read_formatted_time(std::string_view format, std::string_view text, const Settings& settings) {
  const TimePicture picture = parse_time_picture(format);
  accepts([&] { require(is_date_in_range(scan_date(picture, text)), "to_date gives a date"); });
  int64_t timestamp = 0;
  accepts([&] { timestamp = scan_timestamp(picture, text, *settings.time_zone); });
  require(is_timestamp_in_range(timestamp), "to_timestamp gives a timestamp");
  std::string printed;
  accepts([&] { format_timestamp(picture, timestamp, settings.time_zone.get(), printed); });
  accepts([&] {
    format_interval(picture, parse_value(text, TypeId::Interval, settings).as<Interval>(), printed);
  });
  require(is_utf8(printed), "to_char prints UTF-8");
}

void read_formatted_number(std::string_view format, std::string_view text) {
  NumberPicture picture;
  if (!accepts([&] { picture = NumberPicture::parse(format); })) return;
  std::string printed;
  accepts([&] { printed += format_number(picture, scan_number(picture, text)); });
  accepts([&] { printed += format_number(picture, Numeric::parse(text)); });
  accepts([&] {
    printed += format_number(picture, parse_value(text, TypeId::Float8, {}).as<double>());
  });
  require(is_utf8(printed), "to_char prints UTF-8");
}

size_t number_of(Type type) {
  return std::ranges::find(input_types(), type) - input_types().begin();
}

void add_printed_values(std::vector<std::string>& seeds) {
  std::mt19937_64 random(1);
  for (const Type type : sample_types()) {
    if (type.is_fixed_numeric()) continue;
    for (int i = 0; i < 4; ++i) {
      const uint8_t settings = random();
      const Value value = random_value(type, random);
      seeds.push_back(choices({TextValue, settings, number_of(type)}) +
                      print_value(value, settings_of(settings)));
      seeds.push_back(choices({BinaryValue, settings, number_of(type)}) +
                      print_binary_value(value, {}));
    }
  }
}

// Spellings that no printer uses.
void add_other_spellings(std::vector<std::string>& seeds) {
  using enum TypeId;
  const std::pair<Type, std::string_view> spellings[] = {
      {TimestampTz, "Friday, January 8 1999 04:05:06.789 PM America/New_York BC"},
      {TimestampTz, "J2451187.5 pst"},
      {TimestampTz, "19990108T040506-0830"},
      {TimestampTz, "1/8/99 allballs z"},
      {Timestamp, "1999.008 24:00:00"},
      {Timestamp, "epoch"},
      {Date, "08-Jan-99"},
      {Date, "-infinity"},
      {Time, "T040506.5 am"},
      {Interval, "@ 1.5 millennium 2 centuries 3 decades 4 weeks 5 ms 6 microseconds ago"},
      {Interval, "P0001-02-03T04:05:06"},
      {Interval, "P1.5Y2M3W4DT5H6M7.8S"},
      {Interval, "-1-2 +3 -4:05:06.7"},
      {Numeric, " -12345.678e-3 "},
      {Float8, "-Infinity"},
      {Bool, " yes "},
      {Uuid, "{a0eebc99-9c0b4ef8-bb6d6bb9-bd380a11}"},
      {Char, R"(\201)"},
      {Bytea, R"(a\\b\001)"},
      {Json, R"({"a": [1e3, -0.5, true, null], "\ud83d\ude00\n": {}})"},
      {Jsonb, R"({"a": [1e3, -0.5, true, null], "\ud83d\ude00\n": {}, "a": 1})"},
      {Type(Text).array_of(), R"([-2:1]={ a\,b , "c\"d", NULL, "NULL"})"},
      {Int2Vector, "1 2 3"},
  };
  for (const auto& [type, text] : spellings) {
    for (size_t i = 0; i < input_types().size(); ++i) {
      if (input_types()[i].id != type.id || input_types()[i].is_array != type.is_array) continue;
      seeds.push_back(choices({TextValue, 0, i}).append(text));
    }
  }
}

void add_formatted_texts(std::vector<std::string>& seeds) {
  const std::tuple<Mode, std::string_view, std::string_view> cases[] = {
      {TimeFormat, "YYYY-MM-DD HH24:MI:SS.US TZH:TZM", "2001-02-03 04:05:06.789 -03:30"},
      {TimeFormat, "FXDay, FMDDth Month Y,YYY BC HH12 AM",
       "Monday   , 5th February  2,001 AD 04 PM"},
      {TimeFormat, R"(IYYY"W"IW-ID IDDD SSSSS FF3 MS)", "2001W05-6 034 14706 789 789"},
      {TimeFormat, "CC YY Q RM WW W D DDD Dy Mon", "21 01 1 II 05 1 7 034 Sat Feb"},
      {TimeFormat, "J TZ OF", "2451944"},
      {TimeFormat, "YYYY MM DD HH MI SS", "1 year 2 mons 3 days 04:05:06"},
      {NumberFormat, "S999G999D99L", "-12,345.67"},
      {NumberFormat, R"(FM0999.90PR"x"th)", "<12.5>"},
      {NumberFormat, "MI99V99 PL SG", "12.345"},
      {NumberFormat, "9.99EEEE", "1.5e30"},
      {NumberFormat, "RN", "1999"},
  };
  for (const auto& [mode, format, text] : cases) {
    seeds.push_back((choices({mode, 1}) + piece(format)).append(text));
  }
  for (const char* zone : {"europe/berlin", "PST", "-8.5", "<+03>-3:30:15", "INTERVAL '-08:00'"}) {
    seeds.push_back(choices({ZoneName, 0}) + zone);
  }
}

}  // namespace

void run(std::string_view bytes) {
  Input input(bytes);
  const auto mode = static_cast<Mode>(input.byte() % ModeCount);
  const Settings settings = settings_of(input.byte());
  if (mode == TextValue || mode == BinaryValue) {
    return read_value(input, mode == BinaryValue, settings);
  }
  const std::string_view format = mode == ZoneName ? "" : input.piece();
  if (!is_utf8(format) || !is_utf8(input.rest())) return;
  if (mode == ZoneName) return read_zone_name(input.rest());
  if (mode == TimeFormat) return read_formatted_time(format, input.rest(), settings);
  read_formatted_number(format, input.rest());
}

std::vector<std::string> seeds() {
  std::vector<std::string> seeds;
  add_printed_values(seeds);
  add_other_spellings(seeds);
  add_formatted_texts(seeds);
  return seeds;
}

}  // namespace asofdb::fuzz
