#include "common/types/nested/array.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/collecting_aggregate.h"
#include "functions/check_cancellation.h"

// string_agg and array_agg.
namespace asofdb {
namespace {

class StringAgg final : public AggregateFunction {
 public:
  using AggregateFunction::AggregateFunction;

  size_t state_size() const override { return sizeof(State); }
  bool is_order_sensitive() const override { return true; }

  void update(AggregateStates states, Rows groups, std::span<const Vector> args,
              AggregateContext& context) const override {
    for (uint32_t row = 0; row < groups.size(); ++row) {
      add(states.at<State>(groups[row]), args, row, context.arena);
    }
  }

  void update_one(std::byte* state, uint32_t size, std::span<const Vector> args,
                  AggregateContext& context) const override {
    for (uint32_t row = 0; row < size; ++row) {
      add(*reinterpret_cast<State*>(state), args, row, context.arena);
    }
  }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      const auto& source = sources.at<State>(source_groups[i]);
      if (!source.has_value) continue;
      check_cancellation(context.function);
      const std::string_view text = source.text.view();
      append(targets.at<State>(target_groups[i]), text.substr(0, source.start),
             text.substr(source.start), context.arena);
    }
  }

  Vector finalize(AggregateStates states, size_t begin, uint32_t count,
                  AggregateContext& context) const override {
    VectorBuilder out(result_type(), count);
    for (uint32_t row = 0; row < count; ++row) {
      check_cancellation(context.function);
      const auto& state = states.at<State>(begin + row);
      state.has_value ? out.set_string(row, state.text.view().substr(state.start))
                      : out.set_null(row);
    }
    return out.finish();
  }

 private:
  // The first value's delimiter is kept too, for when this state follows another.
  struct State {
    ArenaBytes text;
    uint32_t start;
    bool has_value;
  };

  static void append(State& state, std::string_view delimiter, std::string_view value,
                     Arena& arena) {
    if (!state.has_value) state.start = delimiter.size();
    state.has_value = true;
    if (state.text.view().size() + delimiter.size() + value.size() > max_value_bytes) {
      throw SqlError(SqlState::ProgramLimitExceeded, "string_agg result exceeds {} bytes",
                     max_value_bytes);
    }
    state.text.append(delimiter, arena);
    state.text.append(value, arena);
  }

  static void add(State& state, std::span<const Vector> args, uint32_t row, Arena& arena) {
    if (args[0].is_null(row)) return;
    append(state, args[1].is_null(row) ? "" : args[1].string_at(row), args[0].string_at(row),
           arena);
  }
};

void set_collected_array(std::span<const Vector> columns, VectorBuilder& out, uint32_t row,
                         const FunctionContext& context) {
  ArrayWriter writer(out.type().element());
  for (uint32_t i = 0; i < columns[0].size(); ++i) {
    check_cancellation(context);
    writer.add(columns[0], i);
  }
  out.set_string(row, writer.finish());
}

}  // namespace

void register_lists(FunctionRegistry& registry) {
  for (const TypeId type : {TypeId::Text, TypeId::Bytea}) {
    registry.add_aggregate("string_agg",
                           {{{type, type}, type}, [](const std::string& name, BoundCall& call) {
                              return std::make_shared<StringAgg>(name, call.result);
                            }});
  }
  registry.add_aggregate(
      "array_agg", {{{Pseudo::AnyElement}, Pseudo::AnyArray}, collect_into(set_collected_array)});
}

}  // namespace asofdb
