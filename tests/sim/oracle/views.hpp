#pragma once

#include "chat/tables.hpp"
#include "oracle/reference.hpp"
#include "parties/device_store.hpp"
#include "world/world.hpp"

namespace bida::sim {

/// Requires what a device holds to be true. Its cursor is at the head of `known`; it may have loads to make.
void check_view(World& world, const Reference& known, const DeviceContents& device);
/// Requires a device that has nothing left to load to lack nothing, given the chats that its app follows.
void check_view_is_whole(const Plan& plan, const Reference& known, const DeviceContents& device,
                         const std::set<std::string>& followed);
/// Requires fresh queries of the store to give what the reference has. So a view that passes the two checks above
/// equals what a new device would load.
void check_fresh_queries(World& world, const Reference& known, store::Source& store);

}  // namespace bida::sim
