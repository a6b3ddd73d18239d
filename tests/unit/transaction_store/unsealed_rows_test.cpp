#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "storage/store/maintenance.h"

namespace asofdb {
namespace {

class UnsealedRows : public testing::Test {
 protected:
  void add_table(Oid id, uint32_t rows, size_t value_bytes) {
    const auto columns = with_hidden_columns({{1, TypeId::Text}});
    const auto table = std::make_shared<TableVersion>(columns, 0, false);
    const Value value = Value::text(std::string(value_bytes, 'x'));
    const Batch stored{{Vector::constant(value, rows), consecutive_ids(0, rows),
                        Vector::constant(Value::int8(0), rows)},
                       rows};
    table->append_to_tail(asofdb::Run::Main, stored, &memory);
    state.tables.put(id, {table});
    state.unsealed_bytes += table->total(&RunTotals::unsealed_bytes);
  }

  MemoryPool memory;
  StoreState state;
};

TEST_F(UnsealedRows, TheLargestTailsAreSealedUntilHalfTheShareIsLeft) {
  add_table(1, 10, 10'000);
  add_table(2, 50, 10'000);
  add_table(3, 0, 0);
  add_table(4, 30, 10'000);
  add_table(5, 20, 10'000);
  EXPECT_EQ(tails_to_seal(state, state.unsealed_bytes), std::vector<Oid>());
  EXPECT_EQ(tails_to_seal(state, 1'000'000), (std::vector<Oid>{2, 4}));
  EXPECT_EQ(tails_to_seal(state, 500'000), (std::vector<Oid>{2, 4, 5}));
  EXPECT_EQ(tails_to_seal(state, 0), (std::vector<Oid>{2, 4, 5, 1}));
}

TEST_F(UnsealedRows, ATailStartsSmallAndCountsAllItsMemory) {
  add_table(1, 3, 5);
  EXPECT_GT(memory.used(), 0U);
  EXPECT_GE(state.unsealed_bytes, memory.used());
  EXPECT_LT(state.unsealed_bytes, 2048U);
}

}  // namespace
}  // namespace asofdb
