#include "planner/parser/text_edits.h"

namespace asofdb {

std::string apply_edits(std::string_view text, SourceOffset begin, SourceOffset end,
                        const std::vector<TextEdit>& edits) {
  std::string edited;
  for (const TextEdit& edit : edits) {
    ASOFDB_CHECK(begin <= edit.begin && edit.end <= end);
    edited.append(text.substr(begin, edit.begin - begin)).append(edit.replacement);
    begin = edit.end;
  }
  return edited.append(text.substr(begin, end - begin));
}

}  // namespace asofdb
