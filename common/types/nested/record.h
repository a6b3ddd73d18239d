#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/vector/vector.h"

// A record is its fields one after another, each with its name and type, so no bytes at all are a
// record with no fields. Records are never stored in a table.
namespace asofdb {

constexpr int max_record_depth = 100;

struct RecordField {
  std::string name;
  Value value;  // has the field's type even when NULL
};

// Throw 54001 for records nested deeper than max_record_depth.
void append_record_field(std::string& record, std::string_view name, const Value& value);
void append_record_field(std::string& record, std::string_view name, const Vector& values,
                         uint32_t row);

std::vector<RecordField> read_record(std::string_view record);

}  // namespace asofdb
