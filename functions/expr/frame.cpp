#include "functions/expr/frame.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/memory/buffer.h"
#include "common/memory/heap.h"
#include "common/vector/vector_builder.h"
#include "functions/check_cancellation.h"
#include "functions/expr/compare.h"
#include "functions/expr/truth.h"
#include "functions/pending_sleep.h"

namespace asofdb {
namespace {

// Finding a row that fails costs microseconds. Past this many, a prefilter that is not exact passes
// a failing batch whole and leaves the work to its recheck.
constexpr uint64_t max_isolated_failures = 10'000;

// The rows that the branches of a CASE or COALESCE have yet to claim.
class PendingRows {
 public:
  explicit PendingRows(uint32_t size) : rows_(nullptr, size), claimed_(nullptr, size) {
    std::iota(rows_.begin(), rows_.end(), 0);
  }

  Rows rows() const { return {rows_.data(), rows_.size()}; }

  // Removes and returns the rows for which `condition`, with one value for each, is true.
  Rows claim(const Vector& condition) {
    PodArray<Truth> truths(nullptr, rows_.size());
    read_truths(condition, truths.data());
    uint32_t* rows = rows_.data();
    uint32_t* claimed = claimed_.data();
    size_t claimed_count = 0;
    size_t kept_count = 0;
    for (size_t i = 0, size = rows_.size(); i < size; ++i) {
      const bool is_claimed = truths[i] == Truth::True;
      claimed[claimed_count] = rows[kept_count] = rows[i];
      claimed_count += is_claimed;
      kept_count += !is_claimed;
    }
    rows_.resize(kept_count);
    return {claimed, claimed_count};
  }

