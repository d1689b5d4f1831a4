// Runs each target on its corpus: the seeds, and every input that once found a fault.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "fuzz/targets.hpp"

namespace bida::fuzz {
namespace {

void replay(const std::string& name, void (*target)(std::string_view)) {
  int inputs = 0;
  for (const auto& file : std::filesystem::directory_iterator(BIDA_CORPUS "/" + name)) {
    std::ostringstream bytes;
    bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
    EXPECT_NO_THROW(target(bytes.str())) << file.path();
    ++inputs;
  }
  EXPECT_GT(inputs, 0);
}

TEST(FuzzCorpus, Frames) {
  replay("frames", frames);
}

TEST(FuzzCorpus, Http) {
  replay("http", http);
}

TEST(FuzzCorpus, Tokens) {
  replay("tokens", tokens);
}

TEST(FuzzCorpus, Records) {
  replay("records", records);
}

TEST(FuzzCorpus, Client) {
  replay("client", client);
}

}  // namespace
}  // namespace bida::fuzz
