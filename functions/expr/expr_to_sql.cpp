#include <cctype>

#include "common/enum_labels.h"
#include "common/types/text_form.h"
#include "functions/expr/expr_analysis.h"
#include "functions/expr/expr_node.h"

namespace asofdb {
namespace {

// Whether the expression needs no parentheses as an operand.
bool is_atom(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Column:
    case ExprKind::Constant:
    case ExprKind::Parameter:
    case ExprKind::Cast:
    case ExprKind::Case:
    case ExprKind::Coalesce:
    case ExprKind::Prefilter:
    case ExprKind::Recheck:
    case ExprKind::OrNull: return true;
    case ExprKind::Call: return !expr.function->is_operator;
    default: return false;
  }
}

class SqlWriter {
 public:
  SqlWriter(const std::function<std::string(ColumnId)>& column_name, const Settings& settings)
      : column_name_(column_name), settings_(settings) {}

  std::string take() { return std::move(out_); }

  void write(const Expr& expr) {
    const std::span<const ExprPtr> args = expr.args;
    switch (expr.kind) {
      case ExprKind::Column: out_ += column_name_(expr.column); return;
      case ExprKind::Constant: return write_constant(expr.value);
      case ExprKind::Parameter: out_ += "$" + std::to_string(expr.column); return;
      case ExprKind::Call: return write_call(expr);
      case ExprKind::Cast: return write_postfix(*args[0], "::" + expr.type.declaration());
      case ExprKind::Compare: return write_infix(args, compare_symbol(expr.op));
      case ExprKind::And: return write_junction(args, " AND ");
      case ExprKind::Or: return write_junction(args, " OR ");
      case ExprKind::Not: out_ += "NOT "; return write_operand(*args[0]);
      case ExprKind::IsNull: return write_postfix(*args[0], " IS NULL");
      case ExprKind::IsNotNull: return write_postfix(*args[0], " IS NOT NULL");
      case ExprKind::In: write_postfix(*args[0], " IN "); return write_list(args.subspan(1));
      case ExprKind::Case: return write_case(args);
      case ExprKind::Coalesce: out_ += "COALESCE"; return write_list(args);
      case ExprKind::Prefilter: out_ += "prefilter"; return write_list(args);
      case ExprKind::Recheck: out_ += "recheck"; return write_list(args);
      case ExprKind::OrNull: out_ += "or_null"; return write_list(args);
    }
  }

 private:
  void write_operand(const Expr& expr) { write_enclosed(expr, !is_atom(expr)); }

  void write_enclosed(const Expr& expr, bool in_parentheses) {
    if (in_parentheses) out_ += '(';
    write(expr);
    if (in_parentheses) out_ += ')';
  }

  void write_postfix(const Expr& operand, std::string_view suffix) {
    write_operand(operand);
    out_ += suffix;
  }

  void write_infix(std::span<const ExprPtr> args, std::string_view symbol) {
    if (args.size() == 2) write_postfix(*args[0], " ");
    out_ += symbol;
    out_ += ' ';
    write_operand(*args.back());
  }

  void write_junction(std::span<const ExprPtr> args, std::string_view separator) {
    for (const ExprPtr& arg : args) {
      if (&arg != args.data()) out_ += separator;
      write_enclosed(*arg, arg->is(ExprKind::And) || arg->is(ExprKind::Or));
    }
  }

  void write_list(std::span<const ExprPtr> args, bool ends_in_variadic = false) {
    out_ += '(';
    for (const ExprPtr& arg : args) {
      if (&arg != args.data()) out_ += ", ";
      if (ends_in_variadic && &arg == &args.back()) out_ += "VARIADIC ";
      write(*arg);
    }
    out_ += ')';
  }

  void write_call(const Expr& call) {
    if (call.function->is_operator) return write_infix(call.args, call.function->name);
    out_ += call.function->name;
    write_list(call.args, call.function->variant == ScalarFunction::variadic);
  }

  void write_case(std::span<const ExprPtr> args) {
    out_ += "CASE";
    for (size_t i = 0; i < args.size(); ++i) {
      out_ += i + 1 == args.size() ? " ELSE " : i % 2 == 0 ? " WHEN " : " THEN ";
      write(*args[i]);
    }
    out_ += " END";
  }

  void write_constant(const Value& value) {
    const Type type = value.type();
    if (value.is_null() || type.is(TypeId::Bool)) {
      out_ += value.is_null() ? "NULL" : value.is_true() ? "true" : "false";
      return;
    }
    const std::string text = print_value(value, settings_);
    if (type.is_number() && std::isdigit(static_cast<unsigned char>(text.back())) != 0) {
      out_ += text;
      return;
    }
    out_ += '\'';
    for (const char c : text) out_.append(c == '\'' ? 2 : 1, c);
    out_ += '\'';
    const EnumNaming naming(settings_.enums.get());
    if (!type.is_text_like() && !type.is(TypeId::Unknown)) out_ += "::" + type.sql_name();
  }

  const std::function<std::string(ColumnId)>& column_name_;
  const Settings& settings_;
  std::string out_;
};

}  // namespace

std::string_view compare_symbol(CompareOp op) {
  switch (op) {
    case CompareOp::Equal: return "=";
    case CompareOp::NotEqual: return "<>";
    case CompareOp::Less: return "<";
    case CompareOp::LessEqual: return "<=";
    case CompareOp::Greater: return ">";
    case CompareOp::GreaterEqual: return ">=";
    case CompareOp::NotDistinct: return "IS NOT DISTINCT FROM";
    case CompareOp::Distinct: return "IS DISTINCT FROM";
  }
  ASOFDB_UNREACHABLE();
}

std::string expr_to_sql(const Expr& expr, const std::function<std::string(ColumnId)>& column_name,
                        const Settings& settings) {
  SqlWriter writer(column_name, settings);
  writer.write(expr);
  return writer.take();
}

}  // namespace asofdb
