#include "server/ddl/partition_bounds.h"

#include <algorithm>
#include <set>

#include "catalog/schema/bound_index.h"
#include "catalog/schema/partition_hash.h"
#include "catalog/schema/partition_map.h"
#include "common/types/ascii.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/expr_collation.h"
#include "server/ddl/key_collation.h"

namespace asofdb {
namespace {

constexpr int max_partition_key_parts = 32;

PartitionStrategy strategy_named(const std::string& name) {
  using enum PartitionStrategy;
  for (const PartitionStrategy strategy : {Hash, List, Range}) {
    if (ascii::equal_ignoring_case(name, strategy_name(strategy))) return strategy;
  }
  throw SqlError(SqlState::InvalidParameterValue, "unrecognized partitioning strategy \"{}\"",
                 name);
}

PartitionKeyPart key_of_expression(Ddl& ddl, const TableDefinition& table, const pg::Node& written,
                                   std::set<AttributeNumber>& columns) {
  const BindContext context = ddl.host().bind_context();
  constexpr auto kind = TableExpressionKind::PartitionKey;
  StoredTableExpression stored = store_table_expression(ddl.part(written), kind, table, context);
  const ExprPtr bound = bind_stored_expression(stored.expression.sql, table, context);
  require_immutable(*bound, kind);
  if (stored.columns.empty()) {
    throw SqlError(SqlState::InvalidObjectDefinition,
                   "cannot use constant expression as partition key");
  }
  if (!stored.expression.dependencies.empty()) {
    throw unsupported("a reference to another object in a partition key");
  }
  columns.insert(stored.columns.begin(), stored.columns.end());
  // A bound is not rounded to the scale that the expression happens to have.
  const Type type = bound->type.is(TypeId::Numeric) ? Type(TypeId::Numeric) : bound->type;
  return {0, std::move(stored.expression.sql), type, collation_of(*bound).id};
}

PartitionKeyPart key_without_collate(Ddl& ddl, const TableDefinition& table,
                                     const pg::PartitionElem& element,
                                     std::set<AttributeNumber>& columns) {
  if (!element.opclass().empty()) {
    throw unsupported("an operator class in a partition key").at(element.location());
  }
  const std::string* name = element.has_expr() ? bare_name(element.expr()) : &element.name();
  if (name == nullptr) return key_of_expression(ddl, table, element.expr(), columns);
  const std::optional<size_t> position = table.find_column(*name);
  if (!position) {
    throw SqlError(SqlState::UndefinedColumn, "column \"{}\" named in partition key does not exist",
                   *name)
        .at(element.location());
  }
  const ColumnDefinition& column = table.columns[*position];
  columns.insert(column.number);
  return {column.number, {}, column.type, own_collation(column)};
}

PartitionKeyPart key_of_element(Ddl& ddl, const TableDefinition& table,
                                const pg::PartitionElem& element,
                                std::set<AttributeNumber>& columns) {
  PartitionKeyPart part = key_without_collate(ddl, table, element, columns);
  if (element.collation().empty()) return part;
  const Collation named = named_collation(element.collation(), part.type);
  part.has_collate_clause = std::exchange(part.collation, named) != named;
  return part;
}

Value bound_value(Ddl& ddl, const pg::Node& written, Type type) {
  const BindContext context = ddl.host().bind_context();
  try {
    const ExprPtr value = bind_standalone_expression(ddl.part(written), type, context);
    return evaluate_constant(value, context.function_context).retyped(type);
  } catch (const SqlError& error) {
    if (error.state() == SqlState::UndefinedColumn) {
      throw SqlError(SqlState::FeatureNotSupported,
                     "cannot use column reference in partition bound expression")
          .at(start_of(written));
    }
    if (error.state() != SqlState::DatatypeMismatch) throw;
    throw SqlError(SqlState::DatatypeMismatch, "specified value cannot be cast to type {}",
                   type.sql_name())
        .at(start_of(written));
  }
}

std::vector<Value> listed_bound_values(Ddl& ddl, const NodeList& written, Type type) {
  std::vector<Value> values;
  std::multimap<uint64_t, size_t> by_hash;
  for (const pg::Node& node : written) {
    Value value = bound_value(ddl, node, type);
    const auto [first, last] = by_hash.equal_range(value.hash());
    if (std::any_of(first, last, [&](const auto& seen) { return values[seen.second] == value; })) {
      continue;
    }
    by_hash.emplace(value.hash(), values.size());
    values.push_back(std::move(value));
  }
  return values;
}

RangeLimit range_limit(Ddl& ddl, const pg::Node& written, Type type) {
  if (const std::string* word = bare_name(written)) {
    if (*word == "minvalue") return {RangeLimit::Kind::Min};
    if (*word == "maxvalue") return {RangeLimit::Kind::Max};
  }
  RangeLimit limit{.value = bound_value(ddl, written, type)};
  if (!limit.value.is_null()) return limit;
  throw SqlError(SqlState::InvalidObjectDefinition, "cannot specify NULL in range bound");
}

std::vector<RangeLimit> range_limits(Ddl& ddl, const NodeList& written,
                                     const PartitionScheme& scheme, std::string_view clause) {
  if (std::cmp_not_equal(written.size(), scheme.key.size())) {
    throw SqlError(SqlState::InvalidTableDefinition,
                   "{} must specify exactly one value per partitioning column", clause);
  }
  std::vector<RangeLimit> limits;
  for (const pg::Node& node : written) {
    const RangeLimit::Kind last = limits.empty() ? RangeLimit::Kind::Finite : limits.back().kind;
    limits.push_back(range_limit(ddl, node, scheme.key[limits.size()].type));
    if (last == RangeLimit::Kind::Finite || limits.back().kind == last) continue;
    throw SqlError(SqlState::DatatypeMismatch, "every bound following {0} must also be {0}",
                   last == RangeLimit::Kind::Min ? "MINVALUE" : "MAXVALUE")
        .at(start_of(node));
  }
  return limits;
}

PartitionBound hash_bound(const Catalog& catalog, const TableDefinition& parent,
                          const pg::PartitionBoundSpec& spec) {
  if (spec.remainder() >= spec.modulus()) {
    throw SqlError(SqlState::InvalidTableDefinition,
                   "remainder for hash partition must be less than modulus");
  }
  const PartitionBound bound{.table = parent.oid,
                             .modulus = static_cast<uint32_t>(spec.modulus()),
                             .remainder = static_cast<uint32_t>(spec.remainder())};
  for (const TablePtr& sibling : PartitionMap::of(catalog, parent.oid)->partitions()) {
    const auto [less, greater] = std::minmax(bound.modulus, sibling->partition_of->modulus);
    if (greater % less == 0) continue;
    throw SqlError(SqlState::InvalidObjectDefinition,
                   "every hash partition modulus must be a factor of the next larger modulus")
        .with_detail(fmt::format("Partition \"{}\" has the modulus {}.", sibling->name,
                                 sibling->partition_of->modulus));
  }
  return bound;
}

PartitionBound written_bound(Ddl& ddl, const TableDefinition& parent,
                             const pg::PartitionBoundSpec& spec) {
  const PartitionScheme& scheme = *parent.partition_scheme;
  const bool is_hash = scheme.strategy == PartitionStrategy::Hash;
  PartitionBound bound{parent.oid};
  if (spec.is_default() && !is_hash) return bound;
  if (spec.strategy() != std::string(1, static_cast<char>(scheme.strategy))) {
    throw SqlError(SqlState::InvalidTableDefinition,
                   "invalid bound specification for a {} partition", strategy_name(scheme.strategy))
        .at(spec.location());
  }
  if (is_hash) return hash_bound(ddl.catalog(), parent, spec);
  if (scheme.strategy == PartitionStrategy::List) {
    bound.values = listed_bound_values(ddl, spec.listdatums(), scheme.key[0].type);
  } else {
    bound.lower = range_limits(ddl, spec.lowerdatums(), scheme, "FROM");
    bound.upper = range_limits(ddl, spec.upperdatums(), scheme, "TO");
  }
  return bound;
}

}  // namespace

void declare_partition_scheme(Ddl& ddl, Oid oid, const pg::PartitionSpec& spec) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  if (table->on_commit != OnCommit::PreserveRows)
    throw unsupported("ON COMMIT for a partitioned table");
  PartitionScheme scheme{strategy_named(spec.strategy())};
  if (spec.part_params_size() > max_partition_key_parts) {
    throw SqlError(SqlState::TooManyColumns, "cannot partition using more than {} columns",
                   max_partition_key_parts);
  }
  if (scheme.strategy == PartitionStrategy::List && spec.part_params_size() > 1) {
    throw SqlError(SqlState::InvalidObjectDefinition,
                   "cannot use \"list\" partition strategy with more than one column");
  }
  std::set<AttributeNumber> columns;
  for (const pg::Node& node : spec.part_params()) {
    scheme.key.push_back(key_of_element(ddl, *table, node.partition_elem(), columns));
    require_btree_order(scheme.key.back().type);
    const Type type = scheme.key.back().type;
    if (scheme.strategy == PartitionStrategy::Hash && !has_partition_hash(type)) {
      throw unsupported("hash partitioning by type " + type.sql_name());
    }
  }
  for (const AttributeNumber number : columns) {
    if (!table->columns[table->position_of(number)].is_generated) continue;
    throw SqlError(SqlState::InvalidObjectDefinition,
                   "cannot use generated column in partition key");
  }
  scheme.columns.assign(columns.begin(), columns.end());
  table->partition_scheme = std::move(scheme);
  for (const IndexDefinition& index : table->indexes) require_partition_key_in(*table, index);
  ddl.put(table);
}

