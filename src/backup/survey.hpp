#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "store/local/disk.hpp"

namespace bida::backup {

/// Something that cannot be read.
struct Loss {
  enum class Owner : std::uint8_t { user, chat, server };

  Owner owner = Owner::server;
  std::string name;  ///< the user's id or the chat's key
  std::string what;  ///< such as "messages 5 to 19"
};

/// Opens a disk that holds a store, tries to read all that a server could be asked for, and tells `found` about each
/// part that it cannot. It calls `go_on` often, which may throw to end it. Throws Failure if the store does not open.
void survey_damage(store::Disk& disk, const std::function<void(const Loss&)>& found,
                   const std::function<void()>& go_on);

}  // namespace bida::backup
