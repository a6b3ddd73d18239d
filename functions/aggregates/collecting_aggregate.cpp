#include "functions/aggregates/collecting_aggregate.h"

#include <algorithm>
#include <limits>

#include "common/vector/layout_dispatch.h"
#include "functions/check_cancellation.h"

namespace asofdb {

void ArenaBytes::grow(size_t extra, Arena& arena) {
  constexpr size_t min_capacity = 32;
  const size_t capacity = std::max({min_capacity, size_ + extra, capacity_ * 2});
  char* larger = reinterpret_cast<char*>(arena.allocate(capacity, alignof(Int128)));
  std::copy_n(data_, size_, larger);
  data_ = larger;
  capacity_ = capacity;
}

CollectingAggregate::CollectingAggregate(std::string name, const BoundCall& call, Options options,
                                         Finish finish)
    : StrictAggregate(std::move(name), call.result,
                      call.args.size() - (options.skips_nulls ? 1 : 0)),
      options_(options),
      finish_(std::move(finish)) {
  for (const ExprPtr& arg : call.args) types_.push_back(arg->type);
}

bool CollectingAggregate::holds_bare_slots(size_t arg) const {
  return options_.skips_nulls && arg + 1 == types_.size() && types_[arg].layout() != Layout::String;
}

void CollectingAggregate::Column::add(const Vector& values, uint32_t row, Arena& arena) {
  ++size;
  const char is_null = values.is_null(row) ? 1 : 0;
  bytes.append({&is_null, 1}, arena);
  if (is_null != 0) return;
  if (values.layout() != Layout::String) {
    const size_t width = layout_width(values.layout());
    return bytes.append({values.values<char>() + row * width, width}, arena);
  }
  const std::string_view text = values.string_at(row);
  const auto length = static_cast<uint32_t>(text.size());
  bytes.append({reinterpret_cast<const char*>(&length), sizeof(length)}, arena);
  bytes.append(text, arena);
}

void CollectingAggregate::add_rows(AggregateStates states, Rows groups,
                                   std::span<const Vector> args, AggregateContext& context) const {
  for (size_t arg = 0; arg < args.size(); ++arg) {
    const AggregateStates columns{states.base + arg * sizeof(Column), states.stride};
    if (holds_bare_slots(arg)) {
      add_bare_slots(columns, groups, args[arg], context.arena);
      continue;
    }
    const bool is_direct = arg < options_.direct_args;
    for (uint32_t row = 0; row < groups.size(); ++row) {
      auto& column = columns.at<Column>(groups[row]);
      if (!is_direct || column.size == 0) column.add(args[arg], row, context.arena);
    }
  }
}

void CollectingAggregate::add_rows_to_one(std::byte* state, std::span<const Vector> args,
                                          AggregateContext& context) const {
  for (size_t arg = 0; arg < args.size(); ++arg) {
    Column& column = reinterpret_cast<Column*>(state)[arg];
    const Vector& values = args[arg];
    if (holds_bare_slots(arg)) {
      column.size += values.size();
      column.bytes.append({values.values<char>(), values.size() * layout_width(values.layout())},
                          context.arena);
    } else if (arg >= options_.direct_args) {
      for (uint32_t row = 0; row < values.size(); ++row) column.add(values, row, context.arena);
    } else if (column.size == 0) {
      column.add(values, 0, context.arena);
    }
  }
}

void CollectingAggregate::add_bare_slots(AggregateStates columns, Rows groups, const Vector& values,
                                         Arena& arena) {
  dispatch_width(values.layout(), [&]<typename T>(T) {
    const char* slots = values.values<char>();
    for (size_t row = 0; row < groups.size(); ++row) {
      auto& column = columns.at<Column>(groups[row]);
      ++column.size;
      column.bytes.append({slots + row * sizeof(T), sizeof(T)}, arena);
    }
  });
}

void CollectingAggregate::combine(AggregateStates targets, Rows target_groups,
                                  AggregateStates sources, Rows source_groups,
                                  AggregateContext& context) const {
  for (size_t i = 0; i < target_groups.size(); ++i) {
    check_cancellation(context.function);
    for (size_t arg = 0; arg < types_.size(); ++arg) {
      Column& target = (&targets.at<Column>(target_groups[i]))[arg];
      const Column& source = (&sources.at<Column>(source_groups[i]))[arg];
      if (arg < options_.direct_args && target.size > 0) continue;
      target.bytes.append(source.bytes.view(), context.arena);
      target.size += source.size;
    }
  }
}

// Strings and bare slots stay where they are.
Vector CollectingAggregate::decode(const Column& column, size_t arg,
                                   const FunctionContext& context) const {
  if (column.size > std::numeric_limits<int32_t>::max()) {
    throw SqlError(SqlState::ProgramLimitExceeded, "too many rows in one group for {}", name());
  }
  const Type type = types_[arg];
  const char* next = column.bytes.view().data();
  if (holds_bare_slots(arg)) return Vector::flat(type, column.size, next, nullptr, nullptr);
  VectorBuilder out(type, column.size);
  const size_t width = type.width();
  const bool is_string = type.layout() == Layout::String;
  for (uint32_t row = 0; row < column.size; ++row) {
    check_cancellation(context);
    if (*next++ != 0) {
      out.set_null(row);
    } else if (is_string) {
      uint32_t length;
      std::memcpy(&length, next, sizeof(length));
      out.set(row, StringRef({next + sizeof(length), length}));
      next += sizeof(length) + length;
    } else {
      std::memcpy(out.values<char>() + row * width, next, width);
      next += width;
    }
  }
  return out.finish();
}

std::vector<Vector> CollectingAggregate::collected(const std::byte* state,
                                                   const FunctionContext& context) const {
  const auto* columns = reinterpret_cast<const Column*>(state);
  std::vector<Vector> vectors;
  if (columns[0].size == 0) return vectors;
  vectors.reserve(types_.size());
  for (size_t arg = 0; arg < types_.size(); ++arg) {
    vectors.push_back(decode(columns[arg], arg, context));
  }
  return vectors;
}

void CollectingAggregate::set_result(const std::byte* state, VectorBuilder& out, uint32_t row,
                                     AggregateContext& context) const {
  const std::vector<Vector> columns = collected(state, context.function);
  columns.empty() ? out.set_null(row) : finish_(columns, out, row, context.function);
}

decltype(AggregateDefinition::bind) collect_into(CollectingAggregate::Finish finish) {
  return [finish = std::move(finish)](const std::string& name, BoundCall& call) {
    return std::make_shared<CollectingAggregate>(name, call, CollectingAggregate::Options{},
                                                 finish);
  };
}

}  // namespace asofdb
