#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/schema/virtual_table.h"
#include "catalog/system/row_collector.h"

namespace asofdb {

// The rows of one scan of a system table.
class SystemRows : public RowCollector {
 public:
  // `blank_row` has the value of each column that a row leaves out.
  SystemRows(const RelationDefinition& table, std::vector<RowCell> blank_row);

  void add_named(std::initializer_list<std::pair<std::string_view, RowCell>> cells);
  // In the row that was added last.
  void set(std::string_view column, const RowCell& cell);

 private:
  const RelationDefinition& table_;
  std::vector<RowCell> blank_row_;
};

struct SystemTableShape {
  Oid oid;
  std::string_view name;
  // "name type, ...", with the types' names as in pg_type. A column that a row leaves out has the
  // text after "type=", if there is any. Otherwise it is NULL for a type of varying length or a
  // time, and zero for the rest.
  std::string_view columns;
  // Empty for a table that has no rows.
  std::function<void(const FunctionContext& context, SystemRows& rows)> fill;
  bool is_for_superusers = false;
};

struct SystemViewShape {
  Oid oid;
  std::string_view name;
  std::string_view columns;
  std::string sql;
  bool is_for_superusers = false;
};

// These add to pg_catalog.
void add_system_table(VirtualTableRegistry& registry, const SystemTableShape& shape);
void add_system_view(VirtualTableRegistry& registry, const SystemViewShape& shape);

// For a "char" column, and for one of an array type, int2vector or oidvector.
RowCell letter_cell(char letter);
RowCell array_cell(Type type, std::span<const RowCell> elements);
template <typename Elements>
RowCell array_cell_of(Type type, const Elements& elements) {
  return array_cell(type, std::vector<RowCell>(elements.begin(), elements.end()));
}

inline RowCell cell_if(bool is_present, RowCell cell) {
  return is_present ? std::move(cell) : RowCell();
}

}  // namespace asofdb
