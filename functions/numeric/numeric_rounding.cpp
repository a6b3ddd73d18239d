#include <algorithm>

#include "functions/numeric/numeric_groups.h"
#include "functions/numeric/numeric_kernels.h"

namespace asofdb {
namespace {

// Rounding to a constant number of places needs only integers, and a fixed numeric stays fixed.
void bind_rounding(BoundCall& call, ScalarFunction& function, Rounding rounding) {
  const Type from = call.args[0]->type;
  const bool has_places = call.args.size() > 1;
  if (has_places && !call.constant(1)) return;
  const int places = has_places ? call.constant(1)->as<int32_t>() : 0;
  if (places < 0 || places > max_numeric_digits) return;
  if (from.layout() == Layout::String) {
    function.kernel = plain_rounding_kernel(places, rounding, function.kernel);
  }
  if (!from.is_fixed_numeric()) return;
  const int carry = places < from.scale ? 1 : 0;
  const int digits = from.digits - from.scale + carry + places;
  if (digits > max_numeric_digits) return;
  call.result = Type::fixed_numeric(digits, places);
  function.can_fail = false;
  function.kernel = rescale_kernel(from, call.result, rounding, function.kernel);
}

void add_rounding(FunctionRegistry& registry, std::string_view name, Rounding rounding,
                  Signature signature) {
  const ScalarKernel kernel = numeric_row_kernel([rounding](const ScalarCall& call, uint32_t row) {
    const int places = call.args.size() > 1 ? call.args[1].at<int32_t>(row) : 0;
    return numeric_at(call.args[0], row).rounded(places, rounding);
  });
  registry.add_kernel(name, std::move(signature), kernel)
      .on_bind([rounding](BoundCall& call, ScalarFunction& function) {
        bind_rounding(call, function, rounding);
      });
}

}  // namespace

void register_numeric_rounding(FunctionRegistry& registry) {
  const Signature to_places{{Pseudo::AnyNumeric, TypeId::Int4}, TypeId::Numeric};
  for (const Signature& signature : {unary_numeric_signature(), to_places}) {
    add_rounding(registry, "round", Rounding::HalfAwayFromZero, signature);
    add_rounding(registry, "trunc", Rounding::TowardZero, signature);
  }
  add_rounding(registry, "floor", Rounding::Down, unary_numeric_signature());
  add_rounding(registry, "ceil", Rounding::Up, unary_numeric_signature());
  add_rounding(registry, "ceiling", Rounding::Up, unary_numeric_signature());
}

}  // namespace asofdb
