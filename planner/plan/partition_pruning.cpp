#include "planner/plan/partition_pruning.h"

#include <algorithm>
#include <optional>
#include <span>

#include "common/types/comparable.h"
#include "functions/resolve/collation_keys.h"

namespace asofdb {
namespace {

// What a scan's filters say of one column.
class WantedKeys {
 public:
  WantedKeys(Type type, const PartitionMap& map) : type_(type), map_(map) {}

  // Its first operand is the column.
  void note(const Expr& filter);
  // Its first operand is the column's collation key, under the collator of the bounds.
  void note_collated(const Expr& filter);
  std::vector<int32_t> places() const;

 private:
  void note_comparison(CompareOp op, const Value& value);

  Type type_;
  const PartitionMap& map_;
  bool is_null_ = false;
  std::span<const ExprPtr> list_;
  std::optional<Value> least_;
  std::optional<Value> greatest_;
  bool includes_greatest_ = true;
};

void WantedKeys::note(const Expr& filter) {
  const std::span<const ExprPtr> others = std::span(filter.args).subspan(1);
  const auto is_constant = [](const ExprPtr& arg) { return arg->is(ExprKind::Constant); };
  if (!std::ranges::all_of(others, is_constant)) return;
  if (filter.is(ExprKind::IsNull)) is_null_ = true;
  if (filter.is(ExprKind::In)) list_ = others;
  // The order of bytes says nothing of bounds that follow a locale.
  const bool agrees_with_bounds = !map_.collator(0) || filter.op == CompareOp::Equal;
  if (filter.is(ExprKind::Compare) && agrees_with_bounds && !others[0]->value.is_null()) {
    note_comparison(filter.op, others[0]->value.retyped(type_));
  }
}

void WantedKeys::note_collated(const Expr& filter) {
  if (!filter.is(ExprKind::Compare) || type_.is_array) return;
  const Expr& key = *filter.args[1];
  if (!key.is(ExprKind::Constant) || key.value.is_null()) return;
  note_comparison(filter.op,
                  Value::of_bytes(type_, std::string(Collator::text_of(key.value.bytes()))));
}

void WantedKeys::note_comparison(CompareOp op, const Value& value) {
  using enum CompareOp;
  const auto compare_with = [&](const Value& other) {
    return compare_values(map_.ordered(value, 0), map_.ordered(other, 0));
  };
  if ((op == Equal || op == Greater || op == GreaterEqual) &&
      (!least_ || compare_with(*least_) > 0)) {
    least_ = value;
  }
  if ((op == Equal || op == Less || op == LessEqual) &&
      (!greatest_ || compare_with(*greatest_) < 0)) {
    greatest_ = value;
    includes_greatest_ = op != Less;
  }
}

std::vector<int32_t> WantedKeys::places() const {
  std::vector<int32_t> places;
  if (is_null_) {
    map_.add_for_null(type_, places);
  } else if (!list_.empty()) {
    for (const ExprPtr& item : list_) {
      if (item->value.is_null()) continue;
      const Value value = item->value.retyped(type_);
      map_.add_between(value, value, true, places);
    }
  } else if (least_ || greatest_) {
    map_.add_between(least_, greatest_, includes_greatest_, places);
  } else {
    map_.add_all(places);
    return places;
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

// A varchar is compared as text.
bool is_column_named(const Scan& scan, const Expr& operand, const std::string& name) {
  const bool is_relabeled = operand.is(ExprKind::Cast) && operand.type.is(TypeId::Text) &&
                            operand.args[0]->type.is(TypeId::Varchar);
  const Expr& expr = is_relabeled ? *operand.args[0] : operand;
  const auto has_name = [&](const ScanColumn& column) {
    return column.id == expr.column && scan.table->columns[column.index].name == name;
  };
  return expr.is(ExprKind::Column) && (std::ranges::any_of(scan.columns, has_name) ||
                                       std::ranges::any_of(scan.filter_columns, has_name));
}

WantedKeys keys_wanted_from(const TableDefinition& table, const PartitionMap& map,
                            const Scan& scan) {
  const PartitionKeyPart& first = table.partition_scheme->key[0];
  WantedKeys wanted(first.type, map);
  if (first.column == 0) return wanted;
  const std::string& name = table.columns[table.position_of(first.column)].name;
  for (const ExprPtr& filter : scan.filters) {
    if (filter->args.empty()) continue;
    const Expr& operand = *filter->args[0];
    if (is_column_named(scan, operand, name)) wanted.note(*filter);
    const Expr* keyed = map.collator(0) ? keyed_operand(operand, *map.collator(0)) : nullptr;
    if (keyed && is_column_named(scan, *keyed, name)) wanted.note_collated(*filter);
  }
  return wanted;
}

void add_leaves_below(const PartitionTree& tree, const PartitionTree::Level& level,
                      const Scan& scan, std::vector<uint32_t>& leaves) {
  for (const int32_t place : keys_wanted_from(*level.table, *level.map, scan).places()) {
    const auto [is_leaf, index] = level.branches[place];
    is_leaf ? leaves.push_back(index) : add_leaves_below(tree, tree.levels[index], scan, leaves);
  }
}

}  // namespace

std::vector<uint32_t> leaves_that_may_match(const PartitionTree& tree, const Scan& scan) {
  std::vector<uint32_t> leaves;
  add_leaves_below(tree, tree.levels[0], scan, leaves);
  return leaves;
}

}  // namespace asofdb
