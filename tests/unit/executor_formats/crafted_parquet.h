#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "executor/formats/parquet/metadata.h"

// Parquet files put together by hand, for tests and for the fuzzer's seeds.
namespace asofdb::formats_test {

// Of 32-bit integers.
parquet::SchemaElement crafted_leaf(std::string name, parquet::Repetition::type repetition);
parquet::SchemaElement crafted_group(std::string name, parquet::Repetition::type repetition,
                                     int children,
                                     std::optional<parquet::ConvertedType::type> mark = {});

// One column in one row group. Anything may be changed before `bytes`, which fills in only the
// offsets and the stored sizes.
struct CraftedFile {
  using Numbers = std::vector<int32_t>;

  CraftedFile(int64_t rows, const std::vector<parquet::SchemaElement>& column);

  // Starts the next leaf's chunk with a page. Levels that the leaf does not have are left empty.
  void add_chunk(const Numbers& repetitions, const Numbers& definitions, const Numbers& values);
  void add_page(const Numbers& repetitions, const Numbers& definitions, const Numbers& values);
  parquet::ChunkMetadata& chunk(size_t leaf) { return footer.row_groups[0].columns[leaf].metadata; }
  std::string bytes() const;

  parquet::Footer footer;
  // For each chunk.
  std::vector<std::vector<std::pair<parquet::PageHeader, std::string>>> pages;
};

// A file for each shape of list and map in the format's specification, and its rows as text.
std::vector<std::pair<CraftedFile, std::string>> legacy_nested_files();

}  // namespace asofdb::formats_test
