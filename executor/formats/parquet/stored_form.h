#pragma once

#include <cstdint>
#include <optional>

#include "common/vector/vector.h"
#include "executor/formats/parquet/clock_unit.h"
#include "executor/formats/parquet/type_notes.h"

namespace asofdb::parquet {

// How a column of a result is stored.
struct StoredForm {
  // Of the values, or of a list's elements: a type that Parquet has, or Int8 for durations.
  Type leaf;
  bool is_list = false;
  std::optional<ClockUnit> duration_unit;
  TypeNote note;

  friend bool operator==(const StoredForm&, const StoredForm&) = default;
};

// Finds the most useful form that holds all of a column's values exactly:
// - a numeric is a decimal, if they are finite and 38 digits at one scale hold them all;
// - an interval is a duration, if none has months, and the days can be told from the hours;
// - an array is a list, if its indexes start at 1.
// Otherwise they are text, with a note of their type.
class FormChooser {
 public:
  explicit FormChooser(Type type);

  // Takes account of more values, as a flat vector.
  void add(const Vector& values);
  StoredForm form() const;
  // Whether more values could make it another form.
  bool may_change() const;

 private:
  void add_elements(const Vector& values);
  void add_numerics(const Vector& values);
  template <typename P>
  void add_intervals(const Vector& values);
  StoredForm element_form() const;

  Type type_;
  Type element_;
  bool has_odd_bounds_ = false;
  bool has_unfit_element_ = false;
  int whole_digits_ = 0;
  int scale_ = 0;
  bool has_days_ = false;
  // Whether some interval is not as `justify_hours` would leave it.
  bool has_unjustified_hours_ = false;
};

}  // namespace asofdb::parquet
