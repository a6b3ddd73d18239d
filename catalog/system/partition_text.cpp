#include "catalog/system/partition_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "catalog/schema/partition_tree.h"
#include "common/types/text_form.h"
#include "functions/strings/quoting.h"

namespace asofdb {
namespace {

using SqlPieces = std::vector<std::string>;

// Whether PostgreSQL writes the constant bare, since it then reads back with its own type.
bool needs_no_quotes(Type type, std::string_view text) {
  if (type.is(TypeId::Int4)) return !text.starts_with('-');
  return type.is(TypeId::Numeric) && !text.starts_with('-') && text.find('.') != text.npos;
}

std::string constant_sql(const Value& value, const Settings& settings, bool shows_type = false) {
  if (value.is_null()) return "NULL";
  if (value.type().is(TypeId::Bool)) return value.is_true() ? "true" : "false";
  std::string text = print_value(value, settings);
  if (needs_no_quotes(value.type(), text)) return text;
  return quote_literal(text) + (shows_type ? "::" + value.type().declaration() : "");
}

std::string limits_sql(const std::vector<RangeLimit>& limits, const Settings& settings) {
  SqlPieces pieces;
  for (const auto& [kind, value] : limits) {
    pieces.push_back(kind == RangeLimit::Kind::Min   ? "MINVALUE"
                     : kind == RangeLimit::Kind::Max ? "MAXVALUE"
                                                     : constant_sql(value, settings));
  }
  return fmt::format("({})", fmt::join(pieces, ", "));
}

bool is_plain_call(std::string_view sql) {
  const size_t open = sql.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  return open != sql.npos && sql[open] == '(' && open > 0 && !sql.starts_with("not(") &&
         sql.find(')') == sql.size() - 1;
}

SqlPieces key_parts_sql(const TableDefinition& table) {
  SqlPieces parts;
  for (const PartitionKeyPart& part : table.partition_scheme->key) {
    if (part.column != 0) {
      parts.push_back(quote_identifier(table.columns[table.position_of(part.column)].name));
    } else {
      parts.push_back(is_plain_call(part.expression) ? part.expression
                                                     : "(" + part.expression + ")");
    }
    if (part.has_collate_clause) {
      parts.back() += " COLLATE " + quote_identifier(collation_info(part.collation).name);
    }
  }
  return parts;
}

std::string connected(const SqlPieces& conditions, std::string_view connective) {
  if (conditions.size() == 1) return conditions[0];
  return fmt::format("({})", fmt::join(conditions, connective));
}

// Writes the conditions for the bounds of one table's partitions.
class BoundConditions {
 public:
  BoundConditions(const Catalog& catalog, const TableDefinition& parent, const Settings& settings)
      : map_(PartitionMap::of(catalog, parent.oid)),
        key_(key_parts_sql(parent)),
        settings_(settings) {}

  // The conjuncts.
  SqlPieces of(const PartitionBound& bound) const {
    if (bound.is_default()) return of_default();
    if (bound.modulus != 0) {
      return {fmt::format("satisfies_hash_partition('{}'::oid, {}, {}, {})", bound.table,
                          bound.modulus, bound.remainder, fmt::join(key_, ", "))};
    }
    if (!bound.values.empty()) return of_list(bound.values);
    SqlPieces conditions = key_is_not_null();
    add_range(bound, conditions);
    return conditions;
  }

 private:
  SqlPieces key_is_not_null() const {
    SqlPieces conditions;
    for (const std::string& part : key_) conditions.push_back("(" + part + " IS NOT NULL)");
    return conditions;
  }

  std::string comparison(size_t part, std::string_view op, const Value& value) const {
    return fmt::format("({} {} {})", key_[part], op, constant_sql(value, settings_, true));
  }

  SqlPieces of_list(const std::vector<Value>& all) const {
    std::vector<Value> values = all;
    const bool takes_null =
        std::erase_if(values, [](const Value& one) { return one.is_null(); }) > 0;
    SqlPieces conditions = takes_null ? SqlPieces{"(" + key_[0] + " IS NULL)"} : key_is_not_null();
    if (values.size() == 1) conditions.push_back(comparison(0, "=", values[0]));
    if (values.size() > 1) {
      SqlPieces constants;
      for (const Value& value : values) constants.push_back(constant_sql(value, settings_, true));
      conditions.push_back(
          fmt::format("({} = ANY (ARRAY[{}]))", key_[0], fmt::join(constants, ", ")));
    }
    return takes_null ? SqlPieces{connected(conditions, " OR ")} : conditions;
  }

