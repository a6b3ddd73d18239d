#include "functions/json/path_walker.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/types/numeric/numeric.h"
#include "common/types/text_form.h"
#include "functions/check_cancellation.h"
#include "functions/regex/regex.h"

namespace asofdb {
namespace {

namespace path_state {
constexpr const char* invalid_subscript = "22033";
constexpr const char* not_numeric = "22036";
constexpr const char* singleton_required = "22038";
constexpr const char* array_not_found = "22039";
constexpr const char* member_not_found = "2203A";
constexpr const char* number_not_found = "2203B";
constexpr const char* object_not_found = "2203C";
}  // namespace path_state

PathFailure path_failure(const char* state, std::string message) {
  return PathFailure({static_cast<SqlState>(pack_sql_state(state)), std::move(message)});
}

// Gives a variable another value until the end of the block.
template <typename T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = saved_; }

 private:
  T& variable_;
  T saved_;
};

Numeric number_in(Jsonb item) {
  return Numeric::parse(item.text());
}

std::string number_item(const Numeric& number) {
  return jsonb_number(number.to_string());
}

bool unwraps_arrays(const PathNode& step) {
  if (step.kind == PathKind::Method) return step.text != "type" && step.text != "size";
  return step.kind == PathKind::Member || step.kind == PathKind::AnyMember ||
         step.kind == PathKind::Filter;
}

std::string as_double(Jsonb item, const Settings& settings) {
  if (item.is(JsonKind::Number) || item.is(JsonKind::String)) {
    try {
      const auto value = parse_value(item.text(), TypeId::Float8, settings).as<double>();
      if (item.is(JsonKind::Number)) return std::string(item.bytes());
      if (std::isfinite(value)) return number_item(Numeric::from_double(value));
    } catch (const SqlError& error) {
      if (error.state() == SqlState::OutOfMemory) throw;
    }
  }
  throw path_failure(path_state::not_numeric,
                     "jsonpath item method .double() can only be applied to a number, or a string "
                     "of one, that double precision holds");
}

std::string apply_number_method(const std::string& name, Jsonb item) {
  if (!item.is(JsonKind::Number)) {
    throw path_failure(
        path_state::not_numeric,
        fmt::format("jsonpath item method .{}() can only be applied to a numeric value", name));
  }
  const Numeric number = number_in(item);
  if (name == "abs") return number_item(abs(number));
  return number_item(number.rounded(0, name == "floor" ? Rounding::Down : Rounding::Up));
}

std::optional<bool> compare_items(std::string_view symbol, Jsonb left, Jsonb right) {
  if (left.kind() != right.kind()) {
    if (left.is(JsonKind::Null) || right.is(JsonKind::Null)) return symbol == "!=";
    return std::nullopt;
  }
  if (left.is_container()) return std::nullopt;
  const std::weak_ordering order = left.is(JsonKind::Number) ? number_in(left) <=> number_in(right)
                                                             : left.text() <=> right.text();
  if (symbol == "!=") return order != 0;
  if (order == 0) return symbol.ends_with('=');
  return symbol.starts_with(order < 0 ? '<' : '>');
}

RegexFlags regex_flags_of(const PathNode& like, Ctype ctype) {
  const auto has = [&](char flag) { return like.flags.find(flag) != std::string::npos; };
  if (has('q')) return {ctype, RegexFlags::Flavor::Literal, has('i')};
  return {.ctype = ctype,
          .ignores_case = has('i'),
          .dot_excludes_newline = !has('s'),
          .anchors_at_newline = has('m')};
}

}  // namespace

PathWalker::PathWalker(const JsonPath& path, Jsonb document, std::optional<Jsonb> variables,
                       const FunctionContext& context)
    : path_(path),
      document_(document),
      variables_(variables),
      context_(context),
      current_(document),
      forgives_shape_(!path.is_strict) {
  if (!variables || variables->is(JsonKind::Object)) return;
  throw SqlError(SqlState::InvalidParameterValue, "\"vars\" argument is not an object")
      .with_detail("Each of its members is a variable of the path.");
}

