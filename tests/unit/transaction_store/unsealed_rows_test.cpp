#include <gtest/gtest.h>

#include <memory>
#include <set>
#include <string>

#include "storage/store/maintenance.h"

namespace asofdb {
namespace {

class UnsealedRows : public testing::Test {
 protected:
  void add_table(Oid id, uint32_t rows, size_t value_bytes) {
    const auto columns = std::make_shared<StoredColumns>(1, StoredColumn{1, TypeId::Text});
    const auto table = std::make_shared<TableVersion>(columns, 0, false);
    const Value value = Value::text(std::string(value_bytes, 'x'));
    table->append_rows({{Vector::constant(value, rows)}, rows}, &memory);
    state.tables[id].version = table;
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
  EXPECT_EQ(tails_to_seal(state, 1'200'000), std::set<Oid>());
  EXPECT_EQ(tails_to_seal(state, 1'000'000), (std::set<Oid>{2, 4}));
  EXPECT_EQ(tails_to_seal(state, 500'000), (std::set<Oid>{2, 4, 5}));
  EXPECT_EQ(tails_to_seal(state, 0), (std::set<Oid>{1, 2, 4, 5}));
}

TEST_F(UnsealedRows, ATailCountsTheRoomThatItHasNotFilled) {
  add_table(1, 3, 5);
  EXPECT_EQ(unsealed_bytes(*state.find_table(1)), memory.used());
}

}  // namespace
}  // namespace asofdb
