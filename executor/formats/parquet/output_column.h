#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/settings.h"
#include "executor/formats/parquet/metadata.h"
#include "functions/set_function.h"

namespace asofdb::parquet {

// How a column of a result is stored in a Parquet file. Types that Parquet cannot hold exactly are
// stored as their text.
class OutputColumn {
 public:
  explicit OutputColumn(NamedType column);

  const std::string& name() const { return name_; }
  // Final once a row group has been converted.
  SchemaElement schema() const;

  // The flat values of one row group, as the type that is stored. A numeric with no declared scale
  // gets the greatest scale of the first group. Throws 22003 for a value that would be changed.
  Vector to_stored(const Vector& values, const Settings& settings, MemoryPool* pool);

  // Appends a value of a stored vector, not NULL, as in the plain encoding, but with no length
  // before a string and a whole byte for a boolean.
  using Appender = void (*)(const Vector& stored, uint32_t row, std::string& out);
  Appender appender() const;

 private:
  Vector to_decimals(const Vector& values, MemoryPool* pool);

  std::string name_;
  Type stored_type_;
  bool needs_scale_;
};

}  // namespace asofdb::parquet
