#include "functions/regex/alphabet.h"

#include <algorithm>
#include <utility>

#include "functions/regex/errors.h"

namespace asofdb::regex {
namespace {

// Reaching this limit takes thousands of overlapping sets, and as many distinct characters.
constexpr size_t max_alphabet_bytes = size_t{64} << 20;

}  // namespace

bool Alphabet::is_in(Symbol symbol, SetId set) const {
  return std::ranges::binary_search(symbols_[symbol].sets, set);
}

Symbol& Alphabet::slot_of(char32_t character) {
  const size_t page = character / page_size;
  if (page >= pages_.size()) pages_.resize(page + 1);
  if (!pages_[page]) {
    pages_[page] = std::make_unique<Page>();
    bytes_ += sizeof(Page);
  }
  return (*pages_[page])[character % page_size];
}

Symbol Alphabet::sort(char32_t character) {
  Properties properties{Neighbor::Other};
  if (program_.tests_lines && character == '\n') properties.neighbor = Neighbor::Newline;
  if (program_.tests_words && is_in_class(character, CharacterClass::Word, program_.ctype)) {
    properties.neighbor = Neighbor::Word;
  }
  for (SetId set = 0; set < program_.sets.size(); ++set) {
    if (program_.sets[set].contains(character, program_.ctype)) properties.sets.push_back(set);
  }
  if (const auto known = by_properties_.find(properties); known != by_properties_.end()) {
    return known->second;
  }
  if (bytes_ > max_alphabet_bytes) throw invalid_pattern(problem::too_complex);
  bytes_ += 2 * (sizeof(Properties) + properties.sets.size() * sizeof(SetId));
  const auto symbol = static_cast<Symbol>(symbols_.size());
  symbols_.push_back(properties);
  by_properties_.emplace(std::move(properties), symbol);
  return symbol;
}

}  // namespace asofdb::regex
