#pragma once

#include <string>

namespace bida::test {

/// The URL of a new, empty database. Its server is started by the first call, and lasts until the program ends.
std::string new_database();

}  // namespace bida::test
