#include "functions/regex/scanner.h"

#include <utility>

namespace asofdb::regex {
namespace {

// For all the passes of a pattern together.
constexpr size_t max_dfa_bytes = size_t{4} << 20;

}  // namespace

Scanner::Scanner(const Program& program)
    : program_(program),
      alphabet_(program),
      truths_(program.lookarounds.size()),
      builder_(program, alphabet_, truths_),
      dfas_(program.passes.size()) {}

size_t Scanner::bytes() const {
  size_t total = dfa_bytes_ + alphabet_.bytes();
  for (const std::vector<bool>& truths : truths_) total += truths.capacity() / 8;
  return total;
}

// One pass for each, where testing them at every position could take quadratic time.
void Scanner::evaluate_lookarounds() {
  for (size_t i = 0; i < truths_.size(); ++i) {
    const LookaroundPass lookaround = program_.lookarounds[i];
    std::vector<bool>& truths = truths_[i];
    truths.assign(text_.size() + 1, lookaround.is_negated);
    const auto mark = [&](size_t position) {
      truths[position] = !lookaround.is_negated;
      return true;
    };
    if (program_.passes[lookaround.pass].direction == Direction::Forward) {
      scan<Direction::Forward>(lookaround.pass, 0, text_.size(), mark);
    } else {
      scan<Direction::Backward>(lookaround.pass, text_.size(), 0, mark);
    }
  }
}

inline Scanner::SizedSymbol Scanner::symbol_at(size_t at, Direction direction) {
  const bool is_forward = direction == Direction::Forward;
  if (at == (is_forward ? text_.size() : 0)) return {Alphabet::edge, 0};
  const char byte = text_[is_forward ? at : at - 1];
  if (is_ascii(byte)) return {alphabet_.symbol_of(byte), 1};
  const Character character = character_at(at, direction);
  return {alphabet_.symbol_of(character.code_point), character.size};
}

Dfa::Row Scanner::start_row(PassId pass, size_t at, Direction direction) {
  const Direction back = direction == Direction::Forward ? Direction::Backward : Direction::Forward;
  const Neighbor behind = alphabet_.neighbor(symbol_at(at, back).symbol);
  if (!dfas_[pass] || dfas_[pass]->width() < alphabet_.size()) renew(pass);
  Dfa::Row& row = dfas_[pass]->start(behind);
  if (row == Dfa::unknown) {
    row = add_state(pass, SubsetBuilder::start(program_.passes[pass], behind));
  }
  return row;
}

Scanner::Step Scanner::take_step(PassId pass, Dfa::Row row, size_t at, Direction direction) {
  check_cancellation();
  const auto [symbol, size] = symbol_at(at, direction);
  if (dfas_[pass]->width() < alphabet_.size()) row = renew_keeping(pass, row);
  const Dfa::Entry entry = dfas_[pass]->find(row, symbol, truths_, at);
  return {entry == Dfa::unknown ? add_transition(pass, row, symbol, at) : entry, size};
}

Dfa::Entry Scanner::add_transition(PassId pass, Dfa::Row row, Symbol symbol, size_t at) {
  if (dfa_bytes_ > max_dfa_bytes) row = renew_keeping(pass, row);
  Dfa& dfa = *dfas_[pass];
  const size_t bytes_before = dfa.bytes();
  const Dfa::Entry entry = dfa.add_transition(
      row, symbol, builder_.follow(program_.passes[pass], dfa.subset(row), symbol, at), truths_,
      at);
  dfa_bytes_ += dfa.bytes() - bytes_before;
  return entry;
}

void Scanner::renew(PassId pass) {
  if (dfa_bytes_ > max_dfa_bytes) {
    for (std::unique_ptr<Dfa>& dfa : dfas_) dfa.reset();
    dfa_bytes_ = 0;
  }
  if (dfas_[pass]) dfa_bytes_ -= dfas_[pass]->bytes();
  dfas_[pass] = std::make_unique<Dfa>(alphabet_.size());
}

Dfa::Row Scanner::renew_keeping(PassId pass, Dfa::Row row) {
  Subset current = dfas_[pass]->subset(row);
  renew(pass);
  return add_state(pass, std::move(current));
}

Dfa::Row Scanner::add_state(PassId pass, Subset subset) {
  Dfa& dfa = *dfas_[pass];
  const size_t bytes_before = dfa.bytes();
  const Dfa::Row row = dfa.add_state(std::move(subset));
  dfa_bytes_ += dfa.bytes() - bytes_before;
  return row;
}

}  // namespace asofdb::regex
