// Getting past a part of the tables that cannot be read.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "store/local/disk.hpp"

namespace bida::store {

/// The lowest key of the index from `from` on at which a scan up to `end` can start. It is `end` or above if there is
/// none. Where two damaged parts lie close together, it may pass both.
std::string first_readable_key(Disk& disk, std::string_view from, std::string_view end);

/// Like Disk::scan() on the index, but it tells `on_gap` about each damaged part and goes on behind it. That is only
/// for readers to whom a key that is left out does not mean that it is absent.
void scan_readable(Disk& disk, std::string_view first, std::string_view end, const Visitor& visit,
                   const std::function<void(const Damaged&)>& on_gap);

}  // namespace bida::store
