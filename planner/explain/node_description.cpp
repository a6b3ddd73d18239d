#include "planner/explain/node_description.h"

#include <fmt/format.h>

#include <array>

#include "catalog/schema/definitions.h"
#include "functions/expr/expr_analysis.h"
#include "planner/estimate/join_estimates.h"
#include "planner/plan/join_graph_node.h"
#include "planner/plan/lock_rows_node.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/plan/window_node.h"

namespace asofdb {
namespace {

using Texts = std::vector<std::string>;

std::string_view join_type_name(JoinType type) {
  constexpr std::array names{"Inner", "Left",       "Right",      "Full", "Semi",
                             "Anti",  "Right Semi", "Right Anti", "Mark", "Single"};
  return names.at(static_cast<size_t>(type));
}

std::string_view window_function_name(const WindowCall& call) {
  constexpr std::array names{"row_number",  "rank",       "dense_rank", "percent_rank",
                             "cume_dist",   "ntile",      "lag",        "lead",
                             "first_value", "last_value", "nth_value"};
  if (call.function == WindowFunction::Aggregate) return call.aggregate->name();
  return names.at(static_cast<size_t>(call.function));
}

std::string with_commas(const Texts& texts) {
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string direction(bool descending, bool nulls_first) {
  std::string text = descending ? " DESC" : "";
  if (nulls_first != descending) text += nulls_first ? " NULLS FIRST" : " NULLS LAST";
  return text;
}

class Describer {
 public:
  Describer(ColumnNames& names, const Settings& settings) : names_(names), settings_(settings) {}

  NodeDescription describe(const PlanNode& node) {
    switch (node.kind) {
      case PlanKind::Scan: scan(*node.as<Scan>()); break;
      case PlanKind::FunctionScan:
        name("FunctionScan", "Function Scan");
        source("Function Name", node.as<FunctionScan>()->name, node.as<FunctionScan>()->alias);
        break;
      case PlanKind::Values: values(*node.as<Values>()); break;
      case PlanKind::Filter:
        name("Filter", "Filter");
        condition("Filter", "", node.as<Filter>()->conjuncts);
        break;
      case PlanKind::Project: project(*node.as<Project>()); break;
      case PlanKind::ExpandSets: sets(*node.as<ExpandSets>()); break;
      case PlanKind::AssignUniqueId:
        name("AssignUniqueId", "AssignUniqueId");
        list("Output", "", {column(node.as<AssignUniqueId>()->column)});
        break;
      case PlanKind::Aggregate: aggregate(*node.as<Aggregate>()); break;
      case PlanKind::Window: window(*node.as<Window>()); break;
      case PlanKind::Sort: sort(*node.as<Sort>()); break;
      case PlanKind::Limit: limit(*node.as<Limit>()); break;
      case PlanKind::DistinctOn:
        name("DistinctOn", "Unique");
        list("Group Key", "", sql(node.as<DistinctOn>()->keys));
        break;
      case PlanKind::Join: join(*node.as<Join>()); break;
      case PlanKind::TimeJoin: time_join(*node.as<TimeJoin>()); break;
      case PlanKind::JoinGraph: graph(*node.as<JoinGraph>()); break;
      case PlanKind::UnionAll: name("UnionAll", "Append"); break;
      case PlanKind::WithCte: cte("WithCte", "With", node.as<WithCte>()->name); break;
      case PlanKind::CteScan: cte("CteScan", "CTE Scan", node.as<CteScan>()->name); break;
      case PlanKind::RecursiveUnion:
        cte(node.as<RecursiveUnion>()->distinct ? "RecursiveUnion" : "RecursiveUnionAll",
            "Recursive Union", node.as<RecursiveUnion>()->name);
        break;
      case PlanKind::LockRows: locks(*node.as<LockRows>()); break;
      case PlanKind::Modify: modify(*node.as<Modify>()); break;
    }
    return std::move(result_);
  }

 private:
  std::string column(ColumnId id) const { return names_.qualified(id); }
  std::string sql(const ExprPtr& expr) const {
    return expr_to_sql(*expr, [&](ColumnId id) { return column(id); }, settings_);
  }
  Texts sql(const ExprList& exprs) const {
    Texts texts;
    for (const ExprPtr& expr : exprs) texts.push_back(sql(expr));
    return texts;
  }
  Texts sql(const std::vector<SortKey>& keys) const {
    Texts texts;
    for (const SortKey& key : keys) {
      texts.push_back(sql(key.expr) + direction(key.descending, key.nulls_first));
    }
    return texts;
  }
  Texts sql(const std::vector<Assignment>& assignments) const {
    Texts texts;
    for (const auto& [id, expr] : assignments) texts.push_back(named(sql(expr), id));
    return texts;
  }
  std::string named(const std::string& text, ColumnId id) const {
    const std::string name = column(id);
    const bool is_implied =
        text == name || text.starts_with(name + "(") || text.ends_with("." + name);
    return is_implied ? text : text + " AS " + name;
  }
  std::string filtered(const std::string& call, const ExprPtr& filter) const {
    return filter ? fmt::format("{} FILTER (WHERE {})", call, sql(filter)) : call;
  }

  void name(std::string title, std::string_view node_type) {
    result_.title = std::move(title);
    result_.node_type = node_type;
  }
  void text(std::string_view key, std::string_view label, std::string value) {
    result_.properties.push_back({key, label, {std::move(value)}});
  }
  void json_only(std::string_view key, std::string_view value) {
    result_.properties.push_back({key, "", {std::string(value)}, false, false});
  }
  void list(std::string_view key, std::string_view label, Texts values) {
    if (!values.empty()) result_.properties.push_back({key, label, std::move(values), true});
  }
  void condition(std::string_view key, std::string_view label, const ExprList& conjuncts) {
    if (!conjuncts.empty()) text(key, label, sql(make_and(conjuncts)));
  }
  void source(std::string_view key, const std::string& source_name, const std::string& alias) {
    text(key, "", source_name);
    if (alias.empty() || alias == source_name) return json_only("Alias", source_name);
    text("Alias", "", alias);
  }
  void cte(std::string title, std::string_view node_type, const std::string& cte_name) {
    name(std::move(title), node_type);
    text("CTE Name", "", cte_name);
  }

  void scan(const Scan& node) {
    name("Scan", "Seq Scan");
    source("Relation Name", node.name, node.alias);
    Texts read;
    for (const ScanColumn& each : node.columns) read.push_back(names_.columns()[each.id].name);
    result_.properties.push_back({"Output", "", read, true, false});
    if (!read.empty()) result_.properties.push_back({"", "", {"[" + with_commas(read) + "]"}});
    if (node.sample) {
      const char* method = node.sample->whole_blocks ? "SYSTEM" : "BERNOULLI";
      text("Sampling", "sample", fmt::format("{} ({})", method, sql(node.sample->percent)));
    }
    condition("Filter", "filter", node.filters);
    if (node.leading) leading_rows(*node.leading, *node.table);
  }

  void leading_rows(const LeadingRows& leading, const TableDefinition& table) {
    Texts orders;
    for (const LeadingOrder& order : leading.orders) {
      orders.push_back(table.columns[order.column].name +
                       direction(order.descending, order.nulls_first));
    }
    Texts groups;
    for (const uint32_t column : leading.groups) groups.push_back(table.columns[column].name);
    text("Leading Rows", "first", std::to_string(leading.count));
    list("Leading Key", "by", std::move(orders));
    list("Leading Group Key", "per", std::move(groups));
  }

  void values(const Values& node) {
    if (node.rows.empty()) return name("Empty", "Result");
    if (is_one_row(node)) return name("OneRow", "Result");
    name(fmt::format("Values {} {}", node.rows.size(), node.rows.size() == 1 ? "row" : "rows"),
         "Values Scan");
  }

  void project(const Project& node) {
    name(node.is_barrier ? "Barrier" : "Project", "Result");
    list("Output", "", sql(node.assignments));
  }

  void sets(const ExpandSets& node) {
    name("ExpandSets", "ProjectSet");
    Texts calls;
    for (const SetCall& call : node.calls) {
      calls.push_back(fmt::format("{}({})", call.function->name, with_commas(sql(call.args))));
    }
    list("Output", "", std::move(calls));
  }

  Texts sql(const std::vector<AggregateCall>& calls) const {
    Texts texts;
    for (const AggregateCall& call : calls) {
      std::string args = call.args.empty() ? "*" : with_commas(sql(call.args));
      if (!call.order.empty()) args += " ORDER BY " + with_commas(sql(call.order));
      const std::string text =
          fmt::format("{}({}{})", call.function->name(), call.distinct ? "DISTINCT " : "", args);
      texts.push_back(named(filtered(text, call.filter), call.column));
    }
    return texts;
  }

  void aggregate(const Aggregate& node) {
    name("Aggregate", "Aggregate");
    json_only("Strategy", node.keys.empty() ? "Plain" : "Hashed");
    list("Output", "", sql(node.calls));
    list("Group Key", "by", sql(node.keys));
    Texts sets;
    for (const std::vector<uint32_t>& set : node.grouping_sets) {
      Texts members;
      for (const uint32_t index : set) members.push_back(column(node.keys[index].column));
      sets.push_back("(" + with_commas(members) + ")");
    }
    list("Group Sets", "sets", std::move(sets));
    if (node.counts_whole_blocks) text("Input", "", "from block counts");
  }

  std::string frame_bound(const FrameBound& bound) const {
    constexpr std::array words{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                               "UNBOUNDED FOLLOWING"};
    return (bound.offset ? sql(bound.offset) : "") + words.at(static_cast<size_t>(bound.kind));
  }

  // Empty for the default one.
  std::string frame(const WindowFrame& frame) const {
    constexpr std::array units{"ROWS", "RANGE", "GROUPS"};
    constexpr std::array exclusions{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
    const std::string text =
        fmt::format(" {} BETWEEN {} AND {}{}", units.at(static_cast<size_t>(frame.unit)),
                    frame_bound(frame.start), frame_bound(frame.end),
                    exclusions.at(static_cast<size_t>(frame.exclusion)));
    return text == " RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW" ? "" : text;
  }

  void window(const Window& node) {
    name("Window", "WindowAgg");
    Texts calls;
    for (const WindowCall& call : node.calls) {
      const std::string text =
          fmt::format("{}({})", window_function_name(call), with_commas(sql(call.args)));
      calls.push_back(named(filtered(text, call.filter) + frame(call.frame), call.column));
    }
    list("Output", "", std::move(calls));
    list("Partition Key", "partition by", sql(node.partition_keys));
    list("Sort Key", "order by", sql(node.order));
    list("Tie Key", "then by", sql(node.tie_breakers));
  }

  void sort(const Sort& node) {
    name(node.top ? fmt::format("TopN {} by", *node.top) : "Sort", "Sort");
    list("Sort Key", "", sql(node.keys));
    if (node.top) json_only("Sort Method", "top-N heapsort");
    if (node.reads_in_steps) text("Input", "", "in steps");
  }

  void limit(const Limit& node) {
    name("Limit", "Limit");
    if (node.count) text("Count", "", sql(node.count));
    if (node.offset) text("Offset", "offset", sql(node.offset));
    list("Tie Key", "with ties by", sql(node.tie_keys));
  }

  void join(const Join& node) {
    const JoinCondition parts(node.conjuncts, nullptr, output_set(node.right()));
    ExprList keys;
    for (const EquatedColumns& key : parts.keys) {
      const CompareOp op = key.matches_nulls ? CompareOp::NotDistinct : CompareOp::Equal;
      keys.push_back(make_compare(op, key.left, key.right));
    }
    const bool is_hashed = !JoinCondition(node).keys.empty();
    const char* method = node.is_dependent ? "DependentJoin" : is_hashed ? "HashJoin" : "LoopJoin";
    name(fmt::format("{} {}", method, join_type_name(node.type)),
         is_hashed ? "Hash Join" : "Nested Loop");
    json_only("Join Type", join_type_name(node.type));
    condition("Hash Cond", "", keys);
    condition("Join Filter", "filter", parts.others);
    if (node.mark_test) text("Mark Test", "test", sql(node.mark_test));
    if (node.type == JoinType::Mark) text("Mark", "as", column(node.mark));
  }

  void time_join(const TimeJoin& node) {
    switch (node.form) {
      case TimeJoinForm::Asof: return asof_join(*node.as<AsofJoin>());
      case TimeJoinForm::Range: return range_join(*node.as<RangeJoin>());
      case TimeJoinForm::Window: return window_join(*node.as<WindowJoin>());
    }
  }

  std::string bound(const TimeBound& limit) const {
    std::string test = fmt::format("{} {}{} {}", sql(limit.right), limit.is_upper ? "<" : ">",
                                   limit.is_strict ? "" : "=", sql(limit.left));
    if (limit.offset == 0) return test;
    const Type time = limit.right->type;
    const int64_t distance = std::abs(limit.offset);
    const Type interval = time.has_nanoseconds() ? TypeId::IntervalNs : TypeId::Interval;
    return fmt::format("{} {} {}", test, limit.offset < 0 ? "-" : "+",
                       time.is_timestamp()
                           ? sql(make_constant(Value::of(interval, Interval{distance, 0, 0})))
                           : std::to_string(distance));
  }

  // The keys, the range and the further conditions.
  void range_conditions(const TimeJoin& node, const TimeRange& range) {
    Texts tests;
    for (const TimeJoinKey& key : node.keys) tests.push_back(sql(key.equality()));
    for (const TimeBound& each : range.bounds) tests.push_back(bound(each));
    text("Range Cond", "", with_commas(tests));
    join_filter(node);
  }

  void join_filter(const TimeJoin& node) {
    ExprList filters = node.left_conjuncts;
    filters.insert(filters.end(), node.extra_conjuncts.begin(), node.extra_conjuncts.end());
    condition("Join Filter", "filter", filters);
  }

  void range_join(const RangeJoin& node) {
    name(fmt::format("RangeJoin {}", join_type_name(node.type)), "Range Join");
    json_only("Join Type", join_type_name(node.type));
    range_conditions(node, node.range);
    if (node.type == JoinType::Mark) text("Mark", "as", column(node.mark));
  }

  void window_join(const WindowJoin& node) {
    name("WindowJoin", "Window Join");
    range_conditions(node, node.range);
    list("Output", "computes", sql(node.calls));
  }

  void asof_join(const AsofJoin& node) {
    const std::string_view type = join_type_name(node.type);
    name(fmt::format("AsofJoin {}", type), "Asof Join");
    json_only("Join Type", type);
    Texts tests;
    for (const TimeJoinKey& key : node.keys) tests.push_back(sql(key.equality()));
    const char* order = node.direction == AsofDirection::Backward ? ">" : "<";
    const std::string symbol = node.direction == AsofDirection::Nearest
                                   ? "<->"
                                   : order + std::string(node.is_strict ? "" : "=");
    tests.push_back(fmt::format("{} {} {}", node.bounds_time ? sql(node.left_time) : "any", symbol,
                                sql(node.right_time)));
    text("Asof Cond", "", with_commas(tests));
    if (node.tolerance) text("Tolerance", "tolerance", sql(node.tolerance));
    Texts ties = sql(node.tie_order);
    if (node.prefers_first) ties.push_back("first written");
    list("Ties", "ties", std::move(ties));
    if (node.limit != 1) text("Limit", "limit", std::to_string(node.limit));
    if (node.offset != 0) text("Offset", "offset", std::to_string(node.offset));
    condition("Match Filter", "if", node.match_conjuncts);
    join_filter(node);
  }

  void graph(const JoinGraph& node) {
    name("JoinGraph", "Join Graph");
    condition("Join Filter", "", node.conjuncts);
    Texts attached;
    for (size_t i = 0; i < node.relations.size(); ++i) {
      const GraphRelation& relation = node.relations[i];
      if (relation.type == JoinType::Inner) continue;
      attached.push_back(fmt::format("{} input {} on {}", join_type_name(relation.type), i + 1,
                                     sql(make_and(relation.conjuncts))));
      if (relation.mark_test) attached.back() += " test " + sql(relation.mark_test);
    }
    list("Other Joins", "with", std::move(attached));
  }

  void locks(const LockRows& node) {
    constexpr std::array endings{"", " SKIP LOCKED", " NOWAIT"};
    name("LockRows", "LockRows");
    Texts clauses;
    for (const LockedTable& table : node.tables) {
      clauses.push_back(fmt::format("{} OF {}{}", locking_clause_name(table.strength), table.alias,
                                    endings.at(static_cast<size_t>(table.if_locked))));
    }
    list("Locks", "", clauses);
  }

  void modify(const Modify& node) {
    constexpr std::array actions{"Insert", "Update", "Delete", "Merge"};
    const char* action = actions.at(static_cast<size_t>(node.action));
    name(action, "ModifyTable");
    json_only("Operation", action);
    source("Relation Name", node.table->name, "");
    list("Output", "returning", sql(node.returning));
  }

  ColumnNames& names_;
  const Settings& settings_;
  NodeDescription result_;
};

}  // namespace

std::string ColumnNames::qualified(ColumnId id) {
  const ColumnInfo& info = columns_[id];
  if (info.name.empty() || info.name == "?column?") {
    return fmt::format("#{}", numbers_.try_emplace(id, numbers_.size() + 1).first->second);
  }
  return info.relation.empty() ? info.name : info.relation + "." + info.name;
}

NodeDescription describe_node(const PlanNode& node, ColumnNames& names, const Settings& settings) {
  return Describer(names, settings).describe(node);
}

size_t row_width(const PlanNode& node, const ColumnTable& columns) {
  size_t width = 0;
  for (const ColumnId id : output_columns(node)) width += columns[id].type.width();
  return width;
}

}  // namespace asofdb
