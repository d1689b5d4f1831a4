// Getting files from the server. Sending them is a part of the writes.
#include "client/client_impl.hpp"
#include "client/files/downloader.hpp"

namespace bida {
namespace {

/// The client's own token. After a refusal it asks the app for another, and waits for that.
Result<std::string> current_token(client::Driver& driver, const std::string& refused, const Wait& wait) {
  if (!refused.empty()) {
    driver.change([&](client::Core& core) -> Status {
      core.on_token_refused(refused);
      return Done{};
    });
  }
  return driver.await_result<std::string>(wait, [&](client::Core& core) -> std::optional<Result<std::string>> {
    if (core.token() == refused && core.is_fetching_token()) return std::nullopt;
    if (core.token().empty() || core.connection().phase == Connection::Phase::stopped) return std::nullopt;
    return Result<std::string>(core.token());
  });
}

}  // namespace

Status Client::download(const std::string& file, const std::filesystem::path& path, const DownloadOptions& options,
                        const Wait& wait) {
  if (Status started = start(); !started) return started;
  client::Driver& driver = impl_->driver;
  std::stop_source stop;
  const auto request_stop = [&stop] { stop.request_stop(); };
  const std::stop_callback on_cancel(wait.stop, request_stop);
  const std::stop_callback on_close(driver.closing_token(), request_stop);
  const auto token = [&driver](const std::string& refused, const Wait& rest) {
    return current_token(driver, refused, rest);
  };
  client::Downloader downloader({.endpoint = driver.endpoint(), .token = token}, {wait.timeout, stop.get_token()});
  return downloader.save(file, path, options);
}

Result<FileLink> Client::file_link(const std::string& file, const Wait& wait) {
  const Result<std::string> id = client::file_id_in(file);
  if (!id) return id.error();
  const Result<std::string> answer = query(protocol::ObjectWriter("file.link").string("file", *id).take(), wait);
  if (!answer) return answer.error();
  const protocol::Json link = protocol::Json::parse(*answer).value_or(protocol::Json());
  return FileLink{.url = client::http_url(impl_->driver.endpoint()) + client::text_of(link["url"]),
                  .expires_at = static_cast<std::int64_t>(client::number_of(link["expiresAt"]))};
}

}  // namespace bida
