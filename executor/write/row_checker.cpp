#include "executor/write/row_checker.h"

#include <fmt/ranges.h>

#include "catalog/access/row_security.h"
#include "catalog/context/catalog_context.h"
#include "catalog/schema/error_subjects.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

constexpr size_t max_shown_value_bytes = 64;

// Each returns `end` if no row before that fails.
uint32_t first_null(const Vector& values, uint32_t end) {
  if (!values.may_have_nulls()) return end;
  uint32_t row = 0;
  while (row < end && !values.is_null(row)) ++row;
  return row;
}

uint32_t first_false(const Vector& values, uint32_t end) {
  uint32_t row = 0;
  while (row < end && (values.is_null(row) || values.at<int8_t>(row) != 0)) ++row;
  return row;
}

std::string shortened(std::string text) {
  if (text.size() <= max_shown_value_bytes) return text;
  size_t size = max_shown_value_bytes;
  while ((text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size) + "...";
}

}  // namespace

RowChecker::RowChecker(const Modify& node, const FunctionContext& functions)
    : node_(node), settings_(functions.settings), catalog_(*functions.catalog) {
  ExprList tests;
  for (const BoundCheck& check : node.checks) tests.push_back(check.test);
  if (!tests.empty()) checks_.emplace(tests, node.written_columns, functions);
}

void RowChecker::check(const Batch& rows) {
  const TableDefinition& table = *node_.table;
  uint32_t failing_row = rows.size;
  std::optional<SqlError> failure;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].not_null || table.is_partitioned()) continue;
    const uint32_t row = first_null(rows.columns[i], failing_row);
    if (row == std::exchange(failing_row, row)) continue;
    failure =
        SqlError(SqlState::NotNullViolation,
                 "null value in column \"{}\" of relation \"{}\" violates not-null constraint",
                 table.columns[i].name, table.name)
            .about(column_subject(catalog_.catalog(), table, table.columns[i].name));
  }
  const std::vector<Vector> outcomes = checks_ ? checks_->evaluate(rows) : std::vector<Vector>();
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const uint32_t row = first_false(outcomes[i], failing_row);
    if (row == std::exchange(failing_row, row)) continue;
    const std::string& name = node_.checks[i].name;
    failure =
        SqlError(
            SqlState::CheckViolation, "new row for relation \"{}\" violates {}", table.name,
            name.empty() ? "partition constraint" : fmt::format("check constraint \"{}\"", name))
            .about(constraint_subject(catalog_.catalog(), table, name));
  }
  if (failure) throw with_row(*failure, rows, failing_row);
}

SqlError RowChecker::with_row(const SqlError& error, const Batch& rows, uint32_t row) const {
  const TableDefinition& table = *node_.table;
  std::vector<std::string_view> names;
  std::vector<std::string> values;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    // Show only what the role may read: an updated row also holds values that it did not supply.
    if (!may_see_values(catalog_.catalog(), catalog_.role(), table,
                        {&table.columns[i].number, 1})) {
      continue;
    }
    const Vector& column = rows.columns[i];
    names.push_back(table.columns[i].name);
    values.push_back(column.is_null(row) ? "null"
                                         : shortened(print_value(column.value_at(row), settings_)));
  }
  if (values.empty()) return error;
  const std::string listed = may_see_whole_table(catalog_.catalog(), catalog_.role(), table)
                                 ? ""
                                 : fmt::format("({}) = ", fmt::join(names, ", "));
  return error.with_detail(
      fmt::format("Failing row contains {}({}).", listed, fmt::join(values, ", ")));
}

}  // namespace asofdb
