#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "common/types/comparable.h"
#include "common/types/numeric/inline_numeric.h"
#include "common/vector/layout_dispatch.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/fold.h"

// The aggregates that keep one of their inputs: min, max, first, last and any_value.
namespace asofdb {
namespace {

// As dispatch_width, but strings are told apart, as their bytes must be copied.
template <typename Body>
void dispatch_slot(Layout layout, const Body& body) {
  layout == Layout::String ? body(StringRef{}) : dispatch_width(layout, body);
}

// A copy of one slot of any layout. A long string's buffer is reused by later values.
class HeldValue {
 public:
  bool is_empty() const { return content_ == Content::Empty; }
  template <typename T>
  T as() const {
    T value;
    std::memcpy(&value, slot_, sizeof(T));
    return value;
  }

  template <typename T>
  void hold(T value, Arena& arena) {
    if constexpr (std::is_same_v<T, StringRef>) {
      if (!value.is_inline()) value = copy_bytes(value.view(), arena);
    }
    std::memcpy(slot_, &value, sizeof(T));
    content_ = Content::Value;
  }

  void hold_null() { content_ = Content::Null; }

  void hold(const Vector& values, uint32_t row, Arena& arena) {
    if (values.is_null(row)) return hold_null();
    dispatch_slot(values.layout(), [&]<typename T>(T) { hold(values.at<T>(row), arena); });
  }

  void hold(const HeldValue& other, Layout layout, Arena& arena) {
    if (other.content_ == Content::Value) {
      layout == Layout::String ? hold(other.as<StringRef>(), arena)
                               : hold(other.as<Int128>(), arena);
    }
    content_ = other.content_;
  }

  void write(VectorBuilder& out, uint32_t row, Layout layout) const {
    if (content_ != Content::Value) return out.set_null(row);
    if (layout != Layout::String) {
      return dispatch_width(layout, [&]<typename T>(T) { out.set(row, as<T>()); });
    }
    const auto text = as<StringRef>();
    out.set_string(row, text.view());
  }

 private:
  enum class Content : uint8_t { Empty, Null, Value };

  StringRef copy_bytes(std::string_view bytes, Arena& arena) {
    if (bytes.size() > capacity_) {
      const size_t capacity = std::max(bytes.size(), size_t{2} * capacity_);
      buffer_ = reinterpret_cast<char*>(arena.allocate(capacity));
      capacity_ = capacity;
    }
    std::memcpy(buffer_, bytes.data(), bytes.size());
    return StringRef({buffer_, bytes.size()});
  }

  std::byte slot_[sizeof(Int128)];
  char* buffer_;
  uint32_t capacity_;
  Content content_;
};

// min or max of floats. A state is an unsigned integer that grows as the result gets better, so
// that no step needs a branch. Zero, for no value, would be a NaN of a kind that is never held.
template <typename T, bool Greatest>
struct ExtremeFloat {
  using Input = T;
  using State = std::conditional_t<sizeof(T) == sizeof(uint64_t), uint64_t, uint32_t>;
  static constexpr int sign_position = sizeof(T) * 8 - 1;
  static constexpr State sign = State{1} << sign_position;

  static State rank_of(T value) {
    constexpr auto nan = std::bit_cast<State>(std::numeric_limits<T>::quiet_NaN());
    const State bits = std::isnan(value) ? nan : std::bit_cast<State>(value);
    const State rank = bits ^ (-(bits >> sign_position) | sign);
    return Greatest ? rank : ~rank;
  }

  void add(State& state, T value, Arena& arena) const { merge(state, rank_of(value), arena); }
  void add_all(State& state, std::span<const T> values) const {
    State best = state;
    for (const T value : values) best = std::max(best, rank_of(value));
    state = best;
  }
  void merge(State& state, State other, Arena&) const {
    const State held = state;
    state = __builtin_unpredictable(other > held) ? other : held;
  }
  void finish(State state, VectorBuilder& out, uint32_t row) const {
    if (state == 0) return out.set_null(row);
    const State rank = Greatest ? state : ~state;
    out.set(row, std::bit_cast<T>(rank ^ (-(~rank >> sign_position) | sign)));
  }
};

// min or max of strings that compare as their bytes do, or of plain numerics.
template <bool Greatest, bool IsNumeric = false>
struct ExtremeString {
  using Input = StringRef;
  using State = HeldValue;

