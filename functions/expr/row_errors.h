#pragma once

#include <functional>
#include <span>
#include <vector>

#include "functions/expr/step_graph.h"

// An error counts only for a row that nothing else rejects. Kernels throw for a whole batch, so
// these find out, after a failure, which rows were at fault and whether they matter.
namespace asofdb {

// Runs `work`. False if it raised an error that a row's values can cause; others, such as a
// cancellation or a lack of memory, pass through.
bool runs_without_row_error(const FunctionContext& context, const std::function<void()>& work);

enum class OnRowError : uint8_t { Raise, LeaveUndecided };

// Applies an operand of AND or OR to the rows still undecided. If it throws it changes nothing.
using OperandTest = std::function<void(Step&, OnRowError)>;

// Applies the operands in order, except that one which fails waits for the others, and raises its
// error only if its row is then still undecided. It does not wait for a volatile one.
// `known_to_fail` gathers the steps that have failed, which wait without another try: otherwise the
// tries would double at each level of nesting.
void test_operands(std::span<Step* const> operands, std::vector<const Step*>& known_to_fail,
                   const FunctionContext& context, const OperandTest& test);

}  // namespace asofdb
