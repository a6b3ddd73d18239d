#include <cmath>

#include "common/types/scalars/point.h"
#include "functions/registry/builtins.h"
#include "functions/registry/function_registry.h"

namespace asofdb {

template <>
struct RowType<PlanePoint> {
  using Stored = StringRef;
  static constexpr TypeId sql_type = TypeId::Point;
  static PlanePoint read(const StringRef& stored) { return PlanePoint::from_stored(stored.view()); }
  static void write(VectorBuilder& out, uint32_t row, const PlanePoint& value) {
    out.set_string(row, value.stored());
  }
};

namespace {

// PostgreSQL's geometry takes coordinates that are this close to be the same.
constexpr double coordinate_tolerance = 1e-6;

bool are_close(double a, double b) {
  return a == b || std::abs(a - b) <= coordinate_tolerance;
}

bool is_clearly_less(double a, double b) {
  return a + coordinate_tolerance < b;
}

bool is_same_point(PlanePoint a, PlanePoint b) {
  if (!std::isunordered(a.x, a.y) && !std::isunordered(b.x, b.y)) {
    return are_close(a.x, b.x) && are_close(a.y, b.y);
  }
  const auto same = [](double p, double q) { return p == q || (std::isnan(p) && std::isnan(q)); };
  return same(a.x, b.x) && same(a.y, b.y);
}

double unless_overflowed(double result, PlanePoint a, PlanePoint b) {
  const auto is_finite = [](PlanePoint p) { return std::isfinite(p.x) && std::isfinite(p.y); };
  if (!std::isfinite(result) && is_finite(a) && is_finite(b)) {
    throw SqlError(SqlState::NumericValueOutOfRange, "value out of range: overflow");
  }
  return result;
}

double point_distance(PlanePoint a, PlanePoint b) {
  return unless_overflowed(std::hypot(a.x - b.x, a.y - b.y), a, b);
}

void add_point_arithmetic(FunctionRegistry& registry) {
  using P = PlanePoint;
  const auto add = [&](std::string_view symbol, P (*compute)(P, P)) {
    registry.add_operator(symbol, [compute](P a, P b) {
      const P result = compute(a, b);
      return P{unless_overflowed(result.x, a, b), unless_overflowed(result.y, a, b)};
    });
  };
  add("+", [](P a, P b) { return P{a.x + b.x, a.y + b.y}; });
  add("-", [](P a, P b) { return P{a.x - b.x, a.y - b.y}; });
  // Points multiply and divide as complex numbers do.
  add("*", [](P a, P b) { return P{a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; });
  add("/", [](P a, P b) {
    const double norm = b.x * b.x + b.y * b.y;
    if (norm == 0) throw SqlError(SqlState::DivisionByZero, "division by zero");
    return P{(a.x * b.x + a.y * b.y) / norm, (a.y * b.x - a.x * b.y) / norm};
  });
}

}  // namespace

void register_point_functions(FunctionRegistry& registry) {
  using P = PlanePoint;
  registry.add_scalar("point", [](double x, double y) { return P{x, y}; }).never_fails();
  registry.add_operator("<->", point_distance);
  const auto add_test = [&](std::string_view symbol, bool (*test)(P, P)) {
    registry.add_operator(symbol, test).never_fails();
  };
  add_test("~=", is_same_point);
  add_test("<<", [](P a, P b) { return is_clearly_less(a.x, b.x); });
  add_test(">>", [](P a, P b) { return is_clearly_less(b.x, a.x); });
  add_test("<<|", [](P a, P b) { return is_clearly_less(a.y, b.y); });
  add_test("|>>", [](P a, P b) { return is_clearly_less(b.y, a.y); });
  add_test("?-", [](P a, P b) { return are_close(a.y, b.y); });
  add_test("?|", [](P a, P b) { return are_close(a.x, b.x); });
  add_point_arithmetic(registry);
}

}  // namespace asofdb
