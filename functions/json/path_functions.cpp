#include <memory>
#include <optional>

#include "common/vector/vector_builder.h"
#include "functions/json/json_groups.h"
#include "functions/json/path_walker.h"
#include "functions/registry/streamed_rows.h"

// jsonb_path_query and its kin, and the operators @? and @@.
namespace asofdb {
namespace {

// One row of (target, path [, vars, silent]). The operators have two arguments, and are silent.
class PathCall {
 public:
  PathCall(const ScalarCall& call, uint32_t row, const JsonPath& path)
      : is_silent_(call.args.size() == 2 || call.args[3].at<int8_t>(row) != 0),
        walker_(path, Jsonb(call.args[0].string_at(row)),
                call.args.size() == 2 ? std::nullopt
                                      : std::optional(Jsonb(call.args[2].string_at(row))),
                call.context) {}

  // If it is silent, those before an error.
  std::vector<Jsonb> items() {
    std::vector<Jsonb> found;
    try {
      walker_.run([&](Jsonb item) {
        found.push_back(item);
        return true;
      });
    } catch (const PathFailure&) {
      if (!is_silent_) throw;
    }
    return found;
  }

  void set_exists(VectorBuilder& out, uint32_t row) {
    try {
      out.set_value(row, Value::boolean(walker_.finds_any()));
    } catch (const PathFailure&) {
      if (!is_silent_) throw;
      out.set_null(row);
    }
  }

  void set_match(VectorBuilder& out, uint32_t row) {
    const std::vector<Jsonb> found = items();
    const auto is_only = [&](JsonKind kind) { return found.size() == 1 && found[0].is(kind); };
    if (is_only(JsonKind::Boolean)) return out.set_value(row, Value::boolean(found[0].boolean()));
    if (is_only(JsonKind::Null) || is_silent_) return out.set_null(row);
    throw SqlError(static_cast<SqlState>(pack_sql_state("22038")),
                   "single boolean result is expected");
  }

  void set_first(VectorBuilder& out, uint32_t row) {
    const std::vector<Jsonb> found = items();
    found.empty() ? out.set_null(row) : out.set_string(row, found[0].bytes());
  }

  void set_array(VectorBuilder& out, uint32_t row) {
    std::vector<std::string> elements;
    for (const Jsonb item : items()) elements.emplace_back(item.bytes());
    out.set_string(row, jsonb_array(elements));
  }

 private:
  const bool is_silent_;
  PathWalker walker_;
};

// A path is parsed once for each run of rows that have it.
ScalarKernel path_kernel(void (PathCall::*set_result)(VectorBuilder&, uint32_t)) {
  return [set_result](const ScalarCall& call) {
    VectorBuilder out(call.result, call.size);
    std::string_view text;
    std::optional<JsonPath> path;
    for (uint32_t row = 0; row < call.size; ++row) {
      if (std::ranges::any_of(call.args, [row](const Vector& arg) { return arg.is_null(row); })) {
        out.set_null(row);
        continue;
      }
      if (!path || text != call.args[1].string_at(row)) {
        text = call.args[1].string_at(row);
        path = JsonPath::parse(text);
      }
      (PathCall(call, row, *path).*set_result)(out, row);
    }
    return out.finish();
  };
}

NextRows path_rows(const ScalarCall& call) {
  struct Found {
    explicit Found(const ScalarCall& call)
        : path(JsonPath::parse(call.args[1].string_at(0))),
          walk(call, 0, path),
          items(walk.items()) {}

    JsonPath path;
    PathCall walk;
    std::vector<Jsonb> items;
    size_t next = 0;
  };
  return [found = std::make_shared<Found>(call)](uint32_t max_rows) -> Batch {
    const auto count =
        static_cast<uint32_t>(std::min<size_t>(max_rows, found->items.size() - found->next));
    VectorBuilder out(TypeId::Jsonb, count);
    for (uint32_t row = 0; row < count; ++row)
      out.set_string(row, found->items[found->next++].bytes());
    return {{out.finish()}, count};
  };
}

Signature path_signature(TypeId result) {
  return {.params = {TypeId::Jsonb, TypeId::JsonPath, TypeId::Jsonb, TypeId::Bool},
          .result = result,
          .names = {"target", "path", "vars", "silent"},
          .defaults = {Value::of_bytes(TypeId::Jsonb, jsonb_object({})), Value::boolean(false)}};
}

}  // namespace

void register_json_path_functions(FunctionRegistry& registry) {
  const ScalarKernel exists = path_kernel(&PathCall::set_exists);
  const ScalarKernel match = path_kernel(&PathCall::set_match);
  const Signature of_operator{{TypeId::Jsonb, TypeId::JsonPath}, TypeId::Bool};
  registry.add_operator_kernel("@?", of_operator, exists);
  registry.add_operator_kernel("@@", of_operator, match);
  registry.add_kernel("jsonb_path_exists", path_signature(TypeId::Bool), exists);
  registry.add_kernel("jsonb_path_match", path_signature(TypeId::Bool), match);
  const Signature gives_jsonb = path_signature(TypeId::Jsonb);
  registry.add_kernel("jsonb_path_query_first", gives_jsonb, path_kernel(&PathCall::set_first));
  registry.add_kernel("jsonb_path_query_array", gives_jsonb, path_kernel(&PathCall::set_array));
  registry.add_set_function("jsonb_path_query", {gives_jsonb, streamed_rows(path_rows)});
}

}  // namespace asofdb
