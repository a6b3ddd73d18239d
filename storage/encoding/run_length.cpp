#include "storage/encoding/run_length.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "storage/encoding/masks.h"

namespace asofdb::encoding {
namespace {

// Finds the run of any of 64 rows in constant time.
struct RunDirectoryWord {
  uint64_t last_rows;  // a bit set for each row that ends a run
  uint32_t first_run;
};

class RunLengthStream final : public IntegerStreamOf<RunLengthStream> {
 public:
  RunLengthStream(ByteReader& in, IntegerScale scale, uint32_t count, uint32_t runs)
      : IntegerStreamOf(scale),
        offsets_(in.allocate<uint64_t>(runs)),
        ends_(in.allocate<uint32_t>(runs)),
        directory_(in.allocate<RunDirectoryWord>(bits::word_count(count))) {
    read_table(in, runs, offsets_.data());
    std::vector<uint64_t> lengths(runs);
    read_table(in, runs, lengths.data());
    std::ranges::fill(directory_, RunDirectoryWord{});
    uint32_t end = 0;
    for (uint32_t run = 0; run < runs; ++run) {
      expect_intact(lengths[run] > 0 && lengths[run] <= count - end, "a run has a bad length");
      end += lengths[run];
      ends_[run] = end;
      bits::set(&directory_[(end - 1) / 64].last_rows, (end - 1) % 64);
    }
    expect_intact(end == count, "its runs are too short");
    for (size_t i = 1; i < directory_.size(); ++i) {
      const RunDirectoryWord& before = directory_[i - 1];
      directory_[i].first_run = before.first_run + std::popcount(before.last_rows);
    }
  }

  template <typename Out>
  void read_as(uint32_t begin, uint32_t count, Out* out) const {
    for_each_run(begin, count, [&](uint64_t offset, uint32_t from, uint32_t to) {
      std::fill(out + from, out + to, static_cast<Out>(scale_.value(offset)));
    });
  }

  template <typename Out>
  void gather_as(Rows rows, Out* out) const {
    for (size_t i = 0; i < rows.size(); ++i) out[i] = scale_.value(offsets_[run_of(rows[i])]);
  }

 private:
  uint32_t run_of(uint32_t row) const {
    const RunDirectoryWord& word = directory_[row / 64];
    return word.first_run + std::popcount(word.last_rows & ((uint64_t{1} << row % 64) - 1));
  }

  // Gives each run's rows as counted from `begin`.
  template <typename Visitor>
  void for_each_run(uint32_t begin, uint32_t count, Visitor visit) const {
    if (count == 0) return;
    for (uint32_t run = run_of(begin), from = 0; from < count; ++run) {
      const uint32_t to = std::min(ends_[run] - begin, count);
      visit(offsets_[run], from, to);
      from = to;
    }
  }

  void mark_offsets(uint64_t low, uint64_t high, uint32_t begin, uint32_t count,
                    uint64_t* hits) const override {
    for_each_run(begin, count, [&](uint64_t offset, uint32_t from, uint32_t to) {
      if (offset >= low && offset <= high) set_bits(hits, from, to);
    });
  }

  PodArray<uint64_t> offsets_;
  PodArray<uint32_t> ends_;
  PodArray<RunDirectoryWord> directory_;
};

}  // namespace

size_t count_runs(std::span<const uint64_t> offsets) {
  size_t runs = 1;
  for (size_t i = 1; i < offsets.size(); ++i) runs += offsets[i] != offsets[i - 1] ? 1 : 0;
  return runs;
}

void write_runs(std::span<const uint64_t> offsets, ByteWriter& out) {
  std::vector<uint64_t> values;
  std::vector<uint64_t> lengths;
  for (const uint64_t offset : offsets) {
    if (values.empty() || values.back() != offset) {
      values.push_back(offset);
      lengths.push_back(0);
    }
    ++lengths.back();
  }
  out.put(static_cast<uint32_t>(values.size()));
  write_table(values, out);
  write_table(lengths, out);
}

std::unique_ptr<IntegerStream> open_runs(ByteReader& in, IntegerScale scale, uint32_t count) {
  const auto runs = in.get<uint32_t>();
  expect_intact(runs > 0 && runs <= count, "it has a bad number of runs");
  return std::make_unique<RunLengthStream>(in, scale, count, runs);
}

}  // namespace asofdb::encoding
