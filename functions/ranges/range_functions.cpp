#include "common/types/datetime/precision.h"
#include "common/types/nested/value_bytes.h"
#include "functions/ranges/range_tests.h"
#include "functions/registry/builtins.h"
#include "functions/registry/function_registry.h"

// The constructors, operators and functions of the built-in range types.
namespace asofdb {
namespace {

using RangeTest = bool (*)(const RangeType&, const RangeView&, const RangeView&);
using RangeOperation = RangeView (*)(const RangeType&, const RangeView&, const RangeView&);

// A value of a subtype as a bound holds it. Empty for NULL.
std::string_view bound_value_at(const Vector& values, uint32_t row) {
  if (values.is_null(row)) return {};
  if (values.layout() == Layout::String) return values.string_at(row);
  const size_t width = layout_width(values.layout());
  return {values.values<char>() + values.slot(row) * width, width};
}

void set_constructed_range(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  std::string_view ends = "[)";
  if (call.args.size() == 3) {
    if (call.args[2].is_null(row)) {
      throw SqlError(SqlState::DataException, "range constructor flags argument must not be null");
    }
    ends = call.args[2].string_at(row);
  }
  if (ends.size() != 2 || (ends[0] != '[' && ends[0] != '(') ||
      (ends[1] != ']' && ends[1] != ')')) {
    throw SqlError(SqlState::SyntaxError, "invalid range bound flags")
        .with_hint(R"x(Valid values are "[]", "[)", "(]", and "()".)x");
  }
  out.set_string(row, RangeType(call.result)
                          .store({{bound_value_at(call.args[0], row), ends[0] == '[', true},
                                  {bound_value_at(call.args[1], row), ends[1] == ']', false}}));
}

RangeView range_hull(const RangeType& type, const RangeView& a, const RangeView& b) {
  if (a.is_empty || b.is_empty) return a.is_empty ? b : a;
  return {type.compare(a.lower, b.lower) < 0 ? a.lower : b.lower,
          type.compare(a.upper, b.upper) > 0 ? a.upper : b.upper};
}

RangeView range_union(const RangeType& type, const RangeView& a, const RangeView& b) {
  if (!a.is_empty && !b.is_empty && !range_test::overlaps(type, a, b) &&
      !range_test::is_adjacent(type, a, b)) {
    throw SqlError(SqlState::DataException, "result of range union would not be contiguous");
  }
  return range_hull(type, a, b);
}

RangeView range_intersection(const RangeType& type, const RangeView& a, const RangeView& b) {
  if (!range_test::overlaps(type, a, b)) return {.is_empty = true};
  return {type.compare(a.lower, b.lower) >= 0 ? a.lower : b.lower,
          type.compare(a.upper, b.upper) <= 0 ? a.upper : b.upper};
}

RangeView range_difference(const RangeType& type, const RangeView& a, const RangeView& b) {
  if (!range_test::overlaps(type, a, b)) return a;
  const bool keeps_start = type.compare(a.lower, b.lower) < 0;
  const bool keeps_end = type.compare(a.upper, b.upper) > 0;
  if (keeps_start && keeps_end) {
    throw SqlError(SqlState::DataException, "result of range difference would not be contiguous");
  }
  if (keeps_start) return {a.lower, b.lower.outside()};
  return keeps_end ? RangeView{b.upper.outside(), a.upper} : RangeView{.is_empty = true};
}

// `range` is the argument that is the range, and the other is the element. One in nanoseconds lies
// at its microsecond or just after it.
Vector test_elements(size_t range, const ScalarCall& call) {
  const RangeType type(call.args[range].type());
  const Vector& elements = call.args[1 - range];
  const bool has_nanoseconds = elements.type().has_nanoseconds();
  StrictCall strict(call);
  for (uint32_t row = 0; row < call.size; ++row) {
    if (strict.validity() && !bits::get(strict.validity(), row)) continue;
    RangeEnd place{bound_value_at(elements, row), true, true};
    int64_t micros = 0;
    if (has_nanoseconds) {
      const auto ticks = elements.at<int64_t>(row);
      micros = Nanos::micros_of(ticks);
      place.value = {reinterpret_cast<const char*>(&micros), sizeof(micros)};
      place.is_inclusive = !is_finite_timestamp(ticks) || Nanos::rest_of(ticks) == 0;
    }
    const RangeView view = type.read(call.args[range].string_at(row));
    strict.out().set<int8_t>(row, !view.is_empty && type.compare(view.lower, place) <= 0 &&
                                      type.compare(place, view.upper) <= 0);
  }
  return strict.finish();
}

void add_range_tests(FunctionRegistry& registry, Type range) {
  const RangeType type(range);
  const auto add = [&](std::string_view symbol, RangeTest test, bool is_mirrored = false) {
    const auto apply = [=](std::string_view a, std::string_view b) {
      return test(type, type.read(is_mirrored ? b : a), type.read(is_mirrored ? a : b));
    };
    registry.add_operator(symbol, {{range, range}, TypeId::Bool}, apply).never_fails();
  };
  add("@>", range_test::contains);
  add("<@", range_test::contains, true);
  add("<<", range_test::is_before);
  add(">>", range_test::is_before, true);
  add("&&", range_test::overlaps);
  add("&<", range_test::ends_no_later);
  add("&>", range_test::starts_no_earlier);
  add("-|-", range_test::is_adjacent);
  for (const Type element : {type.subtype(), type.subtype().in_nanoseconds()}) {
    registry
        .add_operator_kernel("@>", {{range, element}, TypeId::Bool},
                             std::bind_front(test_elements, 0))
        .never_fails();
    registry
        .add_operator_kernel("<@", {{element, range}, TypeId::Bool},
                             std::bind_front(test_elements, 1))
        .never_fails();
  }
}

void add_range_operations(FunctionRegistry& registry, Type range) {
  const Signature of_two{{range, range}, range};
  const auto kernel = [type = RangeType(range)](RangeOperation operation) {
    return row_kernel([=](std::string_view a, std::string_view b) {
      return type.store(operation(type, type.read(a), type.read(b)));
    });
  };
  registry.add_operator_kernel("+", of_two, kernel(range_union));
  registry.add_operator_kernel("*", of_two, kernel(range_intersection));
  registry.add_operator_kernel("-", of_two, kernel(range_difference));
  registry.add_kernel("range_merge", of_two, kernel(range_hull));
}

void add_range_accessors(FunctionRegistry& registry, Type range) {
  const RangeType type(range);
  const auto add_flag = [&](const std::string& name, RangeView::Flag flag) {
    const auto test = [=](std::string_view stored) {
      return (type.read(stored).flags() & flag) != 0;
    };
    registry.add_scalar(name, {{range}, TypeId::Bool}, test).never_fails();
  };
  add_flag("isempty", RangeView::Empty);
  add_flag("lower_inc", RangeView::LowerInclusive);
  add_flag("upper_inc", RangeView::UpperInclusive);
  add_flag("lower_inf", RangeView::LowerInfinite);
  add_flag("upper_inf", RangeView::UpperInfinite);
  for (const auto end : {&RangeView::lower, &RangeView::upper}) {
    const auto set_bound = [=](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
      const RangeEnd bound = type.read(call.args[0].string_at(row)).*end;
      if (bound.is_infinite()) return out.set_null(row);
      out.set_value(row, value_from_bytes(type.subtype(), bound.value));
    };
    registry
        .add_kernel(end == &RangeView::lower ? "lower" : "upper", {{range}, type.subtype()},
                    strict_generic_kernel(set_bound))
        .never_fails();
  }
}

}  // namespace

void register_range_functions(FunctionRegistry& registry) {
  for (const TypeInfo& info : all_types()) {
    const Type range = info.id;
    if (!range.is_range()) continue;
    const Type element = RangeType(range).subtype();
    const ScalarKernel construct = generic_kernel(set_constructed_range);
    registry.add_kernel(info.name, {{element, element}, range}, construct).accepts_nulls();
    registry.add_kernel(info.name, {{element, element, TypeId::Text}, range}, construct)
        .accepts_nulls();
    add_range_tests(registry, range);
    add_range_operations(registry, range);
    add_range_accessors(registry, range);
  }
}

}  // namespace asofdb
