#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "common/vector/vector_builder.h"
#include "functions/check_cancellation.h"
#include "functions/registry/signature.h"
#include "functions/scalar_function.h"

// Turns a function of one row into a kernel, supplying the loop, NULLs and vector shapes.
namespace asofdb {

// How a row function's parameter or result type lies in a vector. Specialize it to add a type.
// `sql_type` is what the type means where a definition gives no signature.
template <typename T>
struct RowType;

template <typename T, TypeId Id>
struct PlainRowType {
  using Stored = T;
  static constexpr TypeId sql_type = Id;
  static T read(const T& stored) { return stored; }
  static void write(VectorBuilder& out, uint32_t row, T value) { out.set(row, value); }
};
template <>
struct RowType<bool> : PlainRowType<int8_t, TypeId::Bool> {};
template <>
struct RowType<int8_t> : PlainRowType<int8_t, TypeId::Char> {};
template <>
struct RowType<int16_t> : PlainRowType<int16_t, TypeId::Int2> {};
template <>
struct RowType<int32_t> : PlainRowType<int32_t, TypeId::Int4> {};
template <>
struct RowType<int64_t> : PlainRowType<int64_t, TypeId::Int8> {};
template <>
struct RowType<Int128> : PlainRowType<Int128, TypeId::Uuid> {};
template <>
struct RowType<float> : PlainRowType<float, TypeId::Float4> {};
template <>
struct RowType<double> : PlainRowType<double, TypeId::Float8> {};
template <>
struct RowType<Interval> : PlainRowType<Interval, TypeId::Interval> {};

// Any type of the string layout. A result is copied, so it may be a view of an argument.
template <>
struct RowType<std::string_view> {
  using Stored = StringRef;
  static constexpr TypeId sql_type = TypeId::Text;
  static std::string_view read(const StringRef& stored) { return stored.view(); }
  static void write(VectorBuilder& out, uint32_t row, std::string_view value) {
    out.set_string(row, value);
  }
};
template <>
struct RowType<std::string> : RowType<std::string_view> {};

// For results that may be NULL.
template <typename T>
struct RowType<std::optional<T>> {
  static constexpr TypeId sql_type = RowType<T>::sql_type;
  static void write(VectorBuilder& out, uint32_t row, const std::optional<T>& value) {
    if (value) {
      RowType<T>::write(out, row, *value);
    } else {
      out.set_null(row);
    }
  }
};

// The part of a strict kernel that is the same for every function: arguments as plain arrays, and
// a result that is already NULL wherever an argument is.
class StrictCall {
 public:
  // An argument's values by row. A constant has a mask of zero.
  struct Column {
    const void* values;
    uint32_t mask;
  };
  static constexpr size_t max_args = 10;

  // Which rows of the result the caller writes. The slots of the others are zeroed for it.
  enum class Writes : uint8_t { ValidRows, AllRows };

  explicit StrictCall(const ScalarCall& call, Writes writes = Writes::ValidRows);
  ~StrictCall();

  Column column(size_t arg) const { return columns_[arg]; }
  // Null if no argument has a NULL.
  const uint64_t* validity() const { return validity_; }
  VectorBuilder& out() { return out_; }
  Vector finish();

 private:
  VectorBuilder out_;
  const uint64_t* validity_ = nullptr;
  Column columns_[max_args];
  std::vector<Vector> flattened_;
};

namespace row_detail {

template <typename T>
using StoredOf = typename RowType<T>::Stored;

template <bool TakesCall, typename Result, typename... Args>
struct RowFunction {
  static_assert(sizeof...(Args) <= StrictCall::max_args);

  static Signature signature() { return {{RowType<Args>::sql_type...}, RowType<Result>::sql_type}; }

  template <typename F>
  static Vector run(const F& function, const ScalarCall& call) {
    return run(function, call, std::index_sequence_for<Args...>());
  }

  template <typename F, size_t... I>
  static Vector run(const F& function, const ScalarCall& call, std::index_sequence<I...>) {
    StrictCall strict(call);
    [[maybe_unused]] const StrictCall::Column in[] = {strict.column(I)..., {}};
    const uint64_t* validity = strict.validity();
    const uint32_t size = call.size;
#pragma clang loop unroll(disable) vectorize(disable)
    for (uint32_t row = 0; row < size; ++row) {
      if (validity && !bits::get(validity, row)) continue;
      if constexpr ((std::is_same_v<StoredOf<Args>, StringRef> || ...)) {
        check_cancellation(call.context);
      }
      if constexpr (TakesCall) {
        RowType<Result>::write(strict.out(), row, function(call, read<Args>(in[I], row)...));
      } else {
        RowType<Result>::write(strict.out(), row, function(read<Args>(in[I], row)...));
      }
    }
    return strict.finish();
  }

