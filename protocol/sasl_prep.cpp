#include "protocol/sasl_prep.h"

#include <stringprep.h>

#include <cstdlib>
#include <memory>

namespace asofdb {

std::string sasl_prep(std::string_view password) {
  std::string original(password);
  char* prepared = nullptr;
  const int status =
      stringprep_profile(original.c_str(), &prepared, "SASLprep", STRINGPREP_NO_UNASSIGNED);
  if (status != STRINGPREP_OK) return original;
  const std::unique_ptr<char, decltype(&std::free)> owner(prepared, &std::free);
  return *prepared == '\0' ? original : prepared;
}

}  // namespace asofdb
