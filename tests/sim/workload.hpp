#pragma once

#include "parties/device.hpp"

namespace bida::sim {

/// What the apps do. It peeks at the reference to make requests that are mostly sensible; by the time that they
/// arrive, some no longer are.
class Workload {
 public:
  Workload(World& world, Oracle& oracle) : world_(world), dice_(world.dice), oracle_(oracle) {}

  void act(Device& device);

 private:
  using Frame = protocol::ObjectWriter;

  // workload.cpp
  void submit(Device& device);
  void query(Device& device);
  void signal(Device& device);
  void handle_failure(Device& device);

  // workload_frames.cpp
  std::string write_frame();
  std::string query_frame();
  std::string reused_id_frame();
  std::string bad_frame();
  Frame send();
  Frame about_message();
  Frame about_group();
  Frame about_user();
  std::string some_user();
  std::vector<std::string> some_users();
  std::string some_chat();
  std::string some_group();
  void add_content(Frame& frame);
  void add_seq(Frame& frame, std::string_view field, const std::string& chat);

  World& world_;
  Dice& dice_;
  Oracle& oracle_;
  std::string caller_;  ///< this and the next are of the request being made
  std::string actor_;
  std::map<std::string, std::vector<std::string>> named_frames_;  ///< by caller: those with an id of the app's own
  std::uint64_t serial_ = 0;
};

}  // namespace bida::sim