  void add_range(const PartitionBound& bound, SqlPieces& conditions) const {
    size_t first = 0;
    for (; first + 1 < key_.size() && bound.lower[first].kind == RangeLimit::Kind::Finite &&
           bound.lower[first].value == bound.upper[first].value;
         ++first) {
      conditions.push_back(comparison(first, "=", bound.lower[first].value));
    }
    add_limit(bound.lower, first, true, conditions);
    add_limit(bound.upper, first, false, conditions);
  }

  // Keys compare part by part: each alternative has the parts before its own equal.
  void add_limit(const std::vector<RangeLimit>& limits, size_t first, bool is_lower,
                 SqlPieces& conditions) const {
    SqlPieces alternatives;
    SqlPieces equal;
    for (size_t i = first; i < limits.size() && limits[i].kind == RangeLimit::Kind::Finite; ++i) {
      const RangeLimit::Kind next =
          i + 1 < limits.size() ? limits[i + 1].kind : RangeLimit::Kind::Min;
      const char* op = is_lower ? (next == RangeLimit::Kind::Min ? ">=" : ">")
                                : (next == RangeLimit::Kind::Max ? "<=" : "<");
      equal.push_back(comparison(i, op, limits[i].value));
      alternatives.push_back(connected(equal, " AND "));
      equal.back() = comparison(i, "=", limits[i].value);
    }
    if (!alternatives.empty()) conditions.push_back(connected(alternatives, " OR "));
  }

  SqlPieces of_default() const {
    std::vector<Value> listed;
    SqlPieces ranges;
    for (const TablePtr& sibling : map_->partitions()) {
      const PartitionBound& bound = *sibling->partition_of;
      listed.insert(listed.end(), bound.values.begin(), bound.values.end());
      if (bound.lower.empty()) continue;
      SqlPieces conditions;
      add_range(bound, conditions);
      ranges.push_back(conditions.empty() ? "true" : connected(conditions, " AND "));
    }
    if (listed.empty() && ranges.empty()) return {};
    SqlPieces taken = listed.empty() ? key_is_not_null() : of_list(listed);
    if (!ranges.empty()) taken.push_back(connected(ranges, " OR "));
    return {"(NOT " + connected(taken, " AND ") + ")"};
  }

  std::shared_ptr<const PartitionMap> map_;
  SqlPieces key_;
  const Settings& settings_;
};

}  // namespace

std::string partition_key_sql(const TableDefinition& table) {
  return fmt::format("{} ({})", strategy_name(table.partition_scheme->strategy),
                     fmt::join(key_parts_sql(table), ", "));
}

std::string partition_bound_sql(const PartitionBound& bound, const Settings& settings) {
  if (bound.is_default()) return "DEFAULT";
  if (bound.modulus != 0) {
    return fmt::format("FOR VALUES WITH (modulus {}, remainder {})", bound.modulus,
                       bound.remainder);
  }
  if (bound.values.empty()) {
    return fmt::format("FOR VALUES FROM {} TO {}", limits_sql(bound.lower, settings),
                       limits_sql(bound.upper, settings));
  }
  SqlPieces values;
  for (const Value& value : bound.values) values.push_back(constant_sql(value, settings));
  return fmt::format("FOR VALUES IN ({})", fmt::join(values, ", "));
}

std::string partition_constraint_sql(const Catalog& catalog, const TableDefinition& partition,
                                     const Settings& settings) {
  SqlPieces conditions;
  const TableDefinition* below = &partition;
  for (const TablePtr& parent : ancestors_of(catalog, partition)) {
    const SqlPieces own = BoundConditions(catalog, *parent, settings).of(*below->partition_of);
    conditions.insert(conditions.begin(), own.begin(), own.end());
    below = parent.get();
  }
  return conditions.empty() ? "" : connected(conditions, " AND ");
}

}  // namespace asofdb
