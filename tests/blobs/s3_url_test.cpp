#include <gtest/gtest.h>

#include "blobs/s3.hpp"

namespace bida::blobs {
namespace {

std::string parts_of(const std::string& url) {
  const std::optional<S3Settings> settings = parse_s3_url(url);
  return settings ? settings->bucket_url + " " + settings->prefix : "refused";
}

TEST(S3Url, IsABucketAndPerhapsAPrefix) {
  EXPECT_EQ(parts_of("https://s3.example/my.bucket"), "https://s3.example/my.bucket ");
  EXPECT_EQ(parts_of("http://[::1]:3900/b/"), "http://[::1]:3900/b ");
  EXPECT_EQ(parts_of("https://s3.example/b/chat/live-1"), "https://s3.example/b chat/live-1/");
  EXPECT_EQ(parts_of("https://s3.example/b/chat/"), "https://s3.example/b chat/");
}

TEST(S3Url, HasNothingThatWouldChangeARequest) {
  for (const char* url : {"s3://bucket", "https://s3.example", "https://s3.example/", "https://key:secret@s3.example/b",
                          "https://s3.example/b?acl", "https://s3.example/b/../c", "https://s3.example/b//c",
                          "https://s3.example/b/a b"}) {
    EXPECT_EQ(parts_of(url), "refused") << url;
  }
}

}  // namespace
}  // namespace bida::blobs
