#include "planner/binder/reference_plans.h"

#include <algorithm>

#include "planner/binder/expression/expression.h"
#include "planner/binder/generated_columns.h"
#include "planner/binder/key_watches.h"
#include "planner/binder/modify.h"

namespace asofdb {
namespace {

// Types that PostgreSQL's B-trees compare with each other share a representative.
TypeId comparison_family(TypeId id) {
  if (id == TypeId::Int2 || id == TypeId::Int4) return TypeId::Int8;
  if (id == TypeId::Date || id == TypeId::Timestamp) return TypeId::TimestampTz;
  return id == TypeId::Float4 ? TypeId::Float8 : id;
}

bool can_refer_to(Type child, Type parent) {
  if (child.is_array || parent.is_array || child.is(TypeId::Enum))
    return child.oid() == parent.oid();
  return comparison_family(child.id) == comparison_family(parent.id) ||
         can_coerce(child, parent, Coercion::Implicit);
}

// Rows, and the expressions that give their keys.
struct KeyedRows {
  PlanPtr plan;
  ExprList key;
};

class ReferencePlanner {
 public:
  ReferencePlanner(const Reference& reference, const BindContext& context)
      : reference_(reference), binding_(nullptr, context, {}), scope_(binding_, nullptr) {
    require_comparable_keys(reference);
  }

  Plan referenced_rows(const RecordedKeys& recorded) {
    FromItem parent = scan(reference_.parent);
    const ColumnId address = add_row_address(binding_, *parent.range);
    const ExprList key = key_of(parent, constraint().referenced_columns);
    return finish(matching(JoinType::Semi, {std::move(parent.plan), key}, read(recorded)),
                  {binding_.columns.ref(address)});
  }

  Plan first_key_in_use(const RecordedKeys& recorded, bool must_lack_parent) {
    KeyedRows keys = read(recorded);
    const ExprList key = keys.key;
    std::vector<SortKey> order;
    if (keys.plan) order.push_back({number_rows(keys.plan, "position", binding_.columns)});
    if (must_lack_parent) keys.plan = without_parent({std::move(keys.plan), key});

    FromItem child = scan(reference_.child);
    const ColumnId address = add_row_address(binding_, *child.range);
    const ExprList child_key = key_of(child, constraint().columns);
    PlanPtr rows = matching(JoinType::Inner, {std::move(child.plan), child_key}, std::move(keys),
                            constraint().match == 'f' ? CompareOp::NotDistinct : CompareOp::Equal);
    if (!order.empty()) rows = make_sort(std::move(rows), std::move(order));
    return first_row(std::move(rows), key, address);
  }

  Plan any_orphan() {
    FromItem child = scan(reference_.child);
    const ColumnId address = add_row_address(binding_, *child.range);
    const ExprList key = key_of(child, constraint().columns);
    ExprList are_set;
    for (const ExprPtr& part : key) are_set.push_back(make_is_not_null(part));
    const ExprPtr refers = constraint().match == 'f' ? make_or(are_set) : make_and(are_set);
    return first_row(without_parent({make_filter(std::move(child.plan), {refers}), key}), key,
                     address);
  }

  Plan action(KeyEvent event, const RecordedKeys& recorded) {
    const bool is_delete = event == KeyEvent::ParentDeleted;
    const char action = is_delete ? constraint().on_delete : constraint().on_update;
    FromItem child = scan(reference_.child);
    auto modify = make_node<Modify>(PlanPtr());
    modify->table = reference_.child;
    modify->row_address = add_row_address(binding_, *child.range);
    const ExprList old_row = row_of(*child.range);
    KeyedRows rows{std::move(child.plan), key_of(child, constraint().columns)};
    PossibleChanges changes;
    if (action == cascade_action && !is_delete) {
      follow_new_keys(*modify, old_row, std::move(rows), read(recorded));
    } else {
      modify->input() = matching(JoinType::Semi, std::move(rows), read(recorded));
      if (action != cascade_action) modify->new_row = cleared(old_row, action, is_delete);
    }
    changes.deletes = modify->new_row.empty();
    modify->action = changes.deletes ? ModifyAction::Delete : ModifyAction::Update;
    if (!changes.deletes) {
      clear_stale_generated(binding_, *modify->table, old_row, modify->new_row);
      changes.add_update(old_row, modify->new_row);
      add_written_row(binding_, *modify);
    }
    watch_foreign_keys(binding_, *modify, changes, old_row);
    return finish(std::move(modify), {});
  }

 private:
  const ForeignKey& constraint() const { return *reference_.key; }

  FromItem scan(const TablePtr& table) {
    return scan_relation(scope_, table, pg::Alias::default_instance());
  }

  static ExprList key_of(const FromItem& table, const std::vector<AttributeNumber>& columns) {
    ExprList key;
    for (const AttributeNumber number : columns) {
      key.push_back(table.range->columns[table.range->relation->position_of(number)].expr);
    }
    return key;
  }

