#include "planner/properties/barrier_watch.h"

#include <gtest/gtest.h>

#include <string_view>

#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

class Barriers : public testing::Test {
 protected:
  // Stacks nodes on a scan, a letter for each: Barrier, the Policy's filter, a filter that can
  // Fail, a Harmless one, and a Join whose condition can fail.
  PlanPtr plan(std::string_view letters) {
    auto scan = make_node<Scan>();
    scan->columns.push_back({secret_, 0});
    PlanPtr rows = std::move(scan);
    for (const char letter : letters) rows = add(letter, std::move(rows));
    return rows;
  }

  bool exposes(std::string_view before, std::string_view after) {
    return BarrierWatch(*plan(before)).find_exposed_column(*plan(after)) == secret_;
  }

 private:
  PlanPtr add(char letter, PlanPtr rows) {
    if (letter == 'B') return make_barrier(std::move(rows), columns_);
    const ExprPtr column = columns_.ref(secret_);
    const ExprPtr failing = make_call(failing_, TypeId::Bool, {column});
    if (letter == 'J') {
      return make_join(JoinType::Inner, std::move(rows), make_one_row(), {failing});
    }
    auto filter = make_node<Filter>(std::move(rows));
    filter->conjuncts = {letter == 'F' ? failing : make_is_not_null(column)};
    return filter;
  }

  ColumnTable columns_;
  const ColumnId secret_ = columns_.add(TypeId::Int4, "secret");
  const ScalarFunctionPtr failing_ = std::make_shared<ScalarFunction>();
};

TEST_F(Barriers, AHazardMayNotMeetHiddenRows) {
  EXPECT_TRUE(exposes("PBF", "FPB"));
  EXPECT_TRUE(exposes("PBF", "FPBF"));
  EXPECT_TRUE(exposes("PBF", "PF"));
  EXPECT_TRUE(exposes("PBJ", "PJB"));
  EXPECT_TRUE(exposes("PBPBF", "PBFPB"));
}

TEST_F(Barriers, OtherRewritesAreFree) {
  EXPECT_FALSE(exposes("PBF", "PFB"));
  EXPECT_FALSE(exposes("PBF", "PB"));
  EXPECT_FALSE(exposes("PBHF", "HPBF"));
  EXPECT_FALSE(exposes("PFB", "FPB"));
}

}  // namespace
}  // namespace asofdb
