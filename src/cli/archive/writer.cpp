#include "cli/archive/writer.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <map>

#include "chat/files/requests.hpp"
#include "cli/archive/upload.hpp"

namespace bida::cli::archive {
namespace {

bool is_old_refusal(const Answer& answer) {
  return !answer.is_ok() && answer.is_duplicate();
}

Answer answer_for(const Error& error) {
  const std::string frame = ObjectWriter("error").string("code", error.code).string("message", error.message).take();
  return {Json::parse(frame).value_or(Json())};
}

}  // namespace

std::string Writer::request_for(const Write& write, unsigned attempt) const {
  const std::string scope = fmt::format("{}\t{}", write.type, job_.label);
  const std::string& identity = write.identity.empty() ? write.fields : write.identity;
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(identity.data(), identity.size(), XXH3_64bits(scope.data(), scope.size()));
  ObjectWriter request(write.type);
  request.string("id", fmt::format("import-{:016x}{:016x}-{}", hash.high64, hash.low64, attempt));
  if (!write.as.empty()) request.string("as", write.as);
  return request.fields(write.fields).take();
}

Answer Writer::apply_from(const Write& write, unsigned& attempt) {
  for (;; ++attempt) {
    Answer answer = link_.ask(request_for(write, attempt));
    if (!is_old_refusal(answer)) return answer;
  }
}

Answer Writer::apply(const Write& write) {
  unsigned attempt = 0;
  return apply_from(write, attempt);
}

void Writer::apply_all(const std::vector<Write>& writes) {
  if (writes.empty()) return;
  std::vector<std::string> requests;
  requests.reserve(writes.size());
  for (const Write& write : writes) requests.push_back(request_for(write, 0));
  const std::vector<Answer> answers = link_.ask_all(requests);
  for (std::size_t index = 0; index < writes.size(); ++index) {
    const Write& write = writes[index];
    const Answer answer = is_old_refusal(answers[index]) ? apply(write) : answers[index];
    if (!answer.is_ok()) report_refusal(write.place, answer, fmt::format(" (in `{}`)", write.type));
  }
}

// An upload gets a new id each time, so a second run cannot repeat the first one's request. It asks with an id that no
// file has. The server answers `id_conflict` if the write was made before. Otherwise it names the missing file, which
// is the one refusal that it does not remember.
std::optional<Answer> Writer::apply_with_files(Write write,
                                               const std::function<std::string(const FileIds&)>& make_fields) {
  const std::string no_file(protocol::file_id_digits, '0');
  std::map<std::string, std::string> ids;  // By LocalFile::fields().
  const FileIds id_of = [&](const LocalFile& file) {
    const auto [entry, is_new] = ids.try_emplace(file.fields());
    if (is_new) entry->second = job_.spool.use_upload(entry->first, job_.limits.file_messages).value_or(no_file);
    return entry->second;
  };

  unsigned attempt = 0;
  for (std::size_t round = 0;; ++round) {
    write.fields = make_fields(id_of);
    const Answer answer = apply_from(write, attempt);
    // If the conflict is about a message's id and not the request's, the server has just remembered it.
    if (answer.code() == "id_conflict" && !link_.ask(request_for(write, attempt)).is_duplicate()) return std::nullopt;
    const std::string_view missing = answer.frame["file"].string();
    if (missing.empty() || round > ids.size()) return answer;

    for (auto& [fields, id] : ids) {
      if (id != missing && id != no_file) continue;
      const LocalFile file = LocalFile::from_json(Json::parse(ObjectWriter().fields(fields).take()).value_or(Json()));
      const Result<std::string> uploaded = upload(job_.remote, job_.files.full_path(file), file);
      if (!uploaded) return answer_for({"upload", file.path + ": " + uploaded.error().message});
      id = *uploaded;
      job_.spool.note_upload(fields, id);
      ++job_.uploaded;
    }
  }
}

void Writer::report_refusal(Place place, const Answer& answer, std::string_view consequence) {
  job_.refusals.refuse(place, fmt::format("the server has refused it: {}{}", answer.message(), consequence));
}

void Writer::report_deleted(const SpooledChat& chat) {
  job_.refusals.refuse(chat.place, chat.address.wording() +
                                       " was imported before, and has been deleted since; to bring "
                                       "it back, import it with a new --label");
}

}  // namespace bida::cli::archive
