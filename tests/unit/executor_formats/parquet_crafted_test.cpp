// Parquet files that no current program writes: those of old writers, of faulty ones, and bombs.

#include <gtest/gtest.h>
#include <lz4.h>
#include <zstd.h>

#include "common/types/bytes.h"
#include "tests/unit/executor_formats/crafted_parquet.h"
#include "tests/unit/executor_formats/harness.h"

namespace asofdb::formats_test {
namespace {

using namespace parquet;

std::string read_crafted(const CraftedFile& file, const ReadOptions& options = {}) {
  const TemporaryFolder folder;
  const std::string path = folder.write("f.parquet", file.bytes());
  return text_or_error(
      [&] { return rows_as_text(read_batches(*bind_function("read_parquet", path), options)); });
}

std::string error_code_of(const CraftedFile& file) {
  return read_crafted(file).substr(0, 5);
}

CraftedFile numbers_file(const std::vector<int32_t>& values) {
  CraftedFile file(std::ssize(values), {crafted_leaf("v", Repetition::Required)});
  file.add_chunk({}, {}, values);
  return file;
}

TEST(CraftedParquet, ReadsEveryShapeOfListAndMap) {
  for (const auto& [file, expected] : legacy_nested_files()) {
    EXPECT_EQ(read_crafted(file), expected);
    EXPECT_EQ(read_crafted(file, {.batch_rows = 1}), expected);
  }
}

TEST(CraftedParquet, ReadsAListThatGoesOnInTheNextPage) {
  CraftedFile file(2, {crafted_leaf("v", Repetition::Repeated)});
  file.add_chunk({0, 1}, {1, 1}, {1, 2});
  file.add_page({1, 0}, {1, 1}, {3, 4});
  EXPECT_EQ(read_crafted(file, {.batch_rows = 1}), "{1,2,3}\n{4}\n");
}

TEST(CraftedParquet, RefusesLeavesThatDisagree) {
  CraftedFile file(
      1, {crafted_group("v", Repetition::Repeated, 2), crafted_leaf("a", Repetition::Required),
          crafted_leaf("b", Repetition::Required)});
  file.add_chunk({0, 1}, {1, 1}, {1, 2});
  file.add_chunk({0}, {1}, {3});
  EXPECT_EQ(error_code_of(file), "22P04");
}

std::string lz4_block(std::string_view bytes) {
  std::string out(LZ4_COMPRESSBOUND(bytes.size()), '\0');
  out.resize(LZ4_compress_default(bytes.data(), out.data(), bytes.size(), out.size()));
  return out;
}

std::string big_endian_size(std::string_view bytes) {
  std::string out;
  unaligned::append_big_endian<uint32_t>(out, bytes.size());
  return out;
}

std::string hadoop_stretch(const std::vector<std::string>& parts) {
  std::string all;
  std::string blocks;
  for (const std::string& part : parts) {
    all += part;
    blocks += big_endian_size(lz4_block(part)) + lz4_block(part);
  }
  return big_endian_size(all) + blocks;
}

TEST(CraftedParquet, ReadsBothOldLz4s) {
  CraftedFile file = numbers_file({1, 2, 3});
  const std::string plain = file.pages[0][0].second;
  file.chunk(0).codec = Codec::Lz4;
  const auto read_stored_as = [&](const std::string& stored) {
    file.pages[0][0].second = stored;
    return read_crafted(file);
  };
  EXPECT_EQ(read_stored_as(lz4_block(plain)), "1\n2\n3\n");
  EXPECT_EQ(read_stored_as(hadoop_stretch({plain})), "1\n2\n3\n");
  EXPECT_EQ(read_stored_as(hadoop_stretch({plain.substr(0, 2), plain.substr(2, 3)}) +
                           hadoop_stretch({plain.substr(5)})),
            "1\n2\n3\n");
  EXPECT_TRUE(read_stored_as(hadoop_stretch({plain.substr(1)})).starts_with("22P04"));
}

// Each file holds 1, and has statistics that deny it.
bool believes(const std::string& writer, const std::function<void(CraftedFile&)>& change) {
  CraftedFile file = numbers_file({1});
  file.footer.__set_created_by(writer);
  file.footer.__set_column_orders({ColumnOrder()});
  file.footer.column_orders[0].__set_by_type({});
  file.chunk(0).__isset.statistics = true;
  file.chunk(0).statistics.__set_min_value({"\5\0\0\0", 4});
  file.chunk(0).statistics.__set_max_value({"\7\0\0\0", 4});
  change(file);
  const TemporaryFolder folder;
  const auto function = bind_function("read_parquet", folder.write("f.parquet", file.bytes()));
  const Type type = function->columns()[0].type;
  const ExprPtr hint =
      make_compare(CompareOp::LessEqual, make_column(0, type),
                   make_constant(read_batches(*function)[0].columns[0].value_at(0)));
  return read_batches(*function, {.hints = {hint}}).empty();
}

TEST(CraftedParquet, BelievesOnlySoundStatistics) {
  const std::string proven = "parquet-mr version 1.13.1 (build 0)";
  EXPECT_TRUE(believes("", [](CraftedFile&) {}));
  EXPECT_FALSE(believes(proven, [](CraftedFile& file) { file.footer.column_orders.clear(); }));
  EXPECT_FALSE(believes(proven, [](CraftedFile& file) { file.footer.column_orders[0] = {}; }));
  EXPECT_FALSE(
      believes(proven, [](CraftedFile& file) { file.chunk(0).statistics.max_value[0] = 4; }));
  EXPECT_FALSE(
      believes(proven, [](CraftedFile& file) { file.chunk(0).statistics.min_value += '\0'; }));
  EXPECT_FALSE(
      believes(proven, [](CraftedFile& file) { file.chunk(0).statistics.is_min_exact = false; }));
}

TEST(CraftedParquet, BelievesOnlyProvenWritersAboutOtherOrdersAndNulls) {
  const auto as_unsigned = [](CraftedFile& file) {
    file.footer.schema[1].__set_converted_type(ConvertedType::UInt32);
  };
  const auto as_float = [](CraftedFile& file) {
    file.footer.schema[1].type = file.chunk(0).type = PhysicalType::Float;
  };
  const auto all_null = [](CraftedFile& file) {
    file.chunk(0).statistics = {};
    file.chunk(0).statistics.__set_null_count(1);
  };
  const std::pair<const char*, bool> writers[] = {{"parquet-cpp-arrow version 25.0.0", true},
                                                  {"parquet-cpp-arrow version 5.0.0", false},
                                                  {"parquet-cpp version 1.5.1-SNAPSHOT", false},
                                                  {"parquet-mr version 1.10.0 (build 0)", true},
                                                  {"parquet-mr version 1.9.0 (build 0)", false},
                                                  {"DuckDB version v1.5.1 (build 0)", true},
                                                  {"Polars", false},
                                                  {"", false}};
  for (const auto& [writer, is_proven] : writers) {
    EXPECT_EQ(believes(writer, as_unsigned), is_proven) << writer;
    EXPECT_EQ(believes(writer, as_float), is_proven) << writer;
    EXPECT_EQ(believes(writer, all_null), is_proven) << writer;
  }
  EXPECT_FALSE(believes(writers[0].first, [&](CraftedFile& file) {
    as_float(file);
    file.chunk(0).statistics.max_value = "\xff\xff\xff\x7f";
  }));
}

TEST(CraftedParquet, RefusesADecompressionBomb) {
  const std::string zeros(1 << 20, '\0');
  std::string frame(ZSTD_compressBound(zeros.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), zeros.data(), zeros.size(), 1));
  CraftedFile file = numbers_file({1});
  file.chunk(0).codec = Codec::Zstd;
  auto& [header, stored] = file.pages[0][0];
  stored.clear();
  for (int i = 0; i < 2000; ++i) stored += frame;
  EXPECT_EQ(error_code_of(file), "22P04");
  header.uncompressed_size = 2000 << 20;
  EXPECT_EQ(error_code_of(file), "53200");
}

TEST(CraftedParquet, RefusesAbsurdNesting) {
  const auto nested = [](int depth) {
    std::vector schema(depth, crafted_group("g", Repetition::Required, 1));
    schema.push_back(crafted_leaf("v", Repetition::Required));
    CraftedFile file(1, schema);
    file.add_chunk({}, {}, {1});
    return file;
  };
  EXPECT_TRUE(read_crafted(nested(255)).starts_with("{\"g\": {\"g\": "));
  EXPECT_EQ(error_code_of(nested(256)), "54000");
  EXPECT_EQ(error_code_of(nested(5000)), "54000");
}

TEST(CraftedParquet, RefusesAbsurdCounts) {
  const auto with_rows = [](int64_t rows) {
    CraftedFile file = numbers_file({1});
    file.footer.row_count = file.footer.row_groups[0].row_count = file.chunk(0).value_count = rows;
    return file;
  };
  EXPECT_EQ(error_code_of(with_rows(int64_t{1} << 60)), "54000");
  EXPECT_EQ(error_code_of(with_rows(INT32_MAX)), "22P04");

  CraftedFile dictionary = numbers_file({1});
  PageHeader& header = dictionary.pages[0][0].first;
  header.kind = PageKind::Dictionary;
  header.__isset.dictionary = true;
  header.dictionary.value_count = INT32_MAX;
  EXPECT_EQ(error_code_of(dictionary), "22P04");

  // One list of a thousand million NULLs, as runs of levels.
  CraftedFile list(1, {crafted_group("v", Repetition::Required, 1, ConvertedType::List),
                       crafted_group("list", Repetition::Repeated, 1),
                       crafted_leaf("element", Repetition::Optional)});
  list.add_chunk({0}, {1}, {});
  list.add_page({1}, {1}, {});
  const std::string run = std::string("\6\0\0\0", 4) + "\x80\x80\x80\x80\x08\1";
  list.pages[0][1].second = run + run;
  list.pages[0][1].first.data.value_count = 1 << 30;
  list.chunk(0).value_count = 1 + (1 << 30);
  EXPECT_TRUE(read_crafted(list, {.memory_limit = 8 << 20}).starts_with("53200"));
}

}  // namespace
}  // namespace asofdb::formats_test
