#include "functions/expr/evaluator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "common/vector/vector_builder.h"
#include "functions/expr/expr_analysis.h"
#include "functions/registry/row_kernel.h"
#include "tests/unit/functions_expr/expr_fixture.h"

namespace asofdb {
namespace {

constexpr ColumnId input_columns[] = {0, 1, 2, 3};
constexpr TypeId input_types[] = {TypeId::Int4, TypeId::Int4, TypeId::Text, TypeId::Float8};

ExprPtr input_column(ColumnId id) {
  return make_column(id, input_types[id]);
}

Vector dictionary_of(std::shared_ptr<const Vector> entries, std::vector<uint32_t> codes) {
  const auto owner = std::make_shared<const std::vector<uint32_t>>(std::move(codes));
  return Vector::dictionary(std::move(entries), owner->size(), owner->data(), owner);
}

// Random expressions, none of which fails for any row, and random batches for them.
class Generator : public Exprs {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    for (const TypeId type : input_types) {
      // Dictionaries on both sides of the size up to which they are computed as a whole.
      std::vector<Value> values(pick(4) == 0 ? 2100 : 12);
      for (Value& value : values) value = random_value(type);
      entries_.push_back(std::make_shared<const Vector>(vector_of(type, values)));
    }
  }

  Batch batch() {
    Batch batch{.size = 1 + pick(70)};
    for (const auto& entries : entries_) {
      std::vector<uint32_t> codes(batch.size);
      for (uint32_t& code : codes) code = pick(entries->size());
      const Vector values = dictionary_of(entries, codes);
      const uint32_t shape = pick(4);
      batch.columns.push_back(shape == 0   ? values.flattened()
                              : shape == 1 ? values.repeated(0, batch.size)
                                           : values);
    }
    return batch;
  }

  ExprPtr integer(int depth) {
    switch (depth == 0 ? pick(2) : pick(7)) {
      case 0: return input_column(pick(2));
      case 1: return make_constant(random_value(TypeId::Int4));
      case 2: return op(pick(2) == 0 ? "+" : "-", integer(depth - 1), integer(depth - 1));
      case 3: return make_case({predicate(depth - 1), integer(depth - 1), integer(depth - 1)});
      case 4: return make_coalesce({integer(depth - 1), integer(depth - 1), integer(0)});
      case 5: return call("length", {text(depth - 1)});
      default: {
        const ExprPtr divisor = integer(depth - 1);
        return make_case({op("=", divisor, number(0)), integer(0), op("/", number(12), divisor)});
      }
    }
  }

  ExprPtr text(int depth) {
    switch (depth == 0 ? 0 : pick(4)) {
      case 0: return input_column(2);
      case 1: return op("||", text(depth - 1), integer(depth - 1));
      case 2: return call("left", {text(depth - 1), integer(depth - 1)});
      default: return make_case({predicate(depth - 1), text(depth - 1), call("upper", {text(0)})});
    }
  }

  ExprPtr predicate(int depth) {
    const auto any_op = static_cast<CompareOp>(pick(8));
    switch (depth == 0 ? pick(2) : pick(10)) {
      case 0: return make_compare(any_op, integer(depth / 2), integer(depth / 2));
      case 1:
        return make_compare(any_op, input_column(3), make_constant(random_value(TypeId::Float8)));
      case 2: return make_compare(any_op, text(depth - 1), text(depth - 1));
      case 3: return make_and({predicate(depth - 1), predicate(depth - 1)});
      case 4: return make_or({predicate(depth - 1), predicate(depth - 1)});
      case 5: return make_not(predicate(depth - 1));
      case 6: return make_is_null(integer(depth - 1));
      case 7: return op("~~", text(depth - 1), literal("%a_"));
      case 8: {
        ExprList items(1 + pick(12));
        for (ExprPtr& item : items) item = make_constant(random_value(TypeId::Int4));
        return make_in(integer(depth - 1), items);
      }
      default: {
        const ExprPtr divisor = integer(depth - 1);
        return make_and(
            {op("<>", divisor, number(0)), op(">", op("%", number(7), divisor), number(0))});
      }
    }
  }

 private:
  uint32_t pick(uint32_t count) { return random_() % count; }