bool PathWalker::evaluate(const PathNode& node, const Sink& sink) {
  const auto yield = [&](Jsonb item) { return follow(node.steps, item, sink); };
  switch (node.kind) {
    case PathKind::Literal: return yield(Jsonb(node.text));
    case PathKind::Variable: return yield(variables_ ? variable(node.text) : keep(jsonb_null()));
    case PathKind::Root: return yield(document_);
    case PathKind::Current: return yield(current_);
    case PathKind::Last: return yield(keep(jsonb_number(std::to_string(last_subscript_))));
    case PathKind::Arithmetic: return yield(compute(node));
    case PathKind::Sign:
      return std::ranges::all_of(operand_items(node.args[0]), [&](Jsonb item) {
        if (!item.is(JsonKind::Number)) {
          throw path_failure(
              path_state::number_not_found,
              fmt::format("operand of unary jsonpath operator {} is not a numeric value",
                          node.text));
        }
        return yield(node.text == "-" ? keep(number_item(-number_in(item))) : item);
      });
    default: break;
  }
  const Truth truth = test(node);
  return yield(keep(truth ? jsonb_boolean(*truth) : jsonb_null()));
}

bool PathWalker::follow(Steps steps, Jsonb item, const Sink& sink, bool may_unwrap) {
  check_cancellation(context_);
  if (steps.empty()) return sink(item);
  const PathNode& step = steps[0];
  const Steps rest = steps.subspan(1);
  if (may_unwrap && !path_.is_strict && item.is(JsonKind::Array) && unwraps_arrays(step)) {
    return follow_children(steps, item, sink, false);
  }
  switch (step.kind) {
    case PathKind::Member:
      if (const std::optional<Jsonb> value = item.find(step.text))
        return follow(rest, *value, sink);
      return forgives_shape_ ||
             mismatch(path_state::member_not_found,
                      item.is(JsonKind::Object)
                          ? fmt::format("JSON object does not contain key \"{}\"", step.text)
                          : "jsonpath member accessor can only be applied to an object");
    case PathKind::AnyMember:
      if (item.is(JsonKind::Object)) return follow_children(rest, item, sink);
      return mismatch(path_state::object_not_found,
                      "jsonpath wildcard member accessor can only be applied to an object");
    case PathKind::AnyElement:
      if (item.is(JsonKind::Array)) return follow_children(rest, item, sink);
      if (!path_.is_strict) return follow(rest, item, sink);
      return mismatch(path_state::array_not_found,
                      "jsonpath wildcard array accessor can only be applied to an array");
    case PathKind::Elements: return follow_subscripts(steps, item, sink);
    case PathKind::Descendants: return follow_descendants(steps, item, 0, sink);
    case PathKind::Filter: return !passes(step, item) || follow(rest, item, sink);
    default: return follow_method(steps, item, sink);
  }
}

bool PathWalker::follow_children(Steps steps, Jsonb container, const Sink& sink, bool may_unwrap) {
  for (uint32_t i = 0; i < container.size(); ++i) {
    if (!follow(steps, container.at(i), sink, may_unwrap)) return false;
  }
  return true;
}

bool PathWalker::follow_subscripts(Steps steps, Jsonb item, const Sink& sink) {
  const bool is_array = item.is(JsonKind::Array);
  if (!is_array && path_.is_strict) {
    return mismatch(path_state::array_not_found,
                    "jsonpath array accessor can only be applied to an array");
  }
  const int64_t last = is_array ? int64_t{item.size()} - 1 : 0;
  const ScopedValue innermost(last_subscript_, last);
  for (const PathNode& range : steps[0].args) {
    const int64_t from = subscript(range.args[0]);
    const int64_t to = range.args.size() == 1 ? from : subscript(range.args[1]);
    if (from < 0 || from > to || to > last) {
      mismatch(path_state::invalid_subscript, "jsonpath array subscript is out of bounds");
    }
    for (int64_t i = std::max<int64_t>(from, 0); i <= std::min(to, last); ++i) {
      if (!follow(steps.subspan(1), is_array ? item.at(i) : item, sink)) return false;
    }
  }
  return true;
}

