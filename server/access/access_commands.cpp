#include "server/access/access_commands.h"

namespace asofdb {

RunCommand access_command(const Statement&) {
  return nullptr;
}

}  // namespace asofdb
