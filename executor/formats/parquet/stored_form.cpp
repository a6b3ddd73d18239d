#include "executor/formats/parquet/stored_form.h"

#include <algorithm>
#include <span>

#include "common/types/datetime/arithmetic.h"
#include "common/types/nested/array.h"
#include "common/types/numeric/numeric.h"

namespace asofdb::parquet {
namespace {

template <typename T>
bool has_fixed_nan(const Vector& values) {
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.values<T>()[row] == fixed_nan<T> && !values.is_null(row)) return true;
  }
  return false;
}

StoredForm spelled_form(Type type) {
  return {.leaf = TypeId::Text, .note = {portable_type(type)}};
}

}  // namespace

FormChooser::FormChooser(Type type)
    : type_(type), element_(type.is_array ? type.element() : type) {}

void FormChooser::add(const Vector& values) {
  if (!may_change()) return;
  if (!type_.is_array) return add_elements(values);
  const bool looks_at_elements = element_.is(TypeId::Numeric) || element_.is_interval();
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    const ArrayReader array(values, row);
    has_odd_bounds_ |= array.lower_bound() != 1;
    if (looks_at_elements) add_elements(array.elements());
  }
}

void FormChooser::add_elements(const Vector& values) {
  if (element_.is_interval()) {
    dispatch_precision(element_, [&]<typename P>(P) { add_intervals<P>(values); });
  } else if (!element_.is_fixed_numeric()) {
    add_numerics(values);
  } else {
    has_unfit_element_ |= element_.layout() == Layout::I64 ? has_fixed_nan<int64_t>(values)
                                                           : has_fixed_nan<Int128>(values);
  }
}

void FormChooser::add_numerics(const Vector& values) {
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    const Numeric value = numeric_at(values, row);
    has_unfit_element_ |= !value.is_finite();
    scale_ = std::max(scale_, value.scale);
    whole_digits_ = std::max(whole_digits_, value.digit_count() - value.scale);
  }
  has_unfit_element_ |= whole_digits_ + scale_ > max_numeric_digits;
}

template <typename P>
void FormChooser::add_intervals(const Vector& values) {
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    const auto interval = values.at<Interval>(row);
    const Int128 span = interval_span<P>(interval);
    const auto ticks = static_cast<int64_t>(span);
    has_unfit_element_ |= interval.months != 0 || ticks != span;
    has_days_ |= interval.days != 0;
    has_unjustified_hours_ |= ticks / P::per_day != interval.days;
  }
  has_unfit_element_ |= has_days_ && has_unjustified_hours_;
}

bool FormChooser::may_change() const {
  if (type_.is_array) return !has_odd_bounds_;
  return !has_unfit_element_ && (type_.is(TypeId::Numeric) || type_.is_interval());
}

StoredForm FormChooser::element_form() const {
  if (has_unfit_element_ || element_.is(TypeId::Json) || element_.is(TypeId::Jsonb)) {
    return spelled_form(element_);
  }
  if (element_.is_interval()) {
    return {.leaf = TypeId::Int8,
            .duration_unit = element_.has_nanoseconds() ? ClockUnit::Nanos : ClockUnit::Micros,
            .note = {.has_days = has_days_}};
  }
  if (element_.is_fixed_numeric()) return {element_};
  if (element_.is(TypeId::Numeric)) return {Type::fixed_numeric(max_numeric_digits, scale_)};
  return {portable_type(element_)};
}

StoredForm FormChooser::form() const {
  if (has_odd_bounds_) return spelled_form(type_);
  StoredForm form = element_form();
  form.is_list = type_.is_array;
  return form;
}

}  // namespace asofdb::parquet
