#include "executor/operators/common_tables.h"

#include "executor/operators/input_columns.h"
#include "executor/operators/seen_rows.h"
#include "executor/rows/kept_rows.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {

// What the CteScans of one table read. Nodes are opened one at a time, so it needs no lock.
class CteRows {
 public:
  explicit CteRows(KeptRows rows) : rows_(std::move(rows)) {}
  // Nothing is computed until a scan is opened, and nothing stored if each scan streams.
  CteRows(const WithCte& with, OpenContext context, bool streams)
      : with_(&with), context_(std::move(context)), streams_(streams) {}

  Task<Stream> open(Positions positions, ColumnList names, OperatorStats& stats) {
    if (streams_) {
      Stream stream = co_await open_definition(positions);
      select_columns(stream, first_positions(names.size()), names, &stats);
      co_return stream;
    }
    if (!rows_) co_await compute();
    co_return Stream::from(rows_->open(std::move(positions)), std::move(names), &stats);
  }

  Task<void> compute() {
    Stream stream = co_await open_definition(first_positions(with_->stored_columns.size()));
    rows_ = co_await keep_rows(std::move(stream), OperatorContext(context_->query, *with_));
  }

 private:
  Task<Stream> open_definition(Positions positions) const {
    QueryContext& query = context_->query;
    InputColumns columns(query);
    for (const uint32_t position : positions) {
      columns.append(query.columns.ref(with_->stored_columns[position]));
    }
    co_return co_await columns.open(*with_->inputs[0], *context_, query.stats.of(*with_));
  }

  const WithCte* with_ = nullptr;
  std::optional<OpenContext> context_;
  bool streams_ = false;
  std::optional<KeptRows> rows_;
};

namespace {

// A scan in the recursive part of a union counts twice, since it is opened in every round.
size_t count_scans(const PlanNode& node, CteId cte) {
  if (const auto* scan = node.as<CteScan>()) return scan->cte == cte ? 1 : 0;
  size_t count = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const bool repeats = node.kind == PlanKind::RecursiveUnion && i == 1;
    count += std::min<size_t>(count_scans(*node.inputs[i], cte), 2) * (repeats ? 2 : 1);
  }
  return count;
}

// Whether each scan's rows go straight to a LIMIT.
bool are_scans_limited(const PlanNode& node, CteId cte, bool is_limited) {
  if (const auto* scan = node.as<CteScan>()) return scan->cte != cte || is_limited;
  const auto* limit = node.as<Limit>();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const bool streams = limit != nullptr || node.kind == PlanKind::Project ||
                         node.kind == PlanKind::Filter || node.kind == PlanKind::UnionAll ||
                         node.kind == PlanKind::ExpandSets ||
                         (node.kind == PlanKind::Join && i == 0);
    const bool is_input_limited = (limit != nullptr && limit->count) || (is_limited && streams);
    if (!are_scans_limited(*node.inputs[i], cte, is_input_limited)) return false;
  }
  return true;
}

// A recursion may be endless, so it is run for each scan that will stop it rather than stored.
bool streams_to_scans(const WithCte& with) {
  if (count_scans(*with.inputs[1], with.cte) == 1) return true;
  const auto recurses = [](const PlanNode& node) { return node.kind == PlanKind::RecursiveUnion; };
  return any_node(*with.inputs[0], recurses) && !is_volatile_plan(*with.inputs[0]) &&
         are_scans_limited(*with.inputs[1], with.cte, false);
}

// Runs a round only when its rows are asked for, so that a LIMIT can end an endless recursion.
class RecursiveSource final : public Source {
 public:
  RecursiveSource(const RecursiveUnion& recursion, OpenContext context)
      : recursion_(recursion), context_(std::move(context)), work_(context_.query, recursion) {}

  size_t max_workers() const override { return 1; }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(RecursiveSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      while (!reader_ || !co_await reader_->next_morsel()) {
        reader_.reset();
        round_.reset();
        co_await source_.run_round();
        if (source_.last_round_->rows == 0) co_return std::nullopt;
        round_ = source_.last_round_->open(first_positions(source_.recursion_.columns.size()));
        reader_ = round_->open();
      }
      co_return next_morsel_++;
    }
    std::optional<Batch> next_batch() override { return reader_->next_batch(); }

   private:
    RecursiveSource& source_;
    std::shared_ptr<Source> round_;
    std::unique_ptr<SourceReader> reader_;
    MorselIndex next_morsel_ = 0;
  };

  Task<void> run_round() {
    const size_t input = last_round_ ? 1 : 0;
    OpenContext context = context_;
    if (last_round_) provide_cte_rows(context, recursion_.cte, *std::move(last_round_));
    InputColumns columns(context.query);
    ExprList values;
    for (const ColumnId column : recursion_.input_columns[input]) {
      columns.append(values.emplace_back(context.query.columns.ref(column)));
    }
    const Positions keys = recursion_.distinct ? columns.add_all_comparable(values) : Positions();
    Stream stream =
        co_await columns.open(*recursion_.inputs[input], std::move(context), work_.stats);
    // Rounds may be many, and one batch is not worth a file.
    last_round_ = co_await keep_rows(std::move(stream), work_, work_.query.batch_rows());
    if (!recursion_.distinct) co_return;
    if (!seen_) seen_.emplace(columns.types(), keys, work_);
    last_round_ = co_await seen_->keep_unseen(*std::move(last_round_));
  }

  const RecursiveUnion& recursion_;
  const OpenContext context_;
  const OperatorContext work_;
  std::optional<KeptRows> last_round_;
  std::optional<SeenRows> seen_;
};

}  // namespace

void provide_cte_rows(OpenContext& context, CteId cte, KeptRows rows) {
  context.ctes[cte] = std::make_shared<CteRows>(std::move(rows));
}

// A definition that writes runs once and in full: before the body if that reads it, and otherwise
// after the body's own writes, as in PostgreSQL.
Task<Stream> open_with_cte(const WithCte& with, OpenContext context) {
  OperatorStats& stats = context.query.stats.of(with);
  const OpenContext definition = context.for_input({});
  const bool writes = plan_writes(with.left());
  const bool writes_last = writes && count_scans(with.right(), with.cte) == 0;
  auto rows = std::make_shared<CteRows>(with, definition, !writes && streams_to_scans(with));
  if (writes && !writes_last) co_await rows->compute();
  context.ctes[with.cte] = std::move(rows);
  Stream stream = co_await open_stream(with.right(), std::move(context));
  if (writes_last) co_await open_stream(with.left(), definition);
  select_columns(stream, first_positions(stream.columns.size()), stream.columns, &stats);
  co_return stream;
}

Task<Stream> open_cte_scan(const CteScan& scan, OpenContext context) {
  Positions positions;
  ColumnList names;
  for (const ScanColumn& column : scan.columns) {
    if (!context.needed.contains(column.id)) continue;
    positions.push_back(column.index);
    names.push_back(column.id);
  }
  co_return co_await context.ctes.at(scan.cte)->open(std::move(positions), std::move(names),
                                                     context.query.stats.of(scan));
}

Task<Stream> open_recursive_union(const RecursiveUnion& recursion, OpenContext context) {
  co_return Stream::from(std::make_shared<RecursiveSource>(recursion, context.for_input({})),
                         recursion.columns, &context.query.stats.of(recursion));
}

}  // namespace asofdb
