#include "catalog/system/row_collector.h"

#include "common/error.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

Value RowCell::as(Type type) const {
  if (const auto* number = std::get_if<int64_t>(&content_)) return Value::of_integer(type, *number);
  if (const auto* text = std::get_if<std::string>(&content_)) return Value::of_bytes(type, *text);
  if (const auto* value = std::get_if<Value>(&content_)) return *value;
  return Value::null(type);
}

void RowCollector::add_cells(std::span<const RowCell> row) {
  ASOFDB_CHECK(row.size() == types_.size());
  for (size_t i = 0; i < types_.size(); ++i) columns_[i].push_back(row[i].as(types_[i]));
  ++size_;
}

void RowCollector::set_in_last_row(size_t column, const RowCell& cell) {
  columns_[column].back() = cell.as(types_[column]);
}

Batch RowCollector::batch() const {
  Batch rows{{}, size_};
  for (size_t i = 0; i < types_.size(); ++i) {
    rows.columns.push_back(vector_of(types_[i], columns_[i]));
  }
  return rows;
}

}  // namespace asofdb
