#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/settings.h"
#include "executor/formats/parquet/metadata.h"
#include "executor/formats/parquet/stored_form.h"

namespace asofdb::parquet {

// The definition levels of a list as we write it.
namespace list_level {
constexpr uint8_t null_list = 0;
constexpr uint8_t empty_list = 1;
constexpr uint8_t null_element = 2;
constexpr uint8_t element = 3;
}  // namespace list_level

// One column of one row group as it is stored, with an entry for each value, NULL and empty list.
struct StoredEntries {
  // Flat, of the form's leaf type, and NULL where an entry has no value.
  Vector values;
  // These are empty unless it is a list.
  PodArray<uint8_t> repetitions;
  PodArray<uint8_t> definitions;
};

// A column of a result, in one form.
struct OutputColumn {
  std::string name;
  StoredForm form;

  // Its part of the schema, which ends with its leaf.
  std::vector<SchemaElement> schema() const;
  // `values` are flat, and the form must hold them. `settings` spell the types that do not read
  // back, such as regclass.
  StoredEntries to_stored(const Vector& values, const Settings& settings, MemoryPool* pool) const;

  // Appends values of a stored vector, none NULL, as in the plain encoding, but with no length
  // before a string and a whole byte for a boolean.
  using Appender = void (*)(const Vector& stored, Rows rows, std::string& out);
  Appender appender() const;
};

// Sets all that a footer says about the columns as a whole.
void describe_columns(std::span<const OutputColumn> columns, Footer& footer);

}  // namespace asofdb::parquet
