#pragma once

#include <string_view>

#include "planner/binder/query/from.h"

// Row security. The policies that hide rows are filters between a table's scan and a barrier. Those
// that written rows must pass are a filter that fails. Both are bound for the binding's role, which
// within a view is the view's owner.
namespace asofdb {

// Whether policies limit the role's use of the relation. If so, throws 42501 when the setting
// row_security is off.
bool has_active_policies(const Binding& binding, const RelationDefinition& relation);

// Puts a barrier over a freshly scanned relation, if it has active policies. It hides no rows yet,
// since which policies apply can depend on the rest of the statement.
void guard_scan(Binding& binding, FromItem& item);
// Hides the rows that the command's policies do not show. Does nothing if the scan has no guard.
void hide_rows(Binding& binding, const Scan& scan, PolicyCommand command);

// What a row is checked for, which decides between a policy's two conditions and words the error.
enum class PolicyCheck : uint8_t {
  Written,      // WITH CHECK, or else USING
  Readable,     // USING, of a written row that the statement also reads
  Conflicting,  // USING, of the row that ON CONFLICT would update
  Merged,       // USING, of the row that MERGE would update or delete
};

// A row of `table`, held in one plan column for each of the table's.
struct PolicyRow {
  const TableDefinition& table;
  ColumnList columns;
};

// Fails with 42501 at a row that the command's policies do not pass, unless `when`, which may be
// null, is false for it.
PlanPtr check_policies(Binding& binding, PlanPtr rows, const PolicyRow& row, PolicyCommand command,
                       PolicyCheck check, const ExprPtr& when = nullptr);

}  // namespace asofdb
