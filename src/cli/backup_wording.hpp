#pragma once

#include <string>

#include "backup/manifest.hpp"

namespace bida::cli {

/// Indented lines that say what a backup holds.
std::string describe_backup(const backup::Manifest& manifest);

}  // namespace bida::cli
