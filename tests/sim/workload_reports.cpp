// Users who report messages, and the staff who look into that.

#include "workload.hpp"

namespace bida::sim {

void Workload::use_reports(Device& device) {
  if (is_staff(caller_) || dice_.chance(0.03)) return work_as_staff(device);
  const std::string chat = some_chat();
  if (const KnownChat* known = oracle_.present().chat(chat, actor_); known == nullptr || known->messages.empty()) {
    submit(device, {Frame("send").string("chat", chat).string("text", "abuse").take()});
    world_.run_for(dice_.between(0, 300));
  }
  Frame frame("report");
  add_seq(frame.string("chat", chat), "seq", chat);
  if (dice_.chance(0.5)) frame.string("reason", "r" + std::to_string(++serial_));
  submit(device, {frame.take()});
}

void Workload::work_as_staff(Device& device) {
  const Reference& known = oracle_.present();
  if (dice_.chance(0.3)) return ask(device, Frame("reports").integer("limit", 1 + dice_.below(3)).take());
  if (known.reports.empty() || dice_.chance(0.3)) return ask(device, query_frame());

  const KnownReport& report = dice_.pick(known.reports);
  const KnownMessage& message = known.messages[report.message];
  const auto type = dice_.one_of<std::string_view>({"recall", "user.ban", "report.close"});
  Frame frame(type);
  if (type == "report.close") {
    frame.string("report", report.id.str());
  } else if (type == "user.ban") {
    frame.string("user", message.from == admin_user ? world_.plan.users.front() : message.from).boolean("on", true);
  } else if (report.chat.starts_with("group:") && dice_.chance(0.5)) {
    frame.string("chat", report.chat).integer("seq", message.seq);
  } else {
    const bool is_named_alike = report.chat.starts_with("group:") || message.from == report.by;
    frame.string("as", message.from).string("chat", is_named_alike ? report.chat : "user:" + report.by);
    frame.integer("seq", message.seq);
  }
  submit(device, {frame.take()});
}

}  // namespace bida::sim
