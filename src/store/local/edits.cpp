#include "store/local/edits.hpp"

#include "protocol/limits.hpp"

namespace bida::store {

void Edits::append(std::string_view key, std::string_view value) {
  run_.add(key, value);
  if (run_.bytes().size() >= run_bytes) end_run();
}

void Edits::clear() {
  constexpr std::size_t kept_bytes = 8 * protocol::mib;
  bytes_.clear(kept_bytes);
  run_.clear();
}

std::string_view Edits::record() {
  end_run();
  return bytes_.view();
}

void Edits::add(Op op, std::string_view key, std::string_view value) {
  end_run();
  write(op, key, value);
}

void Edits::write(Op op, std::string_view key, std::string_view value) {
  char* at = bytes_.room(1 + 2 * varint_max_bytes + key.size() + value.size());
  *at = static_cast<char>(op);
  bytes_.wrote(write_sized(write_sized(at + 1, key), value));
}

void Edits::end_run() {
  if (run_.bytes().empty()) return;
  write(Op::run, run_.last_key(), run_.bytes());
  run_.clear();
}

}  // namespace bida::store