  static bool replaces(const StringRef& value, const StringRef& held) {
    // Of 1.0 and 1.00, PostgreSQL keeps the later.
    if constexpr (IsNumeric)
      return !PickExtreme<Greatest>::beats(NumericSlot{held}, NumericSlot{value});
    return PickExtreme<Greatest>::beats(value, held);
  }

  void add(State& state, const StringRef& value, Arena& arena) const {
    if (state.is_empty() || replaces(value, state.as<StringRef>())) state.hold(value, arena);
  }
  void merge(State& state, const State& other, Arena& arena) const {
    if (!other.is_empty()) add(state, other.as<StringRef>(), arena);
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    state.write(out, row, Layout::String);
  }
};

// The first argument in the row whose key is least or greatest. The key is the second argument, or
// the only one. Of rows that tie, the earliest is the least and the latest the greatest.
class ValueAtExtreme final : public StrictAggregate {
 public:
  ValueAtExtreme(std::string name, const BoundCall& call, bool greatest)
      : StrictAggregate(std::move(name), call.result, call.args.size() - 1),
        key_index_(call.args.size() - 1),
        value_layout_(call.result.layout()),
        key_layout_(comparable_type(call.args.back()->type).layout()),
        rule_{greatest} {}

  size_t state_size() const override {
    return sizeof(State) + rule_.tie_breakers * sizeof(int64_t);
  }

  bool takes_tie_breakers() const override { return key_index_ == 1 && rule_.tie_breakers == 0; }
  AggregateFunctionPtr with_tie_breakers(size_t count) const override {
    auto function = std::make_shared<ValueAtExtreme>(*this);
    function->rule_.tie_breakers = count;
    return function;
  }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    dispatch_comparable(key_layout_, [&]<typename Key>(Key) {
      for (size_t i = 0; i < target_groups.size(); ++i) {
        auto& target = targets.at<State>(target_groups[i]);
        auto& source = sources.at<State>(source_groups[i]);
        const auto position = [&](size_t index) { return source.position()[index]; };
        if (!source.key.is_empty() &&
            rule_.take_key(target, source.key.as<Key>(), position, context.arena)) {
          target.value.hold(source.value, value_layout_, context.arena);
        }
      }
    });
  }

 private:
  struct State {
    HeldValue key;
    HeldValue value;

    // The held row's tie breakers, which follow the state.
    int64_t* position() { return reinterpret_cast<int64_t*>(this + 1); }
  };

  struct Rule {
    bool greatest;
    size_t tie_breakers = 0;

    // Where no tie breaker differs, the row that is fed later is the later.
    template <typename Position>
    bool is_earlier(const Position& position, const int64_t* held) const {
      for (size_t i = 0; i < tie_breakers; ++i) {
        if (position(i) != held[i]) return position(i) < held[i];
      }
      return false;
    }

    template <typename Key, typename Position>
    [[gnu::always_inline]] bool take_key(State& state, const Key& key, const Position& position,
                                         Arena& arena) const {
      if (!state.key.is_empty()) {
        const Key held = state.key.as<Key>();
        const bool is_less = key == held ? is_earlier(position, state.position()) : key < held;
        if (is_less == greatest) return false;
      }
      state.key.hold(key, arena);
      for (size_t i = 0; i < tie_breakers; ++i) state.position()[i] = position(i);
      return true;
    }
  };

  // Takes everything by value, so that its stores force nothing to be loaded again.
  template <typename Key, typename T>
  static void add_typed(Rule rule, AggregateStates states, Rows groups, const Key* keys,
                        const Vector& values, const int64_t* const* tie_breakers, Arena& arena) {
    const T* slots = values.values<T>();
    const bool may_have_nulls = values.may_have_nulls();
    for (uint32_t row = 0; row < groups.size(); ++row) {
      auto& state = states.at<State>(groups[row]);
      const auto position = [=](size_t i) { return tie_breakers[i][row]; };
      if (!rule.take_key(state, keys[row], position, arena)) continue;
      may_have_nulls&& values.is_null(row) ? state.value.hold_null()
                                           : state.value.hold(slots[row], arena);
    }
  }

  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    const Vector keys = to_comparable(args[key_index_]);
    std::vector<const int64_t*> tie_breakers;
    for (const Vector& arg : args.last(rule_.tie_breakers)) {
      tie_breakers.push_back(arg.values<int64_t>());
    }
    dispatch_comparable(key_layout_, [&]<typename Key>(Key) {
      dispatch_slot(value_layout_, [&]<typename T>(T) {
        add_typed<Key, T>(rule_, states, groups, keys.values<Key>(), args[0], tie_breakers.data(),
                          context.arena);
      });
    });
  }

