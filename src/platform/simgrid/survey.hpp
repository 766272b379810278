#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace mpiemu::platform {

// What a SimGrid platform holds beside hosts, links and routes, as far as can be told without SimGrid.
struct Survey {
  std::map<std::string, std::string> config;
  std::string needs_engine;  // the first thing that only SimGrid's engine models, as in "it has Wi-Fi"
  bool has_power = false;
  bool has_backbone = false;  // or a limiter
  bool has_coordinates = false;
  bool has_loopback = false;
  bool has_link_profiles = false;
  std::set<std::string> loopback_links;  // that only routes from a host to itself name
  std::vector<std::string> profiles;     // as it names their files
  std::vector<std::string> notes;        // on what has no effect
};

// An XML file, or a library that builds a platform in C++.
bool is_simgrid_platform(const std::string& path);
bool is_compiled_platform(const std::string& path);

// Throws Error.
Survey survey_of(const std::string& path);

}  // namespace mpiemu::platform
