#pragma once

namespace asofdb {

class VirtualTableRegistry;

// The SQL standard's views, with PostgreSQL's columns. They show a role what it may use.
void add_information_schema(VirtualTableRegistry& registry);

}  // namespace asofdb
