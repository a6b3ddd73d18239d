#include "server/session/session_memory.h"

#include "common/types/ascii.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

bool continues_word(char c) {
  return static_cast<unsigned char>(c) >= 0x80 || ascii::is_alphanumeric(c) || c == '_';
}

// No fewer than the lexer would find, which itself takes too much memory to be asked. Quoted text
// is passed over only for as long as nothing has been seen that could change what a quote means.
size_t token_bound(std::string_view sql) {
  size_t tokens = 0;
  bool trusts_quotes = true;
  for (size_t i = 0; i < sql.size(); ++i) {
    const char c = sql[i];
    if (c == ' ' || c == '\n' || (i > 0 && continues_word(c) && continues_word(sql[i - 1]))) {
      continue;
    }
    ++tokens;
    if (!trusts_quotes) continue;
    const std::string_view rest = sql.substr(i);
    if (c == '\'' || c == '"') {
      const std::string_view quoted = rest.substr(0, rest.find(c, 1));
      trusts_quotes = !quoted.ends_with('\\');
      i += quoted.size();
    } else if (c == '$') {
      trusts_quotes = rest.size() > 1 && rest[1] >= '0' && rest[1] <= '9';
    } else {
      trusts_quotes = !rest.starts_with("--") && !rest.starts_with("/*");
    }
  }
  return tokens;
}

// The memory charge of an SQL text. It is the shared_ptr's deleter, so it lasts as long as the
// text, and std::get_deleter finds it again.
struct TextCharge {
  const MemoryPool* pool;
  MemoryCharge charge;

  void operator()(const std::string* text) const { delete text; }
};

}  // namespace

std::shared_ptr<const std::string> charged_text(std::string_view sql, MemoryPool& pool) {
  return {new std::string(sql), TextCharge{&pool, MemoryCharge(pool)}};
}

void resize_text_charge(const std::shared_ptr<const std::string>& text, size_t bytes) {
  if (auto* held = std::get_deleter<TextCharge>(text)) held->charge.resize(bytes);
}

void move_text_charge(const std::shared_ptr<const std::string>& text, MemoryPool& pool) {
  auto* held = std::get_deleter<TextCharge>(text);
  if (held == nullptr || held->pool == &pool) return;
  MemoryCharge moved(pool);
  moved.add(held->charge.bytes());
  *held = {&pool, std::move(moved)};
}

SqlMemory::SqlMemory(std::string_view sql) {
  const size_t tokens = token_bound(sql);
  peak_bytes = 8 * sql.size() + 400 * tokens;
  kept_bytes = 3 * sql.size() + 100 * tokens;
}

size_t expr_bytes(const Expr& expr) {
  size_t bytes = sizeof(Expr) + expr.value.bytes().size();
  for (const ExprPtr& arg : expr.args) bytes += expr_bytes(*arg);
  return bytes;
}

size_t plan_bytes(const Plan& plan) {
  constexpr size_t node_bytes = 1024;
  size_t bytes = plan.columns.size() * sizeof(ColumnInfo);
  for_each_node(*plan.root, [&](const PlanNode& node) {
    bytes += node_bytes;
    for_each_expr(node, [&](const ExprPtr& expr) { bytes += expr_bytes(*expr); });
  });
  return bytes;
}

}  // namespace asofdb
