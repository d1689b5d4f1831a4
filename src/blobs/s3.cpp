#include "blobs/s3.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "blobs/blobs.hpp"
#include "protocol/error.hpp"

namespace bida::blobs {
namespace {

constexpr long connect_seconds = 5;
constexpr long stall_seconds = 15;
/// Two attempts must end well before the second erasure of a file; see jobs/file_sweep.cpp.
constexpr long attempt_seconds = 240;
constexpr std::size_t max_answer_bytes = std::size_t{1} << 20U;
constexpr std::size_t max_code_bytes = 64;

constexpr long status_ok = 200;
constexpr long status_partial = 206;
constexpr long first_failing_status = 300;
constexpr long status_bad_range = 416;
constexpr long status_slow_down = 429;
constexpr long first_server_status = 500;

/// The text of each such element. None that is read here holds anything that XML escapes.
std::vector<std::string> elements_named(std::string_view xml, std::string_view name) {
  const std::string tag = fmt::format("<{}>", name);
  std::vector<std::string> texts;
  for (std::size_t at = xml.find(tag); at != std::string_view::npos; at = xml.find(tag)) {
    xml.remove_prefix(at + tag.size());
    texts.emplace_back(xml.substr(0, xml.find('<')));
  }
  return texts;
}

std::string with_escaped_slashes(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '/' ? std::string("%2F") : std::string(1, c);
  return escaped;
}

}  // namespace

std::optional<S3Settings> parse_s3_url(const std::string& url) {
  constexpr std::size_t max_url_bytes = 512;
  const std::regex form(R"((https?://[-\w.:\[\]]+/\w[-\w.]*)((/\w[-\w.]*)*)/?)");
  std::smatch parts;
  if (url.size() > max_url_bytes || !std::regex_match(url, parts, form)) return std::nullopt;
  const std::string path = parts[2];
  return S3Settings{parts[1], path.empty() ? "" : path.substr(1) + "/"};
}

struct S3::Call {
  const char* method = "GET";
  std::string url;
  std::string range;
  const files::File* source = nullptr;
  const files::File* target = nullptr;
  std::uint64_t bytes = 0;  ///< of `source`, or for `target`

  // These belong to one attempt.
  CURL* handle = nullptr;
  std::uint64_t moved_bytes = 0;
  long status = 0;
  std::string answer;  ///< unless it has gone to `target`
  std::exception_ptr local_failure;

  [[nodiscard]] std::string error_code() const {
    const std::vector<std::string> codes = elements_named(answer, "Code");
    return codes.empty() ? "" : codes.front().substr(0, max_code_bytes);
  }

