#include "common/types/numeric/numeric_total.h"

#include <algorithm>
#include <new>

#include "common/types/numeric/wide_numeric.h"

namespace asofdb {
namespace {

// Multiplies by 10^places, unless that overflows.
bool try_raise_scale(Int128& coefficient, int places) {
  if (coefficient == 0) return true;
  if (count_digits(coefficient) + places > max_numeric_digits) return false;
  coefficient *= powers_of_ten[places];
  return true;
}

}  // namespace

struct WideTotal::Stored {
  mp_limb_t* limbs;
  size_t capacity;
  mp_size_t signed_size;
  int scale;

  WideNumeric value() const {
    mpz_t view;
    return {mpz_class(mpz_roinit_n(view, limbs, signed_size)), scale};
  }
};

void WideTotal::add(const WideNumeric& amount, Arena& arena) {
  const WideNumeric sum = plus(amount);
  const size_t size = mpz_size(sum.coefficient.get_mpz_t());
  if (is_empty()) stored_ = new (arena.allocate(sizeof(Stored), alignof(Stored))) Stored{};
  if (size >= stored_->capacity) {
    // Growing by a fraction keeps what the arena cannot take back in proportion.
    const size_t capacity = size + size / 4 + 1;
    stored_->limbs = reinterpret_cast<mp_limb_t*>(
        arena.allocate(capacity * sizeof(mp_limb_t), alignof(mp_limb_t)));
    stored_->capacity = capacity;
  }
  std::copy_n(mpz_limbs_read(sum.coefficient.get_mpz_t()), size, stored_->limbs);
  stored_->signed_size = static_cast<mp_size_t>(size) * sgn(sum.coefficient);
  stored_->scale = sum.scale;
}

void WideTotal::merge(const WideTotal& other, Arena& arena) {
  if (!other.is_empty()) add(other.stored_->value(), arena);
}

WideNumeric WideTotal::plus(const WideNumeric& amount) const {
  return is_empty() ? amount : stored_->value() + amount;
}

void NumericTotal::align_and_add(Int128 coefficient, int scale, Arena& arena) {
  Int128 sum = short_sum();
  Int128 amount = coefficient;
  const bool is_aligned = scale > scale_ ? try_raise_scale(sum, scale - scale_)
                                         : try_raise_scale(amount, scale_ - scale);
  if (is_aligned && !__builtin_add_overflow(sum, amount, &sum)) {
    set_short_sum(sum);
    scale_ = std::max(scale_, scale);
    return;
  }
  // The short sum starts afresh, at the scale that the next values probably have too.
  wide_.add(WideNumeric::of(short_sum(), scale_), arena);
  set_short_sum(coefficient);
  scale_ = scale;
}

void NumericTotal::add(const Numeric& amount, Arena& arena) {
  if (amount.is_long()) return wide_.add(WideNumeric::of(amount), arena);
  if (amount.is_finite()) return add(amount.coefficient, amount.scale, arena);
  has_infinity_ |= amount.kind != Numeric::Kind::NegativeInfinity;
  has_negative_infinity_ |= amount.kind != Numeric::Kind::Infinity;
}

void NumericTotal::merge(const NumericTotal& other, Arena& arena) {
  add(other.short_sum(), other.scale_, arena);
  wide_.merge(other.wide_, arena);
  has_infinity_ |= other.has_infinity_;
  has_negative_infinity_ |= other.has_negative_infinity_;
}

Numeric NumericTotal::sum() const {
  if (has_infinity_ && has_negative_infinity_) return Numeric::nan();
  if (has_infinity_ || has_negative_infinity_) return Numeric::infinity(has_negative_infinity_);
  if (!is_wide() && fits_short_numeric(short_sum())) return Numeric::of(short_sum(), scale_);
  return wide_.plus(WideNumeric::of(short_sum(), scale_)).narrowed();
}

}  // namespace asofdb
