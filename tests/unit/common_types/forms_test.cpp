#include <gtest/gtest.h>

#include "common/error.h"
#include "common/types/binary_form.h"
#include "common/types/datetime/time_zone.h"
#include "common/types/scalars/byte_text.h"
#include "common/types/text_form.h"
#include "tests/unit/common_types/random_values.h"

namespace asofdb {
namespace {

TEST(Forms, EveryTypeReadsBackWhatItWrites) {
  std::mt19937_64 random(1);
  const TimeZonePtr zones[] = {utc_time_zone(), find_time_zone("America/St_Johns")};
  for (const Type type : sample_types()) {
    for (int i = 0; i < 400; ++i) {
      const Settings settings{.time_zone = zones[i % 2],
                              .date_order = static_cast<DateOrder>(i % 3),
                              .interval_style = static_cast<IntervalStyle>(i % 4),
                              .bytea_as_escapes = i % 2 == 0};
      const Value value = random_value(type, random);
      const std::string text = print_value(value, settings);
      SCOPED_TRACE(type.name() + " " + text);
      ASSERT_TRUE(parse_value(text, type, settings) == value);
      ASSERT_TRUE(parse_binary_value(print_binary_value(value, {}), type, {}) == value);
    }
  }
}

// The bytes are those of PostgreSQL's send functions.
TEST(Forms, BinaryFormsArePostgreSQLs) {
  const struct {
    const char* type;
    const char* text;
    const char* hex;
  } cases[] = {
      {"numeric", "0.00", "0000000000000002"},
      {"numeric", "-12345.678", "0003000140000003000109291a7c"},
      {"numeric", "100000000", "00010002000000000001"},
      {"numeric", "0.00001", "0001fffe0000000503e8"},
      {"numeric", "NaN", "00000000c0000000"},
      {"float4", "1.5", "3fc00000"},
      {"oid", "4294967295", "ffffffff"},
      {"date", "1999-12-31", "ffffffff"},
      {"timestamptz", "2001-02-03 04:05:06+07", "00001f581130e480"},
      {"interval", "1 mon 2 days 3 s", "00000000002dc6c00000000200000001"},
      {"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc999c0b4ef8bb6d6bb9bd380a11"},
      {"jsonb", "[1]", "015b315d"},
      {"_int2", "[0:1]={7,NULL}", "0000000100000001000000150000000200000000000000020007ffffffff"},
      {"_text", "{}", "000000000000000000000019"},
  };
  for (const auto& [type, text, hex] : cases) {
    const Value value = parse_value(text, Type::from_name(type).value(), Settings());
    EXPECT_EQ(print_binary_value(value, {}), parse_bytea(std::string("\\x") + hex)) << text;
  }
}

// Whatever is accepted must be a value that prints as text which reads back.
TEST(Forms, DamagedInputIsRefusedOrValid) {
  std::mt19937_64 random(2);
  const Settings settings;
  for (const Type type : sample_types()) {
    for (int i = 0; i < 200; ++i) {
      const bool is_binary = i % 2 == 0;
      const Value original = random_value(type, random);
      std::string input =
          is_binary ? print_binary_value(original, {}) : print_value(original, settings);
      if (random() % 4 == 0) {
        input.resize(random() % (input.size() + 1));
      } else if (!input.empty()) {
        const size_t position = random() % input.size();
        input[position] = static_cast<char>(is_binary ? random() : ' ' + random() % 95);
      }
      std::string text;
      try {
        if (!is_binary) check_utf8(input);
        text = print_value(
            is_binary ? parse_binary_value(input, type, {}) : parse_value(input, type, settings),
            settings);
      } catch (const SqlError& error) {
        ASSERT_NE(error.state(), SqlState::InternalError) << input;
        continue;
      }
      ASSERT_EQ(print_value(parse_value(text, type, settings), settings), text);
    }
  }
}

TEST(Forms, RefusesInvalidUtf8) {
  check_utf8("plain text, then ä, € and 😀");
  for (const std::string_view bad : {std::string_view("12345678\0"
                                                      "2345678",
                                                      16),
                                     {"\x80"},
                                     {"abc\xc3"},
                                     {"\xc0\xaf"},
                                     {"\xed\xa0\x80"},
                                     {"\xf4\x90\x80\x80"}}) {
    EXPECT_THROW(check_utf8(bad), SqlError);
  }
}

}  // namespace
}  // namespace asofdb
