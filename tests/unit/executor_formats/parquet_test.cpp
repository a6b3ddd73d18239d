#include <gtest/gtest.h>

#include <random>

#include "common/types/text_form.h"
#include "tests/unit/executor_formats/harness.h"

namespace asofdb::formats_test {
namespace {

// tests/data/parquet/make_samples.py makes these.
std::string sample_path(std::string_view name) {
  return fmt::format("tests/data/parquet/{}.parquet", name);
}

std::string read_parquet_at(const std::string& path, const NamedTexts& options = {},
                            const ReadOptions& read = {}) {
  return text_or_error([&] {
    return rows_as_text(read_batches(*bind_function("read_parquet", path, options), read));
  });
}

TEST(Parquet, ReadsEveryWritersEncodings) {
  std::string expected;
  for (int i = 0; i < 150; ++i) {
    expected += i % 7 == 3 ? "~|~|~|~|~\n"
                           : fmt::format("{}|{}|name {}|{}|2024-01-01 00:{:02}:{:02}\n",
                                         int64_t{i} * i * 1000003 - 50, i / 4.0, i % 10,
                                         i % 3 == 0 ? "t" : "f", i / 60, i % 60);
  }
  for (const char* name : {"pandas", "polars", "duckdb", "delta_gzip", "plain_lz4_int96"}) {
    EXPECT_EQ(read_parquet_at(sample_path(name)), expected) << name;
    EXPECT_EQ(read_parquet_at(sample_path(name), {}, {7}), expected) << name;
  }
}

TEST(Parquet, MapsTypes) {
  const std::string path = sample_path("types");
  EXPECT_EQ(
      columns_as_text(*bind_function("read_parquet", path)),
      "tiny int2, list _int4, u32 int8, u64 numeric, real float4, small numeric, wide numeric, "
      "day date, clock time, zoned timestamptz, blob bytea, id uuid, span interval");
  EXPECT_EQ(
      read_parquet_at(path),
      "-8|{1,2}|4294967295|18446744073709551615|1.5|-1.25|-12345678901234567890.123|-infinity|"
      "23:59:59.5|1969-12-31 23:00:00+00|\\x00ff|80000000-0000-0000-0000-0000000000ff|"
      "1 mon 2 days 00:00:03\n");
}

TEST(Parquet, KeepsNanosecondsUnlessAsked) {
  const std::string path = sample_path("nanoseconds");
  EXPECT_EQ(read_parquet_at(path),
            "1969-12-31 23:59:59.999999999\n1970-01-01 00:00:00.000001999\n");
  EXPECT_EQ(read_parquet_at(path, {{"nanoseconds", "bigint"}}), "-1\n1999\n");
  EXPECT_EQ(read_parquet_at(path, {{"nanoseconds", "truncate"}}),
            "1969-12-31 23:59:59.999999\n1970-01-01 00:00:00.000001\n");
}

// One column "v" with the values that `texts` spell, of which "~" is NULL, a row in each batch.
std::string parquet_of(Type type, const std::vector<std::string>& texts,
                       const char* compression = "snappy") {
  std::vector<Batch> batches;
  for (const std::string& text : texts) {
    const Value value = text == "~" ? Value::null(type) : parse_value(text, type, Settings());
    batches.push_back({{Vector::constant(value, 1)}, 1});
  }
  const std::vector<NamedType> columns = {{"v", type}};
  const NamedTexts options = {{"format", "parquet"}, {"compression", compression}};
  return write_batches(columns, copy_options(options, CopyDirection::To, columns), batches, 1);
}

TEST(Parquet, CopiesEveryTypeOutAndBackIn) {
  const std::pair<Type, std::vector<std::string>> columns[] = {
      {TypeId::Bool, {"t", "~", "f", "t"}},
      {TypeId::Int2, {"-32768", "32767"}},
      {TypeId::Int4, {"~", "~"}},
      {TypeId::Int8, {}},
      {TypeId::Float4, {"-0", "NaN", "1.1"}},
      {TypeId::Float8, {"-Infinity", "1e-300"}},
      {Type::fixed_numeric(5, 2), {"-999.99", "0.10"}},
      {Type::fixed_numeric(38, 1), {"-9999999999999999999999999999999999999.9", "~"}},
      {TypeId::Numeric, {"1.250", "-7.001"}},
      {TypeId::Text, {"", "", "", "", "~", "", "", "é", "", ""}},
      {TypeId::Bytea, {"\\x00ff"}},
      {TypeId::Date, {"-infinity", "infinity", "0001-01-01 BC"}},
      {TypeId::Time, {"24:00:00"}},
      {TypeId::Timestamp, {"-infinity", "1969-12-31 23:59:59.999999"}},
      {TypeId::TimestampTz, {"infinity", "2024-01-01 00:00:00+00"}},
      {TypeId::Interval, {"-1 mons +00:00:00.000001"}},
      {TypeId::TimestampNs, {"-infinity", "1678-01-01 00:00:00.000000001"}},
      {TypeId::TimestampTzNs, {"infinity", "2261-12-31 23:59:59.999999999+00"}},
      {TypeId::Interval, {"-26:00:00", "~", "2562047788:00:54.775807"}},
      {TypeId::Interval, {"-2 days -01:00:00", "23:59:59.999999", "1 day"}},
      {TypeId::Interval, {"1 day", "24:00:00"}},
      {TypeId::Interval, {"1 day -00:00:01", "2147483647 days"}},
      {TypeId::IntervalNs, {"1 day 00:00:00.000000001"}},
      {TypeId::IntervalNs, {"1 mon 00:00:00.000000001"}},
      {TypeId::Numeric, {"NaN", "-Infinity", "1.50", "0." + std::string(60, '3')}},
      {Type::fixed_numeric(5, 2), {"NaN", "0.10"}},
      {Type(TypeId::Text).array_of(), {"{}", "~", "{\"\",NULL,\"NULL\"}"}},
      {Type(TypeId::Interval).array_of(), {"{\"1 day\",NULL}", "{-01:00:00}"}},
      {Type(TypeId::Interval).array_of(), {"{\"1 mon\"}"}},
      {Type(TypeId::TimestampNs).array_of(), {"[0:0]={\"2024-01-01 00:00:00.000000001\"}"}},
      {TypeId::Uuid, {"ffffffff-0000-0000-0000-000000000001"}},
      {TypeId::Jsonb, {"{\"a\": 1}"}},
      {Type(TypeId::Int4).array_of(), {"{1,NULL}"}},
  };
  const char* compressions[] = {"none", "snappy", "gzip", "zstd"};
  size_t turn = 0;
  for (const auto& [type, texts] : columns) {
    CopyTarget target{"t", {{"v", type}}};
    target.options.format = CopyFormat::Parquet;
    std::string expected;
    for (const std::string& text : texts) expected += text + "\n";
    const std::string bytes = parquet_of(type, texts, compressions[turn++ % 4]);
    EXPECT_EQ(rows_as_text(read_batches(*copy_from_input(target, input_of(bytes, 50)))), expected);
  }
}

TEST(Parquet, CopyMatchesColumnsByNameInAnyCaseOrElseByPosition) {
  CopyOptions options;
  options.format = CopyFormat::Parquet;
  const Batch row{{Vector::constant(Value::int8(1), 1), Vector::constant(Value::int8(2), 1)}, 1};
  const auto copy = [&](const char* first, const char* second) {
    const std::string bytes =
        write_batches({{first, TypeId::Int8}, {second, TypeId::Int8}}, options, {row});
    CopyTarget target{"t", {{"ask", TypeId::Int8}, {"bid", TypeId::Int8}}};
    target.options = options;
    return text_or_error(
        [&] { return rows_as_text(read_batches(*copy_from_input(target, input_of(bytes, 50)))); });
  };
  EXPECT_EQ(copy("bid", "ask"), "2|1\n");
  EXPECT_EQ(copy("Bid", "ASK"), "2|1\n");
  EXPECT_EQ(copy("x", "y"), "1|2\n");
  EXPECT_TRUE(copy("Ask", "y").starts_with("22P04"));
  EXPECT_TRUE(copy("Bid", "y").starts_with("22P04"));
}

TEST(Parquet, WritesEarlierRowGroupsAgainForALateValue) {
  const TemporaryFolder folder;
  const auto check = [&](Type type, const char* first, const char* last, const char* first_read) {
    std::vector<std::string> texts(130, first);
    texts.emplace_back(last);
    std::string expected;
    for (int i = 0; i < 130; ++i) expected += fmt::format("{}\n", first_read);
    const std::string path = folder.write("f.parquet", parquet_of(type, texts));
    EXPECT_EQ(read_parquet_at(path), expected + last + "\n");
    EXPECT_EQ(bind_function("read_parquet", path)->columns()[0].type.oid(), type.oid());
  };
  check(TypeId::Numeric, "1.5", "1.25", "1.50");
  check(TypeId::Numeric, "0.001", "10000000000000000000000000000000000000", "0.001");
  check(Type::fixed_numeric(20, 1), "1.5", "NaN", "1.5");
  check(TypeId::Interval, "01:00:00", "1 day", "01:00:00");
  check(TypeId::Interval, "25:00:00", "1 day", "25:00:00");
  check(Type(TypeId::Int4).array_of(), "{1}", "[2:2]={1}", "{1}");
}

TEST(Parquet, SkipsRowGroupsByTheirStatistics) {
  const TemporaryFolder folder;
  std::vector<std::string> texts(64 * 3);
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = std::to_string(i);
  const auto rows_read = [&](CompareOp op, const Value& bound) {
    const Type type = bound.type();
    const ExprPtr hint = make_compare(op, make_column(0, type), make_constant(bound));
    const std::string path = folder.write("f.parquet", parquet_of(type, texts));
    return std::ranges::count(read_parquet_at(path, {}, {.hints = {hint}}), '\n');
  };
  EXPECT_EQ(rows_read(CompareOp::Equal, Value::int4(64)), 64);
  EXPECT_EQ(rows_read(CompareOp::GreaterEqual, Value::int4(127)), 128);
  EXPECT_EQ(rows_read(CompareOp::Less, Value::float8(64)), 64);
  // Other writers' bounds say nothing of NaN.
  EXPECT_EQ(rows_read(CompareOp::Greater, Value::float8(1000)), 192);
}

TEST(Parquet, DamagedFilesGiveRowsOrAnErrorOfTheirOwn) {
  const TemporaryFolder folder;
  std::mt19937 random(1);
  for (const char* name : {"duckdb", "delta_gzip", "plain_lz4_int96"}) {
    const std::string bytes = read_file(sample_path(name));
    for (int i = 0; i < 100; ++i) {
      std::string damaged = bytes;
      damaged[random() % bytes.size()] = static_cast<char>(random());
      EXPECT_FALSE(read_parquet_at(folder.write("f.parquet", damaged)).starts_with("XX000"));
    }
    const std::string cut = folder.write("f.parquet", bytes.substr(0, bytes.size() - 1));
    EXPECT_TRUE(read_parquet_at(cut).starts_with("22P04"));
  }
  std::string ours = parquet_of(TypeId::Text, {"abcdef"}, "none");
  ours[ours.find("abcdef")] = 'x';
  EXPECT_NE(read_parquet_at(folder.write("f.parquet", ours)).find("checksum"), std::string::npos);
}

}  // namespace
}  // namespace asofdb::formats_test