  Value random_value(TypeId type) {
    constexpr const char* texts[] = {"", "a", "ab", "a string too long to be inline", "éaé"};
    constexpr const char* floats[] = {"0", "-0", "1.5", "NaN", "-Infinity"};
    if (pick(6) == 0) return Value::null(type);
    if (type == TypeId::Int4) return Value::int4(static_cast<int32_t>(pick(7)) - 3);
    return literal((type == TypeId::Text ? texts : floats)[pick(5)], type)->value;
  }

  std::mt19937 random_;
  std::vector<std::shared_ptr<const Vector>> entries_;
};

// With constants in place of the columns, nothing is shared, remembered or selected.
Value evaluate_row(const ExprPtr& expr, const Batch& batch, uint32_t row,
                   const FunctionContext& context) {
  const ExprPtr constant = replace_parts(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is(ExprKind::Column)) return nullptr;
    return make_constant(batch.columns[part->column].value_at(row));
  });
  return evaluate_constant(constant, context);
}

TEST(Evaluator, GivesEachRowItsOwnAnswerWhateverTheShapes) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Generator generate(seed);
    const ExprList exprs = {generate.predicate(3), generate.predicate(2), generate.integer(3),
                            generate.text(2)};
    Evaluator evaluator(exprs, input_columns, generate.context());
    Evaluator filter({exprs[0], exprs[1]}, input_columns, generate.context());
    for (int round = 0; round < 4; ++round) {
      const Batch batch = generate.batch();
      const std::vector<Vector> results = evaluator.evaluate(batch);
      std::vector<uint32_t> expected_rows;
      for (uint32_t row = 0; row < batch.size; ++row) {
        for (size_t i = 0; i < exprs.size(); ++i) {
          ASSERT_EQ(generate.print(results[i].value_at(row)),
                    generate.print(evaluate_row(exprs[i], batch, row, generate.context())))
              << "seed " << seed << ", expression " << i;
        }
        if (results[0].value_at(row).is_true() && results[1].value_at(row).is_true()) {
          expected_rows.push_back(row);
        }
      }
      std::vector<uint32_t> rows(batch.size);
      rows.resize(filter.select(batch, rows.data()));
      ASSERT_EQ(rows, expected_rows) << "seed " << seed;
    }
  }
}

// The values that a function of column 0 is called with, for two uses of it over two batches.
std::vector<int32_t> values_seen(ScalarFunction function) {
  std::vector<int32_t> seen;
  function.kernel = row_kernel([&seen](int32_t value) { return seen.emplace_back(value); });
  const auto use = [&] {
    return make_call(std::make_shared<const ScalarFunction>(function), TypeId::Int4,
                     {input_column(0)});
  };
  const Exprs exprs;
  Evaluator evaluator({use(), use()}, input_columns, exprs.context());
  const Value values[] = {Value::int4(0), Value::int4(1), Value::int4(2), Value::int4(3)};
  const auto entries = std::make_shared<const Vector>(vector_of(TypeId::Int4, values));
  evaluator.evaluate({{dictionary_of(entries, {1, 1})}, 2});
  evaluator.evaluate({{dictionary_of(entries, {1, 3})}, 2});
  return seen;
}

TEST(Evaluator, CallsAFunctionAsOftenAsItsKindRequires) {
  using Seen = std::vector<int32_t>;
  EXPECT_EQ(values_seen({.can_fail = false}), Seen({0, 1, 2, 3}));
  EXPECT_EQ(values_seen({.can_fail = true}), Seen({1, 3}));
  EXPECT_EQ(values_seen({.volatility = Volatility::Volatile}), Seen({1, 1, 1, 1, 1, 3, 1, 3}));
}

TEST(Evaluator, FindsValuesInALongList) {
  const Exprs exprs;
  ExprList items;
  for (int32_t i = 0; i < 100'000; ++i) items.push_back(Exprs::number(i * 1024));
  const Value values[] = {Value::int4(1), Value::int4(1024 * 99'999), Value::null(TypeId::Int4)};
  uint32_t rows[3];
  Evaluator evaluator({make_in(input_column(0), items)}, input_columns, exprs.context());
  ASSERT_EQ(evaluator.select({{vector_of(TypeId::Int4, values)}, 3}, rows), 1U);
  EXPECT_EQ(rows[0], 1U);
}

}  // namespace
}  // namespace asofdb
