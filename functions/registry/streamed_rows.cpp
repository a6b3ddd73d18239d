#include "functions/registry/streamed_rows.h"

#include <memory>
#include <utility>

namespace asofdb {
namespace {

class StreamedCursor final : public SetCursor {
 public:
  StreamedCursor(std::vector<Vector> args, const OpenRows& open, Type result,
                 const FunctionContext& context)
      : args_(std::move(args)), next_(open({args_, 1, result, context})) {}

  Batch next(uint32_t max_rows) override { return next_(max_rows); }

 private:
  std::vector<Vector> args_;
  NextRows next_;
};

}  // namespace

decltype(SetFunction::open) open_streamed(OpenRows open, Type result, bool is_strict) {
  return [=, open = std::move(open)](std::span<const Vector> args, uint32_t row,
                                     const FunctionContext& context) -> std::unique_ptr<SetCursor> {
    std::vector<Vector> one_row;
    for (const Vector& arg : args) {
      if (is_strict && arg.is_null(row)) return empty_cursor();
      one_row.push_back(arg.repeated(row, 1));
    }
    return std::make_unique<StreamedCursor>(std::move(one_row), open, result, context);
  };
}

decltype(SetDefinition::bind) streamed_rows(OpenRows open, std::vector<NamedType> columns,
                                            bool is_strict) {
  return [open = std::move(open), columns = std::move(columns), is_strict](BoundCall& call,
                                                                           SetFunction& function) {
    if (!columns.empty()) function.columns = columns;
    function.open = open_streamed(open, call.result, is_strict);
  };
}

}  // namespace asofdb