bool PathWalker::follow_descendants(Steps steps, Jsonb item, uint32_t level, const Sink& sink) {
  const PathNode& step = steps[0];
  const bool wants_leaves =
      step.min_level == PathNode::last_level && step.max_level == step.min_level;
  if (level >= step.min_level || (wants_leaves && level > 0 && !item.is_container())) {
    const ScopedValue forgiving(forgives_shape_, true);
    if (!follow(steps.subspan(1), item, sink)) return false;
  }
  for (uint32_t i = 0; level < step.max_level && i < item.size(); ++i) {
    if (!follow_descendants(steps, item.at(i), level + 1, sink)) return false;
  }
  return true;
}

bool PathWalker::follow_method(Steps steps, Jsonb item, const Sink& sink) {
  const std::string& name = steps[0].text;
  const auto yield = [&](std::string bytes) {
    return follow(steps.subspan(1), keep(std::move(bytes)), sink);
  };
  if (name == "type") return yield(jsonb_string(json_kind_name(item.kind())));
  if (name == "double") return yield(as_double(item, context_.settings));
  if (name == "datetime") {
    throw unsupported("the jsonpath method .datetime()")
        .with_hint("Take the string out of the document, and cast it.");
  }
  if (name == "size") {
    if (item.is(JsonKind::Array)) return yield(jsonb_number(std::to_string(item.size())));
    if (!path_.is_strict) return yield(jsonb_number("1"));
    return mismatch(path_state::array_not_found,
                    "jsonpath item method .size() can only be applied to an array");
  }
  if (name != "keyvalue") return yield(apply_number_method(name, item));
  if (!item.is(JsonKind::Object)) {
    throw path_failure(path_state::object_not_found,
                       "jsonpath item method .keyvalue() can only be applied to an object");
  }
  // An object's id is its place in the document, and beyond that for one that lies elsewhere.
  const uintptr_t offset = reinterpret_cast<uintptr_t>(item.bytes().data()) -
                           reinterpret_cast<uintptr_t>(document_.bytes().data());
  const size_t size = document_.bytes().size();
  const std::string id = jsonb_number(std::to_string(offset < size ? offset : size + made_.size()));
  for (uint32_t i = 0; i < item.size(); ++i) {
    if (!yield(jsonb_object({{"id", id},
                             {"key", jsonb_string(item.key_at(i))},
                             {"value", std::string(item.at(i).bytes())}}))) {
      return false;
    }
  }
  return true;
}

bool PathWalker::mismatch(const char* state, std::string message) const {
  if (forgives_shape_) return true;
  throw path_failure(state, std::move(message));
}

// Strict mode goes on to the end, to meet every error.
bool PathWalker::yields_any(const PathNode& node) {
  bool is_found = false;
  evaluate(node, [&](Jsonb) {
    is_found = true;
    return path_.is_strict;
  });
  return is_found;
}

PathWalker::Items PathWalker::operand_items(const PathNode& node) {
  Items items;
  const Sink collect = [&](Jsonb item) {
    items.push_back(item);
    return true;
  };
  evaluate(node, [&](Jsonb item) {
    const bool unwraps = item.is(JsonKind::Array) && !path_.is_strict;
    return unwraps ? follow_children({}, item, collect) : collect(item);
  });
  return items;
}

Jsonb PathWalker::variable(const std::string& name) const {
  if (const std::optional<Jsonb> value = variables_->find(name)) return *value;
  throw SqlError(SqlState::UndefinedObject, "could not find jsonpath variable \"{}\"", name);
}

