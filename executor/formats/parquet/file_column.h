#pragma once

#include <cstdint>
#include <string>

#include "common/vector/vector_builder.h"
#include "executor/formats/copy_options.h"
#include "executor/formats/parquet/value_encodings.h"

namespace asofdb::parquet {

// A top-level field of a file's schema, and the SQL values that it is read as.
class FileColumn {
 public:
  // `leaf` is its place among each row group's chunks.
  FileColumn(const SchemaElement& element, size_t leaf, Nanoseconds nanoseconds);

  const std::string& name() const { return name_; }
  Type type() const { return type_; }
  size_t leaf() const { return leaf_; }
  PhysicalLayout layout() const { return layout_; }
  bool is_optional() const { return is_optional_; }
  // Whether the file's statistics order values as SQL does.
  bool has_sql_order() const;

  // A column of an unsupported kind does no harm until a query needs it. Then this throws 0A000.
  void check_supported() const;
  // Sets the first values.size() rows. Throws for a value that the type cannot hold exactly.
  void convert(const PhysicalValues& values, VectorBuilder& out) const;

 private:
  void choose_type(const LogicalType& logical, bool is_interval);
  void choose_integer(const LogicalType& logical);
  void choose_clock(const ClockType& clock, TypeId type);
  void choose_decimal(const DecimalType& decimal);
  void choose_bytes(const LogicalType& logical, bool is_interval);

  int64_t integer_at(const PhysicalValues& values, uint32_t index) const;
  Int128 decimal_at(const PhysicalValues& values, uint32_t index) const;
  Int128 clock_units_at(const PhysicalValues& values, uint32_t index) const;
  Int128 to_micros(Int128 units) const;
  int64_t timestamp_at(const PhysicalValues& values, uint32_t index) const;
  void convert_bytes(const PhysicalValues& values, VectorBuilder& out) const;

  std::string name_;
  size_t leaf_;
  Nanoseconds nanoseconds_;
  PhysicalLayout layout_;
  bool is_optional_;
  Type type_ = TypeId::Text;
  const char* unsupported_kind_ = nullptr;
  bool is_unsigned_ = false;
  int64_t nanos_per_unit_ = 1;
};

}  // namespace asofdb::parquet
