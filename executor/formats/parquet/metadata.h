#pragma once

#include <string>
#include <string_view>

#include "common/error.h"
#include "executor/formats/parquet/metadata_types.h"

namespace asofdb::parquet {

constexpr std::string_view magic = "PAR1";
// The footer's `created_by` in our files.
constexpr std::string_view own_writer_name = "AsofDB";

// Throws 22P04 unless `condition` holds. Callers further up add the file and column as context.
inline void expect_valid(bool condition, const char* problem) {
  if (!condition) throw SqlError(SqlState::BadCopyFileFormat, "invalid Parquet file: {}", problem);
}

// Removes and returns the first `size` bytes.
inline std::string_view take_bytes(std::string_view& bytes, uint64_t size) {
  expect_valid(size <= bytes.size(), "data ends too soon");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

// Reads a footer or page header from the start of `bytes`, and removes it.
void take_metadata(std::string_view& bytes, apache::thrift::TBase& metadata);
void append_metadata(const apache::thrift::TBase& metadata, std::string& out);

}  // namespace asofdb::parquet
