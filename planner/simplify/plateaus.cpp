#include "planner/simplify/plateaus.h"

#include <algorithm>
#include <array>

#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/time_unit.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"
#include "functions/expr/expr_analysis.h"
#include "functions/expr/row_errors.h"
#include "planner/simplify/rising_expr.h"
#include "storage/encoding/raw_values.h"

namespace asofdb {
namespace {

// A function of a time that falls as well as rises, but changes at most once in `micros`.
struct CyclicStep {
  RisingStep step;
  int64_t micros;
};

std::optional<int64_t> micros_of_field(std::string_view name) {
  using enum TimeUnit;
  switch (find_time_unit(name).value_or(Epoch)) {
    case Minute: return micros_per_minute;
    case Hour: return micros_per_hour;
    case Day:
    case DayOfWeek:
    case IsoDayOfWeek:
    case DayOfYear:
    case Week:
    case Month:
    case Quarter: return micros_per_day;
    default: return std::nullopt;
  }
}

std::optional<int64_t> micros_of_format(std::string_view format) {
  const std::string upper = ascii::uppered(format);
  for (const char* seconds : {"SS", "MS", "US", "FF"}) {
    if (upper.find(seconds) != std::string::npos) return std::nullopt;
  }
  return micros_per_minute;
}

std::optional<CyclicStep> cyclic_step(const Expr& call, const Settings& settings) {
  if (!call.is(ExprKind::Call) || call.args.size() != 2) return std::nullopt;
  const std::string& name = call.function->name;
  const bool is_format = name == "to_char";
  if (!is_format && name != "extract" && name != "date_part") return std::nullopt;
  const ExprPtr& time = call.args[is_format ? 0 : 1];
  const Expr& text = *call.args[is_format ? 1 : 0];
  if (!is_time_or_date(time->type) || !text.is(ExprKind::Constant) || text.value.is_null()) {
    return std::nullopt;
  }
  const auto micros = (is_format ? micros_of_format : micros_of_field)(text.value.bytes());
  if (!micros) return std::nullopt;
  return CyclicStep{
      time->type.is_timestamptz() ? step_in_zone(time, settings.time_zone) : RisingStep{time},
      *micros};
}

bool rounds_its_operand(const Expr& expr) {
  if (expr.is(ExprKind::Cast)) {
    const Type from = expr.args[0]->type;
    return expr.type.is(TypeId::Date) || (expr.type.is_integer() && !from.is_integer());
  }
  if (!expr.is(ExprKind::Call)) return false;
  constexpr std::array<std::string_view, 8> rounders = {
      "time_bucket", "date_bin", "date_trunc", "date", "floor", "ceil", "round", "trunc"};
  const std::string& name = expr.function->name;
  if (name == "extract" || name == "date_part") return expr.args[0]->value.bytes() == "year";
  return std::ranges::count(rounders, name) > 0 || (name == "/" && expr.type.is_integer());
}

// The firsts, and then the lasts.
Vector ends_as_vector(const Plateaus::Ranges& ranges, Type type) {
  VectorBuilder ends(type, 2 * ranges.firsts.size());
  dispatch_integer(type.layout(), [&]<typename T>(T) {
    const auto narrow = [](int64_t value) { return static_cast<T>(value); };
    T* middle = std::ranges::transform(ranges.firsts, ends.values<T>(), narrow).out;
    std::ranges::transform(ranges.lasts, middle, narrow);
  });
  return ends.finish();
}

// A negative factor has made the ends change places.
void read_ends(const Vector& ends, Plateaus::Ranges& ranges) {
  const size_t count = ranges.firsts.size();
  dispatch_integer(ends.layout(), [&]<typename T>(T) {
    for (size_t i = 0; i < count; ++i) {
      const auto [first, last] = std::minmax(ends.values<T>()[i], ends.values<T>()[count + i]);
      ranges.firsts[i] = static_cast<int64_t>(first);
      ranges.lasts[i] = static_cast<int64_t>(last);
    }
  });
}

void rule_out_offset_changes(const TimeZone& zone, Type type, const Plateaus::Ranges& ranges,
                             std::vector<uint8_t>& is_plateau) {
  const int64_t first = std::ranges::min(ranges.firsts);
  if (!changes_offset_near(zone, type, first, std::ranges::max(ranges.lasts))) return;
  for (size_t i = 0; i < is_plateau.size(); ++i) {
    if (changes_offset_near(zone, type, ranges.firsts[i], ranges.lasts[i])) is_plateau[i] = 0;
  }
}

}  // namespace

const Expr* bucketed_column(const Expr& expr, const Settings& settings) {
  if (const auto cyclic = cyclic_step(expr, settings)) {
    return rising_column(*cyclic->step.operand, settings);
  }
  const Expr* column = rising_column(expr, settings);
  return column != nullptr && any_part(expr, rounds_its_operand) ? column : nullptr;
}

Plateaus::Plateaus(const ExprPtr& expr, const FunctionContext& context) : context_(context) {
  constexpr ColumnId operand_column = 0;
  ExprPtr rest = expr;
  while (!rest->is(ExprKind::Column)) {
    const std::optional<CyclicStep> cyclic = cyclic_step(*rest, context.settings);
    const std::optional<RisingStep> step =
        cyclic ? cyclic->step : rising_stage(*rest, context.settings);
    ASOFDB_CHECK(step.has_value());
    const Type type = step->operand->type;
    const ExprPtr of_operand = replace_parts(rest, [&](const ExprPtr& part) {
      return part == step->operand ? make_column(operand_column, type) : nullptr;
    });
    stages_.push_back({*step,
                       cyclic ? std::optional(length_in(type, cyclic->micros)) : std::nullopt,
                       Evaluator({of_operand}, {&operand_column, 1}, context)});
    rest = step->operand;
  }
  std::ranges::reverse(stages_);
  column_type_ = rest->type;
}

// Widens each range by the stage's disorder, so that the values at its ends bound those within.
void Plateaus::prepare(const Stage& stage, Ranges& ranges, std::vector<uint8_t>& is_plateau) {
  const auto& [operand, disorder, zone] = stage.step;
  const auto [least, greatest] = ordinary_values(operand->type);
  const int64_t margin = zone || disorder == 0 ? 0 : length_in(operand->type, disorder) + 1;
  for (size_t i = 0; i < is_plateau.size(); ++i) {
    int64_t& first = ranges.firsts[i];
    int64_t& last = ranges.lasts[i];
    if (first < least || last > greatest) {
      is_plateau[i] = 0;
      first = last = 0;
    }
    if (stage.max_width && Int128{last} - first > *stage.max_width) is_plateau[i] = 0;
    first -= margin;
    last += margin;
  }
  if (zone) rule_out_offset_changes(*zone, operand->type, ranges, is_plateau);
}

Vector Plateaus::evaluate_ends(Ranges& ranges, std::vector<uint8_t>& is_plateau) {
  Vector ends = ends_as_vector(ranges, column_type_);
  for (Stage& stage : stages_) {
    prepare(stage, ranges, is_plateau);
    const Vector operands = ends_as_vector(ranges, stage.step.operand->type);
    ends = stage.evaluator.evaluate({{operands}, operands.size()})[0].flattened();
    if (!is_time_or_date(ends.type())) break;  // only the outermost stage yields anything else
    read_ends(ends, ranges);
    if (stage.step.zone) rule_out_offset_changes(*stage.step.zone, ends.type(), ranges, is_plateau);
  }
  return ends;
}

Plateaus::Found Plateaus::find(Ranges ranges) {
  const auto count = static_cast<uint32_t>(ranges.firsts.size());
  Found found{std::vector<uint8_t>(count, 1)};
  Vector ends;
  // A widened range may reach values that no row has, and on which the expression fails.
  if (!runs_without_row_error(context_, [&] { ends = evaluate_ends(ranges, found.is_plateau); }) ||
      ends.may_have_nulls()) {
    return {std::vector<uint8_t>(count, 0)};
  }
  encoding::dispatch_raw(ends.layout(), [&]<typename T>(T) {
    const T* values = ends.values<T>();
    for (uint32_t i = 0; i < count; ++i) {
      if (values[i] != values[count + i]) found.is_plateau[i] = 0;
    }
  });
  found.values = ends.slice(0, count);
  return found;
}

}  // namespace asofdb
