#include "functions/registry/variadic.h"

#include <vector>

#include "common/types/nested/array.h"
#include "functions/registry/row_kernel.h"

namespace asofdb {

void spread_last_argument(ScalarFunction& function, bool null_counts_as_empty) {
  function.variant = ScalarFunction::variadic;
  // Arrays differ in length, so each row is a call of its own.
  function.kernel = generic_kernel([kernel = function.kernel, null_counts_as_empty](
                                       const ScalarCall& call, uint32_t row, VectorBuilder& out) {
    const Vector& arrays = call.args.back();
    if (arrays.is_null(row) && !null_counts_as_empty) return out.set_null(row);
    std::vector<Vector> args;
    for (const Vector& arg : call.args.first(call.args.size() - 1)) {
      args.push_back(arg.repeated(row, 1));
    }
    if (!arrays.is_null(row)) {
      const Vector elements = ArrayReader(arrays, row).elements();
      for (uint32_t i = 0; i < elements.size(); ++i) args.push_back(elements.repeated(i, 1));
    }
    out.set_value(row, kernel({args, 1, call.result, call.context}).value_at(0));
  });
}

}  // namespace asofdb
