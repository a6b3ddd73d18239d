#include <gtest/gtest.h>

#include "tests/unit/executor_formats/harness.h"

namespace asofdb::formats_test {
namespace {

std::string read_csv_at(const std::string& path, const NamedTexts& options = {},
                        uint32_t batch_rows = max_batch_rows) {
  return text_or_error([&] {
    const auto function = bind_function("read_csv", path, options);
    return columns_as_text(*function) + "\n" + rows_as_text(read_batches(*function, {batch_rows}));
  });
}

std::string read_csv_of(std::string_view bytes, const NamedTexts& options = {},
                        uint32_t batch_rows = max_batch_rows) {
  const TemporaryFolder folder;
  return read_csv_at(folder.write("f.csv", bytes), options, batch_rows);
}

std::string as_utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(ReadCsv, GivesOneResultHoweverTheFileWasSaved) {
  const std::string clean = "name,day,price\nZoë,2024-01-05,1234.5\nBob,2024-02-15,-0.25\n";
  const std::u16string wide =
      u"name\tday\tprice\r\nZoë\t2024-01-05\t1234.5\r\nBob\t2024-02-15\t-0.25";
  const std::string saved[] = {
      clean,
      "\xef\xbb\xbf" + clean,
      "Prices\n\n" + clean,
      "Prices,,\n,,\n" + clean + ",,\n \n\n",
      "# Exported: 2024-03-01\n# Source: a, b\n" + clean,
      "sep=,\n" + clean,
      "name,day,price\r\n\r\nZoë,2024-01-05,1234.5\rBob,2024-02-15,-0.25",
      "name,day,price,\nZoë,2024-01-05,1234.5,\nBob,2024-02-15,-0.25,\n",
      "name,day,price\nZoë,2024-01-05,1234.5,\nBob,2024-02-15,-0.25,\n",
      "name, day, price\nZoë, 2024/01/05, 1.2345e3\n \"Bob\" , 2024/02/15, \u22120.25\n",
      "\"name\",\"day\",\"price\"\n\"Zoë\",\"1/5/2024\",\"1,234.5\"\nBob,2/15/24,-.25\n",
      "name;day;price\nZoë;05.01.2024;1.234,5\nBob;15.02.2024;-0,25\n",
      "name|day|price\nZoë|5 Jan 2024|1\u00a0234,5\nBob|February 15, 2024|-0,25\n",
      as_utf16(u"\ufeff" + wide, false),
      as_utf16(u"\ufeff" + wide, true),
  };
  for (const std::string& bytes : saved) {
    for (const uint32_t batch_rows : {max_batch_rows, 1U}) {
      EXPECT_EQ(read_csv_of(bytes, {}, batch_rows),
                "name text, day date, price float8\nZoë|2024-01-05|1234.5\nBob|2024-02-15|-0.25\n")
          << bytes;
    }
  }
}

struct CsvCase {
  std::string bytes;
  NamedTexts options;
  std::string expected;
};

const CsvCase csv_cases[] = {
    {"a,b,c,d,e\n1,TRUE,007,9223372036854775808,\nNA,false,8,1,\n",
     {},
     "a int8, b bool, c text, d numeric, e text\n1|t|007|9223372036854775808|~\n~|f|8|1|~\n"},
    {"a,b,c\n2024-01-05T01:02:03.5,2024-01-05 1:02 PM "
     "-05:00,9:30\n2024-01-06,2024-01-06,23:59:01\n",
     {},
     "a timestamp, b timestamptz, c time\n2024-01-05 01:02:03.5|2024-01-05 18:02:00+00|09:30:00\n"
     "2024-01-06 00:00:00|2024-01-06 00:00:00+00|23:59:01\n"},
    {"a,b,c\n9007199254740993,1700000000.123456789,1234567890123456768\n1.5,NaN,1e3\n",
     {},
     "a numeric, b numeric, c numeric\n9007199254740993|1700000000.123456789|1234567890123456768\n"
     "1.5|NaN|1000\n"},
    {"a;b\n9.007.199.254.740.993;x\n1,5;y\n", {}, "a numeric, b text\n9007199254740993|x\n1.5|y\n"},
    // Doubles, as programs print them.
    {"a,b,c,d\n0.30000000000000004,0.10000000000000001,1.000000000000000056e-01,9007199254740992\n"
     "1,1,1,1.5000000000000000000\n",
     {},
     "a float8, b float8, c float8, d float8\n0.30000000000000004|0.1|0.1|9.007199254740992e+15\n"
     "1|1|1|1.5\n"},
    {"a,b\n9007199254740993,0.1234567890123456789012345678901234567891\n1e42,1\n",
     {},
     "a numeric, b "
     "numeric\n9007199254740993|0."
     "1234567890123456789012345678901234567891\n1000000000000000000000000000000000000000000|1\n"},
    {"a\n9007199254740993\n", {{"types", "a float8"}}, "a float8\n9.007199254740992e+15\n"},
    {"1,x\n2,y\n", {}, "column1 int8, column2 text\n1|x\n2|y\n"},
    {"a,b\n", {}, "a text, b text\n"},
    {",a,a,a_2\n0,1,2,3\n", {}, "column1 int8, a int8, a_3 int8, a_2 int8\n0|1|2|3\n"},
    {"c,2020,2021\nDE,1,2\n", {{"header", "true"}}, "c text, 2020 int8, 2021 int8\nDE|1|2\n"},
    {"2020,2021\n1999,2005\n", {}, "column1 int8, column2 int8\n2020|2021\n1999|2005\n"},
    {"Prices, 2024\nsym,px\nA,1.5\n", {{"skip", "1"}}, "sym text, px float8\nA|1.5\n"},
    {"Prices, 2024\nsym,px\nA,1.5\n", {}, "sym text, px float8\nA|1.5\n"},
    {"Prices, by day\nsym,px\nA,1.5\n", {}, "sym text, px float8\nA|1.5\n"},
    {"a,b\nkg,m\n1,2\n3,4\n", {}, "a int8, b int8\n1|2\n3|4\n"},
    {"a\nZo\xeb\n", {{"encoding", "win1252"}}, "a text\nZoë\n"},
    {"a\n\x93\x8c\x8b\x9e\n", {{"encoding", "Shift_JIS"}}, "a text\n東京\n"},
    {"\xef\xbb\xbfZoë\n", {{"encoding", "latin1"}}, "Zoë text\n"},
    {as_utf16(u"a\nZoë\n", false), {{"encoding", "utf16le"}}, "a text\nZoë\n"},
    {"id,2023\n7,1.5\n", {}, "id int8, 2023 float8\n7|1.5\n"},
    {"v,ip,list\n1.2.10,192.168.100.200,\"1,2\"\n",
     {},
     "v text, ip text, list text\n1.2.10|192.168.100.200|1,2\n"},
    {"a,b\n5\" disk,\"two\nlines\"\n\"Weird\" Al, NA \n",
     {},
     "a text, b text\n5\" disk|two\nlines\n\"Weird\" Al| NA \n"},
    {"a,b\n\"say \\\"hi\\\"\",1\n", {}, "a text, b int8\nsay \"hi\"|1\n"},
    {"a,b\n\"\",1\n,2\n", {{"null_text", ""}}, "a text, b int8\n|1\n~|2\n"},
    {"a,b\n-,1\n5,-\n", {{"null_text", "-"}}, "a int8, b int8\n~|1\n5|~\n"},
    {"a;b\n01/02/2024;13/02/2024\n", {}, "a date, b date\n2024-02-01|2024-02-13\n"},
    {"a\n01/02/2024\n", {{"date_order", "mdy"}}, "a date\n2024-01-02\n"},
    {"a;b\n1.234;x\n", {{"decimal_mark", ","}}, "a int8, b text\n1234|x\n"},
    {"unit price,id\n1.50,7\n",
     {{"types", "unit price numeric, id text"}},
     "unit price numeric, id text\n1.50|7\n"},
    {"a,b\n1,2\n",
     {{"all_text", "true"}, {"header", "false"}},
     "column1 text, column2 text\na|b\n1|2\n"},
    {"a,b\n1\n,\n2,3\n",
     {{"null_padding", "true"}, {"keep_blank_rows", "true"}},
     "a int8, b int8\n1|~\n~|~\n2|3\n"},
    {"x,y\na,b\nkg,m\n1,2\nTotal,2\n",
     {{"skip", "1"}, {"header_rows", "2"}, {"comment", "Total"}},
     "a int8, b int8\n1|2\n"},
    {"t\n1970-01-01 00:00:01.000000009\n", {{"nanoseconds", "bigint"}}, "t int8\n1000000009\n"},
    {"t\n1970-01-01 00:00:01.000001999\n",
     {{"nanoseconds", "truncate"}},
     "t timestamp\n1970-01-01 00:00:01.000001\n"},
};

TEST(ReadCsv, DetectsTypesAndObeysOptions) {
  for (const CsvCase& test : csv_cases) {
    EXPECT_EQ(read_csv_of(test.bytes, test.options), test.expected) << test.bytes;
  }
}

TEST(ReadCsv, NamesTheCauseAndTheOptionRatherThanGuess) {
  struct Refusal {
    std::string bytes;
    std::vector<std::string> mentions;
  };
  const Refusal refusals[] = {
      {"a,b\n01/02/2024,1\n03/04/2024,2\n", {"22023", "\"01/02/2024\"", "line 2", "date_order"}},
      {"a;b\n1.234;x\n", {"22023", "\"1.234\"", "decimal_mark"}},
      {"a,b\n\"1,234\",x\n", {"22023", "\"1,234\"", "decimal_mark"}},
      {"price\n1,5\n2,5\n", {"22P04", "line 1", "delimiter"}},
      {"a,b,c\n1,2,3\n4,5\n", {"22P04", "line 3", "null_padding"}},
      {"a,b\n1,2\n3,4,5\n6,7\n", {"22P04", "line 3", "in quotes"}},
      {"a,b\n1,2\n3,\"x", {"22P04", "unterminated", "line 3"}},
      {"country,2020,2021\nDE,1,2\n", {"22P04", "line 1", "header => true"}},
      {"a,b\nx,1\ny,2\nTotal,3\n", {"22P04", "line 4", "footer_rows => 1"}},
      {"t\n00:00:01.000000009\n", {"22008", "line 2", "nanoseconds"}},
      {"a,b\né,1\n\xe9,2\n", {"22021", "line 3", "encoding"}},
      {as_utf16(u"a,b\n1,2\n", false), {"22021", "line 1", "encoding"}},
      {"\n \n", {"22P04", "is empty"}},
      {"PK\x03\x04", {"22P04", "zip"}},
      {"\x1f\x8b\x08", {"22P04", "could not decompress"}},
  };
  for (const Refusal& refusal : refusals) {
    const std::string result = read_csv_of(refusal.bytes);
    for (const std::string& mention : refusal.mentions) {
      EXPECT_NE(result.find(mention), std::string::npos) << mention << " in " << result;
    }
  }
  EXPECT_TRUE(
      read_csv_of("a\n", {{"sep", ";"}}).starts_with("22023 read_csv has no option \"sep\""));
  EXPECT_TRUE(read_csv_of("a\n", {{"types", "b text"}}).starts_with("42703"));
}

TEST(ReadCsv, MatchesTheColumnsOfSeveralFilesByName) {
  using namespace std::string_literals;
  const TemporaryFolder folder;
  folder.write("1.csv", "a,b\n1,x\n");
  folder.write("2.csv", "");
  folder.write("3.csv", "b;a\ny;2.5\n");
  // Two gzip members, "a,b\n" and "3,z\n".
  folder.write("4.csv.gz",
               "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x4b\xd4"
               "\x49\xe2\x02\x00\xc5\x10\x97\x24\x04\x00\x00\x00"
               "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x33\xd6"
               "\xa9\xe2\x02\x00\xb5\x4f\x88\xc7\x04\x00\x00\x00"s);
  EXPECT_EQ(read_csv_at(folder.path("*.csv*")), "a float8, b text\n1|x\n2.5|y\n3|z\n");
  folder.write("5.csv", "a,c\n1,2\n");
  EXPECT_EQ(read_csv_at(folder.path("*.csv")), "a float8, b text, c int8\n1|x|~\n2.5|y|~\n1|~|2\n");
  EXPECT_TRUE(read_csv_at(folder.path("*.tsv")).starts_with("58P01"));
}

TEST(ReadCsv, GivesThePiecesOfASplitFileItsHeader) {
  const TemporaryFolder folder;
  folder.write("xaa", "day,px\n2024-01-01,1.5\n");
  folder.write("xab", "2024-01-02,2.5\n");
  EXPECT_EQ(read_csv_at(folder.path("x*")),
            "day date, px float8\n2024-01-01|1.5\n2024-01-02|2.5\n");
}

TEST(ReadCsv, LetsAValuePastTheSampleChangeTheType) {
  // With this many files, each one's sample is its first chunk.
  const TemporaryFolder folder;
  for (int i = 1; i < 20; ++i) folder.write(fmt::format("{}.csv", i), "value,note\n");
  const std::string usual_late_and_read[][3] = {
      {"2024-01-05", "2024-01-05 12:00:00", "2024-01-05 12:00:00"},
      {"2024-01-05 12:00:00.5", "2024-01-05 12:00:00.000000001", "2024-01-05 12:00:00.000000001"},
      {"01/02/2024", "13/02/2024", "2024-02-13"},
      {"1.5", "9007199254740993", "9007199254740993"},
      {"1700000000123456789", "1.5", "1.5"},
      {"10001", "00501", "00501"},
      {"10001", "1.5", "1.5"},
      {"594918104", "12345E10", "12345E10"},
      {"", "1.50", "1.5"}};
  for (const auto& [usual, late, read] : usual_late_and_read) {
    std::string bytes = "value,note\n";
    for (int i = 0; i < 3000; ++i) bytes += usual + "," + std::string(100, 'x') + "\n";
    folder.write("0.csv", bytes + late + ",late\n");
    EXPECT_TRUE(read_csv_at(folder.path("*.csv")).ends_with("\n" + read + "|late\n")) << late;
  }
}

}  // namespace
}  // namespace asofdb::formats_test
