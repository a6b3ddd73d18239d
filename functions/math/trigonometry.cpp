#include <cmath>
#include <numbers>

#include "functions/math/math_errors.h"
#include "functions/math/math_groups.h"

namespace asofdb {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;
// Work in degrees uses extended precision, so that round angles and ratios come out exact.
constexpr long double exact_radians_per_degree = std::numbers::pi_v<long double> / 180;

double within_domain(double x, bool is_outside) {
  if (is_outside) throw SqlError(SqlState::NumericValueOutOfRange, "input is out of range");
  return x;
}

double finite_angle(double x) {
  return within_domain(x, std::isinf(x));
}

double unit_ratio(double x) {
  return within_domain(x, std::abs(x) > 1);
}

long double sine_of_degrees(long double degrees) {
  degrees = std::remainder(degrees, 360.0L);
  if (std::abs(degrees) > 90) degrees = std::copysign(180.0L, degrees) - degrees;
  return std::sin(degrees * exact_radians_per_degree);
}

long double cosine_of_degrees(double degrees) {
  return sine_of_degrees(90 - std::abs(std::remainder(degrees, 360.0L)));
}

// Adding zero turns -0 into 0.
double without_negative_zero(long double x) {
  return static_cast<double>(x) + 0.0;
}

double sind(double x) {
  return without_negative_zero(sine_of_degrees(finite_angle(x)));
}

double tand(double x) {
  return without_negative_zero(sine_of_degrees(finite_angle(x)) / (cosine_of_degrees(x) + 0.0L));
}

double cotd(double x) {
  return without_negative_zero(cosine_of_degrees(finite_angle(x)) / (sine_of_degrees(x) + 0.0L));
}

double in_degrees(long double radians) {
  return static_cast<double>(radians / exact_radians_per_degree);
}

struct FloatFunction {
  const char* name;
  double (*function)(double);
};

constexpr FloatFunction trigonometric_functions[] = {
    {"degrees", [](double x) { return checked_float(x / radians_per_degree, std::isinf(x)); }},
    {"radians", [](double x) { return checked_float(x * radians_per_degree, true, x == 0); }},
    {"sin", [](double x) { return std::sin(finite_angle(x)); }},
    {"cos", [](double x) { return std::cos(finite_angle(x)); }},
    {"tan", [](double x) { return std::tan(finite_angle(x)); }},
    {"cot", [](double x) { return 1 / std::tan(finite_angle(x)); }},
    {"asin", [](double x) { return std::asin(unit_ratio(x)); }},
    {"acos", [](double x) { return std::acos(unit_ratio(x)); }},
    {"atan", [](double x) { return std::atan(x); }},
    {"sind", sind},
    {"cosd", [](double x) { return without_negative_zero(cosine_of_degrees(finite_angle(x))); }},
    {"tand", tand},
    {"cotd", cotd},
    {"asind", [](double x) { return in_degrees(asinl(unit_ratio(x))); }},
    {"acosd", [](double x) { return in_degrees(acosl(unit_ratio(x))); }},
    {"atand", [](double x) { return in_degrees(atanl(x)); }},
    {"sinh", [](double x) { return std::sinh(x); }},
    {"cosh", [](double x) { return std::cosh(x); }},
    {"tanh", [](double x) { return std::tanh(x); }},
    {"asinh", [](double x) { return std::asinh(x); }},
    {"acosh", [](double x) { return std::acosh(within_domain(x, x < 1)); }},
    {"atanh", [](double x) { return std::atanh(unit_ratio(x)); }},
};

}  // namespace

void register_trigonometry(FunctionRegistry& registry) {
  for (const auto& [name, function] : trigonometric_functions) registry.add_scalar(name, function);
  registry.add_scalar("atan2", [](double y, double x) { return std::atan2(y, x); }).never_fails();
  registry.add_scalar("atan2d", [](double y, double x) { return in_degrees(atan2l(y, x)); })
      .never_fails();
}

}  // namespace asofdb
