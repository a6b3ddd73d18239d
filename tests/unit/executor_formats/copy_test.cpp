#include <gtest/gtest.h>

#include <random>

#include "common/vector/vector_builder.h"
#include "tests/unit/executor_formats/harness.h"

namespace asofdb::formats_test {
namespace {

using namespace std::string_literals;

const std::vector<NamedType> number_and_text = {{"n", TypeId::Int4}, {"s", TypeId::Text}};
const NamedTexts as_csv = {{"format", "csv"}};
const NamedTexts as_binary = {{"format", "binary"}};
const std::string binary_header = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"s;
const std::string binary_row = "\0\2\0\0\0\4\0\0\0\7\0\0\0\2hi"s;

std::string copy_in(const std::string& bytes, const NamedTexts& options, size_t piece,
                    uint32_t batch_rows, const std::vector<NamedType>& columns = number_and_text) {
  return text_or_error([&] {
    const CopyTarget target{"t", columns, copy_options(options, CopyDirection::From, columns)};
    return rows_as_text(
        read_batches(*copy_from_input(target, input_of(bytes, piece)), {batch_rows}));
  });
}

struct CopyCase {
  std::string bytes;
  NamedTexts options;
  // The rows, or the start of the error.
  std::string expected;
};

// Rows, codes and messages are PostgreSQL's, but for the byte-order mark and the hints.
const CopyCase copy_cases[] = {
    {"", {}, ""},
    {"1\ta\n2\t\\N\n\\N\t", {}, "1|a\n2|~\n~|\n"},
    {"1\t\\\\N\\t\\101\\x42\\xg\\q\\\n\\\t\n", {}, "1|\\N\tABxgq\n\t\n"},
    {"1\ta\r\n2\tb\r\n", {}, "1|a\n2|b\n"},
    {"1\ta\r2\tb\r", {}, "1|a\n2|b\n"},
    {"\xef\xbb\xbf"
     "1\ta\n",
     {},
     "1|a\n"},
    {"1\ta\n\\.\nnot\tread\tat all\n", {}, "1|a\n"},
    {"1\ta\n\\.\n\x81", {{"encoding", "win1252"}}, "1|a\n"},
    {"1\t\x81\n\\.\n", {{"encoding", "win1252"}}, "22P05 character with byte sequence 0x81"},
    {"1\t\\\\.\n2\tb\\.\n3\tc\n", {}, "1|\\.\n2|b\n"},
    {"1\ta\\.b\n", {}, "22P04 end-of-copy marker corrupt"},
    {"1\ta\\\r\n2\tb\n", {}, "1|a\r\n2|b\n"},
    {"1\ta\r\n\\.\n2\tb\r\n", {}, "22P04 end-of-copy marker"},
    {"1\ta\n2\tb\r\n", {}, "22P04 literal carriage return found in data / COPY t, line 2"},
    {"1\ta\r\n2\tb\n", {}, "22P04 literal newline found in data / COPY t, line 2"},
    {"1\t\\377\n", {}, "22021 invalid byte sequence for encoding \"UTF8\": 0xff"},
    {"1\t\\0\n", {}, "22021 invalid byte sequence for encoding \"UTF8\": 0x00"},
    {"1\ta\tb\n", {}, "22P04 extra data after last expected column / COPY t, line 1: \"1\ta\tb\""},
    {"1\n", {}, "22P04 missing data for column \"s\" / COPY t, line 1: \"1\""},
    {"1,a\n",
     {},
     "22P02 invalid input syntax for type integer: \"1,a\" / COPY t, line 1, column n: \"1,a\" / "
     "If \",\" separates the line's values, use FORMAT csv."},
    {"1,\"a,\"\"b\"\"\r\nc\"\n,\"\"\n3,x\"y,\"z\n", as_csv, "1|a,\"b\"\r\nc\n~|\n3|xy,z\n"},
    {"1,\"\n\\.\n\"\n2,\\.\n\\.\n3,c\n", as_csv, "1|\n\\.\n\n2|\\.\n"},
    {"1,'a\\'b\\\\c\\d'\n", {{"format", "csv"}, {"quote", "'"}, {"escape", "\\"}}, "1|a'b\\c\\d\n"},
    {"NA,\"NA\"\n", {{"format", "csv"}, {"null", "NA"}}, "~|NA\n"},
    {"1,caf\xe9 \x80\n", {{"format", "csv"}, {"encoding", "WIN1252"}}, "1|café €\n"},
    {"n,s\n1,a\n", {{"format", "csv"}, {"header", "match"}}, "1|a\n"},
    {"n,x\n",
     {{"format", "csv"}, {"header", "match"}},
     "22P04 column name mismatch in header line field 2: got \"x\", expected \"s\""},
    {"1,\"a\n", as_csv, "22P04 unterminated CSV quoted field"},
    {"n,s\n1,a\n", as_csv,
     "22P02 invalid input syntax for type integer: \"n\" / COPY t, line 1, column n: \"n\" / "
     "If the first line names the columns, add HEADER."},
    {"1,\"a\nb\"\n2,b\n3,c\nNA,d\nalso bad\n5,e\nx,y\n", as_csv,
     "22P02 invalid input syntax for type integer: \"NA\" / COPY t, line 5, column n: \"NA\" / "
     "If \"NA\" stands for a missing value, add NULL 'NA'."},
    {"1,a\n2,caf\xe9\n", as_csv, "22021 invalid byte sequence for encoding \"UTF8\": 0xe9"},
    {binary_header + binary_row + binary_row + "\xff\xff", as_binary, "7|hi\n7|hi\n"},
    {binary_header + binary_row, as_binary, "7|hi\n"},
    {"1\ta\n", as_binary, "22P04 COPY file signature not recognized"},
    {binary_header + binary_row + "\0\3"s, as_binary,
     "22P04 row field count is 3, expected 2 / COPY t, line 2"},
    {binary_header + binary_row.substr(0, 15), as_binary, "22P04 unexpected EOF in COPY data"},
    {binary_header + "\0\2\xff\xff\xff\xfe"s, as_binary, "22P04 invalid field size"},
    {binary_header + "\xff\xff!", as_binary, "22P04 received copy data after EOF marker"},
};

TEST(CopyFrom, FollowsPostgresHoweverTheInputIsCut) {
  for (const CopyCase& test : copy_cases) {
    const bool is_error = !test.expected.empty() && !test.expected.ends_with('\n');
    for (const auto& [piece, batch_rows] : {std::pair(1000, 2048), {1, 1}, {3, 2}}) {
      const std::string result = copy_in(test.bytes, test.options, piece, batch_rows);
      EXPECT_EQ(is_error ? result.substr(0, test.expected.size()) : result, test.expected)
          << test.bytes;
    }
  }
}

std::vector<Batch> awkward_batches(size_t column_count, std::mt19937& random) {
  const std::string pieces[] = {",", "\t", "\n", "\r", "\"",  "'", "\\",
                                ".", "N",  "é",  " ",  "\\.", "x"};
  std::vector<Batch> batches(3, Batch{{}, 50});
  for (Batch& batch : batches) {
    while (batch.columns.size() < column_count) {
      VectorBuilder column(TypeId::Text, batch.size);
      for (uint32_t row = 0; row < batch.size; ++row) {
        std::string text;
        while (random() % 3 != 0) text += pieces[random() % std::size(pieces)];
        column.set_value(row, random() % 8 == 0 ? Value::null(TypeId::Text) : Value::text(text));
      }
      batch.columns.push_back(column.finish());
    }
  }
  return batches;
}

TEST(Copy, ReadsBackWhatItWrites) {
  const NamedTexts formats[] = {{},
                                {{"delimiter", ","}, {"header", "true"}},
                                as_csv,
                                {{"format", "csv"}, {"null", "N"}, {"encoding", "latin1"}},
                                {{"format", "csv"}, {"quote", "'"}, {"escape", "\\"}},
                                as_binary,
                                {{"format", "parquet"}}};
  std::mt19937 random(1);
  for (const NamedTexts& format : formats) {
    for (const size_t column_count : {1, 3}) {
      std::vector<NamedType> named(column_count, {"a,\"b", TypeId::Text});
      for (size_t i = 0; i < named.size(); ++i) named[i].name += std::to_string(i);
      const std::vector<Batch> batches = awkward_batches(column_count, random);
      const std::string bytes =
          write_batches(named, copy_options(format, CopyDirection::To, named), batches);
      EXPECT_EQ(copy_in(bytes, format, 7, 3, named), rows_as_text(batches));
    }
  }
}

}  // namespace
}  // namespace asofdb::formats_test
