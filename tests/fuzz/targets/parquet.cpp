// read_parquet, with and without filters on its statistics, and COPY FROM in Parquet format.

#include "common/types/bytes.h"
#include "common/vector/vector_builder.h"
#include "executor/formats/parquet/metadata.h"
#include "tests/fuzz/harness/fuzz_target.h"
#include "tests/fuzz/harness/inline_scheduler.h"
#include "tests/unit/common_types/random_values.h"
#include "tests/unit/executor_formats/crafted_parquet.h"
#include "tests/unit/executor_formats/harness.h"

namespace asofdb::fuzz {
namespace {

using namespace formats_test;

const std::string nanosecond_rules[] = {"truncate", "bigint", "refuse"};
const Type copy_targets[] = {TypeId::Text,        TypeId::Jsonb,    TypeId::Int4,
                             TypeId::Float4,      TypeId::Numeric,  Type(TypeId::TimestampTz, 3),
                             TypeId::TimestampNs, TypeId::Interval, Type(TypeId::Int2).array_of()};

// A few bytes may rightly stand for any number of rows.
ReadOptions bounded_read(Scheduler& scheduler) {
  return {.batch_rows = 50, .memory_limit = 8 << 20, .max_rows = 100, .scheduler = &scheduler};
}

std::vector<Batch> read_checked(const TableFunction& function, const ReadOptions& options) {
  std::vector<Batch> batches;
  accepts([&] { batches = read_batches(function, options); });
  require(is_utf8(rows_as_text(batches)), "values are UTF-8");
  return batches;
}

void read_column(const TableFunction& function, uint32_t column, Scheduler& scheduler) {
  ReadOptions options = bounded_read(scheduler);
  options.columns = {column};
  const std::vector<Batch> batches = read_checked(function, options);
  const Type type = function.columns()[column].type;
  if (batches.empty() || batches[0].columns[0].is_null(0) || !type.is_orderable()) return;
  options.hints = {make_compare(CompareOp::Equal, make_column(column, type),
                                make_constant(batches[0].columns[0].value_at(0)))};
  read_checked(function, options);
}

void copy_as(Type type, const std::vector<NamedType>& file_columns, std::string_view bytes,
             Scheduler& scheduler) {
  std::vector<NamedType> columns = file_columns;
  for (NamedType& column : columns) column.type = type;
  const CopyTarget target{"t", columns,
                          copy_options({{"format", "parquet"}}, CopyDirection::From, columns)};
  read_checked(*copy_from_input(target, input_of(std::string(bytes), 1000, &scheduler)),
               bounded_read(scheduler));
}

// Our writer gives each page a checksum, which would refuse every mutation. It is the fourth number
// of the page's header, and Thrift passes over it once it is marked as having 64 bits.
std::string without_page_checksums(std::string file) {
  constexpr char next_field_is_i64 = 0x16;
  constexpr size_t tail_bytes = sizeof(uint32_t) + parquet::magic.size();
  const size_t footer_bytes = unaligned::load<uint32_t>(file, file.size() - tail_bytes);
  std::string_view pages(file.data(), file.size() - tail_bytes - footer_bytes);
  for (pages.remove_prefix(parquet::magic.size()); !pages.empty();) {
    size_t field = pages.data() - file.data();
    for (int i = 0; i < 3; ++i) {
      for (++field; (file[field] & 0x80) != 0;) ++field;
      ++field;
    }
    file[field] = next_field_is_i64;
    parquet::PageHeader header;
    parquet::take_metadata(pages, header);
    ASOFDB_CHECK(!header.__isset.crc);
    pages.remove_prefix(header.compressed_size);
  }
  return file;
}

std::string file_of(Type type, const char* compression, std::mt19937_64& random) {
  // Repeats, so that there is a dictionary.
  std::vector<Value> values = {Value::null(type)};
  for (int i = 0; i < 3; ++i)
    values.insert(values.end(), 1 + random() % 9, random_value(type, random));
  const std::vector<NamedType> columns = {{"a", type}};
  const CopyOptions options = copy_options({{"format", "parquet"}, {"compression", compression}},
                                           CopyDirection::To, columns);
  const Batch rows{{vector_of(type, values)}, static_cast<uint32_t>(values.size())};
  return without_page_checksums(write_batches(columns, options, {rows}));
}

}  // namespace

void run(std::string_view bytes) {
  static const TemporaryFolder folder;
  Input input(bytes);
  const NamedTexts options = {{"nanoseconds", input.pick(nanosecond_rules)}};
  const uint8_t column = input.byte();
  const Type target = input.pick(copy_targets);
  const std::string path = folder.write("input.parquet", input.rest());
  std::shared_ptr<const TableFunction> function;
  if (!accepts([&] { function = bind_function("read_parquet", path, options); })) return;
  require(is_utf8(columns_as_text(*function)), "names are UTF-8");
  InlineScheduler scheduler;
  const std::vector<NamedType>& columns = function->columns();
  if (column < columns.size()) return read_column(*function, column, scheduler);
  if (column % 2 == 0) return copy_as(target, columns, input.rest(), scheduler);
  read_checked(*function, bounded_read(scheduler));
}

std::vector<std::string> seeds() {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator("tests/data/parquet")) {
    if (entry.path().extension() == ".parquet") files.push_back(read_file(entry.path()));
  }
  std::mt19937_64 random(1);
  for (const Type type : sample_types()) {
    // The writer refuses the very latest timestamps, and then others are drawn.
    const auto add_file = [&] { files.push_back(file_of(type, "none", random)); };
    for (bool is_done = false; !is_done;) is_done = accepts(add_file);
  }
  for (const auto& [file, rows] : legacy_nested_files()) files.push_back(file.bytes());
  for (const char* compression : {"snappy", "gzip", "zstd"}) {
    files.push_back(file_of(TypeId::Text, compression, random));
  }
  std::vector<std::string> seeds;
  for (const std::string& file : files) {
    for (const size_t column : {0, 254, 255}) {
      seeds.push_back(choices({random() % 3, column, random() % std::size(copy_targets)}) + file);
    }
  }
  return seeds;
}

}  // namespace asofdb::fuzz
