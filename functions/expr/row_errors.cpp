#include "functions/expr/row_errors.h"

#include <algorithm>

#include "functions/check_cancellation.h"

namespace asofdb {

bool runs_without_row_error(const FunctionContext& context, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const SqlError& error) {
    check_cancellation(context);
    if (error.state() == SqlState::OutOfMemory || error.state() == SqlState::InternalError) throw;
    return false;
  }
}

void test_operands(std::span<Step* const> operands, std::vector<const Step*>& known_to_fail,
                   const FunctionContext& context, const OperandTest& test) {
  std::vector<Step*> waiting;
  const auto test_waiting = [&] {
    // Each of several may decide the rows on which another fails.
    for (size_t i = 1; i < waiting.size(); ++i) test(*waiting[i], OnRowError::LeaveUndecided);
    for (Step* operand : waiting) test(*operand, OnRowError::Raise);
    waiting.clear();
  };
  for (Step* operand : operands) {
    if (operand->is_volatile) test_waiting();
    if (operand->is_volatile || !operand->can_fail) {
      test(*operand, OnRowError::Raise);
    } else if (std::ranges::find(known_to_fail, operand) != known_to_fail.end()) {
      waiting.push_back(operand);
    } else if (!runs_without_row_error(context, [&] { test(*operand, OnRowError::Raise); })) {
      known_to_fail.push_back(operand);
      waiting.push_back(operand);
    }
  }
  test_waiting();
}

}  // namespace asofdb
