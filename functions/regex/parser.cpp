#include "functions/regex/parser.h"

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "functions/regex/brackets.h"
#include "functions/regex/errors.h"
#include "functions/regex/pattern_reader.h"

namespace asofdb::regex {
namespace {

constexpr uint16_t max_repetitions = 255;
constexpr NodeId unclosed_group = UINT32_MAX;

struct Quantifier {
  Bounds bounds;
  Preference preference;
};

class Parser {
 public:
  Parser(std::string_view pattern, RegexFlags flags) : reader_(pattern, flags) {
    tree_.ctype = flags.ctype;
    tree_.ignores_case = reader_.flags().ignores_case;
    intern({.is_negated = true});
  }

  SyntaxTree parse() {
    tree_.root = reader_.is(Literal) ? parse_literal_text() : parse_alternation();
    if (!reader_.at_end()) throw invalid_pattern(problem::parentheses);
    return std::move(tree_);
  }

 private:
  using enum RegexFlags::Flavor;
  using Kind = Node::Kind;

  NodeId add(Node node) {
    tree_.nodes.push_back(std::move(node));
    return static_cast<NodeId>(tree_.nodes.size() - 1);
  }

  NodeId add_parent(Node node) {
    for (const NodeId child : node.children) {
      node.traits = node.traits.followed_by(tree_[child].traits);
    }
    return add(std::move(node));
  }

  SetId intern(CharacterSet set) {
    const auto [entry, is_new] = set_ids_.try_emplace(set, static_cast<SetId>(tree_.sets.size()));
    if (is_new) tree_.sets.push_back(std::move(set));
    return entry->second;
  }

  NodeId add_set(CharacterSet set) { return add({Kind::Character, intern(std::move(set))}); }

  NodeId add_character(char32_t character) {
    CharacterSet set;
    add_literal(set, character, reader_.flags());
    return add_set(std::move(set));
  }

  NodeId add_assertion(Assertion assertion) {
    return add({Kind::Assertion, static_cast<uint32_t>(assertion)});
  }

  NodeId add_start_anchor() {
    return add_assertion(reader_.flags().anchors_at_newline ? Assertion::LineStart
                                                            : Assertion::TextStart);
  }

  NodeId add_back_reference(uint32_t group) {
    if (in_lookaround_ || group - 1 >= tree_.groups.size() ||
        tree_.groups[group - 1] == unclosed_group) {
      throw invalid_pattern(problem::back_reference);
    }
    return add({.kind = Kind::BackReference, .index = group, .traits{.has_back_references = true}});
  }

  NodeId parse_literal_text() {
    Node sequence{Kind::Sequence};
    while (!reader_.at_end()) sequence.children.push_back(add_character(reader_.take_character()));
    return add(std::move(sequence));
  }

  NodeId parse_alternation() {
    std::vector<NodeId> branches = {parse_branch()};
    while (!reader_.is(Basic) && reader_.take("|")) branches.push_back(parse_branch());
    if (branches.size() == 1) return branches[0];
    return add_parent(
        {.kind = Kind::Alternation, .traits{Preference::Longest}, .children = std::move(branches)});
  }

  bool at_branch_end() {
    reader_.skip_space_and_comments();
    if (reader_.at_end()) return true;
    if (reader_.is(Basic)) return reader_.sees("\\)");
    // POSIX makes an ordinary character of a parenthesis that closes nothing.
    return reader_.sees("|") || (reader_.sees(")") && (depth_ > 0 || reader_.is(Advanced)));
  }

  NodeId parse_branch() {
    Node sequence{Kind::Sequence};
    reader_.skip_space_and_comments();
    if (reader_.take("^")) sequence.children.push_back(add_start_anchor());
    for (bool is_first = true; !at_branch_end(); is_first = false) {
      std::optional<NodeId> item = parse_constraint();
      if (!item) item = parse_piece(is_first);
      if (item) sequence.children.push_back(*item);
    }
    return add_parent(std::move(sequence));
  }

