// Long work on files, which `stop` interrupts.
#pragma once

#include <stop_token>

#include "files/file.hpp"
#include "files/folders.hpp"
#include "files/rollback.hpp"

namespace bida::backup {

using namespace files;

std::string sha256_of(const File& file, const std::stop_token& stop);
/// Makes a durable copy of its first `bytes`.
void copy_start(const File& file, const fs::path& target, std::uint64_t bytes, const std::stop_token& stop);

void fail_if_stopped(const std::stop_token& stop);

}  // namespace bida::backup
