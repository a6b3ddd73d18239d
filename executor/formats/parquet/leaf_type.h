#pragma once

#include <cstdint>
#include <optional>

#include "common/vector/vector_builder.h"
#include "executor/formats/copy_options.h"
#include "executor/formats/parquet/clock_unit.h"
#include "executor/formats/parquet/type_notes.h"
#include "executor/formats/parquet/value_encodings.h"

namespace asofdb::parquet {

// What a footer says about a leaf outside its schema.
struct LeafHints {
  // Set if its integers are durations.
  std::optional<ClockUnit> duration_unit;
  // An INT96 always counts nanoseconds, but its writer may have had no more than microseconds.
  ClockUnit int96_unit = ClockUnit::Nanos;
  TypeNote note;
};

// How a leaf's values are stored, and the SQL values that they are read as.
class LeafType {
 public:
  LeafType(const SchemaElement& element, const LeafHints& hints, Nanoseconds nanoseconds);

  Type type() const { return type_; }
  PhysicalLayout layout() const { return layout_; }
  // Null if it can be read.
  const char* unsupported_kind() const { return unsupported_kind_; }
  // As pandas writes a column of None, whose type it cannot know.
  bool is_always_null() const { return is_always_null_; }
  // Whether the order that Parquet defines for its values is SQL's.
  bool has_sql_order() const;
  bool is_signed_integer() const { return layout_.is_integer() && !is_unsigned_; }

  // See FileColumn::read_into.
  void read_into(Type target);

  // Sets the first values.count rows. Throws for a value that the type cannot hold exactly.
  void convert(const PhysicalValues& values, VectorBuilder& out) const;

 private:
  void choose_type(const LogicalType& logical, const LeafHints& hints, bool is_interval);
  void choose_integer(const LogicalType& logical);
  void choose_clock(ClockUnit unit, Type type);
  void choose_decimal(const DecimalType& decimal);
  void choose_bytes(const LogicalType& logical, bool is_interval);
  void keep_digits(int digits);

  template <typename Convert>
  void fill_from_integers(const PhysicalValues& values, VectorBuilder& out, Convert convert) const;
  void convert_integers(const PhysicalValues& values, VectorBuilder& out) const;
  template <typename T>
  void convert_decimals(const PhysicalValues& values, VectorBuilder& out) const;
  void convert_wide_decimals(const PhysicalValues& values, VectorBuilder& out) const;
  Int128 to_ticks(int64_t units) const;
  Int128 int96_ticks(std::string_view bytes) const;
  template <typename P>
  void convert_timestamps(const PhysicalValues& values, VectorBuilder& out) const;
  void convert_clocks(const PhysicalValues& values, VectorBuilder& out) const;
  void convert_bytes(const PhysicalValues& values, VectorBuilder& out) const;

  PhysicalLayout layout_;
  Nanoseconds nanoseconds_;
  Type type_ = TypeId::Text;
  const char* unsupported_kind_ = nullptr;
  bool is_always_null_ = false;
  bool is_unsigned_ = false;
  // Whether its strings are values of `type_` as text.
  bool is_spelled_ = false;
  int decimal_precision_ = 0;
  int decimal_scale_ = 0;

  // Set for times and durations. A stored count is rounded down to whole steps, each of which is so
  // many ticks of `type_`.
  std::optional<ClockUnit> unit_;
  int64_t units_per_step_ = 1;
  int64_t ticks_per_step_ = 1;
  // See TypeNote.
  bool has_days_ = false;
};

}  // namespace asofdb::parquet
