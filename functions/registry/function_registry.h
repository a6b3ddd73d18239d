#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "functions/registry/row_kernel.h"
#include "functions/registry/signature.h"
#include "functions/resolve.h"

namespace asofdb {

// A call whose overload has been chosen.
struct BoundCall {
  // Coerced to the parameters' types, whose modifiers they may keep. A hook may change them.
  ExprList args;
  // The signature's, with a pseudo-type filled in. A hook may change it.
  Type result;
  const ResolveContext& context;

  // Null unless the argument is a constant other than NULL. A later stage may yet turn a parameter
  // or an expression into one, which a kernel sees as a constant vector.
  const Value* constant(size_t arg) const {
    const Expr& expr = *args[arg];
    return expr.is(ExprKind::Constant) && !expr.value.is_null() ? &expr.value : nullptr;
  }
};

// Finishes `function`, a copy of the definition's, for one call: sets the kernel, for instance.
using BindHook = std::function<void(BoundCall& call, ScalarFunction& function)>;

// A scalar function or an operator: immutable, strict and able to fail, until told otherwise.
struct ScalarDefinition {
  Signature signature;
  ScalarFunction function;
  BindHook bind;
  // Whether VARIADIC NULL passes no arguments, where most functions give NULL for it.
  bool spreads_null_array = false;

  ScalarDefinition& stable();
  ScalarDefinition& volatile_per_row();
  ScalarDefinition& reads(SharedState state);
  // Has a side effect, and so is volatile.
  ScalarDefinition& changes(SharedState state);
  ScalarDefinition& never_fails();
  // The kernel gives some NULL argument a meaning, so it is no row_kernel.
  ScalarDefinition& accepts_nulls();
  ScalarDefinition& variadic();
  ScalarDefinition& with_names(std::vector<std::string> names);
  ScalarDefinition& with_defaults(std::vector<Value> defaults);
  ScalarDefinition& on_bind(BindHook hook);
};

struct AggregateDefinition {
  Signature signature;
  std::function<AggregateFunctionPtr(const std::string& name, BoundCall& call)> bind;
};

// Its last parameter is the one after WITHIN GROUP (ORDER BY.
struct OrderedSetDefinition {
  Signature signature;
  std::function<AggregateFunctionPtr(const std::string& name, BoundCall& call, bool descending)>
      bind;
};

struct SetDefinition {
  // The result is record for a function of several columns.
  Signature signature;
  // Sets `open`. The function comes with its name, one column of the result type and that name,
  // and a default estimate, all of which the hook may change.
  std::function<void(BoundCall& call, SetFunction& function)> bind;
};

// A cast between two types that are not arrays. `coerce` makes one in up to two steps:
// 1. Where the TypeIds differ, the cast registered for them, to the target without its typmod (a
//    numeric keeps its digits and scale). With none registered, a cast to a text-like type goes
//    through the printer, and one from a text-like type through the parser.
// 2. Where the target has another typmod, or other digits or scale, the cast registered from its
//    TypeId to itself. It may assume nothing about the source's typmod.
// `coerce` itself reads unknown literals, through the cast from text where one is registered,
// folds immutable casts of constants, and casts arrays element by element.
struct CastDefinition {
  // The weakest context that applies it.
  Coercion coercion;
  // Sets the kernel of `function`, and its volatility and can_fail where they differ from
  // ScalarFunction's. `used` tells varchar(n) whether to truncate or to fail.
  std::function<void(Type from, Type to, Coercion used, ScalarFunction& function)> bind;
};

// Definitions by name. It is filled on one thread and then only read. A reference that an `add_`
// function returns lasts until the next addition.
class FunctionRegistry {
 public:
  template <typename Definition>
  using Overloads = std::map<std::string, std::vector<Definition>, std::less<>>;
  using Casts = std::map<std::pair<TypeId, TypeId>, CastDefinition>;

  // A row function (see row_kernel), whose C++ types give the signature.
  template <typename F>
  ScalarDefinition& add_scalar(std::string_view name, F function) {
    return add_kernel(name, row_detail::Traits<F>::signature(), row_kernel(function));
  }
  // A row function whose C++ types are only the layouts, such as int32_t for a date.
  template <typename F>
  ScalarDefinition& add_scalar(std::string_view name, Signature signature, F function) {
    return add_kernel(name, std::move(signature), row_kernel(function));
  }
  template <typename F>
  ScalarDefinition& add_operator(std::string_view symbol, F function) {
    return add_operator_kernel(symbol, row_detail::Traits<F>::signature(), row_kernel(function));
  }
  template <typename F>
  ScalarDefinition& add_operator(std::string_view symbol, Signature signature, F function) {
    return add_operator_kernel(symbol, std::move(signature), row_kernel(function));
  }
  // The kernel may be left to a bind hook. Comparisons are not registered: every orderable type
  // has them. A definition replaces an earlier one with the same parameters.
  ScalarDefinition& add_kernel(std::string_view name, Signature signature,
                               ScalarKernel kernel = {});
  ScalarDefinition& add_operator_kernel(std::string_view symbol, Signature signature,
                                        ScalarKernel kernel = {});
  // Gives every overload that the scalar function `name` has so far a second name.
  void add_alias(std::string_view alias, std::string_view name);

  void add_aggregate(std::string_view name, AggregateDefinition definition);
  void add_ordered_set_aggregate(std::string_view name, OrderedSetDefinition definition);
  // With the name of a scalar function of a record, it is the form that FROM uses: one row.
  void add_set_function(std::string_view name, SetDefinition definition);

  // Each replaces an earlier cast between the same types.
  void add_cast(TypeId from, TypeId to, CastDefinition definition);
  void add_cast(TypeId from, TypeId to, Coercion coercion, ScalarKernel kernel,
                bool can_fail = true, Volatility volatility = Volatility::Immutable);

  const Overloads<ScalarDefinition>& scalars() const { return scalars_; }
  const Overloads<ScalarDefinition>& operators() const { return operators_; }
  const Overloads<AggregateDefinition>& aggregates() const { return aggregates_; }
  const Overloads<OrderedSetDefinition>& ordered_set_aggregates() const { return ordered_sets_; }
  const Overloads<SetDefinition>& set_functions() const { return set_functions_; }
  const Casts& casts() const { return casts_; }
  const CastDefinition* find_cast(TypeId from, TypeId to) const;

 private:
  Overloads<ScalarDefinition> scalars_;
  Overloads<ScalarDefinition> operators_;
  Overloads<AggregateDefinition> aggregates_;
  Overloads<OrderedSetDefinition> ordered_sets_;
  Overloads<SetDefinition> set_functions_;
  Casts casts_;
};

// A cursor that gives no rows.
std::unique_ptr<SetCursor> empty_cursor();

}  // namespace asofdb
