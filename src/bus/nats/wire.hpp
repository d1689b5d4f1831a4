#pragma once

// Notices as NATS carries them. Nodes of different releases run side by side, so names here only ever get added.

#include <optional>
#include <string>
#include <string_view>

#include "bus/bus.hpp"

namespace bida::bus {

enum class Audience : std::uint8_t { holders, watchers };

/// `bida.CLUSTER.holders.xUSER`, with the id in hex, since NATS gives dots, spaces and wildcards a meaning.
std::string subject_of(std::string_view cluster_id, Audience audience, std::string_view user);

std::string encode_notice(const Notice& notice);
/// Nothing for what this release does not understand.
std::optional<Notice> decode_notice(std::string_view payload);

}  // namespace bida::bus
