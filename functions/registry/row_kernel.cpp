#include "functions/registry/row_kernel.h"

#include <algorithm>

#include "common/error.h"

namespace asofdb {

StrictCall::StrictCall(const ScalarCall& call, Writes writes) : out_(call.result, call.size) {
  ASOFDB_CHECK(call.args.size() <= max_args);
  for (size_t i = 0; i < call.args.size(); ++i) {
    const Vector* arg = &call.args[i];
    if (arg->is_dictionary()) arg = &flattened_.emplace_back(arg->flattened());
    columns_[i] = {arg->values<void>(), arg->is_constant() ? 0 : ~uint32_t{0}};
    if (arg->may_have_nulls()) {
      out_.add_nulls_of(*arg);
      validity_ = out_.validity();
    }
  }
  if (validity_ && writes == Writes::ValidRows && call.result.layout() != Layout::String) {
    out_.zero_slots();
  }
}

StrictCall::~StrictCall() = default;

Vector StrictCall::finish() {
  return out_.finish();
}

ScalarKernel generic_kernel(RowSetter set_row) {
  return [set_row = std::move(set_row)](const ScalarCall& call) {
    VectorBuilder out(call.result, call.size);
    for (uint32_t row = 0; row < call.size; ++row) {
      check_cancellation(call.context);
      set_row(call, row, out);
    }
    return out.finish();
  };
}

ScalarKernel strict_generic_kernel(RowSetter set_row) {
  return generic_kernel(
      [set_row = std::move(set_row)](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
        if (std::ranges::any_of(call.args, [row](const Vector& arg) { return arg.is_null(row); })) {
          out.set_null(row);
        } else {
          set_row(call, row, out);
        }
      });
}

ScalarKernel relabel_kernel() {
  return [](const ScalarCall& call) { return call.args[0].retyped(call.result); };
}

}  // namespace asofdb
