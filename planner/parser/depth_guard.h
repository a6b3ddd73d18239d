#pragma once

#include <string_view>

#include "common/error.h"

// libpg_query walks its tree recursively with no check of the stack, so a tree far beyond
// max_statement_depth must be refused from the tokens. The exact limit is left to the decoder.
namespace asofdb {

class TokenList;

// False only if the text is certain to be shallow enough for libpg_query. Needs no tokens.
bool may_be_too_deep(std::string_view sql);
void check_token_depth(const TokenList& tokens);

SqlError too_deep_error();

}  // namespace asofdb