  static std::size_t give(char* buffer, std::size_t /*one*/, std::size_t room, void* self) {
    Call& call = *static_cast<Call*>(self);
    try {
      const std::string part = call.source->read(call.moved_bytes, std::min(room, call.bytes - call.moved_bytes));
      call.moved_bytes += part.size();
      return part.copy(buffer, room);
    } catch (const std::runtime_error&) {
      call.local_failure = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  static std::size_t take(char* bytes, std::size_t /*one*/, std::size_t count, void* self) {
    Call& call = *static_cast<Call*>(self);
    curl_easy_getinfo(call.handle, CURLINFO_RESPONSE_CODE, &call.status);
    if (call.target == nullptr || (call.status != status_ok && call.status != status_partial)) {
      call.answer.append(bytes, count);
      return call.answer.size() <= max_answer_bytes ? count : 0;
    }
    if (count > call.bytes - call.moved_bytes) return 0;
    try {
      call.target->write(call.moved_bytes, {bytes, count});
    } catch (const std::runtime_error&) {
      call.local_failure = std::current_exception();
      return 0;
    }
    call.moved_bytes += count;
    return count;
  }
};

S3::S3(S3Settings settings) : settings_(std::move(settings)) {
  if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw std::runtime_error("cannot start libcurl");
}

void S3::put(const std::string& key, const files::File& source, std::uint64_t bytes) {
  Call call{
      .method = "PUT", .url = settings_.bucket_url + "/" + settings_.prefix + key, .source = &source, .bytes = bytes};
  perform(call);
}

void S3::get(const std::string& key, std::uint64_t first, std::uint64_t bytes, const files::File& target) {
  Call call{.url = settings_.bucket_url + "/" + settings_.prefix + key,
            .range = fmt::format("{}-{}", first, first + bytes - 1),
            .target = &target,
            .bytes = bytes};
  try {
    perform(call);
  } catch (const Refused&) {
    if (call.error_code() != "NoSuchKey" && call.status != status_bad_range) throw;
  }
  if (call.moved_bytes != bytes) throw Missing("the object " + settings_.prefix + key + " is missing or cut short");
}

void S3::remove(const std::string& key) {
  Call call{.method = "DELETE", .url = settings_.bucket_url + "/" + settings_.prefix + key};
  try {
    perform(call);
  } catch (const Refused&) {
    if (call.error_code() != "NoSuchKey") throw;
  }
}

// libcurl 7.88 signs the query as it is, so it is written in the order and the spelling that the signature needs.
S3::Listing S3::list(const std::string& start) {
  const std::string prefix = settings_.prefix + start;
  Call call{.url = settings_.bucket_url + "?list-type=2&max-keys=256&prefix=" + with_escaped_slashes(prefix)};
  perform(call);
  if (call.answer.find("<ListBucketResult") == std::string::npos) throw Refused("the answer at --s3-url is not S3's");
  std::vector<std::string> keys = elements_named(call.answer, "Key");
  for (std::string& key : keys) {
    if (!key.starts_with(prefix)) throw Refused("S3 has listed a key that was not asked for");
    key.erase(0, settings_.prefix.size());
  }
  return {keys, elements_named(call.answer, "IsTruncated") == std::vector<std::string>{"true"}};
}

void S3::perform(Call& call) {
  std::optional<std::string> trouble = attempt(call);
  const auto may_pass = [&] {
    return trouble || call.status == status_slow_down || call.status >= first_server_status;
  };
  if (may_pass()) trouble = attempt(call);
  if (trouble) throw std::runtime_error("cannot reach S3: " + *trouble);
  if (call.status < first_failing_status) return;
  const std::string refusal =
      fmt::format("S3 has answered a {} with {} {}", call.method, call.status, call.error_code());
  if (may_pass()) throw std::runtime_error(refusal);
  throw Refused(refusal);
}

S3::Handle S3::take_handle() {
  const std::lock_guard lock(mutex_);
  if (idle_handles_.empty()) return {curl_easy_init(), curl_easy_cleanup};
  Handle handle = std::move(idle_handles_.back());
  idle_handles_.pop_back();
  return handle;
}

std::optional<std::string> S3::attempt(Call& call) {
  Handle handle = take_handle();
  call.handle = handle.get();
  call.moved_bytes = 0;
  call.answer.clear();
  const auto set = [&](CURLoption option, auto value) {
    protocol::invariant(curl_easy_setopt(call.handle, option, value) == CURLE_OK, "libcurl takes its options");
  };
  // libcurl 7.88 would sign a header that is named only to turn it off, so its `Expect` has to stay.
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "x-amz-content-sha256: UNSIGNED-PAYLOAD"), curl_slist_free_all);
  const curl_xferinfo_callback is_given_up = [](void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return std::chrono::steady_clock::now() >= static_cast<S3*>(self)->give_up_at_.load() ? 1 : 0;
  };
  set(CURLOPT_URL, call.url.c_str());
  set(CURLOPT_CUSTOMREQUEST, call.method);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_PROXY, "");
  set(CURLOPT_USERAGENT, "bida/" BIDA_VERSION);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_AWS_SIGV4, ("aws:amz:" + settings_.region + ":s3").c_str());
  set(CURLOPT_USERNAME, settings_.access_key.c_str());
  set(CURLOPT_PASSWORD, settings_.secret_key.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  set(CURLOPT_TIMEOUT, attempt_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, stall_seconds);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, is_given_up);
  set(CURLOPT_XFERINFODATA, this);
  set(CURLOPT_WRITEFUNCTION, &Call::take);
  set(CURLOPT_WRITEDATA, &call);
  if (!call.range.empty()) set(CURLOPT_RANGE, call.range.c_str());
  if (call.source != nullptr) {
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(call.bytes));
    set(CURLOPT_READFUNCTION, &Call::give);
    set(CURLOPT_READDATA, &call);
  }
  const CURLcode result = curl_easy_perform(call.handle);
  curl_easy_getinfo(call.handle, CURLINFO_RESPONSE_CODE, &call.status);
  if (call.local_failure) std::rethrow_exception(call.local_failure);
  if (result != CURLE_OK) return curl_easy_strerror(result);
  curl_easy_reset(call.handle);
  const std::lock_guard lock(mutex_);
  idle_handles_.push_back(std::move(handle));
  return std::nullopt;
}

}  // namespace bida::blobs