  // A single key has no plan.
  KeyedRows read(const RecordedKeys& recorded) {
    KeyedRows keys;
    for (const Value& value : recorded.only_row) keys.key.push_back(make_constant(value));
    if (!keys.key.empty()) return keys;
    BoundQuery query = scan_function(binding_, recorded.rows, "keys", "keys");
    for (const QueryColumn& column : query.columns) {
      keys.key.push_back(binding_.columns.ref(column.id));
    }
    keys.plan = std::move(query.plan);
    return keys;
  }

  PlanPtr matching(JoinType type, KeyedRows left, KeyedRows right,
                   CompareOp equals = CompareOp::Equal) {
    ExprList conjuncts;
    for (size_t i = 0; i < constraint().columns.size(); ++i) {
      conjuncts.push_back(resolve_comparison(equals, left.key[i], right.key[i], binding_.resolve));
    }
    if (!right.plan) return make_filter(std::move(left.plan), std::move(conjuncts));
    return make_join(type, std::move(left.plan), std::move(right.plan), std::move(conjuncts));
  }

  PlanPtr without_parent(KeyedRows rows) {
    if (!rows.plan) rows.plan = make_one_row();
    FromItem parent = scan(reference_.parent);
    const ExprList key = key_of(parent, constraint().referenced_columns);
    return matching(JoinType::Anti, std::move(rows), {std::move(parent.plan), key});
  }

  void follow_new_keys(Modify& modify, const ExprList& old_row, KeyedRows rows, KeyedRows keys) {
    const TableDefinition& child = *reference_.child;
    const std::vector<AttributeNumber>& columns = constraint().columns;
    modify.new_row = old_row;
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t position = child.position_of(columns[i]);
      modify.new_row[position] = assign_to_column(binding_, keys.key[columns.size() + i],
                                                  child.columns[position], "expression", no_offset);
    }
    // A parent row may take a key that an earlier one gave up. Under a unique index the children
    // must be updated in the same order, or they could collide.
    std::vector<SortKey> order;
    if (keys.plan && std::ranges::any_of(child.indexes, &IndexDefinition::is_unique)) {
      order.push_back({number_rows(keys.plan, "position", binding_.columns)});
    }
    modify.input() = matching(JoinType::Inner, std::move(rows), std::move(keys));
    if (!order.empty()) modify.input() = make_sort(std::move(modify.input()), std::move(order));
    modify.may_repeat_rows = true;
  }

  ExprList cleared(ExprList row, char action, bool is_delete) {
    const bool sets_some = is_delete && !constraint().columns_set_on_delete.empty();
    for (const AttributeNumber number :
         sets_some ? constraint().columns_set_on_delete : constraint().columns) {
      const size_t position = reference_.child->position_of(number);
      const ColumnDefinition& column = reference_.child->columns[position];
      row[position] = action == set_null_action ? make_constant(Value::null(column.type))
                                                : default_value(binding_, column);
    }
    return row;
  }

  Plan first_row(PlanPtr rows, ExprList key, ColumnId address) {
    auto first = make_node<Limit>(std::move(rows));
    first->count = make_constant(Value::int8(1));
    key.push_back(binding_.columns.ref(address));
    return finish(std::move(first), key);
  }

  Plan finish(PlanPtr root, const ExprList& values) {
    std::vector<Assignment> assignments;
    std::vector<ResultColumn> result;
    for (const ExprPtr& value : values) {
      assignments.push_back({binding_.add_column_for(value, "value"), value});
      result.push_back({assignments.back().column});
    }
    if (!values.empty()) root = make_project(std::move(root), std::move(assignments));
    return binding_.finish(std::move(root), std::move(result)).plan;
  }

  const Reference& reference_;
  Binding binding_;
  QueryScope scope_;
};

}  // namespace

void require_comparable_keys(const Reference& reference) {
  const auto& [child, parent, key] = reference;
  for (size_t i = 0; i < key->columns.size(); ++i) {
    const ColumnDefinition& from = child->columns[child->position_of(key->columns[i])];
    const ColumnDefinition& to = parent->columns[parent->position_of(key->referenced_columns[i])];
    if (can_refer_to(from.type, to.type)) continue;
    throw SqlError(SqlState::DatatypeMismatch,
                   "foreign key constraint \"{}\" cannot be implemented", key->name)
        .with_detail(
            fmt::format("Key columns \"{}\" and \"{}\" are of incompatible types: {} and {}.",
                        from.name, to.name, from.type.sql_name(), to.type.sql_name()));
  }
}

Plan bind_referenced_rows(const Reference& reference, const RecordedKeys& keys,
                          const BindContext& context) {
  return ReferencePlanner(reference, context).referenced_rows(keys);
}

Plan bind_key_in_use(const Reference& reference, const RecordedKeys& keys,
                     const BindContext& context) {
  return ReferencePlanner(reference, context).first_key_in_use(keys, false);
}

Plan bind_orphaned_key(const Reference& reference, const RecordedKeys& keys,
                       const BindContext& context) {
  return ReferencePlanner(reference, context).first_key_in_use(keys, true);
}

Plan bind_any_orphan(const Reference& reference, const BindContext& context) {
  return ReferencePlanner(reference, context).any_orphan();
}

Plan bind_referential_action(const Reference& reference, KeyEvent event, const RecordedKeys& keys,
                             const BindContext& context) {
  return ReferencePlanner(reference, context).action(event, keys);
}

}  // namespace asofdb
