#include <fmt/format.h>

#include "planner/explain/explain.h"
#include "planner/explain/node_description.h"
#include "planner/plan/operator_stats.h"

namespace asofdb {
namespace {

std::string in_kilobytes(uint64_t bytes) {
  return fmt::format("{}kB", (bytes + 1023) / 1024);
}

std::string actual_figures(const OperatorStats* stats, bool with_timing) {
  if (!stats) return "never executed";
  std::string text = fmt::format("actual rows={}", stats->rows.load());
  if (with_timing) text += fmt::format(" time={:.3f}ms", stats->nanoseconds / 1e6);
  if (with_timing && stats->serial_nanoseconds > 0) {
    text += fmt::format(" serial={:.3f}ms", stats->serial_nanoseconds / 1e6);
  }
  if (with_timing && stats->memory.peak() > 0)
    text += " memory=" + in_kilobytes(stats->memory.peak());
  if (stats->bytes_spilled > 0) text += " spilled=" + in_kilobytes(stats->bytes_spilled);
  if (stats->blocks_read + stats->blocks_skipped > 0) {
    text += fmt::format(" blocks read={} skipped={}", stats->blocks_read.load(),
                        stats->blocks_skipped.load());
  }
  if (!stats->strategy().empty()) text += " strategy=" + stats->strategy();
  return text;
}

struct TextWriter {
  ColumnNames names;
  const Settings& settings;
  std::vector<std::string> lines;

  void write(const PlanNode& node, size_t depth, const ExplainRequest& request) {
    const NodeDescription description = describe_node(node, names, settings);
    std::string line = std::string(2 * depth, ' ') + description.title;
    for (const NodeDescription::Property& property : description.properties) {
      if (!property.is_in_text) continue;
      if (!property.label.empty()) line += fmt::format(" {}", property.label);
      line += fmt::format(" {}", fmt::join(property.values, ", "));
    }
    if (const std::string* index = request.index_of(node)) line += " index " + *index;
    if (request.costs) {
      // postgres_fdw and other tools parse exactly this. There is no estimate for the first row.
      line += fmt::format("  (cost=0.00..{:.2f} rows={:.0f} width={})", node.estimated_cost,
                          node.estimated_rows, row_width(node, names.columns()));
    }
    if (request.stats) {
      line += fmt::format("{}({})", request.costs ? " " : "  ",
                          actual_figures(request.stats->find(node), request.timing));
    }
    lines.push_back(std::move(line));
    for (const PlanPtr& input : node.inputs) write(*input, depth + 1, request.for_inputs());
  }
};

}  // namespace

std::vector<std::string> explain_as_text(const Plan& plan, const ExplainRequest& request,
                                         const Settings& settings) {
  TextWriter writer{ColumnNames(plan.columns), settings};
  std::vector<std::string>& lines = writer.lines;
  if (request.trace) {
    for (const RuleStep& step : *request.trace) {
      lines.push_back(fmt::format("Rule {}:", step.rule));
      writer.write(*step.plan, 1, {.costs = request.costs});
    }
    lines.emplace_back("Final plan:");
  }
  writer.write(*plan.root, request.trace ? 1 : 0, request);
  if (request.planning_ms)
    lines.push_back(fmt::format("Planning Time: {:.3f} ms", *request.planning_ms));
  if (request.execution_ms) {
    lines.push_back(fmt::format("Execution Time: {:.3f} ms", *request.execution_ms));
  }
  return std::move(lines);
}

}  // namespace asofdb
