// A part's footer, given the right checksum, over the columns of a real file. What it describes
// must be safe to read, and must be written again as it was read.

#include <google/protobuf/stubs/logging.h>

#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"
#include "storage/part/part_builder.h"
#include "storage/part/part_codec.h"
#include "storage/part/segment.h"
#include "tests/fuzz/harness/fuzz_target.h"

namespace asofdb::fuzz {
namespace {

constexpr uint32_t sample_rows = 100;

// The first has hidden columns that its statistics imply, and the second stores them.
EncodedBlock sample_block(uint32_t number) {
  VectorBuilder times(TypeId::Timestamp, sample_rows);
  VectorBuilder prices(TypeId::Float8, sample_rows);
  VectorBuilder symbols(TypeId::Text, sample_rows);
  for (uint32_t row = 0; row < sample_rows; ++row) {
    times.set<int64_t>(row, row == 50 ? -1'000'000'000 : row * 1000);
    row % 9 == 0 ? prices.set_null(row) : prices.set(row, row * 0.25);
    symbols.set_string(row, std::string(row % 4 * 6, 's'));
  }
  EncodedBlock block{sample_rows};
  for (const Vector& values : {times.finish(), prices.finish(), symbols.finish()}) {
    block.columns.push_back(encode_column(values));
  }
  for (const uint32_t count : {sample_rows, 1U}) {
    block.columns.push_back(number == 0 ? EncodedColumn{Buffer(), consecutive_stats(0, count)}
                                        : encode_column(consecutive_ids(500, sample_rows)));
  }
  return block;
}

struct SamplePart {
  SamplePart() {
    google::protobuf::SetLogHandler(nullptr);
    directory.files().create_directory(directory.path());
    directory.create_folders();
    PartBuilder builder(
        files, Run::Main,
        with_hidden_columns({{1, TypeId::Timestamp}, {2, TypeId::Float8}, {3, TypeId::Text}}));
    for (const uint32_t number : {0, 1}) builder.write(number, sample_block(number));
    part = builder.finish(false);
  }

  DataDirectory directory{make_memory_file_system(), "/data"};
  MemoryPool memory;
  PartFiles files{directory, nullptr, memory, 0, PartLimits::under(64 << 20)};
  StoredPartPtr part;
};

const StoredPartPtr& sample_part() {
  static const SamplePart sample;
  return sample.part;
}

void read_column(const Segment& segment, const Footer& footer, uint32_t column) {
  const ColumnStats stats = segment.stats(column);
  if (!stats.min.is_null()) {
    segment.test(column, {.lower = {{stats.max}}, .upper = {{stats.min}}});
  }
  const StoredPart& part = *segment.part()->stored();
  MemoryPool memory(64 << 20);
  to_comparable(
      part.read_column(footer, segment.block(), column, &memory)->read(0, segment.row_count()));
}

}  // namespace

void run(std::string_view bytes) {
  const StoredPartPtr& part = sample_part();
  part->file()->owner().cache().erase_file(part->id());
  FooterPtr footer;
  if (!accepts([&] { footer = std::make_shared<Footer>(decode_footer(bytes, part->shape())); })) {
    return;
  }
  const std::string written = encode_footer(*footer, *part->columns());
  require(encode_footer(decode_footer(written, part->shape()), *part->columns()) == written,
          "a footer reads back as it was written");
  for (uint32_t block = 0; block < footer->size(); ++block) {
    for (uint32_t column = 0; column < part->columns()->size(); ++column) {
      accepts([&] { read_column({{part}, footer, block, part->columns()}, *footer, column); });
    }
  }
}

std::vector<std::string> seeds() {
  Footer footer = *sample_part()->read_footer();
  const StoredColumns& columns = *sample_part()->columns();
  std::vector<std::string> seeds = {encode_footer(footer, columns)};
  std::swap(footer[0].columns[0], footer[1].columns[0]);
  seeds.push_back(encode_footer(footer, columns));
  ++footer[0].row_count;
  --footer[1].row_count;
  seeds.push_back(encode_footer(footer, columns));
  return seeds;
}

}  // namespace asofdb::fuzz
