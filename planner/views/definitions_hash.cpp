#include "planner/views/definitions_hash.h"

#include <set>

#include "common/enum_labels.h"
#include "common/hash.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

struct DefinitionsRead {
  bool has_row = false;
  std::set<Oid> enums;
};

// Comparing, sorting and grouping go by the keys of labels, which never change.
void note_definitions(const Expr& expr, bool is_argument, DefinitionsRead& read) {
  read.has_row = read.has_row || expr.type.is(TypeId::Record);
  if (expr.type.enum_oid != 0 && (is_argument || expr.function)) {
    read.enums.insert(expr.type.enum_oid);
  }
  for (const ExprPtr& arg : expr.args) note_definitions(*arg, expr.function != nullptr, read);
}

void note_definitions(const PlanNode& node, DefinitionsRead& read) {
  const bool has_calls = node.kind == PlanKind::Window || node.kind == PlanKind::ExpandSets;
  for_each_expr(node, [&](const ExprPtr& expr) { note_definitions(*expr, has_calls, read); });
  const auto* aggregate = node.as<Aggregate>();
  if (!aggregate) return;
  for (const AggregateCall& call : aggregate->calls) {
    const Type result = call.function->result_type();
    if (result.enum_oid != 0 || result.is_integer()) continue;
    for (const ExprPtr& arg : call.args) note_definitions(*arg, true, read);
  }
}

uint64_t hash_columns(const TableDefinition& table, uint64_t hash) {
  for (const ColumnDefinition& column : table.columns) {
    hash = hash_combine(hash_combine(hash, column.number), hash_bytes(column.name));
  }
  return hash;
}

}  // namespace

uint64_t definitions_hash(const IncrementalView& view) {
  DefinitionsRead read;
  for_each_node(*view.query.root, [&](const PlanNode& node) { note_definitions(node, read); });
  uint64_t hash = 0;
  if (read.has_row) {
    for (const ViewSource* source : view.sources()) hash = hash_columns(*source->table, hash);
  }
  for (const Oid type : read.enums) {
    for (const EnumLabel& label : view.settings.enums->find_enum(type).labels->in_order()) {
      hash = hash_combine(hash, hash_bytes(label.text));
    }
  }
  return hash;
}

}  // namespace asofdb
