#include <algorithm>
#include <utility>

#include "oracle/commit.hpp"

namespace bida::sim {
namespace {

/// No workload edits a message so often that its versions would be cut short.
std::string copy_for_staff(KnownMessage message) {
  protocol::ArrayWriter versions;
  for (std::size_t revision = 0; revision + 1 < message.revisions.size(); ++revision) {
    protocol::Content content = message.revisions[revision];
    if (!content.text && !content.data) continue;
    content.mentions.clear();
    protocol::ObjectWriter version;
    write_content(version.integer("rev", message.rev_of(revision)), content);
    versions.add(version.take());
  }
  message.reactions.clear();
  protocol::ObjectWriter fields;
  fields.json("message", message.json());
  if (versions.count() > 0) fields.json("versions", versions.take());
  return fields.take_fields();
}

KnownVerdict report_made(const KnownReport& report) {
  return {.fields = protocol::ObjectWriter().string("report", report.id.str()).take_fields()};
}

}  // namespace

KnownVerdict Commit::apply(const protocol::Report& request) {
  if (const auto refusal = known_.bars(request.chat, actor_)) return {refusal};
  const KnownMessage* message = find(request.chat, request.message);
  if (message == nullptr || message->recalled) return {Code::not_found};
  const std::size_t place = open(request.chat).messages[message->seq - 1];
  std::uint64_t open_reports = 0;
  for (const KnownReport& other : known_.reports) {
    if (other.by != me_) continue;
    if (other.message == place && other.revisions == message->revisions.size()) {
      world_.reach(Path::report_repeated);
      return report_made(other);
    }
    ++open_reports;
  }
  if (open_reports == policy_.limits.open_reports) return {Code::too_large};

  require(!report_ids_.empty(), "rule 1: the commit lacks the report of ", me_);
  const KnownReport report{
      report_ids_.front(),     me_, request.chat.str(), place, message->revisions.size(), request.reason.value_or(""),
      copy_for_staff(*message)};
  report_ids_.pop_front();
  const auto later = std::ranges::find_if(known_.reports, [&](const KnownReport& other) { return other.id.at > at_; });
  known_.reports.insert(later, report);
  return report_made(report);
}

KnownVerdict Commit::apply(const protocol::ReportClose& close) {
  if (!actor_.admin) return {Code::forbidden};
  const auto is_named = [&](const KnownReport& report) { return report.id.str() == close.report; };
  if (std::erase_if(known_.reports, is_named) == 0) return {Code::not_found};
  return {};
}

}  // namespace bida::sim
