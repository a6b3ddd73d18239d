// COPY FROM in text, CSV and binary format, and read_csv with its detection. The outcome must not
// depend on how the input is cut into messages and batches, and COPY must read back what it writes.

#include <optional>

#include "common/vector/vector_builder.h"
#include "tests/fuzz/harness/fuzz_target.h"
#include "tests/fuzz/harness/inline_scheduler.h"
#include "tests/unit/common_types/random_values.h"
#include "tests/unit/executor_formats/harness.h"

namespace asofdb::fuzz {
namespace {

using namespace formats_test;

const std::vector<NamedType> tables[] = {
    {{"a", TypeId::Text}},
    {{"a", TypeId::Int4}, {"b", TypeId::Text}},
    {{"a", TypeId::Timestamp}, {"b", Type::fixed_numeric(18, 4)}, {"c", TypeId::Bool}},
    {{"a", TypeId::Bytea}, {"b", Type(TypeId::Text).array_of()}, {"c", TypeId::Date}},
};

const NamedTexts copy_dialects[] = {
    {},
    {{"delimiter", "|"}, {"null", "\\?"}, {"header", "true"}},
    {{"format", "csv"}},
    {{"format", "csv"}, {"header", "true"}, {"delimiter", ";"}, {"null", "NA"}},
    {{"format", "csv"}, {"quote", "'"}, {"escape", "\\"}},
    {{"format", "csv"}, {"encoding", "win1252"}},
    {{"encoding", "latin1"}},
    {{"format", "binary"}},
};

// An input names up to three. Half of the choices name none, which leaves all to detection.
const std::pair<std::string, std::string> read_csv_options[] = {
    {"delimiter", ";"},
    {"quote", "'"},
    {"quote", ""},
    {"escape", "\\"},
    {"encoding", "utf16le"},
    {"encoding", "utf16be"},
    {"encoding", "win1252"},
    {"skip", "2"},
    {"header", "false"},
    {"header_rows", "2"},
    {"footer_rows", "1"},
    {"delimiter", " "},
    {"encoding", "shift_jis"},
    {"missing", "0, x"},
    {"comment", "#"},
    {"null_text", "-"},
    {"trim", "true"},
    {"decimal_mark", ","},
    {"date_order", "dmy"},
    {"nanoseconds", "truncate"},
    {"nanoseconds", "bigint"},
    {"types", "a numeric, b timestamptz"},
    {"all_text", "true"},
    {"detect_all", "true"},
    {"null_padding", "true"},
    {"keep_blank_rows", "true"},
};

// Nothing if the input is refused.
using Outcome = std::optional<std::vector<Batch>>;

std::optional<std::string> text_of(const Outcome& rows) {
  if (!rows) return std::nullopt;
  std::string text = rows_as_text(*rows);
  require(is_utf8(text), "values are UTF-8");
  return text;
}

Outcome read_rows(const TableFunction& function, uint32_t batch_rows, Scheduler& scheduler) {
  Outcome rows;
  accepts(
      [&] { rows = read_batches(function, {.batch_rows = batch_rows, .scheduler = &scheduler}); });
  return rows;
}

Outcome copy_in(const CopyTarget& target, std::string_view bytes, size_t message_bytes,
                uint32_t batch_rows) {
  InlineScheduler scheduler;
  const auto input = input_of(std::string(bytes), message_bytes, &scheduler);
  return read_rows(*copy_from_input(target, input), batch_rows, scheduler);
}

std::string copy_out(const CopyTarget& target, const NamedTexts& dialect,
                     const std::vector<Batch>& batches) {
  const auto encoder = make_copy_encoder(
      target.columns, copy_options(dialect, CopyDirection::To, target.columns), Settings());
  std::string bytes = encoder->header();
  std::vector<size_t> row_ends;
  for (const Batch& batch : batches) encoder->encode(batch, 0, bytes, row_ends);
  return bytes + encoder->trailer();
}

CopyTarget target_of(const std::vector<NamedType>& columns, const NamedTexts& dialect) {
  return {"t", columns, copy_options(dialect, CopyDirection::From, columns)};
}

void run_copy(Input& input) {
  const std::vector<NamedType>& columns = input.pick(tables);
  const NamedTexts& dialect = input.pick(copy_dialects);
  const size_t message_bytes = 1 + input.byte();
  const CopyTarget target = target_of(columns, dialect);
  const Outcome rows = copy_in(target, input.rest(), SIZE_MAX, max_batch_rows);
  const std::optional<std::string> text = text_of(rows);
  require(text == text_of(copy_in(target, input.rest(), message_bytes, 3)),
          "COPY does not depend on how its input is cut");
  std::string written;
  if (!rows || !accepts([&] { written = copy_out(target, dialect, *rows); })) return;
  require(text == text_of(copy_in(target, written, SIZE_MAX, max_batch_rows)),
          "COPY reads back what it writes");
}

void run_read_csv(Input& input) {
  static const TemporaryFolder folder;
  NamedTexts options;
  for (int i = 0; i < 3; ++i) {
    const size_t choice = input.byte() % (2 * std::size(read_csv_options));
    if (choice < std::size(read_csv_options)) options.push_back(read_csv_options[choice]);
  }
  const std::string path = folder.write("input.csv", input.rest());
  std::shared_ptr<const TableFunction> function;
  if (!accepts([&] { function = bind_function("read_csv", path, options); })) return;
  require(is_utf8(columns_as_text(*function)), "names are UTF-8");
  InlineScheduler scheduler;
  require(text_of(read_rows(*function, max_batch_rows, scheduler)) ==
              text_of(read_rows(*function, 3, scheduler)),
          "read_csv does not depend on the size of batches");
}

Batch random_rows(const std::vector<NamedType>& columns, std::mt19937_64& random) {
  Batch batch{{}, 5};
  for (const NamedType& column : columns) {
    std::vector<Value> values = {Value::null(column.type)};
    while (values.size() < batch.size) values.push_back(random_value(column.type, random));
    batch.columns.push_back(vector_of(column.type, values));
  }
  return batch;
}

// What COPY never writes.
constexpr std::string_view untidy_files[] = {
    "Report\n# made today\n\na;b;c\n1,5;31.12.2024;yes\n1.234,5;1.2.2024;no\n\nTotal;2\n",
    "sep=|\r\na|b\r\n 1 |12/31/24 4:05 PM\r\nN/A|1/2/24 0:00\r\n",
    ",x,x\nt,bid,ask\n2024-01-02T03:04:05.123456789Z,$1.50,\"1,000\"\n2024-01-02 03:04+01,(2),5%\n",
    "a\tb\tc\n007\t1e400\t99999999999999999999\n\"x\"\"y\"\t-inf\t12:30:00\n",
    "a  b   c\n1  2.5 a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11\n20240102  02-Jan-2024  \"q\\\"\"\n",
    "\xef\xbb\xbf\"a\",b\r\"x\ny\",caf\xc3\xa9\r",
    "TOA5,1\nt,a,b\nTS,m,s\n25.06.30 23:45,1,NAN\nt,a,b\n25.07.01 00:00,2,3\n\nEnd of log\n",
    "sym   bid   ask\n---   ---   ---\nA     1.5   2.5\nB           3.5\nC     4.5   5.5\n",
    "a,b\nFri Mar 14 09:00:00 CET 2025,\"open\n14MAR2025 09:00 GMT+0100,1 day 26:00:00\n",
    "a,b\ncaf\xe9,\x80\n",
    {"\xff\xfe\x61\0,\0\x62\0\n\0\x31\0,\0\x3d\xd8\0\xde\n\0", 20},
};

}  // namespace

void run(std::string_view bytes) {
  Input input(bytes);
  input.flag() ? run_read_csv(input) : run_copy(input);
}

std::vector<std::string> seeds() {
  constexpr size_t no_option = std::size(read_csv_options);
  const std::string detect = choices({1, no_option, no_option, no_option});
  std::mt19937_64 random(1);
  std::vector<std::string> seeds;
  for (size_t table = 0; table < std::size(tables); ++table) {
    for (size_t dialect = 0; dialect < std::size(copy_dialects); ++dialect) {
      const std::string bytes =
          copy_out(target_of(tables[table], copy_dialects[dialect]), copy_dialects[dialect],
                   {random_rows(tables[table], random)});
      seeds.push_back(choices({0, table, dialect, random() % 8}) + bytes);
      seeds.push_back(detect + bytes);
    }
  }
  for (const std::string_view file : untidy_files) seeds.push_back(detect + std::string(file));
  return seeds;
}

}  // namespace asofdb::fuzz
