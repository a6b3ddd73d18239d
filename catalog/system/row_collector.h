#pragma once

#include <concepts>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/vector/vector.h"

namespace asofdb {

// One value for a column whose type is known elsewhere. `{}` is NULL.
class RowCell {
 public:
  RowCell() = default;
  RowCell(const char* text) : content_(std::string(text)) {}
  RowCell(std::string_view text) : content_(std::string(text)) {}
  RowCell(std::string text) : content_(std::move(text)) {}
  template <std::integral Integer>
  RowCell(Integer number) : content_(static_cast<int64_t>(number)) {}
  RowCell(Value value) : content_(std::move(value)) {}

  Value as(Type type) const;

 private:
  std::variant<std::monostate, int64_t, std::string, Value> content_;
};

// Gathers a few rows, one by one, into a batch.
class RowCollector {
 public:
  explicit RowCollector(std::vector<Type> types)
      : types_(std::move(types)), columns_(types_.size()) {}

  size_t column_count() const { return types_.size(); }

  void add(std::initializer_list<RowCell> row) { add_cells({row.begin(), row.size()}); }
  void add_cells(std::span<const RowCell> row);
  void set_in_last_row(size_t column, const RowCell& cell);
  Batch batch() const;

 private:
  std::vector<Type> types_;
  std::vector<std::vector<Value>> columns_;
  uint32_t size_ = 0;
};

}  // namespace asofdb
