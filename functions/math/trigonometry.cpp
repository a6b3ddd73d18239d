#include <cmath>
#include <numbers>

#include "functions/math/math_errors.h"
#include "functions/math/math_groups.h"

namespace asofdb {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;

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

// Work in degrees is scaled by the function's own value at 30, 45 or 60 degrees, so that these come
// out exact. The steps are those that PostgreSQL takes, so that every last digit is the same too.

double sine_up_to_30(double degrees) {
  return std::sin(degrees * radians_per_degree) / std::sin(30 * radians_per_degree) / 2;
}

double cosine_up_to_60(double degrees) {
  const auto versine = [](double angle) { return 1 - std::cos(angle * radians_per_degree); };
  return 1 - versine(degrees) / versine(60) / 2;
}

// An angle of any size, as one of 0 to 90 degrees and the signs of its quadrant.
class ReducedAngle {
 public:
  explicit ReducedAngle(double degrees) : degrees_(std::fmod(finite_angle(degrees), 360)) {
    if (degrees_ < 0) reflect(0, sine_sign_);
    if (degrees_ > 180) reflect(360, sine_sign_);
    if (degrees_ > 90) reflect(180, cosine_sign_);
  }

  double sine() const {
    return sine_sign_ * (degrees_ <= 30 ? sine_up_to_30(degrees_) : cosine_up_to_60(90 - degrees_));
  }
  double cosine() const {
    return cosine_sign_ *
           (degrees_ <= 60 ? cosine_up_to_60(degrees_) : sine_up_to_30(90 - degrees_));
  }
  double tangent() const { return sine() / cosine(); }
  double cotangent() const { return cosine() / sine(); }

 private:
  void reflect(double from, double& sign) {
    degrees_ = from - degrees_;
    sign = -sign;
  }

  double degrees_;
  double sine_sign_ = 1;
  double cosine_sign_ = 1;
};

// Adding zero turns -0 into 0.
double tand(double x) {
  static const double at_45 = ReducedAngle(45).tangent();
  return ReducedAngle(x).tangent() / at_45 + 0.0;
}

double cotd(double x) {
  static const double at_45 = ReducedAngle(45).cotangent();
  return ReducedAngle(x).cotangent() / at_45 + 0.0;
}

double arcsine_up_to_30(double x) {
  return std::asin(x) / std::asin(0.5) * 30;
}

double arccosine_up_to_60(double x) {
  return std::acos(x) / std::acos(0.5) * 60;
}

double asind(double x) {
  if (unit_ratio(x) < 0) return -asind(-x);
  return x <= 0.5 ? arcsine_up_to_30(x) : 90 - arccosine_up_to_60(x);
}

double acosd(double x) {
  return unit_ratio(x) <= 0.5 ? 90 - asind(x) : arccosine_up_to_60(x);
}

double arctangent_in_degrees(double radians) {
  return radians / std::atan(1.0) * 45;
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
    {"sind", [](double x) { return ReducedAngle(x).sine(); }},
    {"cosd", [](double x) { return ReducedAngle(x).cosine(); }},
    {"tand", tand},
    {"cotd", cotd},
    {"asind", asind},
    {"acosd", acosd},
    {"atand", [](double x) { return arctangent_in_degrees(std::atan(x)); }},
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
  registry
      .add_scalar("atan2d",
                  [](double y, double x) { return arctangent_in_degrees(std::atan2(y, x)); })
      .never_fails();
}

}  // namespace asofdb
