#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "executor/formats/parquet/clock_unit.h"
#include "executor/formats/parquet/metadata.h"

// Parquet has no type for a duration. Programs built on Arrow store one as a bare integer, and put
// their own schema, which has its unit, in the footer's key-value metadata.
namespace asofdb::parquet {

namespace arrow {
struct Field;
}

// A view of a field of that schema, or of none.
class ArrowField {
 public:
  explicit ArrowField(const arrow::Field* field = nullptr) : field_(field) {}

  // A list has one child, and so has a map: the struct of its key and value.
  ArrowField child(size_t index) const;
  std::optional<ClockUnit> duration_unit() const;
  std::optional<ClockUnit> timestamp_unit() const;

 private:
  const arrow::Field* field_;
};

class ArrowSchema {
 public:
  // It has no columns if the footer has no Arrow schema, or none that can be read.
  explicit ArrowSchema(const Footer& footer);
  ArrowSchema(const ArrowSchema&) = delete;
  ArrowSchema& operator=(const ArrowSchema&) = delete;

  ArrowField column(std::string_view name) const;

 private:
  std::string message_;
  std::unordered_map<std::string_view, const arrow::Field*> columns_;
};

// Describes the footer's schema, which has only what our writer makes, again for Arrow. `durations`
// has the units of the columns whose integers are durations, by name.
void add_arrow_schema(const std::unordered_map<std::string, ClockUnit>& durations, Footer& footer);

}  // namespace asofdb::parquet