  template <typename T>
  static decltype(auto) read(StrictCall::Column column, uint32_t row) {
    return RowType<T>::read(static_cast<const StoredOf<T>*>(column.values)[row & column.mask]);
  }
};

template <typename F>
struct Traits : Traits<decltype(&F::operator())> {};
template <typename C, typename R, typename... Args>
struct Traits<R (C::*)(Args...) const> : Traits<R (*)(Args...)> {};
template <typename R, typename... Args>
struct Traits<R (*)(Args...)> : RowFunction<false, R, std::decay_t<Args>...> {};
template <typename R, typename... Args>
struct Traits<R (*)(const ScalarCall&, Args...)> : RowFunction<true, R, std::decay_t<Args>...> {};

// Returns whether any row was suspect.
template <typename Result, typename A, typename B, typename Fast>
bool fast_loop(const Fast& fast, StrictCall& strict, uint32_t size) {
  const auto* a = static_cast<const A*>(strict.column(0).values);
  const auto* b = static_cast<const B*>(strict.column(1).values);
  Result* __restrict out = strict.out().values<Result>();
  int suspects = 0;
  const auto loop = [&](auto left, auto right) {
    for (uint32_t row = 0; row < size; ++row) {
      bool suspect = false;
      out[row] = fast(left(row), right(row), suspect);
      suspects |= static_cast<int>(suspect);
    }
  };
  const auto flat = [](const auto* values) {
    return [values](uint32_t row) { return values[row]; };
  };
  const auto same = [](auto value) { return [value](uint32_t) { return value; }; };
  if (strict.column(0).mask != 0) {
    strict.column(1).mask != 0 ? loop(flat(a), flat(b)) : loop(flat(a), same(*b));
  } else if (strict.column(1).mask != 0) {
    loop(same(*a), flat(b));
  } else {
    return true;
  }
  return suspects != 0;
}

}  // namespace row_detail

// `function` is a lambda or function whose parameters and result are RowTypes. It may first take
// `const ScalarCall&`, for the settings and the types. It is not called where an argument is NULL.
template <typename F>
ScalarKernel row_kernel(F function) {
  return [function](const ScalarCall& call) { return row_detail::Traits<F>::run(function, call); };
}

// For hot arithmetic on two fixed-width arguments, in loops that vectorize.
// `fast(A, B, bool& suspect)` has no branches and is safe on any bits, since it also sees the slots
// of NULLs. If it marks a row as suspect, `exact` computes the batch again and may throw.
template <typename A, typename B, typename Fast>
ScalarKernel fast_kernel(Fast fast, ScalarKernel exact) {
  return [fast, exact = std::move(exact)](const ScalarCall& call) {
    using Result = std::invoke_result_t<Fast, A, B, bool&>;
    StrictCall strict(call, StrictCall::Writes::AllRows);
    return row_detail::fast_loop<Result, A, B>(fast, strict, call.size) ? exact(call)
                                                                        : strict.finish();
  };
}

// The same for one argument, with `fast(A, bool& suspect)`.
template <typename A, typename Fast>
ScalarKernel fast_unary_kernel(Fast fast, ScalarKernel exact) {
  return [fast, exact = std::move(exact)](const ScalarCall& call) {
    using Result = std::invoke_result_t<Fast, A, bool&>;
    StrictCall strict(call, StrictCall::Writes::AllRows);
    if (strict.column(0).mask == 0) return exact(call);
    const auto* in = static_cast<const A*>(strict.column(0).values);
    Result* __restrict out = strict.out().values<Result>();
    int suspects = 0;
    for (uint32_t row = 0, size = call.size; row < size; ++row) {
      bool suspect = false;
      out[row] = fast(in[row], suspect);
      suspects |= static_cast<int>(suspect);
    }
    return suspects != 0 ? exact(call) : strict.finish();
  };
}

// For functions of any number of arguments or of any type, which read `call.args` themselves.
// `set_row` sets one row of `out`. A strict one is not called where an argument is NULL.
using RowSetter = std::function<void(const ScalarCall&, uint32_t row, VectorBuilder& out)>;
ScalarKernel strict_generic_kernel(RowSetter set_row);
ScalarKernel generic_kernel(RowSetter set_row);

// Returns its first argument under the result type, which has the same layout.
ScalarKernel relabel_kernel();

}  // namespace asofdb
