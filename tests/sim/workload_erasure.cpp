// Retention, `group.delete` and `import`.

#include "workload.hpp"

namespace bida::sim {

void Workload::begin() {
  const Plan& plan = world_.plan;
  if (plan.import_share > 0.1) {
    use_import();
  } else if (plan.erasure_share > 0.1 || plan.report_share > 0.1) {
    Device& founder = someone_in_charge("group:~a");
    submit(founder, {whole_group("group:~a")});
  } else {
    return;
  }
  world_.run_for(dice_.between(0, 400));
}

Device& Workload::someone_in_charge(const std::string& group) {
  const KnownChat* known = oracle_.present().chat(group, "");
  std::vector<Device*> in_charge;
  for (Device& device : devices_) {
    if (device.user() == admin_user || (known != nullptr && known->details.owner == device.user())) {
      in_charge.push_back(&device);
    }
  }
  Device& device = in_charge.empty() || dice_.chance(0.1) ? dice_.pick(devices_) : *dice_.pick(in_charge);
  actor_ = caller_ = device.user();
  return device;
}

// Whoever is away comes back to events whose content has gone, and in a large group to counts that have moved on.
std::string Workload::send_someone_away(const Device& staying) {
  Device& device = dice_.pick(devices_);
  if (&device != &staying && dice_.chance(0.5)) device.close_for(dice_.between(500, 6'000));
  return device.user() == support_user ? staying.user() : device.user();
}

std::string Workload::whole_group(const std::string& group) {
  Frame frame("group.create");
  frame.string("group", group.substr(group.find(':') + 1)).string("history", dice_.one_of({"all", "joined"}));
  if (caller_ == admin_user && dice_.chance(0.7)) frame.string("owner", dice_.pick(world_.plan.users));
  return frame.strings("members", dice_.chance(0.8) ? world_.plan.users : some_users()).take();
}

void Workload::use_erasure() {
  const std::string group = some_group();
  Device& device = someone_in_charge(group);
  const std::string absent = send_someone_away(device);
  if (oracle_.present().chat(group, "") == nullptr) return submit(device, {whole_group(group)});

  std::vector<Result<std::string>> frames;
  while (dice_.chance(0.6)) frames.emplace_back(dice_.chance(0.6) ? send().take() : about_message().take());
  const bool deletes = dice_.chance(0.35);
  if (dice_.chance(deletes ? 0.3 : 0.1)) {
    frames.emplace_back(Frame(dice_.one_of({"group.remove", "group.remove", "group.add"}))
                            .string("chat", group)
                            .strings("members", {absent})
                            .take());
  }
  Frame frame(deletes ? "group.delete" : "keep");
  if (!deletes && caller_ == admin_user && dice_.chance(0.3)) {
    frame.string("as", actor_ = dice_.pick(world_.plan.users)).string("chat", "user:" + some_user());
  } else {
    frame.string("chat", group);
  }
  if (!deletes) frame.integer("forMs", dice_.one_of<std::uint64_t>({0, 1, 200, 200, 700, 700, 2'000, 6'000}));
  frames.emplace_back(frame.take());
  submit(device, frames);
  if (!deletes || dice_.chance(0.3)) return;
  world_.run_for(dice_.between(0, 300));
  submit(device, {whole_group(group)});
}

void Workload::use_import() {
  const bool is_direct = dice_.chance(0.2);
  const std::string chat = is_direct ? "user:" + some_user() : some_group();
  Device& device = world_.plan.has_admin() ? devices_.back() : dice_.pick(devices_);
  caller_ = device.user();
  actor_ = dice_.chance(is_direct ? 0.9 : 0.1) ? dice_.pick(world_.plan.users) : caller_;
  const KnownChat* known = oracle_.present().chat(chat, actor_);
  std::vector<Result<std::string>> frames;
  if (known == nullptr && !is_direct) frames.emplace_back(whole_group(chat));
  const std::string absent = send_someone_away(device);

  std::uint64_t last_seq = known != nullptr ? known->messages.size() : 0;
  const bool gives_seqs = dice_.chance(0.3);
  if (last_seq == 0 && gives_seqs) last_seq = dice_.below(4);
  std::vector<std::string>& earlier = imported_messages_[Reference::key_of(chat, actor_)];
  do {
    protocol::ArrayWriter messages;
    if (!earlier.empty() && dice_.chance(0.4)) messages.add(dice_.pick(earlier));
    for (std::uint64_t count = dice_.below(5); count > 0; --count) {
      ++last_seq;
      earlier.push_back(imported_message(chat, gives_seqs ? last_seq : 0));
      messages.add(earlier.back());
    }
    protocol::ArrayWriter members;
    while (dice_.chance(0.3)) {
      const std::string user = is_direct ? actor_ : some_user();
      members.add(Frame().string("user", user).integer("firstSeq", dice_.below(last_seq + 3)).take());
    }
    Frame frame("import");
    frame.string("chat", chat).json("messages", messages.take());
    if (members.count() > 0) frame.json("members", members.take());
    if (actor_ != caller_) frame.string("as", actor_);
    frames.emplace_back(frame.take());
  } while (dice_.chance(0.3));
  submit(device, frames);
  if (is_direct || dice_.chance(0.5)) return;
  world_.run_for(dice_.between(50, 400));
  change_imported(device, chat, absent);
}

void Workload::change_imported(Device& device, const std::string& group, const std::string& absent) {
  const KnownChat* known = oracle_.present().chat(group, "");
  if (known == nullptr || known->imported_seq <= known->erased_seq) return;
  const std::uint64_t seq = known->imported_seq - dice_.below(known->imported_seq - known->erased_seq);
  const bool edits = dice_.chance(0.6);
  Frame frame(edits ? "edit" : "recall");
  frame.string("as", oracle_.present().message(*known, seq).from).string("chat", group).integer("seq", seq);
  if (edits) frame.string("text", "t" + std::to_string(++serial_)).strings("mentions", {absent});
  submit(device, {frame.take()});
}

// Most are a few seconds old, so that they expire during the run. `seq` is left out if it is 0.
std::string Workload::imported_message(const std::string& chat, std::uint64_t seq) {
  const auto someone = [&] {
    if (chat.starts_with("group:") || dice_.chance(0.02)) return some_user();
    return dice_.chance(0.5) ? actor_ : chat.substr(chat.find(':') + 1);
  };
  const auto some_id = [&] { return "i" + std::to_string(dice_.below(serial_ + 1)); };
  Frame message;
  message.string("id", dice_.chance(0.05) ? some_id() : "i" + std::to_string(serial_));
  message.string("from", someone());
  const Millis age_ms = dice_.chance(0.01) ? -600'000 : dice_.between(0, dice_.one_of<Millis>({500, 3'000, 9'000'000}));
  message.integer("at", static_cast<std::uint64_t>(world_.unix_ms() - age_ms));
  if (seq != 0) message.integer("seq", seq);
  add_content(message);
  message.flag("recalled", dice_.chance(0.15)).flag("system", dice_.chance(0.05));
  if (dice_.chance(0.1)) {
    message.integer("rev", 1);
  } else {
    message.flag("interrupted", dice_.chance(0.05));
  }
  if (dice_.chance(0.15)) {
    message.string("replyToId", some_id());
  } else if (dice_.chance(0.04)) {
    message.integer("replyTo", 1);
  }
  if (dice_.chance(0.15)) message.json("reactions", Frame().strings("👍", {someone()}).take());
  return message.take();
}

}  // namespace bida::sim