  // What matches no character, and so takes no quantifier.
  std::optional<NodeId> parse_constraint() {
    if (reader_.take("[[:<:]]")) return add_assertion(Assertion::WordStart);
    if (reader_.take("[[:>:]]")) return add_assertion(Assertion::WordEnd);
    if (!reader_.is(Basic) && reader_.take("^")) return add_start_anchor();
    const PatternReader before = reader_;
    if (reader_.take("$") && (!reader_.is(Basic) || at_branch_end())) {
      return add_assertion(reader_.flags().anchors_at_newline ? Assertion::LineEnd
                                                              : Assertion::TextEnd);
    }
    reader_ = before;
    if (reader_.is(Basic)) {
      if (reader_.take("\\<")) return add_assertion(Assertion::WordStart);
      if (reader_.take("\\>")) return add_assertion(Assertion::WordEnd);
    }
    return reader_.is(Advanced) ? parse_advanced_constraint() : std::nullopt;
  }

  std::optional<NodeId> parse_advanced_constraint() {
    if (reader_.take("(?=")) return parse_lookaround(true, false);
    if (reader_.take("(?!")) return parse_lookaround(true, true);
    if (reader_.take("(?<=")) return parse_lookaround(false, false);
    if (reader_.take("(?<!")) return parse_lookaround(false, true);
    PatternReader ahead = reader_;
    if (!ahead.take("\\")) return std::nullopt;
    const Escape escape = ahead.take_escape(tree_.groups.size());
    if (!std::holds_alternative<Assertion>(escape)) return std::nullopt;
    reader_ = ahead;
    return add_assertion(std::get<Assertion>(escape));
  }

  NodeId parse_lookaround(bool looks_ahead, bool is_negated) {
    const bool was_in_lookaround = std::exchange(in_lookaround_, true);
    const NodeId body = parse_until_closed();
    in_lookaround_ = was_in_lookaround;
    tree_.lookarounds.push_back({body, looks_ahead, is_negated});
    return add({Kind::Lookaround, static_cast<uint32_t>(tree_.lookarounds.size() - 1)});
  }

  NodeId parse_until_closed() {
    if (++depth_ > max_pattern_depth) throw invalid_pattern(problem::too_complex);
    const NodeId inner = parse_alternation();
    if (!reader_.take(reader_.is(Basic) ? "\\)" : ")")) throw invalid_pattern(problem::parentheses);
    --depth_;
    return inner;
  }

  NodeId parse_group() {
    if (in_lookaround_) return parse_until_closed();
    tree_.groups.push_back(unclosed_group);
    const auto number = static_cast<uint32_t>(tree_.groups.size());
    const NodeId capture = add_parent({.kind = Kind::Capture,
                                       .index = number,
                                       .traits{.has_captures = true},
                                       .children = {parse_until_closed()}});
    return tree_.groups[number - 1] = capture;
  }

  // An atom with its quantifier. Nothing if that is {0}.
  std::optional<NodeId> parse_piece(bool starts_branch) {
    const NodeId atom = parse_atom(starts_branch);
    const std::optional<Quantifier> quantifier = parse_quantifier();
    if (!quantifier) return atom;
    const auto [bounds, preference] = *quantifier;
    if (bounds.max == 0) return std::nullopt;
    Node& node = tree_.nodes[atom];
    if (node.kind == Kind::BackReference) {
      node.bounds = bounds;
      node.traits.preference = preference;
      return atom;
    }
    // PostgreSQL overlooks the preference of {1,1} on a group of fixed length that ends a branch.
    if (bounds.is_once() && node.traits.needs_division() &&
        node.traits.preference == Preference::None && at_branch_end()) {
      return atom;
    }
    return add_parent(
        {.kind = Kind::Repeat, .bounds = bounds, .traits{preference}, .children = {atom}});
  }