void require_partition_key_in(const TableDefinition& table, const IndexDefinition& index) {
  if (!table.is_partitioned() || !index.is_unique) return;
  const char* kind = index.constraint == KeyConstraint::PrimaryKey ? "PRIMARY KEY" : "UNIQUE";
  for (const PartitionKeyPart& part : table.partition_scheme->key) {
    if (part.column == 0) {
      throw SqlError(SqlState::FeatureNotSupported,
                     "unsupported {} constraint with partition key definition", kind)
          .with_detail(fmt::format("The partition key of \"{}\" has an expression.", table.name));
    }
    if (std::ranges::count(index.keys, part.column, &IndexKey::column) > 0) continue;
    throw SqlError(SqlState::FeatureNotSupported,
                   "unique constraint on partitioned table must include all partitioning columns")
        .with_detail(fmt::format("The {} constraint on table \"{}\" lacks column \"{}\".", kind,
                                 table.name, table.columns[table.position_of(part.column)].name));
  }
}

PartitionBound bound_of_new_partition(Ddl& ddl, const TableDefinition& parent,
                                      const std::string& name, const pg::PartitionBoundSpec& spec) {
  PartitionBound bound = written_bound(ddl, parent, spec);
  const std::shared_ptr<const PartitionMap> map = PartitionMap::of(ddl.catalog(), parent.oid);
  if (map->is_empty_range(bound)) {
    throw SqlError(SqlState::InvalidObjectDefinition,
                   "empty range bound specified for partition \"{}\"", name)
        .with_detail("The lower bound must be less than the upper bound.")
        .at(spec.location());
  }
  const int32_t other = bound.is_default() ? map->default_partition() : map->overlapping(bound);
  if (other == PartitionMap::none) return bound;
  throw SqlError(SqlState::InvalidObjectDefinition, "partition \"{}\" {} partition \"{}\"", name,
                 bound.is_default() ? "conflicts with existing default" : "would overlap",
                 map->partitions()[other]->name)
      .at(spec.location());
}

SqlError time_column_in_partitions() {
  return unsupported("a time column in a partitioned table or a partition")
      .with_hint("A table with a time column partitions itself. Use one way or the other.");
}

}  // namespace asofdb
