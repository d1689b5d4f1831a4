#pragma once

#include <poll.h>

#include <initializer_list>
#include <span>
#include <string>

#include "files/descriptor.hpp"

namespace bida::cli {

/// The variable's value; empty when it is not set. Call it before starting threads.
std::string environment_value(const char* name);

/// Blocks `signals` in this thread and those that it starts from now on, and returns a descriptor that reads them.
files::Descriptor capture_signals(std::initializer_list<int> signals);

/// Waits until one of `waits` has `revents`, or for `timeout_ms`.
void poll_any(std::span<pollfd> waits, int timeout_ms = -1);

/// Fills closed standard descriptors with ones that fail on use, so that no file or socket is taken for them.
void reserve_standard_descriptors();

}  // namespace bida::cli