  void set_result(const std::byte* state, VectorBuilder& out, uint32_t row,
                  AggregateContext&) const override {
    reinterpret_cast<const State*>(state)->value.write(out, row, value_layout_);
  }

  size_t key_index_;
  Layout value_layout_;
  Layout key_layout_;
  Rule rule_;
};

// The first value that is not NULL.
class AnyValue final : public StrictAggregate {
 public:
  AnyValue(std::string name, Type type)
      : StrictAggregate(std::move(name), type), layout_(type.layout()) {}

  size_t state_size() const override { return sizeof(HeldValue); }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      auto& target = targets.at<HeldValue>(target_groups[i]);
      if (target.is_empty())
        target.hold(sources.at<HeldValue>(source_groups[i]), layout_, context.arena);
    }
  }

 private:
  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    for (uint32_t row = 0; row < groups.size(); ++row) {
      auto& state = states.at<HeldValue>(groups[row]);
      if (state.is_empty()) state.hold(args[0], row, context.arena);
    }
  }

  void set_result(const std::byte* state, VectorBuilder& out, uint32_t row,
                  AggregateContext&) const override {
    reinterpret_cast<const HeldValue*>(state)->write(out, row, layout_);
  }

  Layout layout_;
};

template <bool Greatest>
AggregateFunctionPtr bind_extreme(const std::string& name, BoundCall& call) {
  const Type type = call.result = call.args[0]->type.without_typmod();
  if (!type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify a comparison function for type {}",
                   type.element().sql_name());
  }
  const auto fold = [&]<typename T>(T) {
    return make_aggregate<Fold<T, PickExtreme<Greatest>>>(name, type);
  };
  if (type.is(TypeId::Float4)) return make_aggregate<ExtremeFloat<float, Greatest>>(name, type);
  if (type.is(TypeId::Float8)) return make_aggregate<ExtremeFloat<double, Greatest>>(name, type);
  if (type.is(TypeId::Numeric) && !type.is_fixed_numeric()) {
    return make_aggregate<ExtremeString<Greatest, true>>(name, type);
  }
  if (!is_own_comparable(type)) return std::make_shared<ValueAtExtreme>(name, call, Greatest);
  if (type.layout() == Layout::String) return make_aggregate<ExtremeString<Greatest>>(name, type);
  return dispatch_integer(type.layout(), fold);
}

AggregateFunctionPtr bind_bookend(bool last, const std::string& name, BoundCall& call) {
  if (const Type key = call.args[1]->type; !key.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify an ordering operator for type {}", key.sql_name());
  }
  return std::make_shared<ValueAtExtreme>(name, call, last);
}

}  // namespace

void register_extremes(FunctionRegistry& registry) {
  using enum TypeId;
  const ParamType ordered_types[] = {Int2,
                                     Int4,
                                     Int8,
                                     Float4,
                                     Float8,
                                     Text,
                                     Bpchar,
                                     Date,
                                     Time,
                                     TimeTz,
                                     Timestamp,
                                     TimestampTz,
                                     Interval,
                                     TimestampNs,
                                     TimestampTzNs,
                                     IntervalNs,
                                     ObjectId,
                                     Inet,
                                     PgLsn,
                                     Tid,
                                     Pseudo::AnyNumeric,
                                     Pseudo::AnyEnum,
                                     Pseudo::AnyArray};
  for (const ParamType& type : ordered_types) {
    registry.add_aggregate("min", {{{type}, type}, bind_extreme<false>});
    registry.add_aggregate("max", {{{type}, type}, bind_extreme<true>});
  }
  const Signature bookend{{Pseudo::AnyElement, Pseudo::Any}, Pseudo::AnyElement};
  registry.add_aggregate("first", {bookend, std::bind_front(bind_bookend, false)});
  registry.add_aggregate("last", {bookend, std::bind_front(bind_bookend, true)});
  registry.add_aggregate(
      "any_value",
      {{{Pseudo::AnyElement}, Pseudo::AnyElement}, [](const std::string& name, BoundCall& call) {
         return std::make_shared<AnyValue>(name, call.args[0]->type);
       }});
}

}  // namespace asofdb
