#include "cli/s3_flags.hpp"

#include <algorithm>
#include <cstdlib>

namespace bida::cli {
namespace {

/// AWS's own tools read the same variables.
std::string or_aws_variable(const std::string& given, const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  return given.empty() && value != nullptr ? value : given;
}

bool is_visible_ascii(const std::string& text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

void S3Flags::describe(Flags& flags) {
  const auto set_place = [this](const std::string& url) {
    place_ = blobs::parse_s3_url(url);
    if (place_ || url.empty()) return;
    throw std::invalid_argument(
        "expected http(s)://HOST/BUCKET or http(s)://HOST/BUCKET/PREFIX, without keys or a query");
  };
  flags.custom("s3-url", "URL", set_place, "The S3 bucket that holds users' files: https://HOST/BUCKET[/PREFIX]");
  flags.text("s3-region", "NAME", region_, "The bucket's region; by default AWS_REGION, or us-east-1");
  flags.text("s3-access-key", "ID", access_key_, "The id of a key to the bucket; by default AWS_ACCESS_KEY_ID");
  flags.text("s3-secret-key", "SECRET", secret_key_, "That key's secret. Prefer AWS_SECRET_ACCESS_KEY");
}

std::optional<blobs::S3Settings> S3Flags::settings() const {
  if (!place_) return std::nullopt;
  blobs::S3Settings settings = *place_;
  settings.region = or_aws_variable(region_, "AWS_REGION");
  if (settings.region.empty()) settings.region = "us-east-1";
  settings.access_key = or_aws_variable(access_key_, "AWS_ACCESS_KEY_ID");
  settings.secret_key = or_aws_variable(secret_key_, "AWS_SECRET_ACCESS_KEY");
  if (settings.access_key.empty() || settings.secret_key.empty()) {
    throw_usage(
        "--s3-url needs a key; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or --s3-access-key and "
        "--s3-secret-key");
  }
  if (!is_visible_ascii(settings.region + settings.access_key + settings.secret_key)) {
    throw_usage("the S3 region or key holds a space, a line break or a character that is not ASCII");
  }
  return settings;
}

}  // namespace bida::cli
