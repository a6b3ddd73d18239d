// read_json with its detection. The rows must not depend on the size of batches, nor on whether
// the records stand in an array.

#include <optional>

#include "tests/fuzz/harness/fuzz_target.h"
#include "tests/fuzz/harness/inline_scheduler.h"
#include "tests/unit/executor_formats/harness.h"

namespace asofdb::fuzz {
namespace {

using namespace formats_test;

const NamedTexts json_options[] = {
    {},
    {{"all_text", "true"}},
    {{"types", "a numeric, b json"}},
    {{"types", "a timestamptz(9), b int[]"}},
    {{"nanoseconds", "bigint"}, {"date_order", "dmy"}},
    {{"missing", "0, x"}, {"decimal_mark", ","}},
    {{"encoding", "latin1"}},
};

// Nothing if the input is refused.
std::optional<std::string> read_text(std::string_view bytes, const NamedTexts& options,
                                     uint32_t batch_rows) {
  static const TemporaryFolder folder;
  const std::string path = folder.write("input.json", bytes);
  std::optional<std::string> text;
  accepts([&] {
    InlineScheduler scheduler;
    const auto function = bind_function("read_json", path, options);
    text =
        columns_as_text(*function) +
        rows_as_text(read_batches(*function, {.batch_rows = batch_rows, .scheduler = &scheduler}));
  });
  require(is_utf8(text.value_or("")), "names and values are UTF-8");
  return text;
}

}  // namespace

void run(std::string_view bytes) {
  Input input(bytes);
  const NamedTexts& options = input.pick(json_options);
  const std::string_view records = input.rest();
  const std::optional<std::string> text = read_text(records, options, max_batch_rows);
  require(text == read_text(records, options, 3),
          "read_json does not depend on the size of batches");
  if (!text || !records.starts_with('{') || records.find('[') != std::string_view::npos) return;
  require(text == read_text(fmt::format("[{}]", records), options, max_batch_rows),
          "records read the same in an array");
}

std::vector<std::string> seeds() {
  constexpr std::string_view files[] = {
      "{\"a\":1,\"b\":\"x\"}\n{\"b\":null,\"a\":-2.5e3,\"c\":true}\n",
      R"([{"a":"2025-01-07T00:00:00.123456789Z","b":"{1,2}"}, {"a":"14.03.25 09:00 GMT+1"}])",
      R"({"a":NaN,"b":{"k":[1,2,{"\u00e9":"\ud83d\ude00\n"}]}} {"a":123456789012345678901})",
      "\xef\xbb\xbf{\r\n  \"a\": \"1 day 02:00:00\",\r\n  \"\": {}\r\n}\r\n",
  };
  std::vector<std::string> seeds;
  for (size_t options = 0; options < std::size(json_options); ++options) {
    for (const std::string_view file : files)
      seeds.push_back(choices({options}) + std::string(file));
  }
  return seeds;
}

}  // namespace asofdb::fuzz
