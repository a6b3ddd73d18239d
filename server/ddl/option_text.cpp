#include "server/ddl/option_text.h"

#include "common/error.h"
#include "pg_query.pb.h"
#include "server/settings/setting_text.h"

namespace asofdb {

std::optional<std::string> scalar_node_text(const pg_query::Node& node) {
  if (node.has_string()) return node.string().sval();
  if (node.has_integer()) return std::to_string(node.integer().ival());
  if (node.has_float_()) return node.float_().fval();
  if (node.has_boolean()) return node.boolean().boolval() ? "true" : "false";
  const pg_query::A_Const& constant = node.a_const();
  if (constant.has_sval()) return constant.sval().sval();
  if (constant.has_ival()) return std::to_string(constant.ival().ival());
  if (constant.has_fval()) return constant.fval().fval();
  return std::nullopt;
}

bool option_truth(const pg_query::DefElem& option) {
  if (!option.has_arg()) return true;
  // The grammar takes a bare word, such as `off`, for a type.
  const auto& words = option.arg().type_name().names();
  const pg_query::Node& value = words.size() == 1 ? words[0] : option.arg();
  if (const auto truth = parse_setting_bool(scalar_node_text(value).value_or(""))) {
    return *truth;
  }
  throw SqlError(SqlState::SyntaxError, "{} requires a Boolean value", option.defname())
      .at(option.location());
}

}  // namespace asofdb
