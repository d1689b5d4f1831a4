#pragma once

// What holds a file: messages, profiles and reports. They decide who may see it, and how long it is kept.

#include <optional>
#include <string>
#include <vector>

#include "chat/rules.hpp"

namespace bida::chat {

struct VisibleFile {
  StoredFile file;
  bool shows_name = false;  ///< false if the actor sees it only as a preview or an avatar
};

/// A finished file that the actor may download. Any other gives `not_found`.
protocol::Result<VisibleFile> find_visible_file(State& state, const Actor& actor, const std::string& id);
/// The refusal for a file that the actor may not use as a preview or an avatar. Devices fetch those unasked, and no
/// check is told what they are, so they must be small.
std::optional<protocol::Error> check_picture(const Context& context, const std::string& id);
/// Gives a send's files with their facts, if the actor may use all of them and their previews.
protocol::Result<std::vector<protocol::Attachment>> check_attachments(const Context& context,
                                                                      std::vector<protocol::Attachment> files);

/// Has a new message hold files that check_attachments() has given.
void hold_files(State& state, const ChatState& chat, Message& message, const std::vector<protocol::Attachment>& files);
/// Erases those that nothing else holds. It may be repeated.
void release_files(State& state, const ChatState& chat, const Message& message);
/// The same two for a report, which lets only staff see its files.
void hold_files(State& state, const StoredReport& report);
void release_files(State& state, const StoredReport& report);
/// Has the user's profile hold that file in place of its former one. `id` is empty, or one that the user may use.
void set_avatar_file(State& state, const std::string& user, const std::string& id);

}  // namespace bida::chat