Jsonb PathWalker::compute(const PathNode& arithmetic) {
  const Items operands[] = {operand_items(arithmetic.args[0]), operand_items(arithmetic.args[1])};
  for (const Items& items : operands) {
    if (items.size() == 1 && items[0].is(JsonKind::Number)) continue;
    throw path_failure(
        path_state::singleton_required,
        fmt::format("{} operand of jsonpath operator {} is not a single numeric value",
                    &items == operands ? "left" : "right", arithmetic.text));
  }
  const Numeric a = number_in(operands[0][0]);
  const Numeric b = number_in(operands[1][0]);
  try {
    switch (arithmetic.text[0]) {
      case '+': return keep(number_item(a + b));
      case '-': return keep(number_item(a - b));
      case '*': return keep(number_item(a * b));
      case '/': return keep(number_item(a / b));
      default: return keep(number_item(a % b));
    }
  } catch (const SqlError& error) {
    if (error.state() == SqlState::OutOfMemory) throw;
    throw PathFailure(error);
  }
}

int64_t PathWalker::subscript(const PathNode& node) {
  Items items;
  evaluate(node, [&](Jsonb item) {
    items.push_back(item);
    return true;
  });
  if (items.size() != 1 || !items[0].is(JsonKind::Number)) {
    throw path_failure(path_state::invalid_subscript,
                       "jsonpath array subscript is not a single numeric value");
  }
  const auto index = number_in(items[0]).rounded(0, Rounding::TowardZero).to_int64();
  if (index && static_cast<int32_t>(*index) == *index) return *index;
  throw path_failure(path_state::invalid_subscript,
                     "jsonpath array subscript is out of integer range");
}

PathWalker::Truth PathWalker::test(const PathNode& predicate) {
  if (predicate.kind == PathKind::IsUnknown) return !test(predicate.args[0]).has_value();
  if (predicate.kind == PathKind::Not) {
    const Truth truth = test(predicate.args[0]);
    return truth ? Truth(!*truth) : truth;
  }
  if (predicate.kind == PathKind::And || predicate.kind == PathKind::Or) {
    const bool deciding = predicate.kind == PathKind::Or;
    const Truth left = test(predicate.args[0]);
    if (left == deciding) return left;
    const Truth right = test(predicate.args[1]);
    return right == !deciding ? left : right;
  }
  try {
    return predicate.kind == PathKind::Exists ? yields_any(predicate.args[0])
                                              : test_items(predicate);
  } catch (const PathFailure&) {
    return std::nullopt;
  }
}

// True if some pair passes. One that cannot be tested outweighs that only in strict mode.
PathWalker::Truth PathWalker::test_items(const PathNode& predicate) {
  const Items lefts = operand_items(predicate.args[0]);
  Items rights = {document_};  // LIKE_REGEX has no use for one
  if (predicate.kind == PathKind::Comparison) rights = operand_items(predicate.args[1]);
  if (predicate.kind == PathKind::StartsWith) {
    evaluate(predicate.args[1], [&](Jsonb item) {
      rights[0] = item;
      return true;
    });
  }
  const Truth deciding = path_.is_strict ? Truth() : Truth(true);
  Truth result = false;
  for (const Jsonb left : lefts) {
    check_cancellation(context_);
    for (const Jsonb right : rights) {
      const Truth truth = test_pair(predicate, left, right);
      if (truth == deciding) return truth;
      if (truth != false) result = truth;
    }
  }
  return result;
}

PathWalker::Truth PathWalker::test_pair(const PathNode& predicate, Jsonb left, Jsonb right) const {
  if (predicate.kind == PathKind::Comparison) return compare_items(predicate.text, left, right);
  if (!left.is(JsonKind::String)) return std::nullopt;
  if (predicate.kind == PathKind::LikeRegex) {
    return Regex::get(predicate.text, regex_flags_of(predicate, context_.ctype))
        .occurs_in(left.text(), context_);
  }
  return right.is(JsonKind::String) ? Truth(left.text().starts_with(right.text())) : std::nullopt;
}

bool PathWalker::passes(const PathNode& filter, Jsonb item) {
  const ScopedValue tested(current_, item);
  // Nothing that the test makes outlasts it.
  const size_t made_before = made_.size();
  const Truth truth = test(filter.args[0]);
  made_.resize(made_before);
  return truth == true;
}

}  // namespace asofdb