  NodeId parse_atom(bool starts_branch) {
    if (reader_.is(Advanced) && reader_.take("(?:")) return parse_until_closed();
    if (reader_.take(reader_.is(Basic) ? "\\(" : "(")) return parse_group();
    if (reader_.take("[")) return add_set(read_bracket_expression(reader_, tree_.groups.size()));
    if (reader_.take(".")) {
      CharacterSet set{.is_negated = true};
      if (reader_.flags().dot_excludes_newline) set.add('\n');
      return add_set(std::move(set));
    }
    // In a basic pattern, a star that starts a branch is an ordinary character.
    if (starts_branch && reader_.is(Basic) && reader_.take("*")) return add_character('*');
    if (parse_quantifier()) throw invalid_pattern(problem::quantifier);
    return reader_.take("\\") ? parse_escape() : add_character(reader_.take_character());
  }

  NodeId parse_escape() {
    if (reader_.at_end()) throw invalid_pattern(problem::escape);
    if (!reader_.is(Advanced)) {
      const bool is_reference = reader_.is(Basic) && reader_.sees_digit() && !reader_.sees("0");
      const char32_t character = reader_.take_character();
      return is_reference ? add_back_reference(character - '0') : add_character(character);
    }
    const Escape escape = reader_.take_escape(tree_.groups.size());
    if (const auto* character = std::get_if<char32_t>(&escape)) return add_character(*character);
    if (const auto* group = std::get_if<GroupNumber>(&escape)) {
      return add_back_reference(group->value);
    }
    return add_set({.classes = {std::get<CharacterSet::Class>(escape)}});
  }

  std::optional<Quantifier> parse_quantifier() {
    reader_.skip_space_and_comments();
    if (reader_.take("*")) return Quantifier{{0, Bounds::unbounded}, parse_preference()};
    if (reader_.is(Basic)) return reader_.take("\\{") ? parse_bounds("\\}") : std::nullopt;
    if (reader_.take("+")) return Quantifier{{1, Bounds::unbounded}, parse_preference()};
    if (reader_.take("?")) return Quantifier{{0, 1}, parse_preference()};
    // A brace that no digit follows is an ordinary character.
    PatternReader ahead = reader_;
    if (!ahead.take("{")) return std::nullopt;
    ahead.skip_space();
    if (!ahead.sees_digit()) return std::nullopt;
    reader_ = ahead;
    return parse_bounds("}");
  }

  Preference parse_preference() {
    return reader_.is(Advanced) && reader_.take("?") ? Preference::Shortest : Preference::Longest;
  }

  std::optional<Quantifier> parse_bounds(std::string_view closer) {
    const uint16_t min = parse_count().value_or(0);
    const bool is_range = reader_.take(",");
    const uint16_t max = is_range ? parse_count().value_or(Bounds::unbounded) : min;
    if (reader_.at_end()) throw invalid_pattern(problem::braces);
    if (min > max || !reader_.take(closer)) throw invalid_pattern(problem::count);
    const Preference preference = parse_preference();
    return Quantifier{{min, max}, is_range ? preference : Preference::None};
  }

  std::optional<uint16_t> parse_count() {
    std::optional<uint16_t> count;
    for (reader_.skip_space(); reader_.sees_digit(); reader_.skip_space()) {
      count = static_cast<uint16_t>(count.value_or(0) * 10 + (reader_.take_character() - '0'));
      if (*count > max_repetitions) throw invalid_pattern(problem::count);
    }
    return count;
  }

  PatternReader reader_;
  SyntaxTree tree_;
  std::map<CharacterSet, SetId> set_ids_;
  int depth_ = 0;
  bool in_lookaround_ = false;
};

}  // namespace

SyntaxTree parse_pattern(std::string_view pattern, RegexFlags flags) {
  if (pattern.size() > max_pattern_bytes) throw invalid_pattern(problem::too_complex);
  return Parser(pattern, flags).parse();
}

}  // namespace asofdb::regex
