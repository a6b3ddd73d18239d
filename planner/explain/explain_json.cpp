#include <fmt/core.h>

#include "common/types/nested/json.h"
#include "planner/explain/explain.h"
#include "planner/explain/node_description.h"
#include "planner/plan/operator_stats.h"

namespace asofdb {
namespace {

// Indented JSON, written in one pass.
class JsonWriter {
 public:
  std::string take() { return std::move(out_); }

  // The key is empty in an array.
  void open(std::string_view key, char bracket) {
    start(key);
    out_ += bracket;
    ++depth_;
    is_first_ = true;
  }
  void close(char bracket) {
    --depth_;
    if (!is_first_) new_line();
    out_ += bracket;
    is_first_ = false;
  }
  void string(std::string_view key, std::string_view value) {
    start(key);
    append_json_string(value, out_);
  }
  void number(std::string_view key, double value, int decimals = 0) {
    start(key);
    out_ += fmt::format("{:.{}f}", value, decimals);
  }

 private:
  void start(std::string_view key) {
    if (!is_first_) out_ += ',';
    if (depth_ > 0) new_line();
    is_first_ = false;
    if (key.empty()) return;
    append_json_string(key, out_);
    out_ += ": ";
  }
  void new_line() {
    out_ += '\n';
    out_.append(2 * depth_, ' ');
  }

  std::string out_;
  size_t depth_ = 0;
  bool is_first_ = true;
};

// As in PostgreSQL, a node's time includes that of its inputs.
double total_ms(const PlanNode& node, const PlanStats& stats) {
  const OperatorStats* own = stats.find(node);
  double total = own ? own->nanoseconds / 1e6 : 0;
  for (const PlanPtr& input : node.inputs) total += total_ms(*input, stats);
  return total;
}

void write_actual_figures(JsonWriter& json, const PlanNode& node, const ExplainRequest& request) {
  const OperatorStats* stats = request.stats->find(node);
  if (request.timing) {
    json.number("Actual Startup Time", 0, 3);
    json.number("Actual Total Time", total_ms(node, *request.stats), 3);
  }
  json.number("Actual Rows", stats ? stats->rows.load() : 0);
  json.number("Actual Loops", stats ? 1 : 0);
  if (!stats) return;
  if (request.timing) json.number("Peak Memory Usage", (stats->memory.peak() + 1023) >> 10);
  if (request.timing && stats->serial_nanoseconds > 0) {
    json.number("Serial Time", stats->serial_nanoseconds / 1e6, 3);
  }
  if (stats->bytes_spilled > 0) json.number("Bytes Spilled", stats->bytes_spilled);
  if (node.kind == PlanKind::Scan) {
    json.number("Blocks Read", stats->blocks_read);
    json.number("Blocks Skipped", stats->blocks_skipped);
  }
  if (stats->strategy().empty()) return;
  json.string(node.kind == PlanKind::TimeJoin ? "Strategy" : "Method", stats->strategy());
}

void write_property(JsonWriter& json, const NodeDescription::Property& property) {
  if (property.json_key.empty()) return;
  if (!property.is_list) return json.string(property.json_key, property.values[0]);
  json.open(property.json_key, '[');
  for (const std::string& value : property.values) json.string("", value);
  json.close(']');
}

struct JsonPlanWriter {
  ColumnNames names;
  const Settings& settings;
  JsonWriter json;

  void write(std::string_view key, const PlanNode& node, const ExplainRequest& request,
             std::string_view relationship = {}) {
    const NodeDescription description = describe_node(node, names, settings);
    json.open(key, '{');
    const std::string* index = request.index_of(node);
    json.string("Node Type", index ? "Index Scan" : description.node_type);
    if (index) json.string("Index Name", *index);
    if (!relationship.empty()) json.string("Parent Relationship", relationship);
    for (const auto& property : description.properties) write_property(json, property);
    if (request.costs) write_estimates(node);
    if (request.stats) write_actual_figures(json, node, request);
    if (!node.inputs.empty()) {
      json.open("Plans", '[');
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        write("", *node.inputs[i], request.for_inputs(), relationship_of(node, i));
      }
      json.close(']');
    }
    json.close('}');
  }

  void write_estimates(const PlanNode& node) {
    json.number("Startup Cost", 0, 2);
    json.number("Total Cost", node.estimated_cost, 2);
    json.number("Plan Rows", node.estimated_rows);
    json.number("Plan Width", row_width(node, names.columns()));
  }

  static std::string_view relationship_of(const PlanNode& node, size_t input) {
    if (node.kind == PlanKind::UnionAll || node.kind == PlanKind::JoinGraph) return "Member";
    if (node.kind == PlanKind::WithCte) return input == 0 ? "InitPlan" : "Outer";
    return input == 0 ? "Outer" : "Inner";
  }
};

}  // namespace

std::string explain_as_json(const Plan& plan, const ExplainRequest& request,
                            const Settings& settings) {
  JsonPlanWriter writer{ColumnNames(plan.columns), settings};
  JsonWriter& json = writer.json;
  json.open("", '[');
  json.open("", '{');
  writer.write("Plan", *plan.root, request);
  if (request.trace) {
    json.open("Rules", '[');
    for (const RuleStep& step : *request.trace) {
      json.open("", '{');
      json.string("Rule", step.rule);
      writer.write("Plan", *step.plan, {.costs = request.costs});
      json.close('}');
    }
    json.close(']');
  }
  if (request.planning_ms) json.number("Planning Time", *request.planning_ms, 3);
  if (request.execution_ms) json.number("Execution Time", *request.execution_ms, 3);
  json.close('}');
  json.close(']');
  return json.take();
}

}  // namespace asofdb