 private:
  PodArray<uint32_t> rows_;
  PodArray<uint32_t> claimed_;
};

Truth join_truths(bool is_and, Truth a, Truth b) {
  return is_and ? std::min(a, b) : std::max(a, b);
}

void join_all_truths(bool is_and, Truth* so_far, const Truth* next, uint32_t size) {
  for (uint32_t row = 0; row < size; ++row)
    so_far[row] = join_truths(is_and, so_far[row], next[row]);
}

uint32_t undecided_rows(const Truth* truths, uint32_t size, Truth decided, uint32_t* rows) {
  uint32_t count = 0;
  for (uint32_t row = 0; row < size; ++row) {
    rows[count] = row;
    count += truths[row] != decided;
  }
  return count;
}

bool has_lasting_effect(const Expr& call) {
  return call.function && call.function->changes_state &&
         call.function->state != SharedState::Clock;
}

}  // namespace

Frame::Frame(Frame& parent, Rows rows)
    : parent_(&parent),
      rows_(rows),
      size_(rows.size()),
      graph_(parent.graph_),
      context_(parent.context_) {}

Vector Frame::evaluate(Step& step) {
  if (size_ == 0) return VectorBuilder(step.expr->type, 0).finish();
  if (step.memo == Step::unshared) return compute_with_shortcuts(step);
  std::optional<Vector> result = recall(step);
  if (!result) result = compute_with_shortcuts(step);
  memo_.resize(graph_.memo_count());
  memo_[step.memo] = result;
  return *std::move(result);
}

Vector Frame::evaluate_rows(Step& step, Rows rows) {
  return rows.size() == size_ ? evaluate(step) : Frame(*this, rows).evaluate(step);
}

Vector Frame::evaluate_or(Step& step, Rows rows, const Value& fallback) {
  return isolate_failures(step, rows, fallback, [] { return false; });
}

void Frame::test_in_turn(std::span<Step* const> operands, const OperandTest& test) {
  if (parent_) return parent_->test_in_turn(operands, test);
  test_operands(operands, known_to_fail_, context_, test);
}

Vector Frame::isolate_failures(Step& step, Rows rows, const Value& fallback,
                               const std::function<bool()>& gives_up) {
  VectorBuilder out(step.expr->type, rows.size());
  out.copy(Vector::constant(fallback, rows.size()), 0);
  std::vector<Rows> pending{rows};
  while (!pending.empty()) {
    const Rows part = pending.back();
    pending.pop_back();
    const auto work = [&] { out.copy(evaluate_rows(step, part), part.data() - rows.data()); };
    if (runs_without_row_error(context_, work)) continue;
    if (part.size() > 1) {
      pending.insert(pending.end(), {part.subspan(part.size() / 2), part.first(part.size() / 2)});
    } else if (gives_up()) {
      break;
    }
  }
  return out.finish();
}

std::optional<Vector> Frame::recall(const Step& step) const {
  if (!memo_.empty() && memo_[step.memo]) return memo_[step.memo];
  const std::optional<Vector> outer = parent_ ? parent_->recall(step) : std::nullopt;
  if (!outer) return std::nullopt;
  return outer->take(rows_);
}

Vector Frame::column(int input) const {
  return parent_ ? parent_->column(input).take(rows_) : whole_column(input);
}

const Vector& Frame::whole_column(int input) const {
  return parent_ ? parent_->whole_column(input) : columns_[has_sole_column_ ? 0 : input];
}

Vector Frame::compute_with_shortcuts(Step& step) {
  if (step.is_volatile || step.input == Step::many_inputs || step.expr->is(ExprKind::Column)) {
    return compute(step);
  }
  if (step.input == Step::no_input) {
    if (!step.constant) step.constant = Frame({}, 1, graph_, context_).compute(step);
    return step.constant->repeated(0, size_);
  }
  return DictionaryCache::suits(whole_column(step.input)) ? compute_for_entries(step)
                                                          : compute(step);
}

Vector Frame::compute_for_entries(Step& step) {
  if (!step.dictionary) {
    step.dictionary = std::make_unique<DictionaryCache>(step.expr->type, step.can_fail);
  }
  return step.dictionary->apply(column(step.input), [&](const Vector& entries) {
    Frame frame({&entries, 1}, entries.size(), graph_, context_);
    frame.has_sole_column_ = true;
    return frame.compute(step);
  });
}

Vector Frame::compute(Step& step) {
  const Expr& expr = *step.expr;
  switch (expr.kind) {
    case ExprKind::Column: return column(step.input);
    case ExprKind::Constant: return Vector::constant(expr.value, size_);
    case ExprKind::And:
    case ExprKind::Or: return compute_junction(step);
    case ExprKind::Case: return compute_case(step);
    case ExprKind::Coalesce: return compute_coalesce(step);
    case ExprKind::Prefilter:
    case ExprKind::OrNull: return compute_postponing_errors(step);
    case ExprKind::Recheck: return evaluate(*step.args[0]);
    default: return compute_call(step);
  }
}

// Every kind of step that needs all its arguments for all rows.
Vector Frame::compute_call(Step& step) {
  std::vector<Vector> args;
  args.reserve(step.args.size());
  for (Step* arg : step.args) args.push_back(evaluate(*arg));
  check_cancellation(context_);
  const HeapWatch watch;  // not every expression is evaluated by a pipeline
  const bool once =
      size_ > 1 && !step.is_volatile && std::ranges::all_of(args, &Vector::is_constant);
  for (size_t i = 0; once && i < args.size(); ++i) args[i] = args[i].repeated(0, 1);

  const Expr& expr = *step.expr;
  if (step.is_volatile && has_lasting_effect(expr)) block_for_pending_sleep(context_);
  Vector result = [&] {
    switch (expr.kind) {
      case ExprKind::Compare: return compare_vectors(expr.op, args[0], args[1]);
      case ExprKind::Not: return logical_not(args[0]);
      case ExprKind::IsNull: return null_flags(args[0], true);
      case ExprKind::IsNotNull: return null_flags(args[0], false);
      case ExprKind::In: return step.in_set->contains(args[0]);
      default: return expr.function->kernel({args, once ? 1 : size_, expr.type, context_});
    }
  }();
  if (once) return result.repeated(0, size_);
  return result;
}

Vector Frame::compute_junction(Step& step) {
  const bool is_and = step.expr->is(ExprKind::And);
  const Truth decided = is_and ? Truth::False : Truth::True;
  const uint32_t size = size_;
  PodArray<Truth> storage(nullptr, size_t{2} * size);
  Truth* so_far = storage.data();
  Truth* next = so_far + size;
  PodArray<uint32_t> open_rows;
  const Value neutral = Value::boolean(is_and);
  std::fill_n(so_far, size, is_and ? Truth::True : Truth::False);
  bool is_first = true;
  test_in_turn(step.args, [&](Step& arg, OnRowError on_error) {
    if (std::exchange(is_first, false) && on_error == OnRowError::Raise) {
      return read_truths(evaluate(arg), so_far);
    }
    if (arg.is_cheap) {
      read_truths(evaluate(arg), next);
      join_all_truths(is_and, so_far, next, size);
      return;
    }
    open_rows.resize(size);
    uint32_t* open = open_rows.data();
    const uint32_t count = undecided_rows(so_far, size, decided, open);
    if (count == 0) return;
    read_truths(on_error == OnRowError::Raise ? evaluate_rows(arg, {open, count})
                                              : evaluate_or(arg, {open, count}, neutral),
                next);
    for (uint32_t i = 0; i < count; ++i) {
      so_far[open[i]] = join_truths(is_and, so_far[open[i]], next[i]);
    }
  });
  return truths_to_vector(so_far, size);
}

Vector Frame::compute_case(Step& step) {
  const Type type = step.expr->type;
  VectorBuilder out(type, size_);
  PendingRows pending(size_);
  for (size_t i = 0; i < step.args.size() && !pending.rows().empty(); i += 2) {
    const bool is_else = i + 1 == step.args.size();
    const Rows rows =
        is_else ? pending.rows() : pending.claim(evaluate_rows(*step.args[i], pending.rows()));
    if (rows.empty()) continue;
    const Vector values = evaluate_rows(*step.args[is_else ? i : i + 1], rows);
    if (rows.size() == size_) return values.retyped(type);
    out.scatter(values, rows);
  }
  return out.finish();
}

Vector Frame::compute_coalesce(Step& step) {
  const Type type = step.expr->type;
  const Vector first = evaluate(*step.args[0]);
  if (!first.may_have_nulls()) return first.retyped(type);
  VectorBuilder out(type, size_);
  out.copy(first, 0);
  PendingRows pending(size_);
  pending.claim(null_flags(first, false));
  for (size_t i = 1; i < step.args.size() && !pending.rows().empty(); ++i) {
    const Vector values = evaluate_rows(*step.args[i], pending.rows());
    out.scatter(values, pending.rows());
    if (!values.may_have_nulls()) break;
    pending.claim(null_flags(values, false));
  }
  return out.finish();
}

Vector Frame::compute_postponing_errors(Step& step) {
  Step& arg = *step.args[0];
  Vector values;
  if (runs_without_row_error(context_, [&] { values = evaluate(arg); })) return values;
  const bool is_prefilter = step.expr->is(ExprKind::Prefilter);
  const Value fallback = is_prefilter ? Value::boolean(true) : Value::null(step.expr->type);
  const bool may_give_up = is_prefilter && !is_exact_prefilter(*step.expr);
  const auto gives_up = [&] {
    return ++*context_.postponed_errors > max_isolated_failures && may_give_up;
  };
  if (gives_up()) return Vector::constant(fallback, size_);
  return isolate_failures(arg, PendingRows(size_).rows(), fallback, gives_up);
}

}  // namespace asofdb
